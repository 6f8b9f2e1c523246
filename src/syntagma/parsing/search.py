"""Choose the moves of whole sentences, greedily or with a beam.

A move's probability is that of its kind, times that of its relation. A kind of arc is only ever tried
with its likeliest relation. A parse's score is the sum of its moves' natural log probabilities.
"""

from collections.abc import Callable
from operator import call
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Floats, Ints, lengths_of, ranges
from syntagma.core.jit import inline, kernel
from syntagma.decode.beam import Options, beam_search
from syntagma.parsing.system import LEFT, RIGHT, SHIFT, Configurations, Views, advance, choices, legal, view
from syntagma.parsing.table import Bound, scores_of

_UNLIKELY = np.log(1e-4)  # a beam does not try a kind of move that is less likely than this


class Reading(NamedTuple):
    """What a scorer makes of some sentences: their tags, and how to score their configurations.

    Each function takes views and a case for each, and gives a row of finite scores, with perhaps some
    spare columns. Case 0 needs no scores. For relations, the case is the kind of arc.
    """

    tags: Ints
    kinds: Bound | Callable[[Views, Ints], Floats]
    relations: Bound | Callable[[Views, Ints], Floats]
    relation_count: int

    def chances(self, views: Views) -> Doubles:
        """Return the log probability of each kind of move, as (configurations, 3)."""
        return _normalised(self.kinds(views, choices(views)), legal(views))

    def label(self, views: Views, kinds: Ints) -> tuple[Ints, Doubles]:
        """Return the likeliest move of each kind, and the log probability of its relation, if any."""
        cases = kinds * choices(views)
        return _labelled(self.relations(views, cases), self.relation_count, cases, kinds)


class _Walk(NamedTuple):
    """The state of a greedy search."""

    items: Views  # of the `Configurations`
    going: Ints  # how many sentences take each step
    order: Ints  # the sentences from the longest, so that those come first
    current: Ints  # in that order, each one's configuration
    places: Ints  # and the place of its next move
    moves: Ints
    scores: Doubles


def greedy(reading: Reading, offsets: Ints) -> tuple[Ints, Doubles]:
    """Take the likeliest kind of move at each step. Return the moves, and each sentence's score."""
    items, steps = Configurations(offsets, 2 * offsets[-1]).items, 2 * lengths_of(offsets)
    order, going = np.argsort(-steps, kind="stable"), np.bincount(steps)[:0:-1].cumsum()[::-1].copy()
    moves, scores = np.empty(2 * offsets[-1], np.int64), np.zeros(len(order))
    walk = _Walk(items, going, order, order.copy(), 2 * offsets[order], moves, scores)
    if isinstance(reading.kinds, Bound):
        _walk_by_tables(reading, walk)
    else:  # a kernel cannot call a network, so the same lines run as Python
        getattr(_walk, "py_func", _walk)(call, reading, walk)
    return moves, scores


@inline
def _walk(score: Any, reading: Reading, walk: _Walk) -> None:
    items, current, made = walk.items, walk.current, len(walk.order)
    for count in walk.going:
        views = view(items, current[:count])
        cases = choices(views)
        chances = _normalised(score(reading.kinds, views, cases), legal(views))
        kinds = _likeliest(chances, cases)
        chosen, named = _labelled(
            score(reading.relations, views, cases), reading.relation_count, cases, kinds
        )
        advance(items, made, current, chosen)
        _record(chosen, chances, named, made, walk)
        made += count


@kernel
def _walk_by_tables(reading: Reading, walk: _Walk) -> None:
    _walk(scores_of, reading, walk)


def beam(reading: Reading, offsets: Ints, width: int) -> tuple[Ints, Doubles]:
    """Keep the `width` best parses of each sentence at each step. Return what `greedy` does."""
    configurations = Configurations(offsets, 2 * offsets[-1] * width)
    sentences = np.flatnonzero(lengths_of(offsets))
    last_steps = 2 * lengths_of(offsets)[sentences] - 1

    def offer(current: Ints, searches: Ints, step: int) -> Options:
        views = configurations.view(current)
        chances, moves = reading.chances(views), np.zeros((len(views), 3), np.int64)
        tried = chances > _UNLIKELY
        for kind in (LEFT, RIGHT):
            moves[:, kind], named = reading.label(views, kind * tried[:, kind])
            chances[:, kind] += named
        rows = tried.nonzero()[0]
        return Options(rows, moves[tried], chances[tried], last_steps[searches[rows]] == step)

    def extend(current: Ints, rows: Ints, moves: Ints) -> Ints:
        return configurations.advance(current[rows], moves)

    found, scores = beam_search(sentences, len(sentences), offer, extend, width), np.zeros(len(offsets) - 1)
    best = found.searches.searchsorted(np.arange(len(sentences)))
    scores[sentences] = found.scores[best]
    return found.choices[ranges(found.offsets[best], found.offsets[best + 1])], scores


@kernel
def _likeliest(chances: Doubles, cases: Ints) -> Ints:
    """Return the likeliest kinds. Each case of 1 becomes its kind."""
    kinds = np.empty(len(chances), np.int64)
    for i in range(len(chances)):
        kind = LEFT if chances[i, LEFT] > chances[i, SHIFT] else SHIFT
        kinds[i] = RIGHT if chances[i, RIGHT] > chances[i, kind] else kind
        cases[i] *= kinds[i]
    return kinds


@kernel
def _record(chosen: Ints, chances: Doubles, named: Doubles, made: int, walk: _Walk) -> None:
    for i in range(len(chosen)):
        walk.moves[walk.places[i]], walk.current[i] = chosen[i], made + i
        walk.scores[walk.order[i]] += chances[i, chosen[i] % 3] + named[i]
        walk.places[i] += 1


@kernel
def _normalised(scores: Floats, allowed: Bools) -> Doubles:
    chances = np.empty((len(scores), 3))
    for i in range(len(scores)):
        top, total = -np.inf, 0.0
        for kind in range(3):
            chances[i, kind] = scores[i, kind] if allowed[i, kind] else -np.inf
            top = max(top, chances[i, kind])
        for kind in range(3):
            total += np.exp(chances[i, kind] - top)
        total = top + np.log(total)
        for kind in range(3):
            chances[i, kind] -= total
    return chances


@kernel
def _labelled(scores: Floats, count: int, cases: Ints, kinds: Ints) -> tuple[Ints, Doubles]:
    moves, chances = np.empty(len(kinds), np.int64), np.empty(len(kinds))
    for i in range(len(scores)):
        moves[i], chances[i] = kinds[i], 0
        if cases[i]:
            best, top, total = 0, scores[i, 0], 0.0
            for relation in range(count):
                if scores[i, relation] > top:
                    best, top = relation, scores[i, relation]
            for relation in range(count):
                if scores[i, relation] > top - 12:  # the rest would change little but the time
                    total += np.exp(scores[i, relation] - top)
            moves[i], chances[i] = moves[i] + 3 * best, -np.log(total)
    return moves, chances
