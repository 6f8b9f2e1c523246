"""Points and other numbers that a person typed, as arrays of fractions, and the tables that show them.

>>> spell(exact([2, "1/2"])), root(Fraction(9, 4)), round(root(Fraction(2)), 3)
('(2, 1/2)', Fraction(3, 2), 1.414)
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.formats.typed import Key, Typed
from syntagma.working.numbers import rounded, write_number

MOST_POINTS, MOST_DIMENSIONS = 100, 10
LARGEST = 10**12  # of a number, and of its denominator

_SIGNS = dict.fromkeys(("+", "+1", "1", "true"), 1) | dict.fromkeys(("-", "−", "-1", "−1", "0", "false"), -1)


def exact(values: Any) -> Array:
    """Return an array of fractions."""
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(np.array(values, object)))


def root(square: Any) -> Any:
    """Return a square root, as a fraction if it is one."""
    near = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    return near if near**2 == square else float(rounded(square).sqrt())


def common_denominator(values: Array) -> int:
    """Return the least factor that makes all the fractions whole."""
    return math.lcm(*(value.denominator for value in values.flat))


def read_number(file: Typed, key: str, default: int = 0, *, signed: bool = False) -> Fraction:
    """Read a top-level number, which must not be negative unless it is `signed`."""
    value = file.number(key) if key in file.data else Fraction(default)
    _check_size(file, (key,), [value])
    if value < 0 and not signed:
        raise file.error((key,), f"is {value}, which is negative", "Give 0 or more")
    return value


def read_vector(file: Typed, *entry: Key, length: int | None = None, most: int = MOST_DIMENSIONS) -> Array:
    """Read a list of numbers. At the top level, a lone number is a list of one."""
    lone = len(entry) == 1 and not isinstance(file.data[str(entry[0])], list) and length in (None, 1)
    values = [file.number(*entry)] if lone else file.numbers(*entry, length=length)
    if len(values) > (length or most):
        raise file.error(entry, f"has {len(values):,} numbers", f"Give at most {most:,}")
    _check_size(file, entry, values)
    return exact(values)


def read_points(file: Typed, *entry: Key, width: int | None = None, most: int = MOST_POINTS) -> Array:
    """Read a row for each point. A plain list of numbers is points on a line."""
    points = exact(file.matrix(*entry))
    rows, columns = points.shape
    if rows > most or columns > MOST_DIMENSIONS:
        mend = f"Give at most {most:,} rows of {MOST_DIMENSIONS}"
        raise file.error(entry, f"has {rows:,} rows of {columns:,} numbers", mend)
    if width not in (None, columns):
        mend = f"Give rows of {width}, each in its own [brackets]"
        raise file.error(entry, f"has rows of {columns}, which do not fit", mend)
    _check_size(file, entry, points.flat)
    return points


def read_labels(file: Typed, count: int) -> list[str]:
    """Read `labels`, one for each of so many things."""
    if len(labels := file.words("labels")) != count:
        raise file.error(("labels",), f"has {len(labels):,} entries", f"Give {count:,}, parted by spaces")
    return labels


def read_signs(file: Typed, count: int) -> Array:
    """Read `labels` of two classes, as 1 and -1."""
    return np.array([sign_of(file, "labels", label) for label in read_labels(file, count)], object)


def sign_of(file: Typed, key: str, label: str) -> int:
    """Return 1 for the positive class and -1 for the other, however they are written."""
    if label.lower() not in _SIGNS:
        raise file.error((key,), f"has {label[:40]!r}", "Write + and -, or 1 and -1, or 1 and 0")
    return _SIGNS[label.lower()]


def read_classes(file: Typed) -> tuple[Array, Array]:
    """Read `points` and their signs, of which both must occur."""
    points = read_points(file, "points")
    if len(set(signs := read_signs(file, len(points)))) < 2:
        raise file.error(("labels",), "are all the same", "Give points of both classes")
    return points, signs


def _check_size(file: Typed, entry: Sequence[Key], values: Iterable[Fraction]) -> None:
    for value in values:
        if abs(value) > LARGEST or value.denominator > LARGEST:
            mend = "Give numbers up to 1e12, with at most 12 decimal places"
            raise file.error(entry, f"has {float(value):.15g}, which is too large or too fine", mend)


def spell(point: Iterable[Any]) -> str:
    """Write a point: `(2, 1/2)`, or on a line just `2`."""
    numbers = list(map(write_number, point))
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"


def spell_sign(value: Any) -> str:
    """Name the class of a score. One of 0 is not positive."""
    return "+" if value > 0 else "−"


def axes(count: int) -> list[str]:
    """Name the coordinates."""
    return [f"x{at}" for at in range(1, count + 1)]
