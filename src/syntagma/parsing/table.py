"""A linear classifier of configurations, over feature templates such as `s1.word+s2.tag`.

A template joins up to four atoms. An atom is a column of `system.VIEW` or, for a column that holds a word,
a property of that word. Each atom's value is hashed once; a feature's hash is the sum of its atoms', and
its weights for the k classes are the k that start there in one array. Features may so overlap, which costs
a little accuracy and saves every look-up. Saved models depend on the exact hashes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from syntagma.core.arrays import Array, Bools, Floats, Hashes, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import prefetch
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.parsing.features import PROPERTIES
from syntagma.parsing.system import PLACES, VIEW, Views

# Views, the properties of their words, a case for each, and the views whose case is not 0.
_Rows = tuple[Views, Hashes, Ints, Ints]
# Each atom's column and property, each atom's salt, and each template's atoms, padded with one that is 0.
_Layout = tuple[Ints, Hashes, Array]

_STEP = 1 / 32  # of a saved weight
_RUN = 32  # many classes are added in runs of this length, which needs room past the last weight
_AHEAD = 8  # rows whose weights are fetched from memory together
_DAMPING = 0.1  # AdaGrad's step is the rate / sqrt(_DAMPING + the sum of squared gradients)
_NEGLIGIBLE = 0.01  # a smaller gradient is passed over


class Bound(NamedTuple):
    """A table with the properties of some words. Kernels call `scores_of` where Python calls this."""

    layout: _Layout
    weights: Array
    width: int
    properties: Hashes

    def __call__(self, views: Views, cases: Ints) -> Floats:
        return scores_of(self, views, cases)


@dataclass(frozen=True, eq=False)
class Table:
    """Its methods take views, and a case for each. A case has weights of its own, and 0 is passed over."""

    templates: Sequence[str]
    classes: int
    weights: Array  # int8, in steps; while it learns, float32

    @staticmethod
    def empty(templates: Sequence[str], classes: int, bits: int) -> "Table":
        """Return a table of about 2 ** bits weights, ready to learn."""
        return Table(templates, classes, np.zeros((1 << bits) + _padded(classes), np.float32))

    def bound(self, properties: Hashes) -> Bound:
        """Return what scores the views of the words that have these properties."""
        return Bound(self._layout, self.weights, _padded(self.classes), properties)

    def learn(
        self,
        views: Views,
        properties: Hashes,
        cases: Ints,
        allowed: Bools,
        answers: Ints,
        squares: Floats,
        kept: Bools,
        rate: float,
    ) -> None:
        """Take a step of logistic regression on each row, among its `allowed` classes.

        `squares` is AdaGrad's memory. Row i sees only the templates t for which `kept[i + t]` holds.
        """
        rows = views, properties, cases, cases.nonzero()[0]
        scores = np.empty((1, _padded(self.classes)), np.float32)
        _learn(rows, self._layout, self.weights, squares, allowed, answers, kept, rate, scores)

    def rounded(self, scale: float) -> Self:
        """Return the table for use, with its weights multiplied by `scale`."""
        return replace(self, weights=np.rint(self.weights * (scale / _STEP)).clip(-127, 127).astype(np.int8))

    def checked(self) -> Self:
        """Return a table from a model file, if the kernels can trust it."""
        size = self.weights.size - _padded(self.classes)
        require(self.weights.dtype == np.int8 and self.weights.ndim == 1 and size > 0, "8-bit weights")
        require(len(self._layout[2]), "templates")
        return self

    @cached_property
    def _layout(self) -> _Layout:
        parts = [[] if template == "bias" else template.split("+") for template in self.templates]
        atoms = sorted({atom for template in parts for atom in template})
        members = [[*map(atoms.index, template), *[len(atoms)] * (4 - len(template))] for template in parts]
        sources = np.array(list(map(_source, atoms)), np.int64).reshape(-1, 2)
        return sources, Strings.of(atoms).hashes(), np.array(members, np.uint16).reshape(len(parts), 4)


def _source(atom: str) -> tuple[int, int]:
    place, _, name = atom.rpartition(".")
    if place in PLACES and name in PROPERTIES:
        return VIEW.index(place), PROPERTIES.index(name)
    require(atom in VIEW and atom not in PLACES, f"an atom of a template, not {atom!r}")
    return VIEW.index(atom), -1


def _padded(classes: int) -> int:
    return 3 if classes <= 3 else -(-classes // _RUN) * _RUN


@inline
def _mix(value: np.uint64) -> np.uint64:
    value *= np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(32))


@kernel
def _find(
    rows: _Rows, first: int, layout: _Layout, weights: Array, width: int, atoms: Hashes, slots: Hashes
) -> int:
    """For the next few rows, write where each feature's `width` weights start. Return how many rows."""
    (views, properties, cases, wanted), (sources, salts, members) = rows, layout
    count, mask = min(_AHEAD, len(wanted) - first), np.uint64(len(weights) - width - 1)
    for row in range(count):
        i = np.uint64(wanted[first + row])
        for a in range(len(salts)):
            value = views[i, np.uint64(sources[a, 0])]  # as a word, -1 is the last row of properties
            hashed = properties[value, np.uint64(sources[a, 1])] if sources[a, 1] >= 0 else np.uint64(value)
            atoms[a] = _mix(hashed + salts[a])
        start = _mix(np.uint64(cases[i]))
        for t in range(len(members)):
            total = atoms[members[t, 0]] + atoms[members[t, 1]] + atoms[members[t, 2]] + atoms[members[t, 3]]
            slots[row, t] = (start + total) & mask
            prefetch(weights, slots[row, t])
    return count


@inline
def _add(weights: Array, slots: Hashes, row: int, count: int, scores: Floats, i: np.uint64) -> None:
    """Add the weights of a row's first `count` features to `scores[i]`; three classes stay in registers."""
    if scores.shape[1] == 3:
        a = b = c = 0
        for t in range(count):
            at = slots[row, t]
            a, b, c = a + weights[at], b + weights[at + np.uint64(1)], c + weights[at + np.uint64(2)]
        scores[i, 0], scores[i, 1], scores[i, 2] = a, b, c
    else:
        for t in range(count):
            at = slots[row, t]
            for k in range(np.uint64(scores.shape[1])):
                scores[i, k] += np.float32(weights[at + k])


@kernel
def scores_of(table: Bound, views: Views, cases: Ints) -> Floats:
    """Return the score of each class, and perhaps some spare columns."""
    layout, weights, scores = table.layout, table.weights, np.zeros((len(views), table.width), np.float32)
    atoms, slots = np.zeros(len(layout[1]) + 1, np.uint64), np.empty((_AHEAD, len(layout[2])), np.uint64)
    wanted, count = np.empty(len(cases), np.int64), 0
    for at in range(len(cases)):
        wanted[count] = at
        count += cases[at] != 0
    rows = views, table.properties, cases, wanted[:count]
    for first in range(0, count, _AHEAD):
        for row in range(_find(rows, first, layout, weights, scores.shape[1], atoms, slots)):
            i = np.uint64(wanted[first + row])
            _add(weights, slots, row, slots.shape[1], scores, i)
            for k in range(scores.shape[1]):
                scores[i, k] *= np.float32(_STEP)
    return scores


@kernel
def _learn(
    rows: _Rows,
    layout: _Layout,
    weights: Floats,
    squares: Floats,
    allowed: Bools,
    answers: Ints,
    kept: Bools,
    rate: float,
    scores: Floats,
) -> None:
    atoms, slots = np.zeros(len(layout[1]) + 1, np.uint64), np.zeros((_AHEAD, len(layout[2])), np.uint64)
    wanted, odds, classes = rows[3], scores[0], allowed.shape[1]
    for first in range(0, len(wanted), _AHEAD):
        for row in range(_find(rows, first, layout, weights, len(odds), atoms, slots)):
            i, count = wanted[first + row], 0
            for t in range(slots.shape[1]):
                slots[row, count] = slots[row, t]
                count += kept[i + t]
            odds[:] = 0
            _add(weights, slots, row, count, scores, np.uint64(0))
            top, total = np.float32(-np.inf), np.float32(0)
            for k in range(classes):
                top = max(top, odds[k]) if allowed[i, k] else top
            for k in range(classes):
                odds[k] = np.exp(odds[k] - top) if allowed[i, k] else 0
                total += odds[k]
            for k in range(classes):
                gradient = odds[k] / total - np.float32(k == answers[i])
                for t in range(count if abs(gradient) > _NEGLIGIBLE else 0):
                    at = slots[row, t] + np.uint64(k)
                    squares[at] += gradient * gradient
                    weights[at] -= rate * gradient / np.sqrt(np.float32(_DAMPING) + squares[at])
