"""Find where sentences end, with a small convolutional network over the words of a paragraph."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Bools, Floats, Ints
from syntagma.core.jit import kernel
from syntagma.neural.runner import Graph

TIGHT, SPACED, PARAGRAPH, INSIDE = range(4)  # what follows a word; INSIDE: more of its multiword token
DILATIONS = (1, 2, 4, 1)

_DOUBT = 1.0  # a stretch in which this many ends are expected gets one, though no place is likely
_AT_ONCE = 1 << 10  # words in one window, apart from its overlap


def splitter_inputs(gaps: Ints) -> tuple[Ints, Ints]:
    """Return the network's other inputs: each word's two gaps, and its neighbours at each layer."""
    pairs, neighbours = np.empty(len(gaps), np.int64), np.empty((len(gaps), len(DILATIONS), 3), np.int64)
    _surround(gaps, pairs, neighbours)
    return pairs, neighbours


@dataclass(frozen=True, eq=False)
class Splitter:
    graph: Graph

    def probabilities(self, vectors: Floats, types: Ints, gaps: Ints) -> Floats:
        """Return the probability that a sentence ends after each word, given the vector of each type.

        Windows overlap by as much as the network sees, so their positions change nothing.
        """
        result, margin = np.empty(len(gaps), np.float32), sum(DILATIONS) + 1
        for start in range(0, len(gaps), _AT_ONCE):
            window = slice(max(start - margin, 0), start + _AT_ONCE + margin)
            (scores,) = self.graph(vectors.take(types[window], axis=0), *splitter_inputs(gaps[window]))
            result[start : start + _AT_ONCE] = scores[start - window.start :][:_AT_ONCE, 1]
        return result


def sentence_offsets(probabilities: Floats, gaps: Ints, longest: int) -> Ints:
    """Return the offsets of sentences among the words.

    A sentence ends with its paragraph, or where an end is more likely than not. Failing that, once it
    has `longest` words or its probabilities add up to 1, it ends at its likeliest place.
    """
    opens = np.zeros(len(gaps) + 1, np.bool_)
    _split(probabilities, gaps, longest, opens)
    return opens.nonzero()[0]


@kernel
def _surround(gaps: Ints, pairs: Ints, neighbours: Ints) -> None:
    first = stop = 0  # of the paragraph, within which neighbours are kept
    for word in range(len(gaps)):
        if word == stop:
            first, stop = word, word + 1
            while stop < len(gaps) and gaps[stop - 1] != PARAGRAPH:
                stop += 1
        pairs[word] = 4 * (gaps[word - 1] if word else PARAGRAPH) + gaps[word]
        for layer in range(len(DILATIONS)):
            neighbours[word, layer, 0] = max(word - DILATIONS[layer], first)
            neighbours[word, layer, 1] = word
            neighbours[word, layer, 2] = min(word + DILATIONS[layer], stop - 1)


@kernel
def _split(probabilities: Floats, gaps: Ints, longest: int, opens: Bools) -> None:
    opens[0] = True
    start, word, best, mass = 0, 0, -1, 0.0
    while word < len(gaps):
        probability, end = probabilities[word], -1
        if gaps[word] == PARAGRAPH or (gaps[word] != INSIDE and probability > 0.5):
            end = word
        elif gaps[word] != INSIDE:
            mass += probability
            if best < 0 or probability >= probabilities[best]:
                best = word
        if end < 0 and (mass >= _DOUBT or word + 1 - start >= longest):
            end = best
        if end >= 0:
            start, word, best, mass = end + 1, end, -1, 0.0
            opens[start] = True
        word += 1
