"""Least squares and ridge regression in fractions, with the steps that show them.

>>> line = np.array([[Fraction(0)], [Fraction(1)], [Fraction(2)]])
>>> derive(line, np.array([1, 2, 2], object), ["x"], Fraction(0), intercept=True)[1].tolist()
[Fraction(7, 6), Fraction(1, 2)]
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from syntagma.core.arrays import Array
from syntagma.working.model import Step


def derive(
    x: Array, y: Array, names: Sequence[str], l2: Fraction, intercept: bool, scales: Sequence[Fraction] = ()
) -> tuple[list[Step], Array] | None:
    """Return the steps and the weights, with any intercept first; or None if many weights fit as well.

    `scales` holds s² for each column that is divided by s. To penalise the weight of x / s is to
    penalise that of x, s² times as hard.
    """
    penalties = [0] * intercept + [l2 * scale for scale in scales or [Fraction(1)] * len(names)]
    x = np.column_stack([np.full((len(x), int(intercept)), Fraction(1)), x])
    system = np.column_stack([x.T @ x + np.diag(np.array(penalties, object)), x.T @ y])
    if (weights := solved(system)) is None:
        return None
    names, residuals = ["intercept"] * intercept + list(names), y - x @ weights
    note = "The weights w solve (XᵀX + P) w = Xᵀy, where the diagonal matrix P holds their penalties."
    if l2 and scales:
        note += (
            " These are in the numbers' own units, so each penalty is l2 times its column's squared scale."
        )
    equations = [
        (name, *cells, penalty, w)
        for name, cells, penalty, w in zip(names, system, penalties, weights, strict=True)
    ]
    dual = l2 and not intercept
    fits = [
        (at, goal, goal - miss, miss, *([miss / l2] if dual else []))
        for at, (goal, miss) in enumerate(zip(y, residuals, strict=True), 1)
    ]
    return [
        Step("Normal equations", note, ("row", *names, "Xᵀy", "penalty", "w"), equations, given=("penalty",)),
        Step(
            "Training rows",
            "The dual coefficients a = (XXᵀ + P)⁻¹y are the residuals over l2, and w = Xᵀa." if dual else "",
            ("row", "target", "fitted", "residual", *(["dual"] if dual else [])),
            fits,
            {"summed squared error": residuals @ residuals},
            given=("target",),
        ),
    ], weights


def solved(system: Array) -> Array | None:
    """Bareiss's elimination, in whole numbers. If positive semi-definite, a zero pivot means singular."""
    scale = math.lcm(*(value.denominator for value in system.flat))
    rows, last = np.frompyfunc(lambda x: x.numerator * (scale // x.denominator), 1, 1)(system), 1
    for at in range(len(rows)):
        if not (pivot := rows[at, at]):
            return None
        kept, rows = rows[at], (rows * pivot - np.outer(rows[:, at], rows[at])) // last
        rows[at], last = kept, pivot
    return np.asarray(rows[:, -1] * Fraction(1, last))
