"""The widest margin between two classes, exactly.

It lies across the shortest line between their convex hulls, which Wolfe's method (1976) finds in
finitely many steps.

>>> from syntagma.course.points import exact
>>> point, (shares,) = nearest_to_origin(exact([[1, 0], [0, 1], [2, 2]]))
>>> list(map(str, point)), list(map(str, shares))
(['1/2', '1/2'], ['1/2', '1/2', '0'])
"""

from fractions import Fraction

import numpy as np

from syntagma.classify.normal_equations import solved
from syntagma.core.arrays import Array


def nearest_to_origin(*groups: Array) -> tuple[Array, list[Array]]:
    """Return the shortest sum of a weighted mean of each group of points, and those weights."""

    def vertices(corral: Array) -> Array:  # a row of the corral picks a point from each group
        return np.asarray(sum(group[picks] for group, picks in zip(groups, corral.T, strict=True)))

    corral, weights = np.zeros((1, len(groups)), int), np.array([Fraction(1)])
    while True:
        point = weights @ vertices(corral)
        entering = np.array([[(group @ point).argmin() for group in groups]])
        if vertices(entering)[0] @ point >= point @ point:
            break
        corral, weights = np.vstack([corral, entering]), np.array([*weights, Fraction(0)])
        while ((aim := _shortest_in_plane(vertices(corral))) <= 0).any():
            # Go towards it as far as the hull allows, and drop the vertices that are left with no weight.
            reach = min(weights[aim <= 0] / (weights - aim)[aim <= 0])
            weights = weights + reach * (aim - weights)
            corral, weights = corral[weights > 0], weights[weights > 0]
        weights = aim
    shares = [np.full(len(group), Fraction(0)) for group in groups]
    for share, picks in zip(shares, corral.T, strict=True):
        np.add.at(share, picks, weights)
    return point, shares


def _shortest_in_plane(vertices: Array) -> Array:
    """Return the weights, which sum to 1 but may be negative, that give the shortest vector."""
    weights = solved(np.column_stack([vertices @ vertices.T + 1, np.full(len(vertices), Fraction(1))]))
    assert weights is not None  # no vertex lies in the plane of the others
    return np.asarray(weights / weights.sum())
