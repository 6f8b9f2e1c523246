"""A regressor's working: weights times features, and for a small table the weights in fractions."""

import statistics
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.classify.classifier import omitted
from syntagma.core.arrays import Array
from syntagma.text.rows import Rows
from syntagma.working.model import Number, Step, Working
from syntagma.working.numbers import write_number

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
    cut = omitted(SHOWN, len(terms), "terms")
    steps.append(
        Step(
            "Prediction", note, ("feature", "value", "weight", "product"), terms[:SHOWN], {"sum": score}, cut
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
    x, y, l2 = table[:, :-1], table[:, -1], _exact(model.l2)
    # To penalise the weight of x / s is to penalise that of x, s² times as hard.
    spread: dict[str, Callable[[Any], Any]] = {
        "standard": statistics.pvariance,
        "minmax": lambda xs: (max(xs) - min(xs)) ** 2,
        "none": lambda _: 1,
    }
    penalties = [0] * model.intercept + [l2 * (spread[scaling](column) or 1) for column in x.T]
    x = np.column_stack([np.full((len(x), int(model.intercept)), Fraction(1)), x])
    system = np.column_stack([x.T @ x + np.diag(np.array(penalties, object)), x.T @ y])
    if (weights := _solved(system.copy())) is None:
        return None
    names, residuals = ["intercept"] * model.intercept + list(model.numbers), y - x @ weights
    note = "The weights w solve (XᵀX + P) w = Xᵀy, where the diagonal matrix P holds their penalties."
    if l2 and scaling != "none":
        note += (
            " These are in the numbers' own units, so each penalty is l2 times its column's squared scale."
        )
    equations = [
        (name, *cells, penalty, w)
        for name, cells, penalty, w in zip(names, system, penalties, weights, strict=True)
    ]
    dual = l2 and not model.intercept
    fits = [
        (at, goal, goal - miss, miss, *([miss / l2] if dual else []))
        for at, (goal, miss) in enumerate(zip(y, residuals, strict=True), 1)
    ]
    return [
        Step("Normal equations", note, ("row", *names, "Xᵀy", "penalty", "w"), equations),
        Step(
            "Training rows",
            "The dual coefficients a = (XXᵀ + P)⁻¹y are the residuals over l2, and w = Xᵀa." if dual else "",
            ("row", "target", "fitted", "residual", *(["dual"] if dual else [])),
            fits,
            {"summed squared error": residuals @ residuals},
        ),
    ], weights


def _solved(system: Array) -> Array | None:
    """Gauss-Jordan elimination. In a positive semi-definite matrix, a zero pivot means it is singular."""
    for at in range(len(system)):
        if not system[at, at]:
            return None
        pivot = system[at] / system[at, at]
        system -= np.outer(system[:, at], pivot)
        system[at] = pivot
    return system[:, -1]
