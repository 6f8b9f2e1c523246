"""Constant baselines, least squares and ridge."""

import json
from fractions import Fraction as F

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from syntagma import FormatError, Regressor, SyntagmaError

ROWS, TARGETS = [(1, 0), (1, 1), (1, 2)], [1, 2, 2]


def column(step, name):
    return [row[step.columns.index(name)] for row in step.rows]


@pytest.mark.parametrize(("l2", "weights"), [(0, [F(7, 6), F(1, 2)]), (1, [F(4, 5), F(3, 5)])])
def test_ridge_by_hand(l2, weights):
    """Worked example 47."""
    model = Regressor.train(ROWS, TARGETS, l2=l2, intercept=False)
    working = model.explain("1 0.1")
    assert model.weights == approx(np.array(weights, float))
    assert column(working["Normal equations"], "w") == weights
    assert working.score == working.total() == weights[0] + weights[1] / 10
    assert not l2 or column(working["Training rows"], "dual") == [F(1, 5), F(3, 5), 0]


@pytest.mark.parametrize(("method", "constant"), [("mean", 4), ("median", 2)])
def test_the_best_constant(method, constant):
    """Worked example 47."""
    model = Regressor.train(["a", "b", "c"], [1, 2, 9], method=method)
    assert model.predict("anything") == model.explain("a").score == constant


@pytest.mark.parametrize("rows", [12, 200])
@pytest.mark.parametrize(
    ("settings", "peer"),
    [
        ({"method": "least-squares"}, LinearRegression()),
        ({"l2": 3}, make_pipeline(StandardScaler(), Ridge(3))),
        ({"features": {"scaling": "minmax"}}, make_pipeline(MinMaxScaler(), Ridge())),
        ({"intercept": False}, Ridge(fit_intercept=False)),
    ],
)
def test_numbers_equal_scikit_learns(settings, peer, rows):
    rng = np.random.default_rng(rows)
    x = rng.normal([0, 50, 0], [1, 20, 0.01], (rows, 3)).round(4)
    y = x @ [2, -0.1, 30] + rng.standard_normal(rows)
    model, expected = Regressor.train(x, y, **settings), peer.fit(x, y).predict(x)
    assert model.predict_many(x) == approx(expected)
    working = model.explain(x[0])
    assert float(working.total()) == approx(expected[0]) and isinstance(working.score, F) == (rows == 12)


def test_columns_of_very_different_sizes_or_none():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(1.7e12, 1e10, 500), rng.normal(0, 1e-6, 500), np.full(500, 0.1)])
    y = x @ [1e-10, 1e6, 0]
    assert Regressor.train(x, y, method="least-squares").weights == approx([1e-10, 1e6, 0], rel=1e-6, abs=0)


def test_a_singular_table_is_explained_in_floats():
    working = Regressor.train(ROWS, TARGETS, method="least-squares").explain((1, 3))
    assert working.score == approx(8 / 3) and working.total() == approx(8 / 3)


@pytest.mark.parametrize("intercept", [True, False])
def test_texts_and_numbers_equal_scikit_learns(intercept):
    rng = np.random.default_rng(0)
    words = np.array(["great", "greater", "fine", "dull", "awful", "plot", "cast"])
    rows = [(" ".join(rng.choice(words, 4)), rng.normal(90, 20)) for _ in range(60)]
    y = [text.count("great") - text.count("awful") + length / 50 for text, length in rows]
    model = Regressor.train(rows, y, l2=0.5, intercept=intercept)
    x = model.featuriser.transform(rows).toarray()
    assert model.predict_many(rows) == approx(
        Ridge(0.5, fit_intercept=intercept).fit(x, y).predict(x), abs=1e-3
    )
    assert model.info()["held_out"]["rmse"] < model.info()["held_out"]["baseline_rmse"] / 2
    step = model.explain("great but awful 90")["Prediction"]
    assert step.cell("great", "product") > 0 > step.cell("awful", "product")


@pytest.mark.parametrize("l2", [0, 0.5])
def test_a_column_of_millions_does_not_drown_the_texts(l2):
    rng = np.random.default_rng(0)
    words, prices = rng.integers(0, 30, (300, 4)), rng.normal(3e6, 1e6, 300)
    rows = [(" ".join(f"w{word}" for word in own), price) for own, price in zip(words, prices, strict=True)]
    y = (words % 2).sum(axis=1) + prices / 1e6
    model = Regressor.train(rows, y, l2=l2, intercept=False, features={"ngrams": 1, "chars": None})
    x = model.featuriser.transform(rows).toarray()
    assert model.predict_many(rows) == approx(
        Ridge(l2, fit_intercept=False, solver="svd").fit(x, y).predict(x), abs=1e-3
    )


@pytest.mark.parametrize(
    ("targets", "settings", "message"),
    [
        ([1, 2], {}, "3 rows and 2 targets"),
        ([1, None, 2], {}, "row 2"),
        (["a", "b", "c"], {}, "train a classifier"),
        (TARGETS, {"method": "mean", "l2": 1}, "no setting l2"),
        (TARGETS, {"l2": -1}, "from 0 up"),
    ],
)
def test_bad_input(targets, settings, message):
    with pytest.raises(SyntagmaError, match=message):
        Regressor.train(ROWS, targets, **settings)


def test_the_commands(tmp_path, monkeypatch, invoke):
    """Worked example 47, from a spreadsheet."""

    def cli(line):
        return invoke(*line.split()).stdout

    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("one;x;price\n1;0;1,0\n1;1;2,0\n1;2;2,0\n")
    cli("train regressor t.csv --number one --number x --no-intercept --l2 1 -o r.model")
    assert json.loads(cli("explain r.model 1 2 --format json"))["score"] == "2"
    assert json.loads(cli("evaluate r.model t.csv --format json"))["mae"] == approx(4 / 15)
    cli("classify r.model t.csv -o out.csv")
    assert json.loads(cli("compare t.csv out.csv --label price --format json"))["mae"] == approx(4 / 15)
    (tmp_path / "bad.csv").write_text("text,price\ncheap,1\ndear,$9\n")
    with pytest.raises(FormatError, match=r"bad.csv:3: column 'price' holds '\$9'"):
        cli("train regressor bad.csv -o r.model")
