"""Find the w and b that minimise ‖Xw + b − y‖² + l2 ‖w‖². If many w do, take a short one.

>>> weights, bias = solve_dense(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]), 0, True)
>>> weights.round(9).tolist(), round(bias, 9)
([2.0], 1.0)
"""

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.text.sparse import Features

MOST_STEPS = 10_000


def solve_dense(x: Doubles, y: Doubles, l2: float, intercept: bool) -> tuple[Doubles, float]:
    """Solve directly. Columns are brought to one size first, so that small units are not taken for noise."""
    centre, level = x.mean(axis=0) * intercept, float(y.mean()) * intercept
    centred = (x - centre) * (np.ptp(x, axis=0) > 0 if intercept else 1)
    system = np.vstack([centred, np.sqrt(l2) * np.eye(x.shape[1])])
    sizes = np.linalg.norm(system, axis=0)
    sizes[sizes == 0] = 1
    weights: Doubles = np.linalg.lstsq(system / sizes, np.append(y - level, np.zeros(x.shape[1])))[0] / sizes
    return weights, level - float(centre @ weights)


def solve_sparse(x: Features, y: Doubles, l2: float, intercept: bool) -> tuple[Doubles, float, bool]:
    """Solve by LSQR, and say whether it converged. X stays in its factors, which are far smaller.

    With hardly any penalty, many texts need thousands of steps for the last 0.02% of the variance, which
    only fits their noise. So only small problems of that kind are solved exactly.
    """
    from scipy.sparse.linalg import LinearOperator, lsqr

    direct, spellings = x.direct.matrix(x.width), x.spellings.matrix(x.width)
    words, n, damping = x.words.matrix(x.spellings.rows), len(y), np.sqrt(l2)
    backward = direct.T, spellings.T, words.T
    # A column of large numbers is shrunk, or LSQR would stop as soon as it had fitted that one.
    scales = (np.bincount(x.direct.columns, x.direct.values**2, x.width) / n).clip(1) ** -0.5

    def times(weights: Doubles) -> Doubles:
        product: Doubles = direct @ weights + words @ (spellings @ weights)
        return product

    def centred(values: Doubles) -> Doubles:  # the best intercept takes up the mean of any residuals
        return values - float(values.mean()) * intercept

    def forward(scaled: Doubles) -> Doubles:  # the penalty is a further row for each weight
        weights = scaled * scales
        return np.append(centred(times(weights)), damping * weights)

    def transposed(residuals: Doubles) -> Doubles:
        own = centred(residuals[:n])
        product: Doubles = backward[0] @ own + backward[1] @ (backward[2] @ own) + damping * residuals[n:]
        return np.asarray(product * scales)

    operator = LinearOperator((n + x.width, x.width), forward, transposed, dtype=float)
    goal, close = np.append(centred(y), np.zeros(x.width)), 1e-7 if l2 > 1e-3 else min(n * 5e-9, 1e-4)
    scaled, stop, *_ = lsqr(operator, goal, 0, close, close, conlim=0, iter_lim=MOST_STEPS)
    return scaled * scales, float((y - times(scaled * scales)).mean()) * intercept, stop < 6
