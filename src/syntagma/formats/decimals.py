"""Decimal numbers: an option read exactly, and many read or written without a Python call for each."""

import math
import re
from contextlib import suppress
from fractions import Fraction

import numpy as np

from syntagma.core.arrays import Array, Codes, Doubles, Ints
from syntagma.core.jit import inline, kernel, plain_kernel
from syntagma.core.machine import trailing_zeros
from syntagma.core.strings import Strings
from syntagma.text.numbering import ONES, chunk_at

ROOM, LARGEST = 20, 1e9  # the most characters that `put_decimal` writes, for a number that is smaller

_POWERS = 10.0 ** np.arange(23)
_u = np.uint64


def exactly(value: object) -> Fraction:
    """Read a fraction, or the decimal that a number prints as. Give -1 if it is neither, or is negative.

    >>> exactly("3/4"), exactly(0.1), exactly("1/0"), exactly("1e999999999")
    (Fraction(3, 4), Fraction(1, 10), Fraction(-1, 1), Fraction(-1, 1))
    """
    if re.fullmatch(r"\+?[\d./]{1,60}([eE][-+]?\d{1,3})?", text := str(value).strip()):
        with suppress(ValueError, ZeroDivisionError):
            return Fraction(text)
    return Fraction(-1)


def decimals(values: Array, places: int) -> Strings:
    """Write numbers with up to 9 decimal places.

    >>> list(decimals(np.array([-1.25, 0.0, 12.9996, -1e-9, -np.inf, 3e20]), 3))
    ['-1.250', '0.000', '13.000', '0.000', '-inf', '300000000000000000000.000']
    """
    values = values.astype(np.float64)
    codes, plain = np.zeros((ROOM + 1) * len(values), np.uint32), np.abs(values) < LARGEST
    column = Strings.packed(codes, _write(np.where(plain, values, 0), places, codes))
    if plain.all():
        return column
    return column.replace(np.flatnonzero(~plain), Strings.of(f"{x:.{places}f}" for x in values[~plain]))


@kernel
def _write(values: Doubles, places: int, codes: Codes) -> Ints:
    offsets = np.zeros(len(values) + 1, np.int64)
    for row in range(len(values)):
        offsets[row + 1] = put_decimal(codes, offsets[row], values[row], places)
    return offsets


@inline
def put_decimal(out: Array, at: int, value: float, places: int) -> int:
    """Write a number's characters here, and return where they end."""
    digits, whole = _u(np.int64(abs(value) * _POWERS[places] + 0.5)), 1
    while digits >= _POWERS[places + whole]:
        whole += 1
    out[_u(at)] = ord("-")
    point = at + whole + (1 if value < 0 and digits else 0)
    for i in range(places):
        out[_u(point + places - i)], digits = _u(ord("0")) + digits % _u(10), digits // _u(10)
    for i in range(whole):
        out[_u(point - 1 - i)], digits = _u(ord("0")) + digits % _u(10), digits // _u(10)
    out[_u(point)] = ord(".")
    return point + places + (places > 0)


@inline
def _digits_at(data: bytes, at: int, value: float) -> tuple[float, int]:
    """Append the digits here to a value, eight at a time. Return it, and where they end."""
    count = 8
    while count == 8:
        chunk = chunk_at(data, at) ^ ONES * _u(ord("0"))
        count = int(np.int64(trailing_zeros(((chunk + ONES * _u(118)) | chunk) & ONES * _u(128)))) >> 3
        chunk = chunk << _u(32 - 4 * count) << _u(32 - 4 * count)  # one shift of 64 would be undefined
        chunk = (chunk * _u(10 << 8 | 1) >> _u(8)) & _u(0x00FF00FF00FF00FF)  # pairs, then fours, then all
        chunk = (chunk * _u(100 << 16 | 1) >> _u(16)) & _u(0x0000FFFF0000FFFF)
        value, at = value * _POWERS[count] + np.int64(chunk * _u(10_000 << 32 | 1) >> _u(32)), at + count
    return value, at


@inline
def _sign_at(data: bytes, at: int) -> tuple[int, int]:
    return -1 if data[at] == ord("-") else 1, at + (data[at] == ord("-") or data[at] == ord("+"))


@plain_kernel
def number_at(data: bytes, at: int) -> tuple[float, int]:
    """Return the number here, or NaN, and where it ends. The text must end with a line break."""
    sign, start = _sign_at(data, at)
    value, point = _digits_at(data, start, 0.0)
    value, at = _digits_at(data, point + (data[point] == ord(".")), value)
    places = max(at - point - 1, 0)
    if point == start and not places:
        word = chunk_at(data, start) | ONES * _u(32)
        if word & _u(0xFFFFFF) != _u(0x666E69):  # "inf", in either case
            return math.nan, at
        return sign * math.inf, start + (8 if word == _u(0x7974696E69666E69) else 3)  # "infinity"
    if data[at] | 32 == ord("e"):
        direction, start = _sign_at(data, at + 1)
        exponent, at = _digits_at(data, start, 0.0)
        value, places = value if at > start else math.nan, places - direction * int(min(exponent, 999))
    return sign * value / (_POWERS[places] if 0 <= places < len(_POWERS) else 10.0 ** float(places)), at
