"""The eigenvalues of a symmetric matrix of fractions. Those that are fractions themselves are found exactly.

>>> [str(value)[:6] for value in eigen(exact([["1/3", 0, 0], [0, 1, 1], [0, 1, 2]]))[0]]
['2.6180', '0.3819', '1/3']
"""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Doubles
from syntagma.course.points import common_denominator, exact

NOISE = 1e-13  # an eigenvalue under this share of the largest cannot be told from 0


def eigen(matrix: Array) -> tuple[list[Any], Doubles]:
    """Return the eigenvalues from the largest, and rows of unit vectors whose largest weights are positive.

    Times the entries' common denominator, a rational eigenvalue is whole, which tells what to try.
    """
    values, vectors = np.linalg.eigh(matrix.astype(float))
    scale, noise = common_denominator(matrix), NOISE * abs(values).max()

    @cache
    def is_eigenvalue(guess: Fraction) -> bool:
        return rank(matrix - guess * exact(np.eye(len(matrix), dtype=int))) < len(matrix)

    def sharpened(value: float) -> Any:
        if abs(value) <= noise:
            return Fraction(0) if is_eigenvalue(Fraction(0)) else 0.0
        guess = Fraction(round(Fraction(value) * scale), scale)
        return guess if scale < 1e12 and abs(guess - value) <= noise and is_eigenvalue(guess) else value

    rows = vectors.T[::-1].round(13)
    signs = np.sign(rows[np.arange(len(rows)), abs(rows).round(9).argmax(axis=1)])
    return list(map(sharpened, values[::-1].tolist())), rows * signs[:, None]


def is_semidefinite(matrix: Array) -> bool:
    """Say whether no eigenvalue is below 0, by elimination along the diagonal."""
    while matrix.any():
        if matrix[at := matrix.diagonal().argmax(), at] <= 0:
            return False
        matrix = _without(matrix, at, at)
    return True


def rank(matrix: Array) -> int:
    """Count the independent rows, by elimination."""
    found = 0
    while len(places := np.argwhere(matrix)):
        matrix, found = _without(matrix, *places[0]), found + 1
    return found


def _without(matrix: Array, row: Any, column: Any) -> Array:
    """Clear a column by subtracting a row from the others, and remove both."""
    matrix = matrix - np.outer(matrix[:, column], matrix[row] / matrix[row, column])
    return np.asarray(np.delete(np.delete(matrix, row, axis=0), column, axis=1))
