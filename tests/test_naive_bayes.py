"""Naive Bayes: the worked examples, scikit-learn's answers, and typed tables."""

import math
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

import syntagma
from cases.classifiers import INPUTS, LABELS, TEXTS
from syntagma import NaiveBayes, SyntagmaError
from syntagma.formats.typed import Typed

ROUTER = (Path(__file__).parents[1] / "examples" / "email_router.toml").read_text("utf-8")
HEAD = 'kind = "naive-bayes"\npriors = { a = 0.5, b = 0.5 }\n'


def typed(text):
    return NaiveBayes.from_typed(Typed.parse(text, "m.toml"))


def cell(model, text, label, column="posterior"):
    """Return a cell of the working, having checked a posterior against the model's own."""
    value = model.explain(text)["Posteriors"].cell(label, column)
    assert column != "posterior" or model.probabilities(text)[label] == pytest.approx(float(value), abs=1e-12)
    return value


def test_posterior_and_likelihood():
    """Case 6."""
    model = typed(
        """kind = "naive-bayes"
        priors = { 1 = "8/10", 0 = "2/10" }
        likelihoods = { 1 = { a = 0.5, b = 0.3, c = 0.2 }, 0 = { a = 0.2, b = 0.2, c = 0.6 } }"""
    )
    assert [cell(model, "a a c", label, "joint") for label in "10"] == [F(1, 25), F(3, 625)]
    assert [cell(model, "a a c", label) for label in "10"] == [F(25, 28), F(3, 28)]
    assert cell(model, "a a b c", "1", "likelihood") == F(3, 200)


def test_zero_counts():
    """Case 7."""
    texts = ["booyah great game", "dull game"]
    bare, smoothed = NaiveBayes.train(texts, [1, 0], pseudocount=0), NaiveBayes.train(texts, [1, 0])
    assert [cell(bare, "booyah game", label, "joint") for label in "10"] == [F(1, 18), 0]
    assert (cell(bare, "booyah game", "1"), cell(smoothed, "booyah game", "1")) == (1, F(72, 121))
    assert cell(smoothed, "booyah dull", "1") == F(36, 85)
    assert bare.explain("booyah dull").answer.startswith("undefined")
    label, probability = bare.classify("booyah dull")
    assert label is None and math.isnan(probability)
    assert bare.evaluate(["booyah dull", "dull"], [1, 0])["accuracy"] == 0.5


def test_the_email_router():
    """Case 8."""
    model = typed(ROUTER)
    text = "A weak forecast from GM pulled the Dow down; gold closed at $412."
    assert (model.classify(text).label, cell(model, text, "financial")) == ("financial", F(168000, 168017))
    text = "Our deal adds a gigabit hub, doubling network capacity for IP calls."
    assert cell(model, text, "technical") == F(7200000, 7200007)
    text = """Intel signed a $90 deal: the company keeps its processor business and its wireless chipset
        business, while a rival builds the smartphone processor and Intel tests the next processor."""
    assert model.explain(text).answer == "a tie between technical and financial"
    assert cell(model, text, "financial", "likelihood") == F(43904, 100**13)


def test_compounds():
    """Case 9."""
    model, joined = (
        typed(ROUTER),
        typed(ROUTER.replace("hub = 0.06", 'hub = 0.06\n"network capacity" = 0.02')),
    )
    assert (
        cell(model, "network capacity", "technical")
        == cell(model, "capacity network", "technical")
        == F(400, 411)
    )
    assert cell(joined, "Network capacity", "technical") == F(10, 11)
    assert cell(joined, "capacity network", "technical") == F(400, 411)


def test_bayes_optimal_prediction():
    """Case 41."""
    xs, ys = "0001111111", "0110001111"
    model = NaiveBayes.train(list(xs), ys, pseudocount=0)
    assert [cell(model, x, "1") for x in "10"] == [F(4, 7), F(2, 3)]
    assert model.evaluate(list(xs), ys)["accuracy"] == pytest.approx(3 / 5)


@pytest.mark.parametrize("weighting", ["counts", "tfidf", "binary"])
def test_probabilities_equal_scikit_learns(weighting):
    bernoulli, features = weighting == "binary", {"weighting": weighting, "ngrams": 2}
    model = NaiveBayes.train(
        TEXTS[3:], LABELS[3:], pseudocount=0.3, bernoulli=bernoulli, features=features, calibrate=False
    )
    peer = (BernoulliNB if bernoulli else MultinomialNB)(alpha=0.3).fit(
        model.featuriser.transform(TEXTS[3:]), LABELS[3:]
    )
    expected = peer.predict_proba(model.featuriser.transform(INPUTS))
    assert model.probabilities_many(INPUTS) == pytest.approx(expected)
    shown = [[float(cell(model, text, label)) for label in model.labels] for text in INPUTS]
    assert np.array(shown) == pytest.approx(expected)


def test_bernoulli_with_certain_and_impossible_words():
    model = typed(
        HEAD + "bernoulli = true\nlikelihoods = { a = { x = 1, y = 0.5 }, b = { x = 0.25, z = 0.9 } }"
    )
    assert [cell(model, text, "a") for text in ("x x", "", "x y", "x z")] == [F(20, 21), 0, 1, 0]


def test_a_long_text_is_explained_in_decimals():
    working = NaiveBayes.train(["refund please", "screen cracked"], "ab").explain("refund " * 5000)
    assert float(working.score.ln()) == pytest.approx(math.log(1 / 2) + 5000 * math.log(1 / 3))
    assert len(str(working)) < 2000


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("[likelihoods]\nc = { x = 0.1 }", "m.toml:4: likelihoods.c has no prior"),
        ("[likelihoods]\na = { x = 0.7, y = 0.7 }", "m.toml:4: likelihoods.a sums to 1.4"),
        ("[likelihoods]\na = { US = 0.1, us = 0.1 }", "keep_case = true"),
        ("default = 2\nlikelihoods = { a = { x = 0.1 } }", "m.toml:3: default is 2"),
        ("patterns = { N = '(' }\nlikelihoods = { a = { N = 0.1 } }", "m.toml:3: patterns.N is not"),
        ('compounds = ["new york"]\nlikelihoods = { a = { new_york = 0.1 } }', "which has no likelihood"),
        ("likelihoods = {}", "has no words"),
        ("likelihood = {}", "likelihood is no part of this model"),
    ],
)
def test_faults_in_typed_tables(rest, message):
    with pytest.raises(SyntagmaError, match=message):
        typed(HEAD + rest)


VALUES = st.sampled_from(
    ["0.1", "1", "0", '"1/3"', "true", "[]", '["x y"]', "[1]", "{}", "{ x = 'x' }", "{ x = 1 }", "'('"]
)


@given(
    st.dictionaries(
        st.sampled_from(["default", "patterns", "compounds", "bernoulli", "keep_case"]), VALUES, max_size=1
    ),
    st.dictionaries(
        st.text("xX $é", max_size=3), st.sampled_from(["0.1", "0.2", "0", "1", "[]"]), max_size=3
    ),
)
def test_any_typed_file_works_or_is_refused(tmp_path_factory, settings, row):
    lines = [*(f"{key} = {value}" for key, value in settings.items()), "[likelihoods.a]"]
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(
        HEAD + "\n".join([*lines, *(f'"{key}" = {value}' for key, value in row.items())]), "utf-8"
    )
    try:
        model = syntagma.load(path)
    except SyntagmaError as error:
        assert "any.toml" in str(error)
    else:
        for key in row:
            working = model.explain(key)
            assert len(working["Likelihoods"].rows) > 0 and working.total() == working.score


def test_training_goes_on_if_a_held_out_part_leaves_no_features():
    texts = [f"a{n} {'prize' * (n < 5)}" for n in range(20)]
    model = NaiveBayes.train(texts, "ab" * 10, features={"min_count": 5})
    assert (model.featuriser.names, model.info()["held_out"]["accuracy"]) == (["prize"], 0.5)
