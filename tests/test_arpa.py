"""ARPA files: what they mean, how they are spelled, and what is said of damaged ones."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import syntagma
from ngram_oracle import backed_off
from syntagma import File, FormatError, NgramModel
from syntagma.lm import to_arpa

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.25
-0.75\t</s>
-0.5\train\t-0.125
-0.625\tfell\t-0.5

\\2-grams:
-0.25\t<s> rain\t-1
-0.375\train fell
-0.125\tfell </s>

\\3-grams:
-0.0625\t<s> rain fell

\\end\\
"""
SCORES = {"rain fell": -0.4375, "rain rain": -2.75, "snow": -2.5}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model.arpa"

    def read(text):
        path.write_text(text, encoding="utf-8", newline="")
        return NgramModel.read(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        "\ufeff" + ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", "\r").replace("-99", "-Infinity"),
        ARPA.replace("\t", "  ").replace("\n", " \n\n "),
        "Made by another toolkit\n\n"
        + ARPA.replace("ngram 1=", "ngram  1 =  ").replace("\n\n", "\n").strip(),
        ARPA.replace("<unk>", "<UNK>").replace("-grams", "-GRAMS").replace("\\data", "\\DATA"),
        ARPA.replace("-0.25", "-2.5E-01")
        .replace("-99", "-inf")
        .replace("-0.5", "-.5")
        .replace("-1\n", "-1e+0\n"),
    ],
)
def test_spellings(read, text):
    model = read(text)
    assert {sentence: model.score(sentence) for sentence in SCORES} == SCORES


def test_what_a_file_may_lack_or_hold(read):
    assert read(ARPA.replace("1=5", "1=4").replace("-1.5\t<unk>\n", "")).score("snow") == -101
    endless = read(ARPA.replace("-0.75\t</s>", "-99\t</s>"))
    assert endless.score("rain fell") == SCORES["rain fell"] and endless.score("rain") == -100.375
    assert "\fell" in read(ARPA.replace("fell", "\fell"))


def test_the_working_shows_the_entries(read):
    step = read(ARPA).explain("rain rain")["Word 2: rain"]
    assert [(row[0], row[2]) for row in step.rows] == [
        ("<s> rain rain", -1),
        ("rain rain", -0.125),
        ("rain", -0.5),
    ]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("\\data\\", "data", 1, "not ARPA"),
        ("ngram 2=3", "ngram 2=three", 3, "should be ngram 2=COUNT"),
        ("ngram 2=3", "ngram 2=4", 18, "counts 4 2-grams, and their section has 3"),
        ("ngram 2=3", "ngram 2=9999999999", 6, "the limits are"),
        ("\\2-grams:", "\\3-grams:", 13, "should be \\2-grams:"),
        ("-0.375", "-0,375", 15, "'-0,375' is not a number"),
        ("-0.375", "nan", 15, "'nan' is not a number"),
        ("-0.375", "0.375", 15, "above 0"),
        ("\train fell\n-0.125", "\train\n-0.125", 15, "has 1 of its words"),
        ("fell </s>", "fell </s> now", 16, "'now' follows the words"),
        ("fell </s>", "fall </s>", 16, "'fall' is not among the 1-grams"),
        ("fell </s>", "rain fell", 16, "also on line 15"),
        ("\tfell\t", "\train\t", 11, "also on line 10"),
        ("\\data\\", "iARPA\n\\data\\", 1, "IRSTLM's iARPA"),
        ("<s> rain fell", "<s> rain fell -1", 19, "in the highest order"),
        ("\\end\\\n", "\\end\\\n\n\\data\\\n", 23, "follows \\end"),
        ("\\end\\\n", "", 20, "cut short"),
    ],
)
def test_damage_gets_its_line_and_cause(read, old, new, line, cause):
    with pytest.raises(FormatError) as error:
        read(ARPA.replace(old, new))
    assert error.value.line == line and cause in str(error.value)


@given(st.integers(0, len(ARPA)), st.integers(0, 12), st.text("\\\n\t -.e019infa<>s", max_size=5))
@settings(max_examples=300)
def test_any_damage_is_refused_or_leaves_a_usable_model(read, at, cut, inserted):
    with suppress(FormatError):
        model = read(ARPA[:at] + inserted + ARPA[at + cut :])
        assert not math.isnan(model.score("rain fell snow rain"))


WORDS = ["a", "b", "é", "-1.0"]
numbers = st.integers(-4000, 0).map(lambda n: n / 1024)
ngrams = st.tuples(st.sampled_from([*WORDS, "<s>"]), *[st.sampled_from(WORDS)] * 3)


@given(st.lists(st.tuples(ngrams, st.integers(2, 4)), max_size=30), st.data())
def test_any_model_means_what_the_format_says(read, tmp_path_factory, listed, data):
    """As after pruning, an n-gram's ending may not be listed, nor its context."""
    keys = {ngram[:k] for ngram, n in listed for k in range(2, n + 1) if k == n or data.draw(st.booleans())}
    keys |= {(word,) for word in [*WORDS, "<s>", "</s>"]}
    entries = {
        key: (data.draw(numbers) - 2, (data.draw(numbers) + 1) * (len(key) < 4)) for key in sorted(keys)
    }
    orders = [data.draw(st.permutations([key for key in entries if len(key) == n])) for n in range(1, 5)]
    text = "\\data\\\n" + "".join(f"ngram {n}={len(keys)}\n" for n, keys in enumerate(orders, 1))
    for n, keys in enumerate(orders, 1):
        text += f"\\{n}-grams:\n" + "".join(f"{entries[k][0]} {' '.join(k)} {entries[k][1]}\n" for k in keys)
    model = read(text + "\\end\\")
    model.export(again := tmp_path_factory.getbasetemp() / "again.arpa")
    words = ["<s>", *(word for ngram, _ in listed[:4] for word in ngram if word != "<s>"), "</s>"]
    expected = [backed_off(entries, tuple(words[max(t - 3, 0) : t]), words[t]) for t in range(1, len(words))]
    assert [score.log_prob for score in model.full_scores(words)] == expected
    assert syntagma.load(again).score(words) == pytest.approx(sum(expected), abs=1e-5)


@pytest.mark.parametrize(("start", "end"), [(False, True), (True, False)])
def test_a_missing_start_or_end_is_remembered(tmp_path, start, end):
    NgramModel.train(["rain fell"], start=start, end=end).export(tmp_path / "model.arpa")
    model = syntagma.load(tmp_path / "model.arpa")
    assert (model.start, model.end) == (start, end)


def test_what_arpa_cannot_hold_is_refused(tmp_path):
    with pytest.raises(syntagma.SyntagmaError, match="ARPA cannot hold"):
        NgramModel.train(["rain fell"], method="add-k", start=False).export(tmp_path / "model.arpa")
    assert not list(tmp_path.iterdir())


def test_encodings(tmp_path):
    path, text = tmp_path / "model.arpa", ARPA.replace("fell", "éteint")
    for encoding, line in (("cp1252", 11), ("utf-16", 1)):
        path.write_text(text, encoding)
        assert NgramModel.read(File(path, encoding)).score("rain éteint") == SCORES["rain fell"]
        with pytest.raises(FormatError, match=f"model.arpa:{line}: this is not UTF-8.*--encoding"):
            NgramModel.read(path)


def test_a_model_of_many_blocks_and_batches_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr(to_arpa, "_ROOM", 1000)
    words = np.random.default_rng(0).zipf(1.3, (2500, 8))
    lines = [" ".join(f"{word}{'é' * (word % 11)}" for word in row) for row in words.tolist()]
    model, path = NgramModel.train(lines[:2000], order=4), tmp_path / "model.arpa"
    model.export(path)
    assert syntagma.load(path).score_many(lines) == pytest.approx(model.score_many(lines), abs=1e-4)
    *rest, last = path.read_bytes().split(b"\n")[:-3]
    path.write_bytes(b"\n".join([*rest, last + b"x", b"\\end\\"]))
    with pytest.raises(FormatError, match=f":{len(rest) + 1}: '.*x' is not among the 1-grams"):
        syntagma.load(path)
