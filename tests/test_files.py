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
from syntagma.text.accents import composed

EXAMPLES = Path(__file__).parents[1] / "examples"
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


def test_a_typed_model_in_another_encoding(save, invoke):
    for name in "g.cfg", "g.txt":
        grammar = save(name, "# by Zoë\nS -> 'thé' | 'café'\n", "utf-16")
        result = invoke("parse", grammar, "--encoding", f"{name}=utf-16", stdin="thé\n")
        assert result.stdout == "(S thé)\n"


@given(st.text("ae \néệǖйάがパ한글أ"))
def test_accents_are_composed_as_unicode_says(text):
    assert composed(apart(text)) == unicodedata.normalize("NFC", text)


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
    assert results[0] == results[1] == results[2] and results[0][1] == "café\tN\nthé\tA\n\n"


def test_foreign_models_with_decomposed_words(save):
    grams = apart("-1 <unk>\n-0.5 café\n-0.25 thé\n") + "-2 thé\n"
    lm = syntagma.load(save("a.arpa", f"\\data\\\nngram 1=4\n\\1-grams:\n{grams}\\end\\\n"))
    assert [lm.score(word, bos=False, eos=False) for word in ("café", "thé", "x")] == [-0.5, -2, -1]
    assert syntagma.load(save("a.vec", apart("1 2\ncafé 1 2\n")))["café"].tolist() == [1, 2]


def test_a_language_model_that_was_saved_with_decomposed_words(save, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("syntagma.lm.tokens.composed", str)
        model = syntagma.NgramModel.train(apart(TEXT).splitlines())
        model.save("lm")
        expected = model.score(apart("le thé"))
    assert syntagma.load("lm").score(apart("le thé")) == syntagma.load("lm").score("le thé") == expected


def test_a_model_on_standard_input(save, invoke):
    syntagma.NgramModel.train(TEXT.splitlines()).export("a.arpa")
    piped = invoke("score", "-", save("a.txt", TEXT), stdin=Path("a.arpa").read_bytes())
    assert piped.stdout == invoke("score", "a.arpa", "a.txt").stdout != ""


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
