"""Splits, cross-validation, and choosing by them."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import syntagma
from syntagma import Classifier, Featuriser, Regressor, SyntagmaError, choose, cross_validate, folds, split
from syntagma.classify.splits import duplicates
from syntagma.text.rows import Rows

# Only pairs of words tell the labels apart.
TEXTS = [f"{pair} case{at}" for at in range(30) for pair in ("dog bites man", "man bites dog")]
LABELS = ["dull", "news"] * 30


def test_copies_are_known_by_their_letters():
    texts = ["Où est ma carte?", "ou\u0300 est  ma carte", "“Où est ma CARTE”…", "", "", ":)", ":)", ":("]
    assert duplicates(texts).tolist() == [0, 0, 0, 1, 2, 3, 3, 4]


@given(
    st.lists(st.integers(0, 25), min_size=2, max_size=60).filter(lambda row: len(set(row)) > 1),
    st.integers(0, 9),
)
def test_each_row_is_in_one_part_with_all_its_copies(numbers, seed):
    texts, labels = [f"Text {n}" + "!" * (at % 2) for at, n in enumerate(numbers)], [n % 7 for n in numbers]
    three = split(texts, labels, dev=0.3, test=0.4, seed=seed)
    for parts in (three, folds(texts, labels, k=2, seed=seed), folds(texts, k=None)):
        assert sorted(np.concatenate(parts)) == list(range(len(texts)))
        assert sum(len({numbers[row] for row in part}) for part in parts) == len(set(numbers))
    assert {labels[row] for row in three[0]} == set(labels)


def test_parts_have_their_share_of_each_label():
    texts, labels = list(map(str, range(1000))), np.array(["rare"] * 50 + ["common"] * 950)
    assert [Counter(labels[part])["rare"] for part in split(texts, labels, dev=0.1, test=0.2)] == [35, 5, 10]
    assert [Counter(labels[part]) for part in folds(texts, labels)] == [{"rare": 10, "common": 190}] * 5
    assert split(texts, seed=1)[1].tolist() == split(texts, seed=1)[1].tolist() != split(texts)[1].tolist()


@pytest.mark.parametrize(("k", "error"), [(1, 1 / 5), (3, 2 / 5)])
def test_leave_one_out(k, error):
    """Worked example 43."""
    scores = cross_validate(Classifier, [0, 1, 3, 7, 12], "aaabb", folds=None, method="knn", neighbours=k)
    assert scores["accuracy"] == approx(1 - error)


def test_cross_validation_equals_scikit_learns_on_the_same_folds():
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(size=(40, 3)), rng.standard_normal(40)
    parts = [(np.delete(np.arange(40), part), part) for part in folds(Rows.of(x).identities(), k=4)]
    expected = cross_val_predict(make_pipeline(StandardScaler(), Ridge(5)), x, y, cv=parts)
    assert cross_validate(Regressor, x, y, folds=4, l2=5)["rmse"] == approx(
        np.sqrt(np.mean((expected - y) ** 2))
    )


def test_copies_do_not_flatter_a_model_that_only_remembers():
    texts = [f"w{at}" for at in range(40)] * 5
    scores = cross_validate(Classifier, texts, ["a", "b"] * 100, method="naive-bayes")
    assert scores["accuracy"] == scores["majority_baseline"] == 0.5


def test_nothing_is_fitted_on_dev_or_test_rows(monkeypatch):
    seen, fit = set(), Featuriser._fit
    monkeypatch.setattr(
        Featuriser, "_fit", lambda self, rows, y: seen.update(rows.texts) or fit(self, rows, y)
    )
    model = choose(Classifier, TEXTS, LABELS, {"ngrams": [1, 2]}, dev=0.2, test=0.2, method="naive-bayes")
    assert seen == {TEXTS[row] for row in split(TEXTS, LABELS, dev=0.2, test=0.2)[0]}
    info = model.info()
    assert (info["chosen"], info["examples"], info["dev"]["examples"], info["test"]["accuracy"]) == (
        "ngrams=2",
        36,
        12,
        1,
    )


def test_each_method_is_tried_with_the_settings_that_it_has():
    choices = {"method": ["mean", "ridge"], "l2": [1e6, 0.01]}
    info = choose(Regressor, range(20), range(20), choices, metric="mae").info()
    assert list(info["candidates"]) == ["method=mean", "method=ridge l2=1000000", "method=ridge l2=0.01"]
    assert (info["method"], info["l2"]) == ("ridge", 0.01)


def test_a_lone_label_can_be_left_out():
    assert (
        cross_validate(Classifier, ["a b", "a c", "d"], "xxy", folds=None, method="naive-bayes")["accuracy"]
        == 2 / 3
    )


@pytest.mark.parametrize(
    ("choices", "options", "message"),
    [
        ({"depth": [1, 2]}, {}, "has a setting depth"),
        ({"seed": [1, 2]}, {}, "has a setting seed"),
        ({"method": "svm"}, {}, "no list of values"),
        ({}, {"folds": 61}, "61 folds of 60 distinct"),
        ({}, {"dev": 0.5, "test": 0.5}, "add up to less than 1"),
        ({}, {"test": 1e-9}, "too few"),
        ({}, {"metric": "rmse"}, "no metric"),
    ],
)
def test_bad_choices(choices, options, message):
    with pytest.raises(SyntagmaError, match=message):
        choose(Classifier, TEXTS, LABELS, choices, **options)


@pytest.fixture
def train(tmp_path, monkeypatch, invoke):
    monkeypatch.chdir(tmp_path)
    rows = (
        json.dumps({"text": text, "label": int(label == "news")})
        for text, label in zip(TEXTS, LABELS, strict=True)
    )
    (tmp_path / "t.jsonl").write_text("\n".join(rows))

    def train(kind, options):
        return invoke("train", kind, "t.jsonl", "-o", "m", *options.split())

    return train


@pytest.mark.parametrize("kind", ["classifier", "regressor"])
@pytest.mark.parametrize(
    ("options", "key", "examples"),
    [
        ("--folds 3", "cross_validation", 60),
        ("--split 60/20/20", "test", 12),
        ("--split 80/20", "test", 12),
        ("--dev t.jsonl", "dev", 60),
    ],
)
def test_choosing_on_the_command_line(train, kind, options, key, examples):
    result = train(kind, f"--try ngrams=1,2 --try stop-words=none --chars none {options}")
    info = syntagma.load("m").info()
    assert (info["chosen"], info[key]["examples"]) == ("ngrams=2 stop_words=no", examples)
    assert "ngrams=1" in result.stderr and key in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        "--split 80",
        "--try l2=x",
        "--try l2",
        "--try l2=1,2 --l2 3",
        "--metric mae",
        "--folds 3 --leave-one-out",
    ],
)
def test_wrong_usage(train, options):
    assert train("regressor", options).exit_code == 2
