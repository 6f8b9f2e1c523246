"""How a batch of sentences is laid out for an encoder, in training and in use."""

from functools import lru_cache

import numpy as np

from syntagma.core.arrays import Ints, lengths_of

REACH = 32  # distances beyond this share one bias


def encoder_inputs(neighbours: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """Return what an encoder needs to know of sentences of this length, given each word's neighbours.

    edges      (words,)          1 for a sentence's first word, 2 for its last, 3 for both, else 0
    neighbours (words, 3)
    distances  (length, length)  the place of each distance in a table of 2 * REACH + 1 biases
    """
    edges = (neighbours[:, 0] == neighbours[:, 1]) + 2 * (neighbours[:, 1] == neighbours[:, 2])
    return edges, neighbours, _distances(1 << (length - 1).bit_length())[:length, :length]


@lru_cache
def _distances(length: int) -> Ints:
    position = np.arange(length)
    distances: Ints = (position - position[:, None]).clip(-REACH, REACH) + REACH
    return distances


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
