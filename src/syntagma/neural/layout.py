"""How a batch of sentences is laid out for an encoder, in training and in use."""

from functools import lru_cache

import numpy as np

from syntagma.core.arrays import Ints, lengths_of

REACH = 32  # distances beyond this share one bias


def distances_within(length: int) -> Ints:
    """Return, for each pair of positions, the place of their distance in a table of `2 * REACH + 1` biases."""
    return _distances(1 << (length - 1).bit_length())[:length, :length]


@lru_cache
def _distances(length: int) -> Ints:
    position = np.arange(length)
    distances: Ints = (position - position[:, None]).clip(-REACH, REACH) + REACH
    return distances


def edges_of(neighbours: Ints) -> Ints:
    """Return 1 for the first word of a sentence, 2 for the last, 3 for an only word, and 0 for the rest."""
    edges: Ints = (neighbours[:, 0] == neighbours[:, 1]) + 2 * (neighbours[:, 1] == neighbours[:, 2])
    return edges


def batches_of_one_length(offsets: Ints, words: int) -> list[Ints]:
    """Group sentences by length, about `words` at a time. Return each batch's words as (sentences, length).

    >>> [batch.tolist() for batch in batches_of_one_length(np.array([0, 2, 3, 5]), 100)]
    [[[2]], [[0, 1], [3, 4]]]
    """
    lengths, batches = lengths_of(offsets), []
    for length in sorted(set(lengths.tolist())):
        rows, step = offsets[:-1][lengths == length, None] + np.arange(length), max(words // length, 1)
        batches += [rows[i : i + step] for i in range(0, len(rows), step)]
    return batches
