"""How a batch of sentences is laid out for an encoder, in training and in use."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

import numpy as np

from syntagma.core.arrays import Array, Bools, Ints, lengths_of, neighbours_in_group, offsets_of

REACH = 32  # distances beyond this share one bias


def encoder_inputs(neighbours: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """Return what an encoder needs to know of sentences of this length, given each word's neighbours.

    edges      (words,)          1 for a sentence's first word, 2 for its last, 3 for both, else 0
    neighbours (words, 3)
    distances  (length, length)  the place of each distance in a table of 2 * REACH + 1 biases
    """
    edges = (neighbours[:, 0] == neighbours[:, 1]) + 2 * (neighbours[:, 1] == neighbours[:, 2])
    return edges, neighbours, _distances(1 << (length - 1).bit_length())[:length, :length]


def layout_of(words: int, length: int) -> tuple[Ints, Ints, Ints]:
    """Return the `encoder_inputs` of so many words, in sentences of one length."""
    return encoder_inputs(neighbours_in_group(np.arange(0, words + 1, length)), length)


@lru_cache
def _distances(length: int) -> Ints:
    position = np.arange(length)
    distances: Ints = (position - position[:, None]).clip(-REACH, REACH) + REACH
    return distances


def padded(offsets: Ints, sentences: Ints) -> tuple[Ints, Bools, tuple[Array, ...]]:
    """Pad some sentences to one length, for training.

    Return the word in each row, which rows are real as (sentences, length), and `encoder_inputs` followed
    by the padding that `Encoder` takes.
    """
    sizes = lengths_of(offsets)[sentences, None]
    length = int(sizes.max())
    is_word = np.arange(length) < sizes
    words = (offsets[sentences, None] + np.minimum(np.arange(length), sizes - 1)).ravel()
    # A sentence's padding is a group of its own, so that no word has it for a neighbour.
    neighbours = neighbours_in_group(offsets_of(np.hstack([sizes, length - sizes]).ravel()))
    padding = np.where(is_word, np.float32(0), np.float32(-np.inf))
    return words, is_word, (*encoder_inputs(neighbours, length), padding)


def shuffled_batches(offsets: Ints, words: int, rng: np.random.Generator) -> list[Ints]:
    """Return one epoch's batches, of sentences of similar length, in random order."""
    lengths = lengths_of(offsets)
    order = np.argsort(lengths * rng.lognormal(0, 0.03, len(lengths)))
    batches = np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // words)) + 1)
    return [batches[i] for i in rng.permutation(len(batches)) if len(batches[i])]


def batches_of_one_length(offsets: Ints, words: int) -> list[Ints]:
    """Group sentences by length, about `words` at a time. Return each batch's words as (sentences, length).

    >>> [batch.tolist() for batch in batches_of_one_length(np.array([0, 2, 3, 5]), 100)]
    [[[2]], [[0, 1], [3, 4]]]
    """
    starts, batches = defaultdict(list), []
    for start, stop in pairwise(offsets.tolist()):
        starts[stop - start].append(start)
    for length in sorted(starts):
        rows, step = np.array(starts[length])[:, None] + np.arange(length), max(words // length, 1)
        batches += [rows[i : i + step] for i in range(0, len(rows), step)]
    return batches
