"""Logarithms that lose nothing, so that a kernel's own Python can run on exact probabilities.

>>> third = Log(Fraction(1, 3))
>>> (third + third).probability, third + third == Log(Fraction(1, 9)), third > -np.inf
(Fraction(1, 9), True, True)
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering
from typing import Any

import numpy as np

from syntagma.core.arrays import Array


@total_ordering
@dataclass(frozen=True, slots=True)
class Log:
    """The log of a positive Fraction or Decimal, held as that number. The only floats it meets are ±inf."""

    probability: Any

    def __add__(self, other: "Log | float") -> "Log | float":
        return Log(self.probability * other.probability) if isinstance(other, Log) else other

    __radd__ = __add__

    def __neg__(self) -> "Log":
        return Log(1 / self.probability)

    def __sub__(self, other: "Log") -> "Log":
        return Log(self.probability / other.probability)

    def __lt__(self, other: "Log | float") -> bool:
        return bool(self.probability < other.probability if isinstance(other, Log) else other > 0)


def over(numbers: Array, compiled: Callable[..., Any]) -> Callable[..., Any]:
    """Return a kernel or, if these numbers are exact, the Python that it is compiled from."""
    return getattr(compiled, "py_func", compiled) if numbers.dtype == object else compiled


def log(probabilities: Array) -> Array:
    """Take natural logs, with -inf for 0. An array of objects gives exact ones."""
    if probabilities.dtype == object:
        return np.asarray(np.frompyfunc(lambda p: Log(p) if p else -np.inf, 1, 1)(probabilities))
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def probability_of(score: Log | float) -> Any:
    """Undo `log` for one exact score."""
    return score.probability if isinstance(score, Log) else Fraction(0)
