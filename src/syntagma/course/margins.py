"""The widest margin between two classes, hard or soft, in fractions.

An active-set method on the dual. The `free` points are kept on the margin, and every other has an α of 0 or
the cost. The α of the point that is furthest out of place is moved until that point reaches the margin, or
the α a bound. The dual never falls, and while it stalls the bias goes one way, so no set comes twice.

>>> from syntagma.course.points import spell
>>> w, b, alphas = widest_margin(exact([[0], [2], [5]]), np.array([-1, 1, 1]))
>>> spell(w), str(b), spell(alphas)
('1', '-1', '(1/2, 1/2, 0)')
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.classify.normal_equations import solved
from syntagma.core.arrays import Array
from syntagma.course.points import common_denominator, exact


def widest_margin(
    points: Array, signs: Array, cost: Any = math.inf, *, bias: bool = True
) -> tuple[Array, Fraction, Array] | None:
    """Return w, b and each point's α, or None if the margin is hard and no plane parts the classes."""
    whole, scale = _whole(points)  # with which the sums are many times as fast
    rows = np.column_stack([whole, [int(bias)] * len(points)]) * signs.astype(object)[:, None]
    most = cost if cost == math.inf else cost / scale**2
    plane, alphas, free = exact([0] * rows.shape[1]), exact([0] * len(rows)), list[int]()
    while True:
        numerators, unit = _whole(plane)
        gaps = unit - rows @ numerators  # 1 − y (w·x + b), in units
        faults = np.where(np.where(gaps > 0, alphas < most, alphas > 0), abs(gaps), 0)
        if not faults.any():
            break
        new = int(faults.argmax())
        if not _move(new, Fraction(gaps[new], unit), rows, most, plane, alphas, free):
            return None
    w = plane[:-1] * scale
    return w, _middle(signs - points @ w, signs, alphas, most) if bias else Fraction(0), alphas * scale**2


def _move(
    new: int, gap: Fraction, rows: Array, most: Any, plane: Array, alphas: Array, free: list[int]
) -> bool:
    """Change the last three in place, and say whether anything stopped the move."""
    while gap:
        if rows[new, -1] and not free:  # then only the bias can move
            plane[-1] += rows[new, -1] * gap
            break
        moved = [*free, new]
        rates, turn = (each * (1 if gap > 0 else -1) for each in _direction(rows[moved]))
        closing = rows[new] @ turn
        steps = [
            gap / closing if closing else math.inf,
            *map(_room, alphas[moved], rates, [most] * len(moved)),
        ]
        if (step := min(steps)) == math.inf:
            return False
        alphas[moved] += rates * step
        plane += turn * step
        if (gap := gap - closing * step) and steps[-1] == step:
            return True
        if gap:
            del free[steps.index(step) - 1]
    free.append(new)
    return True


def _direction(rows: Array) -> tuple[Array, Array]:
    """Return how fast each α and the plane change, as the last α rises and the others' margins stay."""
    signs, size = rows[:, -1], len(rows) - 1
    system = rows[:-1] @ rows.T  # Σ α y stays 0, so the signs add nothing, but they keep each pivot off 0
    if signs.any():
        system = np.insert(np.vstack([system, signs]), size, [*signs[:-1], 0], axis=1)
    found = solved(exact(system))
    assert found is not None  # a point is made free only if the others do not fix its margin
    rates = np.array([*-found[:size], Fraction(1)])
    numerators, unit = _whole(rates)
    return rates, np.array([*(numerators @ rows[:, :-1]) * Fraction(1, unit), -found[size:].sum()])


def _room(alpha: Fraction, rate: Fraction, most: Any) -> Any:
    if rate < 0:
        return alpha / -rate
    return (most - alpha) / rate if rate and most < math.inf else math.inf


def _middle(biases: Array, signs: Array, alphas: Array, most: Any) -> Fraction:
    """Return the middle of the best biases, given the one that would put each point on the margin."""
    below = np.where(signs > 0, alphas < most, alphas > 0)
    above = np.where(signs > 0, alphas > 0, alphas < most)
    return Fraction(biases[below].max() + biases[above].min()) / 2


def _whole(values: Array) -> tuple[Array, int]:
    """Return fractions as whole numbers, and the denominator that they share."""
    unit = common_denominator(values)
    return np.frompyfunc(lambda x: x.numerator * (unit // x.denominator), 1, 1)(values), unit
