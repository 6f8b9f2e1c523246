"""A word's vector is the sum of one learned row for each of its features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Floats, Hashes, Ints
from syntagma.core.jit import kernel
from syntagma.core.machine import prefetch
from syntagma.core.model import require
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.features import FORM, SHAPE, prefix, suffix

# What every part of the pipeline knows of a word. Other modules pick columns from it.
TEMPLATES = np.array([FORM, SHAPE, *map(suffix, (1, 2, 3, 4)), *map(prefix, (1, 2, 3, 5))])
_UNKNOWN = np.arange(len(TEMPLATES))

FEWEST, _MOST = 2, 80_000  # occurrences that earn a feature a vector, and the most features that get one


def frequent(features: Hashes, counts: Ints | None = None) -> Vocabulary:
    """Choose the features that get a vector, the commonest first. Each row stands for `counts` words."""
    keys, places = np.unique(features, return_inverse=True)
    seen = np.bincount(places.ravel(), None if counts is None else counts.repeat(features.shape[1]))
    return Vocabulary(keys[np.argsort(-seen, kind="stable")[: min((seen >= FEWEST).sum(), _MOST)]])


def rows_of(vocabulary: Vocabulary, features: Hashes) -> Ints:
    """Return the row of each feature. The first rows stand for the unknown, one for each template."""
    found = vocabulary.find(features)
    return np.where(found < 0, _UNKNOWN, found + len(TEMPLATES))


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Row `r` is `levels[r] * steps[r]`."""

    vocabulary: Vocabulary
    levels: NDArray[np.int8]
    steps: Floats

    @staticmethod
    def quantise(vocabulary: Vocabulary, table: Floats) -> "Embeddings":
        steps = (np.abs(table).max(axis=1, initial=1e-8) / 127).astype(np.float32)
        return Embeddings(vocabulary, np.rint(table / steps[:, None]).astype(np.int8), steps)

    def __call__(self, rows: Ints) -> Floats:
        """Return the vectors of words, given their `rows_of`."""
        vectors = np.zeros((len(rows), self.levels.shape[1]), np.float32)
        _add_rows(self.levels, self.steps, rows, vectors)
        return vectors

    def pack(self) -> dict[str, Array]:
        return {"keys": self.vocabulary.keys, "levels": self.levels, "steps": self.steps}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Embeddings":
        keys, levels, steps = arrays["keys"], arrays["levels"], arrays["steps"]
        require(len(levels) == len(steps) == len(keys) + len(TEMPLATES), "a vector for each feature")
        return Embeddings(Vocabulary(keys), levels, steps)


@kernel
def _add_rows(levels: Array, steps: Floats, rows: Ints, vectors: Floats) -> None:
    for word in range(len(rows)):
        for f in range(rows.shape[1]):
            if word + 1 < len(rows):  # the table is far larger than the cache
                prefetch(steps, rows[word + 1, f])
                for i in range(0, levels.shape[1], 64):
                    prefetch(levels, rows[word + 1, f] * levels.shape[1] + i)
            row = np.uint64(rows[word, f])
            step = steps[row]
            for i in range(levels.shape[1]):
                vectors[word, i] += np.float32(levels[row, i]) * step
