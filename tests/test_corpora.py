"""Folders in and out, and reruns. The four commands share all this, so most tests use the quickest."""

import gzip
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import tracemalloc
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

import syntagma
from syntagma import AnnotateJob, SyntagmaError, TagJob
from syntagma.corpora.folder import Folder

SAVED = Path(__file__).parent / "saved"
TYPED = Path(__file__).parents[1] / "examples" / "code_switching.toml"
FILES = {
    "b.txt": "Rain flooded the road.\n\nWe didn't mind.\n",
    "a/z.txt": "Café owners met in Paris",
    "a/deep/wsj.0001": "Yes.\nNo.\n",
    "a/deep/wsj.0002": "",
    "c.txt": "\n\nOwls hunt mice.\n",
}
COMMANDS = {
    "conllu": ["annotate"],
    "jsonl": ["annotate", "--format", "jsonl"],
    "tsv": ["annotate", "--format", "table", "--input", "lines"],
    "html": ["annotate", "--format", "html"],
    "tags": ["tag", SAVED / "crf.model", "--best", 2],
    "scores": ["score", SAVED / "ngram.model", "--by-word"],
    "labels": ["classify", SAVED / "logistic.model"],
}


def make(files, folder="in"):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(text if isinstance(text, bytes) else text.encode())


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".syntagma" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(FILES | {".hidden.txt": b"\xff", ".git/config": b"\xff"})


@pytest.fixture(scope="module")
def job():
    return TagJob(syntagma.load(SAVED / "crf.model"))


@pytest.mark.parametrize("suffix", COMMANDS)
def test_each_output_is_that_of_its_file_alone(suffix, invoke):
    result = invoke(*COMMANDS[suffix], "in", "-o", "out", "--threads", 2)
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (
        0,
        "out: 5 written, 0 up to date, 0 at fault.",
    )
    assert tree("out") == {
        f"{name.removesuffix('.txt')}.{suffix}": invoke(*COMMANDS[suffix], f"in/{name}").stdout_bytes
        for name in FILES
    }
    assert "5 up to date" in invoke(*COMMANDS[suffix], "in", "-o", "out").stderr


@pytest.mark.parametrize("name", ["all.conllu", "all.jsonl", "all.csv", "all.html", "all.xlsx"])
def test_the_job_writes_what_the_pipeline_streams(name, nlp):
    make({"long.txt": " " * 140_000 + "Rain fell. It stopped."})
    AnnotateJob(nlp).run(["in", "in/b.txt"], name, threads=2)
    paths = [f"in/{each}" for each in (*sorted([*FILES, "long.txt"]), "b.txt")]
    syntagma.write_documents(nlp.stream(paths), f"streamed-{name}")
    assert Path(name).read_bytes() == Path(f"streamed-{name}").read_bytes()
    if name == "all.conllu":
        ids = re.findall("newdoc id = in/(.*)", Path(name).read_text("utf-8"))
        assert ids == ["a/deep/wsj.0001", "a/z.txt", "b.txt", "c.txt", "long.txt", "b.txt#2"]
    if name in ("all.xlsx", "all.csv"):
        table, sentences = syntagma.read_table(name), [s for doc in nlp.stream(paths) for s in doc.sentences]
        words = [(str(number), word.form) for number, each in enumerate(sentences, 1) for word in each.words]
        assert list(zip(table.strings("sentence"), table.strings("form"), strict=True)) == words


def test_a_rerun_does_only_what_is_needed(job, monkeypatch):
    assert job.run("in", "out/") == (5, 0, {})
    whole = tree("out")
    os.utime("in/b.txt", (0, 0))
    assert job.run("in", "out") == (0, 5, {})

    Path("out/b.tags").unlink()
    Path("out/c.tags").write_bytes(whole["c.tags"][:5])
    assert job.run("in", "out") == (2, 3, {}) and tree("out") == whole

    make({"b.txt": FILES["b.txt"].replace("Rain", "Snow")})
    os.utime("in/b.txt", (0, 0))  # the same size and date
    assert job.run("in", "out") == (1, 4, {}) and b"Snow" in tree("out")["b.tags"]

    assert TagJob(syntagma.load(SAVED / "crf.model")).run("in", "out").done == 0
    assert TagJob(job.model, beam=2).run("in", "out").done == 5
    other = TagJob(syntagma.load(SAVED / "perceptron.model"), beam=2)
    assert other.run("in", "out").done == 5
    monkeypatch.setattr(syntagma, "__version__", "99")
    assert other.run("in", "out").done == 5
    make({"a/z.txt": b"Caf\xe9"})
    for encoding, word in ("cp1252", "Café"), ("cp1251", "Cafй"):
        assert other.run(syntagma.File("in", encoding=encoding), "out").done == 5
        assert word in Path("out/a/z.tags").read_text("utf-8")


def test_a_file_that_is_now_read_otherwise_is_done_again(job):
    job = TagJob(job.model, format="tsv")
    make({"a.txt": '{"text": "Hi"}'}, "records")
    job.run("records", "out")
    Path("records/a.txt").rename("records/a.jsonl")
    assert job.run("records", "out").done == 1 and tree("out")["a.tags"].startswith(b"Hi\t")


def test_outputs_that_are_left_from_an_earlier_run_are_pointed_out(job, caplog):
    job.run("in", "out")
    make({"c.txt": "Changed"})
    assert job.run("in", "out").done == 1 and not caplog.text
    Path("in/b.txt").unlink()
    job.run("in", "out")
    assert caplog.messages == ["syntagma: out/b.tags is left from an earlier run."]
    make({"c.txt": b"\xff"})
    job.run("in", "out")
    assert "out/b.tags and 1 more are left" in caplog.messages[-1] and len(tree("out")) == 5


@pytest.mark.parametrize("end", [b"\xff", b"{"], ids=["in reading", "in working"])
def test_a_bad_file_s_text_is_not_kept(job, end, monkeypatch):
    monkeypatch.setattr("syntagma.formats.objects._OPENING", 1)
    line = b'{"text": "a", "more": "%s"}\n' % (b"x" * 20_000)
    make({f"{number}.jsonl": line * 2 + end for number in range(200)}, "bad")
    job.run("in", "warm")
    tracemalloc.start()
    try:
        faults = job.run("bad", "out", threads=1).faults
        assert len(faults) == 200 and tracemalloc.get_traced_memory()[0] < 200 * len(line) / 2
    finally:
        tracemalloc.stop()


def test_users_files_are_never_lost(job):
    make({"b.tags": "mine"}, "out")
    report = job.run("in", "out")
    assert (report.done, list(report.faults), Path("out/b.tags").read_text()) == (4, ["in/b.txt"], "mine")
    make({"c.tags": "corrected"}, "out")
    assert job.run("in", "out").done == 1
    assert [path.read_text() for path in Path("out/.syntagma/changed").rglob("*.tags")] == ["corrected"]


@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        (["in/b.txt", "other/b.txt"], "out/", "in/b.txt and other/b.txt would both be written to b.tags"),
        ("in", "in", "this folder holds inputs"),
        ("in", "in/a", "this folder holds inputs"),
        ("in", "in/a/deep/wsj.0001", "the output would replace an input"),
        ("other/d.jsonl", "other/", "the output would replace an input"),
        ("in", "other/b.txt/", "this is a file, not a folder"),
        ("-", "out/", "standard input is not a file"),
        ("in/.git/..//.empty", "out/", "there is no file to read"),
    ],
)
def test_a_bad_plan_is_refused_before_any_work(job, inputs, output, message):
    make({"b.txt": "Hi", "d.jsonl": '{"text": "Hi"}'}, "other")
    Path("in/.empty").mkdir()
    before = sorted(Path().rglob("*")), tree(".")
    with pytest.raises(SyntagmaError, match=message):
        job.run(inputs, output)
    assert (sorted(Path().rglob("*")), tree(".")) == before


def test_outputs_inside_the_input_folder_are_not_read(job):
    assert job.run("in", "in/out") == (5, 0, {})
    assert job.run("in", "in/out") == (0, 5, {})
    assert job.run(["in/a", "in/b.txt", "in/c.txt", "in/out"], "in/out") == (0, 5, {})  # as `in/*` gives
    job.run("in/a/z.txt", "in/a")
    with pytest.raises(SyntagmaError, match="holds inputs, such as deep/wsj"):  # which would be passed over
        job.run("in", "in/a")


@pytest.mark.parametrize("paths", [("in", ""), ("", "all.tags")])
def test_an_empty_name_is_not_this_folder(job, paths):
    before = tree(".")
    with pytest.raises((OSError, SyntagmaError), match="directory"):
        job.run(*paths)
    assert tree(".") == before


def test_links_and_compressed_files(job):
    Path("in/a/loop").symlink_to("..")
    Path("in/gone.txt").symlink_to("nowhere")
    os.mkfifo("pipe")
    Path("in/pipe.txt").symlink_to("../pipe")
    make({"d.txt.gz": gzip.compress(FILES["b.txt"].encode())})
    report = job.run("in", "out")
    assert (report.done, list(report.faults)) == (6, ["in/gone.txt"])
    assert gzip.decompress(tree("out")["d.tags.gz"]) == tree("out")["b.tags"]


def test_bad_files_do_not_stop_the_rest(run):
    good = {"a.txt": "pie a la\n", "f.txt": "pie\n"}
    bad = {"b.txt": "pie\nzebu\n", "c.txt": b"pie\n" * 99_999 + b"\xff", "d.gz": "pie", "e.jsonl": "{\n"}
    make(good | bad, "mixed")
    told = run("tag", TYPED, "mixed", "-o", "out/", status=1).stderr
    for part in (
        "b.txt:2: the sentence is impossible",
        "c.txt:100000: ",
        "d.gz: it cannot be",
        "e.jsonl:1: ",
    ):
        assert f"syntagma: mixed/{part}" in told
    assert told.endswith("2 written, 0 up to date, 4 at fault.\n")
    assert tree("out") == {"a.tags": b"pie\tE\na\tE\nla\tF\n\n", "f.tags": b"pie\tE\n\n"}


def test_a_broken_link_among_the_arguments_does_not_stop_the_rest(invoke):
    Path("gone.txt").symlink_to("nowhere")
    result = invoke(*COMMANDS["scores"], "gone.txt", "in/b.txt", "-o", "out/")
    assert (result.exit_code, list(tree("out"))) == (1, ["b.scores"])


def test_foreign_files_are_found_among_english_ones():
    job = AnnotateJob(syntagma.load(), only="tokens")
    line = "Дождь затопил дорогу. "
    make({"russian.txt": line * 99, "russian.jsonl": f"{json.dumps({'text': line})}\n" * 99})
    assert sorted(job.run("in", "out").faults) == ["in/russian.jsonl", "in/russian.txt"]
    make({f"{number}.txt": line for number in range(99)}, "short")  # none is long enough to be judged alone
    with pytest.raises(syntagma.LanguageError):
        job.run("short", "none")
    assert tree("none") == {}


def test_a_line_that_has_no_score_is_reported_each_time():
    job = syntagma.ScoreJob(syntagma.load(TYPED.with_name("owls.pcfg")))
    make({"a.txt": "owls watch mice\n", "b.txt": "owls watch mice\n" + "owls " * 5000}, "long")
    for done in (1, 0):
        report = job.run("long", "out")
        assert report.done == done and "long/b.txt:2: " in str(report.faults["long/b.txt"])
    assert tree("out")["b.scores"] == tree("out")["a.scores"] + b"nan\n"


def test_two_runs_cannot_share_a_folder(job):
    job.run("in", "out")
    with FileLock("out/.syntagma/lock"), pytest.raises(SyntagmaError, match="another run is writing"):
        job.run("in", "out")


@pytest.mark.parametrize(("owner", "step"), [(TagJob, "write"), (Folder, "publish"), (Path, "replace")])
def test_a_killed_run_is_resumed(job, owner, step):
    job.run("in", "whole")

    def doomed():
        calls, original = count(1), getattr(owner, step)

        def deadly(*given, **named):
            if next(calls) == 4:
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*given, **named)

        setattr(owner, step, deadly)
        job.run("in", "out")

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join(60)
    left, whole = tree("out"), tree("whole")
    assert process.exitcode == -signal.SIGKILL and 1 < len(left) < 5 and left.items() <= whole.items()
    with Path("out/.syntagma/ledger.jsonl").open("a") as ledger:
        ledger.write('{"output": "cut sh')
    assert job.run("in", "out") == (5 - len(left), len(left), {})
    assert tree("out") == whole and job.run("in", "out").done == 0


def test_a_full_disk_stops_the_run(job, monkeypatch):
    draft_for = Folder.draft_for
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(
            Folder, "draft_for", lambda *to: "/dev/full" if to[1].place == "b.txt" else draft_for(*to)
        )
        job.run("in", "out/")
    assert len(tree("out")) == 3 and job.run("in", "out") == (2, 3, {})


def test_small_files_share_batches_and_threads(job, monkeypatch, capsys):
    make({f"{number}.txt": "owls hunt mice\n" * 20 for number in range(100)}, "many")
    together, sizes, work = threading.Barrier(2, timeout=20), [], TagJob.work

    def watched(self, batch):
        sizes.append(len(batch.parts))
        if len(sizes) <= 2:
            together.wait()
        return work(self, batch)

    monkeypatch.setattr(TagJob, "batch_size", 10_000)
    monkeypatch.setattr(TagJob, "work", watched)
    monkeypatch.setattr("syntagma.core.progress._LOG_PAUSE", -1)
    assert job.run("many", "out", threads=2, progress=True).done == 100
    assert "Files: 100%" in capsys.readouterr().err
    assert len(sizes) == 4


def test_reading_keeps_only_a_little_ahead_of_writing(job, monkeypatch):
    make({"long.txt": "owls hunt mice\n" * 5000})
    parts, ahead, read = [], [], TagJob.read
    monkeypatch.setattr(TagJob, "batch_size", 1000)
    monkeypatch.setattr(TagJob, "read", lambda *given: (parts.append(1) or part for part in read(*given)))
    monkeypatch.setattr(
        TagJob, "write", lambda _, results, *__: ahead.extend(len(parts) - n for n, _ in enumerate(results))
    )
    job.run("in/long.txt", "out.tags", threads=2)
    assert len(ahead) > 70 and max(ahead) <= 5


def test_a_closed_pipe_stops_it_quietly():
    make({f"{number}.jsonl": '{"text": "owls hunt"}\n' * 9000 for number in range(9)}, "many")
    command = f'"{sys.executable}" -m syntagma score "{SAVED / "ngram.model"}" many | head -1'
    result = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert list(json.loads(result.stdout)) == ["text", "log10_probability"]
    assert re.sub(r".*ompiling.*\n", "", result.stderr) == ""


def test_piped_conllu_is_parsed_in_parts(invoke, monkeypatch):
    given, sizes = f"# note = {'x' * 9000}\n1\tcafe\u0301" + "\t_" * 8 + "\n\n", []
    annotate = syntagma.Parser.annotate
    monkeypatch.setattr(
        syntagma.Parser,
        "annotate",
        lambda self, part, **how: sizes.append(len(part.corpus)) or annotate(self, part, **how),
    )
    output = invoke("parse", SAVED / "parser.model", stdin=given * 100).stdout
    assert output.count("\tcafe\u0301\t") == sum(sizes) == 100 and max(sizes) < 50
