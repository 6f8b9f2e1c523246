"""A regressor's working: weights times features, and for a small table the weights in fractions."""

import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.classify.normal_equations import derive
from syntagma.core.arrays import Array
from syntagma.text.rows import Rows
from syntagma.working.model import Number, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import left_out

if TYPE_CHECKING:
    from syntagma.classify.regressor import Regressor

SHOWN = 15  # terms in a table
_TITLES = {"ridge": "Ridge regression", "least-squares": "Least squares", "mean": "Mean", "median": "Median"}
_exact = np.frompyfunc(lambda value: Fraction(repr(float(value))), 1, 1)  # 0.1 is 1/10, as it was typed


def explain(model: "Regressor", row: Rows) -> Working:
    """Return the working for one row."""
    title, conventions = f"{_TITLES[model.method]}: {row.spell(0)}", []
    if model.method in ("mean", "median"):
        return _constant(model, title)
    if model.l2:
        conventions.append("The loss is the summed squared error plus l2 times the summed squared weights.")
    conventions.append("The intercept is not penalised." if model.intercept else "There is no intercept.")
    if model.numbers and model.featuriser.scaling != "none":
        conventions.append(f"Numbers are scaled ({model.featuriser.scaling}) before they are weighted.")
    score: Number
    if derived := _derived(model):
        steps, weights = derived
        values = [Fraction(1)] * model.intercept + list(_exact(row.numbers[0]))
        names = ["intercept"] * model.intercept + list(model.numbers)
        terms: list[Any] = [(name, x, w, x * w) for name, x, w in zip(names, values, weights, strict=True)]
        score, note = sum(term[-1] for term in terms), "Each number times its weight."
    else:
        steps, terms, score = [], _terms(model, row), float(model.predict_many(row)[0])
        note = "Each feature times its weight. A word's weight includes those of its character n-grams."
    cut = left_out(len(terms), SHOWN, "terms")
    steps.append(
        Step(
            "Prediction",
            note,
            ("feature", "value", "weight", "product"),
            terms[:SHOWN],
            {"sum": score},
            cut,
            given=("value",) if derived else ("value", "weight"),
        )
    )
    return Working(
        title, write_number(score), score, [(term[0], term[-1]) for term in terms], steps, "sum", conventions
    )


def _constant(model: "Regressor", title: str) -> Working:
    value: Number = model.bias
    if model.table is not None:
        value = getattr(statistics, model.method)(_exact(model.table[:, -1]))
    loss = "squared" if model.method == "mean" else "absolute"
    note = f"Every row gets the training targets' {model.method}: the constant with the least {loss} error."
    return Working(
        title,
        write_number(value),
        value,
        [(model.method, value)],
        [Step("Prediction", note, results={model.method: value})],
    )


def _terms(model: "Regressor", row: Rows) -> list[tuple[str, float, float, float]]:
    """List the intercept, then each word and other feature of the row, the weightiest first."""
    x = model.featuriser.features(row)
    own = x.spellings.times(model.weights[:, None])[:, 0]
    terms = [
        (names[column], value, weight, value * weight)
        for names, part, weights in (
            (x.types, x.words, own),
            (model.featuriser.names, x.direct, model.weights),
        )
        for column, value, weight in zip(
            part.columns.tolist(), part.values.tolist(), weights[part.columns].tolist(), strict=True
        )
    ]
    return [("intercept", 1.0, model.bias, model.bias)] * model.intercept + sorted(
        terms, key=lambda term: -abs(term[-1])
    )


def _derived(model: "Regressor") -> tuple[list[Step], Array] | None:
    """Solve the normal equations exactly, if the table was kept and they have one solution."""
    scaling = model.featuriser.scaling
    if model.table is None or not (model.intercept or scaling == "none"):
        return None
    table = _exact(model.table)
    x, y = table[:, :-1], table[:, -1]
    spread: dict[str, Callable[[Any], Any]] = {
        "standard": statistics.pvariance,
        "minmax": lambda xs: (max(xs) - min(xs)) ** 2,
    }
    scales = [spread[scaling](column) or Fraction(1) for column in x.T] if scaling in spread else []
    return derive(x, y, model.numbers, _exact(model.l2), model.intercept, scales)
