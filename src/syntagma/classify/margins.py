"""A linear SVM with a weak penalty and overlapping labels, which plain coordinate ascent is slow to fit.

The dual of an example on the wrong side must climb to C, and gains about 1 an epoch. With many features it
climbs steadily, so momentum helps. With few, each step upsets all the other examples; then the augmented
Lagrangian method serves, whose rounds minimise a smoothed hinge loss by Newton's method.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import hstack

from syntagma.classify.descent import Fit, ascend
from syntagma.core.arrays import Doubles, Floats, Ints
from syntagma.text.sparse import Features

_FEW = 1000  # features
_EPOCHS, _ROUNDS = 2000, 40  # at most
_GAP = 1e-3  # between the primal and the dual objective, as a share of the dual


def refit(features: Features, targets: Ints, labels: int, l2: float, seed: int) -> Fit:
    """Minimise the summed hinge loss + l2 Σw², for each label against the rest."""
    matrix, cost = features.matrix(ordered=False), 1 / (2 * l2)
    signs = np.where(targets[:, None] == np.arange(int(labels == 2), labels), 1, -1).astype(np.float32)
    if features.width > _FEW:
        return ascend(features, targets, labels, True, 0, l2, _EPOCHS, seed, _Momentum(matrix, signs, cost))
    rows = hstack([matrix, np.ones((len(targets), 1))])
    wholes, duals, done = zip(
        *(_by_newton(rows.multiply(own[:, None]).tocsr(), cost) for own in signs.T), strict=True
    )
    whole = np.column_stack(wholes).astype(np.float32)
    return Fit(whole[:-1], whole[-1], signs * np.column_stack(duals).astype(np.float32), all(done))


class _Momentum:
    """Nesterov's, which starts afresh whenever the dual objective falls."""

    def __init__(self, matrix: Any, signs: Floats, cost: float) -> None:
        self.transposed, self.signs, self.cost = matrix.T.astype(np.float32), signs, cost
        self.before, self.objective, self.rises = np.zeros_like(signs), 0.0, 0

    def __call__(self, duals: Floats, weights: Floats) -> tuple[Floats, Floats]:
        shares = self.signs * duals
        objective = shares.sum(dtype=float) - np.square(weights).sum(dtype=float) / (2 * self.cost)
        self.rises = self.rises + 1 if objective >= self.objective else 0
        ahead = shares + self.rises / (self.rises + 3) * (shares - self.before)
        self.before, self.objective, step = shares, objective, self.signs * (ahead.clip(0, 1) - shares)
        return step, self.transposed @ step


def _by_newton(rows: Any, cost: float) -> tuple[Doubles, Doubles, bool]:
    """The margins are `rows` times the weights and the bias. Return those, the duals, and success."""
    whole, duals, sharpness = np.zeros(rows.shape[1]), np.zeros(rows.shape[0]), min(cost, 1.0)
    for _ in range(_ROUNDS):
        whole, duals = _round(rows, cost, sharpness, whole, duals)
        made = duals @ rows
        primal = whole[:-1] @ whole[:-1] / 2 + cost * (1 - rows @ whole).clip(0).sum()
        dual = duals.sum() - made[:-1] @ made[:-1] / 2 - made[-1] * whole[-1]
        if abs(primal - dual) <= _GAP * dual:
            return whole, duals, True
        sharpness = min(4 * sharpness, 100 * cost)
    return whole, duals, False


def _round(
    rows: Any, cost: float, sharpness: float, start: Doubles, duals: Doubles
) -> tuple[Doubles, Doubles]:
    """Minimise the smoothed objective, whose slopes are the next duals."""
    penalised = np.arange(len(start)) < len(start) - 1

    def pulls(whole: Doubles) -> Doubles:
        return np.asarray(duals + sharpness * (1 - rows @ whole))

    def objective(whole: Doubles) -> tuple[float, Doubles]:
        free = pulls(whole)
        kept = free.clip(0, cost)
        loss = kept @ (free - kept / 2) / sharpness
        return penalised @ whole**2 / 2 + loss, penalised * whole - kept @ rows

    def curvature(whole: Doubles) -> Doubles:
        corner = rows[np.abs(pulls(whole) - cost / 2) < cost / 2]
        return np.asarray(np.diag(penalised) + sharpness * (corner.T @ corner).toarray())

    options = {"gtol": 1e-4, "maxiter": 200, "max_trust_radius": np.inf}
    whole = minimize(objective, start, jac=True, hess=curvature, method="trust-ncg", options=options).x
    return whole, pulls(whole).clip(0, cost)
