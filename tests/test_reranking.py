"""Reranking, against enumeration, and the commands on n-gram models."""

import json
import math
import re
import runpy
import sys
from fractions import Fraction
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma

EXAMPLES = Path(__file__).parents[1] / "examples"
TEXT = ["i have a gun", "i have a cat", "the cat sat", "a cat sat down", "i have a gun"]
ROWS = [
    ("n1", -1.0, "i have a gub"),
    ("n1", -1.5, "i have a gun"),
    ("n2", -2.0, "the cot sat"),
    ("n2", -2.5, "the cat sat"),
    ("n3", -1.0, "a dog sat"),
    ("n3", -9.0, "a cat sat"),
]
TRUTH = {"n1": "i have a gun", "n2": "the cat sat up", "n3": "a dog sat"}
CHOSEN = {"n1": "i have a gun", "n2": "the cat sat", "n3": "a dog sat"}


@pytest.fixture(scope="module")
def model():
    return syntagma.NgramModel.train(TEXT, order=2)


@pytest.fixture(scope="module")
def models(model):
    """Of words, of characters, with zeros, and with no way to predict."""
    letters = syntagma.NgramModel.train(TEXT, order=3, characters=True)
    zeros = syntagma.NgramModel.train(TEXT, order=2, method="mle")
    return [model, letters, zeros, SimpleNamespace(log_probabilities=model.log_probabilities)]


alternatives = st.lists(
    st.sampled_from(["", "a", "cat", "the cat", "sat", "zebu"]), min_size=1, max_size=3, unique=True
)


@given(st.lists(st.lists(alternatives, min_size=1, max_size=3), min_size=1, max_size=3), st.integers(0, 3))
def test_the_choice_by_position_is_the_best_of_all_sentences(models, items, which):
    rng, model, rows, expected = np.random.default_rng(len(str(items))), models[which], [], {}
    for item, positions in enumerate(items):
        scored = [[(-3 * rng.random(), text) for text in texts] for texts in positions]
        rows += [(item, at, score, text) for at, pairs in enumerate(scored) for score, text in pairs]

        def merit(path):
            words, own = " ".join(text for _, text in path).split(), sum(score for score, _ in path)
            return own + 0.4 * model.log_probabilities([" ".join(words)])[0] + 0.7 * len(words), own

        expected[item] = " ".join(text for _, text in max(product(*scored), key=merit) if text)
    assert syntagma.rerank(model, rows[::-1], weight=0.4, penalty=-0.7, threads=1).texts == expected


def test_a_narrow_beam_is_exact_because_equal_states_merge(model):
    """Unmerged, the early near-ties fill the beam, and crowd out the late `cat` that `sat` needs."""
    slots = [*[[(0, "x"), (-0.01, "y")]] * 6, [(0, "z"), (-1.5, "cat")], [(0, "sat")]]
    rows = [("n", at, *pair) for at, pairs in enumerate(slots) for pair in pairs]
    whole = [("n", sum(s for s, _ in path), " ".join(w for _, w in path)) for path in product(*slots)]
    expected = {"n": "x x x x x x cat sat"}
    assert syntagma.rerank(model, rows, beam=2).texts == syntagma.rerank(model, whole).texts == expected


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_fitting_finds_the_weight_whatever_the_unit_of_the_scores(model, unit):
    rows = [(item, score * unit, text) for item, score, text in ROWS]
    result = syntagma.rerank(model, rows, references=TRUTH)
    rates = [result.report[key] for key in ("wer_before", "wer_after", "wer_best")]
    assert result.texts == CHOSEN and rates == [3 / 11, 1 / 11, 1 / 11] and result.report["fitted"]
    again = syntagma.rerank(model, rows, references=TRUTH, weight=result.weight, penalty=result.penalty)
    assert again.report == result.report | {"fitted": False}


def test_fitting_by_position_learns_a_penalty_and_serves_items_with_no_reference(model):
    slots = [[(0, "a")], [(0, "cot"), (-1, "cat")], [(0, "sat")], [(0, "<eps>"), (-30, "down")]]
    rows = [(item, at, *pair) for item in "xy" for at, pairs in enumerate(slots) for pair in pairs]
    result = syntagma.rerank(model, rows, references={"y": "a cat sat down"})
    assert result.texts == dict.fromkeys("xy", "a cat sat down") and result.penalty < 0
    assert [result.report[key] for key in ("references", "wer_before", "wer_after")] == [1, 0.5, 0]


@pytest.mark.parametrize(
    "rows", [ROWS, [(item, at, s, t.split()[at]) for item, s, t in ROWS for at in (1, 2)]]
)
def test_fitting_never_does_worse_than_the_recogniser(model, rows):
    own = syntagma.rerank(model, rows, weight=0).texts
    assert syntagma.rerank(model, rows, references=own).report["wer_after"] == 0


def test_the_recogniser_decides_when_the_model_rules_out_everything():
    grammar = SimpleNamespace(
        log_probabilities=lambda texts, threads: np.array([0 if "gun" in text else -np.inf for text in texts])
    )
    assert syntagma.rerank(grammar, ROWS[::-1]).texts == CHOSEN | {"n2": "the cot sat"}


@pytest.mark.parametrize(
    ("header", "write", "scale"),
    [
        ("", lambda score: score, "log"),
        ("Utterance\tScore\tHypothesis\n", math.exp, "probability"),
        ("item\tconfidence\ttext\n", lambda score: 100 * math.exp(score), "probability"),
        ("id\tcost\ttext\n", lambda score: -score, "cost"),
    ],
)
def test_scores_are_read_as_their_column_says(model, tmp_path, header, write, scale):
    path = tmp_path / "candidates.tsv"
    path.write_text(header + "".join(f"{item}\t{write(score)}\t{text}\n" for item, score, text in ROWS))
    result = syntagma.rerank(model, path)
    assert (result.texts, result.report["scale"]) == (CHOSEN, scale)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,score,text\na,high,b\n", r"bad.csv:2: column 'score' holds 'high'"),
        ("item,score,text\na,1,b\n,1,c\n", "bad.csv:3: this candidate has no item"),
        ("item,prob,text\na,-1,b\n", "bad.csv:2: .*--scale log"),
        ("item,score,text,reference\na,1,b,b\na,1,c,c\n", "bad.csv:3: item 'a' has two different references"),
        ("item,am,text\na,1,b\n", "which column has the score. Give --score"),
        ("item,score,text\n", "no candidates"),
    ],
)
def test_a_faulty_table_gets_its_line_and_cause(model, tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(syntagma.SyntagmaError, match=message):
        syntagma.rerank(model, tmp_path / "bad.csv")


def test_the_rerank_command(invoke, model, tmp_path):
    model.save(saved := tmp_path / "lm.model")
    table = "item,score,text\n" + "".join("{},{},{}\n".format(*row) for row in ROWS)
    (truth := tmp_path / "truth.tsv").write_text("".join(f"{item}\t{text}\n" for item, text in TRUTH.items()))
    result = invoke("rerank", saved, "-", "--references", truth, stdin=table)
    assert (
        result.stdout == "item,text,changed\nn1,i have a gun,true\nn2,the cat sat,true\nn3,a dog sat,false\n"
    )
    assert ["wer_after", "0.0909"] in map(str.split, result.stderr.splitlines())
    report = json.loads(invoke("rerank", saved, "-", "--weight", 0, "--format", "json", stdin=table).stdout)
    assert report["choices"][0] == {"item": "n1", "text": "i have a gub"} and report["changed"] == 0


def test_n_gram_models_generate_what_they_score(models):
    for model in models[:3]:
        texts = syntagma.generate(model, count=300, top_k=5, threads=2)
        assert texts == syntagma.generate(model, count=300, top_k=5, threads=1)
        whole = [text for text in texts if text.ended and text.text == " ".join(text.text.split())]
        logs = model.log_probabilities([text.text for text in whole])
        assert len(whole) > 100 and logs == pytest.approx([text.log_probability for text in whole], abs=1e-4)
    assert syntagma.generate(models[1], "i hav", greedy=True, length=2)[0].text == "i have "
    assert syntagma.generate(models[0], "Zebu the", greedy=True, length=1)[0].text == "Zebu the cat"


def test_the_generate_and_explain_commands(invoke, models, tmp_path):
    models[2].save(saved := tmp_path / "lm.model")
    (training := tmp_path / "train.txt").write_text("\n".join(TEXT))
    result = invoke("generate", saved, "the", "--beam", 3, "-n", 2, "--length", 2)
    assert result.stdout == "the cat sat\nthe cat\n"
    result = invoke("generate", saved, "--beam", 5, "--format", "jsonl", "--training", training)
    copied = {"words": 4, "text": "i have a gun", "source": str(training), "line": 1}
    assert json.loads(result.stdout)["copied"] == copied and "longest copied run: 4 words" in result.stderr
    working = json.loads(invoke("explain", saved, "", "--top-p", "4/5", "--format", "json").stdout)
    assert Fraction(working["score"]) == Fraction(4, 5) and working["parts"][0] == ["i", "3/5"]
    hmm = EXAMPLES / "code_switching.toml"
    for wrong in ([saved, "--tags"], [saved, "--greedy", "--top-k", 2], [hmm, "--beam", 2], [hmm, "pie"]):
        assert invoke("generate", *wrong).exit_code == 2
    for wrong in (["--top-p", 2], ["--greedy", "-n", 2], ["--length", 1, "--min-length", 2]):
        assert invoke("generate", saved, *wrong).exit_code == 2
    assert invoke("generate", saved, "the", "--temperature", 0, "--top-p", 0.9).stdout == "the cat sat\n"


@pytest.mark.parametrize(
    ("name", "sentence"), [("owls.pcfg", "owls hunt mice"), ("code_switching.toml", "pie a la carte")]
)
def test_grammars_and_hmms_rerank_score_and_generate(invoke, name, sentence):
    path, table = EXAMPLES / name, f"1\t-1\t{sentence}s\n1\t-2\t\n1\t-3\t{sentence}\n"
    assert invoke("rerank", path, stdin=table).stdout.splitlines()[1:] == [f"1\t{sentence}\ttrue"]
    texts = invoke("generate", path, "-n", 5).stdout
    assert [-math.inf < float(log) < 0 for log in invoke("score", path, stdin=texts).stdout.split()] == [
        True
    ] * 5


def test_the_handwriting_and_keypad_examples(data, monkeypatch, capsys):
    def output_of(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    text = data / "text" / "sgd.txt.xz"
    before, after = map(float, re.findall(r"([\d.]+)%", output_of("handwriting.py", text)))
    assert after < before / 4
    typed = output_of("keypad.py", text, "4 26 46464 2225 4663", "8428 47 2 4663 4332")
    assert ": i am going back home " in typed and ": that is a good idea " in typed
