"""Beam search over any sequence of choices, for many searches at once.

The caller owns the states, a row for each hypothesis, and says what may follow each. Scores add up,
and -inf forbids a choice.

>>> def offer(states, searches, step):  # two choices of 0 or 1, where 1 pays only after a 1
...     rows, choices = np.arange(len(states)).repeat(2), np.tile([0, 1], len(states))
...     return Options(rows, choices, choices * (4.0 * states[rows] - 1), np.full(len(rows), step == 1))
>>> for width in (1, 2):
...     found = beam_search(np.array([0]), 1, offer, lambda states, rows, choices: choices, width)
...     print(found.choices[: found.offsets[1]], found.scores[0])
[0 0] 0.0
[1 1] 2.0
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints, lengths_of, offsets_of
from syntagma.core.errors import OptionError
from syntagma.core.jit import kernel

States = TypeVar("States")

WIDEST = 1000


class Options(NamedTuple):
    """The ways to extend a beam's hypotheses. Ties go to the earlier option."""

    rows: Ints  # the hypothesis that each extends, in rising order
    choices: Ints
    scores: Doubles  # what each adds
    final: Bools  # whether it completes the hypothesis


class Found(NamedTuple):
    """Complete hypotheses, by search and then from the best down. A search that died has none."""

    searches: Ints
    scores: Doubles
    choices: Ints
    offsets: Ints


def beam_search(
    states: States,
    searches: int,
    offer: Callable[[States, Ints, int], Options],
    advance: Callable[[States, Ints, Ints], States],
    width: int,
) -> Found:
    """Return up to `width` hypotheses for each search; a width of 1 is greedy.

    states   a row for the start of each search
    offer    (states, each row's search, the step from 0) -> their options, which must come to an end
    advance  (states, rows, choices) -> the states after those choices

    Each search's rows come from the best down, so `offer` can merge hypotheses by passing over later ones.
    A complete hypothesis keeps its place in the beam, which leaves one fewer for the rest.
    """
    if not 1 <= width <= WIDEST:
        raise OptionError(f"a beam cannot be {width:,} wide. Give a width from 1 to {WIDEST:,}.")
    owners, totals, room = np.arange(searches), np.zeros(searches), np.full(searches, width)
    nodes, made = np.full(searches, -1), 0  # a node is a choice, and points back to the one before
    tree: list[tuple[Ints, Ints]] = []
    complete: list[tuple[Ints, Doubles, Ints, Ints]] = []
    while True:
        options = offer(states, owners, len(tree))
        scores = totals[options.rows] + options.scores
        starts = options.rows.searchsorted(owners.searchsorted(np.arange(searches + 1)))
        kept = best_of_groups(scores, starts, room)
        rows, choices, final = options.rows[kept], options.choices[kept], options.final[kept]
        tree.append((nodes[rows], choices))
        owners, totals, nodes = owners[rows], scores[kept], made + np.arange(len(kept))
        made += len(kept)
        complete.append((owners[final], totals[final], nodes[final], np.full(final.sum(), len(tree))))
        room -= np.bincount(owners[final], minlength=searches)
        if final.all():
            return _traced(*map(np.concatenate, (*zip(*complete, strict=True), *zip(*tree, strict=True))))
        owners, totals, nodes = owners[~final], totals[~final], nodes[~final]
        states = advance(states, rows[~final], choices[~final])


def _traced(owners: Ints, scores: Doubles, nodes: Ints, lengths: Ints, parents: Ints, choices: Ints) -> Found:
    order = np.lexsort((-scores, owners))
    offsets, nodes = offsets_of(lengths[order]), nodes[order]
    paths, places = np.empty(offsets[-1], np.int64), offsets[1:] - 1
    while len(nodes):
        paths[places] = choices[nodes]
        nodes = parents[nodes]
        nodes, places = nodes[nodes >= 0], places[nodes >= 0] - 1
    return Found(owners[order], scores[order], paths, offsets)


def best_of_groups(scores: Array, offsets: Ints, most: Ints | int, floor: float = -np.inf) -> Ints:
    """Return the indexes of each group's `most` highest scores above `floor`, best first; ties keep order.

    >>> best_of_groups(np.array([1.0, 3.0, 3.0, -np.inf, 0.0]), np.array([0, 3, 5]), 2).tolist()
    [1, 2, 4]
    """
    room = np.minimum(lengths_of(offsets), most)
    best = np.empty(room.sum(), np.int64)
    return best[: _best(scores, offsets, room, floor, best)]


@kernel
def _best(scores: Array, offsets: Ints, room: Ints, floor: float, best: Ints) -> int:
    """Insert into a short sorted list. Once it is full, nearly every score fails the first test."""
    end = 0
    for group in range(len(room)):
        start, bar, own = end, floor if room[group] else np.inf, scores[offsets[group] : offsets[group + 1]]
        for i in range(len(own)):
            if own[i] > bar:
                end = min(end + 1, start + room[group])
                at = end - 1
                while at > start and scores[best[at - 1]] < own[i]:
                    best[at] = best[at - 1]
                    at -= 1
                best[at] = offsets[group] + i
                if end - start == room[group]:
                    bar = scores[best[end - 1]]
    return end
