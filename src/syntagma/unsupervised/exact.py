"""Numbers that a person may have typed are explained in fractions.

>>> [each.tolist() for each in as_typed(np.array([0.1, 2]))], as_typed(np.array([0.123456789]))
([[Fraction(1, 10), Fraction(2, 1)]], [array([0.12345679])])
"""

from fractions import Fraction

import numpy as np

from syntagma.core.arrays import Array

_MOST, _DECIMALS = 2000, 3


def as_typed(*arrays: Array) -> list[Array]:
    """Return arrays of Fractions if the numbers are few and short, or else the arrays themselves."""
    if sum(array.size for array in arrays) > _MOST or any(
        (array.round(_DECIMALS) != array).any() for array in arrays
    ):
        return list(arrays)
    return [np.asarray(np.frompyfunc(lambda x: Fraction(str(x)), 1, 1)(array)) for array in arrays]


def scatter_matrix(points: Array) -> Array:
    """Return n times the covariance of n rows."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred.T @ centred)


def centred_kernel(gram: Array) -> Array:
    """Return the kernel matrix that the points would have, if their mean in feature space were 0."""
    means = gram.mean(axis=0)
    return np.asarray(gram - means - means[:, None] + means.mean())
