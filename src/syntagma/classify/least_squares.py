"""Find the w and b that minimise ‖Xw + b − y‖² + l2 ‖w‖². If many w do, take a short one.

>>> weights, bias = solve_dense(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]), 0, True)
>>> weights.round(9).tolist(), round(bias, 9)
([2.0], 1.0)
"""

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.text.sparse import Features

MOST_STEPS = 2000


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
    """Solve by LSQR, and say whether it converged. X stays in its factors, which are far smaller."""
    from scipy.sparse.linalg import LinearOperator, lsqr

    direct, spellings = x.direct.matrix(x.width), x.spellings.matrix(x.width)
    words = x.words.matrix(x.spellings.rows)
    backward = direct.T, spellings.T, words.T

    def times(weights: Doubles) -> Doubles:
        product: Doubles = direct @ weights + words @ (spellings @ weights)
        return product

    def centred(values: Doubles) -> Doubles:  # the best intercept takes up the mean of any residuals
        return values - float(values.mean()) * intercept

    def transposed(residuals: Doubles) -> Doubles:
        residuals = centred(residuals)
        product: Doubles = backward[0] @ residuals + backward[1] @ (backward[2] @ residuals)
        return product

    operator = LinearOperator((len(y), x.width), lambda w: centred(times(w)), transposed, dtype=float)
    weights, stop, *_ = lsqr(operator, centred(y), np.sqrt(l2), 1e-7, 1e-7, conlim=0, iter_lim=MOST_STEPS)
    return weights, float((y - times(weights)).mean()) * intercept, stop < 6
