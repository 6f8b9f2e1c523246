"""The vote of a point's k nearest neighbours, and the leave-one-out error."""

from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.classify.neighbours import NearestNeighbours
from syntagma.core.arrays import Array
from syntagma.course.points import (
    common_denominator,
    read_labels,
    read_points,
    read_vector,
    root,
    spell,
)
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.text.rows import Rows
from syntagma.working.model import Step, Working

MOST_KS = 8


def solve(file: Typed) -> Working:
    """Let the model vote for each k. The score is the winner's share for the first."""
    file.expect("points", "labels", "input", "k")
    points = read_points(file, "points")
    labels = np.array(read_labels(file, len(points)), object)
    query, ks = read_vector(file, "input", length=points.shape[1]), read_vector(file, "k", most=MOST_KS)
    if any(k.denominator > 1 or not 1 <= k <= len(points) for k in ks):
        raise file.error(("k",), f"is {spell(ks)}", f"Give whole numbers from 1 to {len(points)}")
    sizes, origin = list(dict.fromkeys(map(int, ks))), [0.0] * len(query)
    squares = ((points - query) ** 2).sum(axis=1)
    ranks = np.argsort(squares, stable=True).argsort() + 1
    near = list(zip(map(spell, points), labels, map(root, squares), ranks.tolist(), strict=True))
    workings = [model.explain(origin) for model in _around(query, points, labels, sizes)]
    votes = [
        (k, ", ".join(f"{row[0]} {row[1]}" for row in working["Votes"].rows), working.answer)
        for k, working in zip(sizes, workings, strict=True)
    ]
    steps = [
        Step("Distances", columns=("point", "label", "distance", "rank"), rows=near, given=("label",)),
        Step("Votes", columns=("k", "votes", "answer"), rows=votes),
    ]
    if fewer := [k for k in sizes if k < len(points)]:
        steps.append(_leave_one_out(points, labels, fewer))
    answer, share = "; ".join(f"k = {k}: {label}" for k, _, label in votes), workings[0].score
    conventions = [
        "Distance is Euclidean, with no scaling. Of points at one distance the earlier is nearer, "
        "and of labels with equal votes the nearer wins."
    ]
    title, parts = f"Nearest neighbours: {spell(query)}", [("share of the votes", share)]
    return Working(title, answer, share, parts, list(map(abridged, steps)), conventions=conventions)


def _around(query: Array, points: Array, labels: Array, sizes: list[int]) -> list[NearestNeighbours]:
    """Make a model for each k, with the query at the origin and the points whole, so that ties stay ties."""
    moved = points - query
    rows = Rows.of((moved * min(common_denominator(moved), 10**12)).astype(float))
    names, targets = np.unique(labels, return_inverse=True)
    examples = NearestNeighbours.fit(rows, targets, list(names), features={"scaling": "none"}).examples
    return [NearestNeighbours(list(names), examples, k, "euclidean") for k in sizes]


def _leave_one_out(points: Array, labels: Array, sizes: list[int]) -> Step:
    rows: list[Any] = []
    for at, point in enumerate(points):
        models = _around(point, np.delete(points, at, axis=0), np.delete(labels, at), sizes)
        rows.append(
            (spell(point), labels[at], *(model.classify([0.0] * len(point)).label for model in models))
        )
    errors = {
        f"error for k = {k}": Fraction(sum(row[at] != row[1] for row in rows), len(rows))
        for at, k in enumerate(sizes, 2)
    }
    columns = ("point", "label", *(f"k = {k}" for k in sizes))
    return Step(
        "Leave one out", "Each point is classified by the others.", columns, rows, errors, given=("label",)
    )
