"""Write a column of numbers without a Python call for each."""

import numpy as np

from syntagma.core.arrays import Array, Codes, Doubles, Ints
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings

_ROOM = 24  # characters


def decimals(values: Array, places: int) -> Strings:
    """Write numbers with 1 to 9 decimal places.

    >>> list(decimals(np.array([-1.25, 0.0, 12.9996, -1e-9, -np.inf, 3e20]), 3))
    ['-1.250', '0.000', '13.000', '0.000', '-inf', '300000000000000000000.000']
    """
    values = values.astype(np.float64)
    codes, ends = np.zeros(_ROOM * len(values), np.uint32), _ROOM * np.arange(1, len(values) + 1)
    plain = np.abs(values) < 1e9
    column = Strings(codes, _write(np.where(plain, values, 0), places, codes), ends)
    if plain.all():
        return column
    return column.replace(np.flatnonzero(~plain), Strings.of(f"{x:.{places}f}" for x in values[~plain]))


@kernel
def _write(values: Doubles, places: int, codes: Codes) -> Ints:
    """Write each number backwards from the end of its room, and return where each begins."""
    starts, scale, ten = np.empty(len(values), np.int64), 10.0**places, np.uint64(10)
    for row in range(len(values)):
        digits, at = np.uint64(abs(values[row]) * scale + 0.5), _ROOM * (row + 1)
        point, negative = at - places - 1, values[row] < 0 and digits > 0
        while digits or at >= point:
            at -= 1
            if at == point:
                codes[at] = ord(".")
            else:
                codes[at], digits = np.uint64(ord("0")) + digits % ten, digits // ten
        codes[at - 1], starts[row] = ord("-"), at - negative
    return starts
