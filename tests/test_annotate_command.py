"""`annotate`, `compare` and `info` on the command line."""

import gzip
import json
import lzma
import re
import subprocess
import sys

import pytest

TEXT = "Rain flooded the road\nto London. We didn't mind.\n\nYes\n"


def values(key, conllu):
    return re.findall(f"^# {key} = (.*)$", conllu, re.MULTILINE)


def test_files_become_documents_with_unique_sentence_ids(run, validate, tmp_path):
    (tmp_path / "my notes.txt").write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    (tmp_path / "empty.txt").touch()
    (tmp_path / "b.txt.xz").write_bytes(lzma.compress(TEXT.encode()))
    run(
        "annotate",
        "my notes.txt",
        "empty.txt",
        "b.txt.xz",
        "-",
        "-o",
        "out.conllu.gz",
        stdin=TEXT,
        cwd=tmp_path,
    )
    output = gzip.decompress((tmp_path / "out.conllu.gz").read_bytes()).decode()
    assert values("newdoc id", output) == ["my_notes.txt", "b.txt.xz", "standard_input"]
    assert values("sent_id", output) == list("123456789")
    assert values("text", output) == ["Rain flooded the road to London.", "We didn't mind.", "Yes"] * 3
    assert "\tNER=B-LOC|SpaceAfter=No\n" in output
    validate(output)


def test_lines_are_sentences(invoke):
    output = invoke("annotate", "--input", "lines", stdin=TEXT).stdout
    assert values("text", output) == ["Rain flooded the road", "to London. We didn't mind.", "Yes"]


def test_annotating_its_own_words_again_changes_nothing(invoke, tmp_path):
    invoke("annotate", "-o", tmp_path / "first.conllu", stdin=TEXT)
    invoke("annotate", "--input", "conllu", tmp_path / "first.conllu", "-o", tmp_path / "second.conllu")
    assert (tmp_path / "first.conllu").read_text() == (tmp_path / "second.conllu").read_text()
    scores = json.loads(
        invoke("compare", tmp_path / "first.conllu", tmp_path / "second.conllu", "--format", "json").stdout
    )
    assert (scores["las"], scores["exact_match"]) == (1, 1)


def test_json_offsets_hold_throughout_a_long_file(invoke):
    text = TEXT * 5000
    sentences = list(map(json.loads, invoke("annotate", "--format", "jsonl", stdin=text).stdout.splitlines()))
    assert len({sentence["sent_id"] for sentence in sentences}) == len(sentences) >= 10_000
    assert all(text[w["start"] : w["end"]] == w["form"] for sentence in sentences for w in sentence["words"])
    assert {text[e["start"] : e["end"]] for sentence in sentences for e in sentence["entities"]} >= {"London"}


def test_a_table_has_each_head_s_lemma(invoke):
    header, *rows = (
        line.split("\t") for line in invoke("annotate", "--format", "table", stdin=TEXT).stdout.splitlines()
    )
    assert (
        dict(zip(header, rows[3], strict=True)).items()
        >= {"sentence": "1", "form": "road", "head_lemma": "flood"}.items()
    )
    assert len(rows) == 13


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"fine\n" * 100_000 + b"caf\xe9\n", (), "in.txt:100001: this is not UTF-8"),
        ("Дождь затопил дорогу. ".encode() * 99, (), "in.txt does not look like English"),
        (b"Rain fell.\n", ("--input", "conllu"), "in.txt:1: a CoNLL-U word has 10 columns"),
        (
            b"".join(b"%d\ta" % i + b"\t_" * 8 + b"\n" for i in range(1, 1002)),
            ("--input", "conllu"),
            "in.txt:1001: ",
        ),
        (b"Rain fell.\n", ("-m", "in.txt"), "in.txt: this is not a syntagma model"),
        ("Rain fell.".encode("utf-16-le"), (), "in.txt:1: this is not UTF-8"),
        (b"Rain fell.\n", ("out.conllu",), "the output would replace an input"),
        (b"Rain fell.\n", ("missing.txt",), "missing.txt: No such file"),
    ],
    ids=["encoding", "language", "columns", "length", "model", "utf-16", "same", "missing"],
)
def test_a_fault_is_named_and_the_earlier_output_stays(content, options, message, run, tmp_path):
    (tmp_path / "in.txt").write_bytes(content)
    (tmp_path / "out.conllu").write_text("earlier")
    assert message in run("annotate", "in.txt", *options, "-o", "out.conllu", cwd=tmp_path, status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.conllu"]
    assert (tmp_path / "out.conllu").read_text() == "earlier"


def test_names_say_what_files_hold(run, tmp_path):
    run("annotate", "-o", tmp_path / "words.csv", stdin=TEXT)
    assert (tmp_path / "words.csv").read_text().startswith("document,sentence,id,")
    (tmp_path / "bank.conllu").touch()
    assert "--input conllu" in run("annotate", tmp_path / "bank.conllu", status=1).stderr


def test_the_override_for_other_languages(run):
    assert "\tДождь\t" in run("annotate", "--any-language", stdin="Дождь затопил дорогу. " * 99).stdout


def test_wrong_usage_has_status_2(run):
    assert "--threads" in run("annotate", "--threads", "0", status=2).stderr


def test_standard_output_by_name_is_not_replaced(tmp_path):
    (tmp_path / "log").write_text("kept\n")
    command = f'echo Yes | "{sys.executable}" -m syntagma annotate -o /dev/stdout >> log'
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text().startswith("kept\n# newdoc")


def test_a_closed_pipe_stops_it_quietly(tmp_path):
    (tmp_path / "long.txt").write_text(TEXT * 20_000)
    command = f'"{sys.executable}" -m syntagma annotate long.txt | head -1'
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "# newdoc id = long.txt\n"
    assert re.sub(r".*ompiling.*\n", "", result.stderr) == ""


def test_info_describes_the_built_in_model(run):
    info = json.loads(run("info", "english", "--format", "json").stdout)
    assert (info["kind"], info["entity_types"], len(info["upos"])) == ("pipeline", ["LOC", "ORG", "PER"], 17)


def test_annotating_needs_no_pytorch():
    script = (
        "import sys, syntagma; syntagma.load()('Rain fell.'); print({'torch', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
