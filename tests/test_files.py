"""Encodings, accents, pipes, and files that are saved whole or not at all."""

import json
import os
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import File, FormatError
from syntagma.cli import COMMANDS
from syntagma.core import drafts
from syntagma.core.files import read_chunks, read_text, writing
from syntagma.text.accents import composed, composed_bytes

EXAMPLES = Path(__file__).parents[1] / "examples"
APART = Path(__file__).parent / "saved" / "apart"
TEXT = "le café est prêt\nle thé est prêt\n"
linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs O_TMPFILE or /dev")


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, text, encoding="utf-8"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode(encoding))
        return name

    return save


def apart(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("size", [1, 5, 1000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, TEXT) for name in ("cp1252", "mac-roman", "utf-16", "utf-16-be", "utf-32", "utf-8-sig")),
        ("shift_jis", "雨が降る\n"),
        ("koi8-r", "идёт дождь\n"),
    ],
)
def test_a_named_encoding_is_read_and_an_unnamed_one_refused(save, encoding, text, size):
    path = save("a.txt", text.replace("\n", "\r\n"), encoding)
    if size > 1 or encoding != "utf-16-be":
        assert "".join(read_chunks(File(path, encoding), size)) == text
    if encoding != "utf-8-sig":
        with pytest.raises(FormatError, match=r"a.txt:1: this is not UTF-8.*--encoding"):
            read_text(path)


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "shift_jis", "utf-16", "utf-16-le"])
def test_utf_8_is_not_garbled_by_a_wrong_encoding(save, encoding):
    with pytest.raises(FormatError, match=r"a.txt:\d+: this is UTF-8 text.*FILE=NAME"):
        read_text(File(save("a.txt", "plain\n" * 50_000 + TEXT), encoding))


def test_utf_16_without_a_byte_order_mark_is_told_what_it_needs(save):
    with pytest.raises(FormatError, match="--encoding utf-16-le or utf-16-be"):
        read_text(File(save("a.txt", TEXT, "utf-16-le"), "utf-16"))


def test_ascii_fits_most_encodings_and_utf_16_none_of_them(save):
    assert read_text(File(save("a.txt", "plain\n"), "cp1252")) == "plain\n"
    with pytest.raises(FormatError, match="not CP1252"):
        read_text(File(save("a.txt", TEXT, "utf-16"), "cp1252"))


def test_a_file_keeps_its_encoding_through_pickling_threads_and_folders(save):
    file = pickle.loads(pickle.dumps(File(save("old/a.txt", TEXT, "cp1252"), "cp1252")))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(read_text, file).result() == TEXT
    for source in file, [file]:
        assert "café" in syntagma.NgramModel.train(source, order=1).vocabulary
        assert "café" in syntagma.Vectors.train(source, method="ppmi", dimensions=2)
    for source in file, [file], File("old", "cp1252"):
        assert [hit.text.strip() for hit in syntagma.Index.build(source).search("café")] == [TEXT.strip()]


def test_the_option_serves_all_files_or_some(save, invoke):
    def trained(*arguments, **options):
        assert invoke("train", "lm", *arguments, "--order", 1, "-o", "m", **options).exit_code == 0
        return syntagma.load("m").counts()

    new, old, wide = save("new", TEXT), save("old/a=b", TEXT, "cp1252"), save("wide", TEXT, "utf-16")
    assert trained(old, "--encoding", "cp1252") == trained(new)
    assert trained("-", "--encoding", "utf-16", stdin=TEXT.encode("utf-16")) == trained(new)
    mixed = trained(new, old, wide, "--encoding", "old=cp1252", "--encoding", "./wide=UTF-16")
    assert mixed == trained(new, new, new)
    assert trained(new, old, "--encoding", f"{old}=cp1252") == trained(new, new)
    with pytest.raises(FormatError, match="new:1: this is UTF-8"):
        trained(new, old, "--encoding", "cp1252")
    with pytest.raises(FormatError, match="not UTF-8"):  # nothing is left over from an earlier command
        trained(old)
    for wrong in "klingon", "rot13", "missing=cp1252":
        assert invoke("train", "lm", old, "-o", "m", "--encoding", wrong).exit_code == 2


def test_every_command_that_reads_a_file_has_the_option(invoke):
    lacking = [name for name in COMMANDS if "--encoding" not in invoke(*name.split(), "--help").stdout]
    assert lacking == ["similarity"]


def test_training_on_a_table_in_another_encoding(save, invoke):
    table = save("a.csv", "text,label\nle café,1\nle thé,2\n", "cp1252")
    syntagma.write_table(syntagma.read_table(File(table, "cp1252")), "a.xlsx")
    for source in (table, "--encoding", "cp1252"), ("a.xlsx", "--sheet", "Sheet1"):
        assert invoke("train", "classifier", *source, "--method", "naive-bayes", "-o", "m").exit_code == 0
        assert syntagma.load("m").classify("thé").label == "2"
        assert invoke("train", "regressor", *source, "-o", "m").exit_code == 0


def test_a_typed_model_in_another_encoding(save, invoke):
    for name in "g.cfg", "g.txt":
        grammar = save(name, "# by Zoë\nS -> 'thé' | 'café'\n", "utf-16")
        result = invoke("parse", grammar, "--encoding", f"{name}=utf-16", stdin="thé\n")
        assert result.stdout == "(S thé)\n"
        with pytest.raises(FormatError, match="--encoding utf-16"):
            syntagma.load(grammar)


@given(st.text("ae \néệǖйάがパ한글أ"))
def test_accents_are_composed_as_unicode_says(text):
    for padded in text, "x" * 5000 + text:
        assert composed(apart(padded)) == unicodedata.normalize("NFC", padded)
        assert composed_bytes(b"\xff" + apart(padded).encode()) == b"\xff" + composed(apart(padded)).encode()


def test_every_kind_of_mark_is_found_in_a_long_text():
    for letter in "éᾳآإ가개긔각갛がぱ":
        assert composed("x" * 5000 + apart(letter)) == "x" * 5000 + letter


def test_words_without_separate_accents_are_not_respelt():
    assert composed("\u09df \u212b \uf900 e\u0301") == "\u09df \u212b \uf900 é"


def test_decomposed_accents_give_the_same_results(save, invoke):
    tagged = "café\tN\ncafe\tV\n\nthé\tA\n"
    results = []
    for learnt, shown in (str, str), (str, apart), (apart, str):
        invoke("train", "lm", save("a.txt", learnt(TEXT)), "-o", "lm")
        invoke("train", "tagger", save("a.conll", learnt(tagged)), "--method", "hmm", "-o", "tagger")
        invoke("train", "vectors", "a.txt", "--method", "ppmi", "--dimensions", 2, "-o", "vectors")
        lm, hmm, vectors = map(syntagma.load, ("lm", "tagger", "vectors"))
        line, words = shown("café thé"), shown("café thé").split()
        commands = ("score", "lm"), ("tag", "tagger"), ("embed", "vectors")
        results.append([invoke(*command, stdin=line).stdout for command in commands])
        results[-1] += [lm.score(line), lm.score(words), hmm.log_likelihood(words), vectors.similar(words[0])]
        assert hmm.tag(words, lexicon={shown("thé"): ["V"]})[1] == "V"
        assert results[-1].pop(1) == shown("café\tN\nthé\tA\n\n")  # the words as they were given
    assert results[0] == results[1] == results[2]


def test_a_run_keeps_the_users_ids(save, invoke):
    name = apart("café")
    syntagma.Index.build({name: "owls", "b": "mice"}).save("index")
    invoke(
        "search",
        "index",
        "--queries",
        save("q.tsv", f"id\ttext\n{name}\towls\n"),
        "--format",
        "trec",
        "-o",
        "run",
    )
    assert read_text("run").split()[:3] == [name, "Q0", name]
    scores = invoke("compare", save("qrels", "café 0 café 1\n"), "run", "--format", "json").stdout
    assert json.loads(scores)["map"] == syntagma.load("index").evaluate("qrels", queries="q.tsv")["map"] == 1


def test_foreign_models_with_decomposed_words(save):
    for last, scores in ("-2 tea", [-0.5, -0.5, -0.25, -0.25]), ("-2 thé", [-1, -0.5, -2, -0.25]):
        grams = apart("-1 <unk>\n-0.5 café\n-0.25 thé\n") + last  # with both spellings, as KenLM scores
        lm = syntagma.load(save("a.arpa", f"\\data\\\nngram 1=4\n\\1-grams:\n{grams}\n\\end\\\n"))
        words = [form(word) for word in ("café", "thé") for form in (str, apart)]
        assert [lm.score(word, bos=False, eos=False) for word in words] == scores
    assert syntagma.load(save("a.vec", apart("1 2\ncafé 1 2\n")))["café"].tolist() == [1, 2]


@pytest.mark.parametrize("name", ["hmm", "crf", "typed", "words", "characters", "mixture"])
def test_a_model_that_learned_accents_apart_still_answers_alike(save, invoke, name):
    """Version 0.1.0 made these models from text with both spellings, and gave these answers."""
    answers, model = json.loads((APART / "answers.json").read_text()), APART / f"{name}.model.gz"
    text = apart("le café est prêt\nun dé à Nîmes\n") + "le café et le thé\n"
    command = ["tag", "--confidence"] if name in ("hmm", "crf") else ["score", "--by-word"]
    if name == "typed":
        command, text = ["tag"], apart("café prêt\n")
    syntagma.load(model).save("again")
    for path in model, "again":
        assert invoke(*command, path, stdin=text).stdout == answers[name]
    if name in ("hmm", "crf"):
        scores = syntagma.load(model).evaluate(save("a.conll", answers["tagged"]))
        assert scores["accuracy"] == answers[f"{name} accuracy"] and scores["unknown"]["words"] == 0


def test_new_models_compose_also_after_saving(save):
    text = "ẹ\u0301 é"  # the first has no composed letter
    syntagma.NgramModel.train([apart(text)], characters=True).save("lm")
    syntagma.CRF.train([apart("Zoë ran")], ["B-PER O"]).save("crf")
    lm, crf = syntagma.load("lm"), syntagma.load("crf")
    assert "é" in lm.vocabulary and lm.score(apart(text)) == lm.score(text)
    assert crf.marginals(apart("Zoë ran")) == crf.marginals("Zoë ran")
    assert [entity.text for entity in crf.entities(apart("Zoë ran"))] == [apart("Zoë")]


def test_vectors_with_decomposed_words_go_on_learning():
    start = syntagma.Vectors([apart("café"), "café", apart("thé")], [[1, 0], [0, 1], [1, 1]])
    assert start.embed_many([apart("café"), "café"]).tolist() == [[1, 0], [0, 1]]
    assert len(syntagma.Vectors.train(["café thé"], start=start, threads=1)) == 3


def test_parse_and_compare_with_decomposed_words(save, invoke):
    grammar = save("g.cfg", "S -> 'thé'\n")
    assert invoke("parse", grammar, stdin=apart("thé\n")).stdout == apart("(S thé)\n")
    parsed = invoke("parse", APART.parent / "parser.model", stdin=apart("thé\n")).stdout
    assert apart("1\tthé\t") in parsed
    assert syntagma.compare_tags(save("a", "thé\tDét\n"), save("b", apart("thé\tDét\n")))["accuracy"] == 1


def test_a_model_on_standard_input(save, invoke):
    syntagma.NgramModel.train(TEXT.splitlines()).export("a.arpa")
    piped = invoke("score", "-", save("a.txt", TEXT), stdin=Path("a.arpa").read_bytes())
    assert piped.stdout == invoke("score", "a.arpa", "a.txt").stdout != ""
    table = b'# typed\nkind = "hmm"\nstart = { A = 1 }\n[transitions]\n[emissions]\nA = { owl = 0.1 }\n'
    assert float(invoke("score", "-", save("b.txt", "owl\n"), stdin=table).stdout) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("name", "key"),
    [("dev.conllu", "las"), ("entities.iob2", "f1"), ("trees.mrg", "f1"), ("tickets.csv", "accuracy")],
)
def test_compare_sees_what_a_pipe_holds(invoke, name, key):
    for sides in ("-", EXAMPLES / name), (EXAMPLES / name, "-"):
        result = invoke("compare", *sides, "--format", "json", stdin=(EXAMPLES / name).read_bytes())
        assert json.loads(result.stdout)[key] == 1


@linux
def test_a_killed_save_leaves_only_the_earlier_file(save):
    script = "from syntagma.core.files import *\n"
    script += "with writing('a') as f: f.write(bytes(99999)); os.kill(os.getpid(), 9)"
    save("a", "earlier")
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a", "earlier")]


@pytest.mark.parametrize("nameless", [True, False])
def test_a_save_is_on_the_disk_before_it_is_named(save, monkeypatch, nameless):
    if not nameless:
        monkeypatch.setattr(drafts, "_nameless", lambda folder: None)
    path, seen = Path(save("a", "earlier")), []
    path.chmod(0o600)
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(path.read_text()))
    with pytest.raises(KeyError), writing(path) as file:
        file.write(b"half")
        raise KeyError
    with writing(path) as file:
        file.write(b"later")
    assert seen == ["earlier", "later"]  # the file, and then its folder
    assert list(Path().iterdir()) == [path] and path.stat().st_mode & 0o777 == 0o600


@linux
@pytest.mark.parametrize("size", [10, 1 << 20])
def test_a_full_disk_is_reported_under_the_users_name(save, size):
    Path("out").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"No space left.*'out'"), writing("out") as file:
        file.write(bytes(size))
