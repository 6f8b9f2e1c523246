"""Choose the moves of whole sentences, greedily or with a beam.

A move's probability is that of its kind, times that of its relation. A kind of arc is only ever tried
with its likeliest relation. A parse's score is the sum of its moves' natural log probabilities.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Floats, Ints, group_of, lengths_of, ranges
from syntagma.core.jit import kernel
from syntagma.decode.beam import Options, beam_search
from syntagma.parsing.system import LEFT, RIGHT, Configurations, Views, has_choice, legal

_UNLIKELY = np.log(1e-4)  # a beam does not try a kind of move that is less likely than this


class Reading(NamedTuple):
    """What a scorer makes of some sentences: their tags, and how to score their configurations.

    Each function takes views and a case for each, and gives a row of finite scores, with perhaps some
    spare columns. Case 0 needs no scores. For relations, the case is the kind of arc.
    """

    tags: Ints
    kinds: Callable[[Views, Ints], Floats]
    relations: Callable[[Views, Ints], Floats]
    relation_count: int

    def chances(self, views: Views) -> Doubles:
        """Return the log probability of each kind of move, as (configurations, 3)."""
        chances = np.empty((len(views), 3))
        _normalise(self.kinds(views, has_choice(views).astype(np.int64)), legal(views), chances)
        return chances

    def label(self, views: Views, kinds: Ints) -> tuple[Ints, Doubles]:
        """Return the likeliest move of each kind, and the log probability of its relation, if any."""
        cases, moves, chances = kinds * has_choice(views), kinds.copy(), np.zeros(len(views))
        _label(self.relations(views, cases), self.relation_count, cases, moves, chances)
        return moves, chances


def greedy(reading: Reading, offsets: Ints) -> tuple[Ints, Doubles]:
    """Take the likeliest kind of move at each step. Return the moves, and each sentence's score."""
    configurations, scores = Configurations(offsets, 2 * offsets[-1]), np.empty(2 * offsets[-1])

    def choose(current: Ints, places: Ints) -> Ints:
        views = configurations.view(current)
        chances = reading.chances(views)
        kinds = chances.argmax(axis=1)
        moves, named = reading.label(views, kinds)
        scores[places] = chances[np.arange(len(kinds)), kinds] + named
        return moves

    moves, _ = configurations.walk(choose)
    return moves, np.bincount(group_of(2 * offsets), scores, len(offsets) - 1).astype(np.float64)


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

    def advance(current: Ints, rows: Ints, moves: Ints) -> Ints:
        return configurations.advance(current[rows], moves)

    found, scores = beam_search(sentences, len(sentences), offer, advance, width), np.zeros(len(offsets) - 1)
    best = found.searches.searchsorted(np.arange(len(sentences)))
    scores[sentences] = found.scores[best]
    return found.choices[ranges(found.offsets[best], found.offsets[best + 1])], scores


@kernel
def _normalise(scores: Floats, allowed: Bools, chances: Doubles) -> None:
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


@kernel
def _label(scores: Floats, count: int, cases: Ints, moves: Ints, chances: Doubles) -> None:
    for i in range(len(scores)):
        if cases[i]:
            best, top, total = 0, scores[i, 0], 0.0
            for relation in range(count):
                if scores[i, relation] > top:
                    best, top = relation, scores[i, relation]
            for relation in range(count):
                if scores[i, relation] > top - 12:  # the rest would change little but the time
                    total += np.exp(scores[i, relation] - top)
            moves[i], chances[i] = moves[i] + 3 * best, -np.log(total)
