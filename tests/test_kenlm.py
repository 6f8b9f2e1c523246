"""Agreement with KenLM, where its Python module and its programs are installed."""

import shutil
import subprocess

import numpy as np
import pytest

import syntagma
from syntagma import NgramModel
from syntagma.formats.lines import read_lines

kenlm = pytest.importorskip("kenlm")
needs_programs = pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM's programs are not on the PATH")


def zipf(seed, lines, words=10**6):
    rng = np.random.default_rng(seed)
    return [" ".join(map(str, rng.zipf(1.3, length) % words)) for length in rng.integers(0, 12, lines)]


def lmplz(folder, text, *options):
    command = [
        "lmplz",
        "-S",
        "40M",
        "--vocab_estimate",
        "1000",
        "-T",
        folder,
        "--arpa",
        folder / "theirs.arpa",
    ]
    subprocess.run(
        [*command, *map(str, options)], input="\n".join([*text, ""]).encode(), check=True, capture_output=True
    )
    return folder / "theirs.arpa"


def assert_alike(ours, theirs, sentences):
    for sentence in sentences:
        for flags in ((True, True), (False, False)):
            expected = [pytest.approx(score, abs=1e-5) for score in theirs.full_scores(sentence, *flags)]
            assert list(ours.full_scores(sentence, *flags)) == expected
        assert ours.perplexity(sentence) == pytest.approx(theirs.perplexity(sentence), rel=1e-4)


@needs_programs
@pytest.mark.parametrize(
    ("words", "order", "prune"),
    [(10**6, 5, [0]), (10**6, 3, [0, 1, 2]), (10**6, 2, [1]), (40, 4, [0]), (12, 6, [0])],
)
def test_the_same_model_as_lmplz(tmp_path, words, order, prune):
    """The newest word recurs, which changes how `lmplz` tallies its counts."""
    text = [*zipf(0, 600, words), "2 1 new", "3 2 new", "1 2 new", "1 3 2 new", "2 1 new"]
    arpa = lmplz(tmp_path, text, "-o", order, "--discount_fallback", "--prune", *prune)
    theirs = kenlm.Model(str(arpa))
    for ours in (NgramModel.train(text, order=order, prune=prune), syntagma.load(arpa)):
        assert_alike(ours, theirs, text[:40] + zipf(1, 40, words + 3))


@needs_programs
def test_real_text(tmp_path, data):
    text = list(read_lines(data / "text" / "cebab.txt.xz"))
    theirs, ours = kenlm.Model(str(lmplz(tmp_path, text[100:], "-o", 5))), NgramModel.train(text[100:])
    assert_alike(ours, theirs, text[:200])


@needs_programs
def test_a_binary_asks_for_its_arpa(tmp_path):
    NgramModel.train(zipf(0, 20)).export(tmp_path / "ours.arpa")
    subprocess.run(
        ["build_binary", tmp_path / "ours.arpa", tmp_path / "ours.bin"], check=True, capture_output=True
    )
    with pytest.raises(syntagma.ModelError, match="Give the ARPA file"):
        syntagma.load(tmp_path / "ours.bin")


@pytest.mark.parametrize(
    "options", [{}, {"order": 1}, {"order": 3, "method": "add-k"}, {"prune": [0, 1]}, {"characters": True}]
)
def test_our_arpa_loads_there(tmp_path, options):
    ours = NgramModel.train(zipf(0, 300), **options)
    ours.export(tmp_path / "ours.arpa")
    theirs = kenlm.Model(str(tmp_path / "ours.arpa"))
    for sentence in zipf(0, 20) + zipf(1, 20):
        tokens = " <sp> ".join(map(" ".join, sentence.split())) if ours.characters else sentence
        assert ours.score(sentence) == pytest.approx(theirs.score(tokens), abs=1e-4)


def test_states_recombine_as_theirs_do(tmp_path):
    ours = NgramModel.train(zipf(0, 300))
    ours.export(tmp_path / "ours.arpa")

    def walk(model, new_state):
        firsts, steps = {}, []
        for sentence in zipf(1, 100):
            model.BeginSentenceWrite(state := new_state())
            for word in [*sentence.split(), "</s>"]:
                score = model.BaseFullScore(state, word, state := new_state())
                steps.append(
                    (score.log_prob, score.ngram_length, score.oov, firsts.setdefault(state, len(firsts)))
                )
        return np.array(steps)

    theirs = kenlm.Model(str(tmp_path / "ours.arpa"))
    assert walk(ours, syntagma.State) == pytest.approx(walk(theirs, kenlm.State), abs=1e-5)
