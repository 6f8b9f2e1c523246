"""Some passages with all that is needed to search them. A segment never changes; updates make new ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools
from syntagma.core.model import nest, part_of, require
from syntagma.search.filters import Chain
from syntagma.search.passages import Passages
from syntagma.search.postings import Postings


@dataclass(frozen=True, eq=False)
class Segment:
    """If the chain has cut-offs, the postings are of unfiltered words: any update may bring one in."""

    passages: Passages
    postings: Postings
    vectors: NDArray[np.float16]  # a row for each passage, with no columns unless there is an encoder

    @staticmethod
    def of(passages: Passages, chain: Chain, title_weight: int, threads: int | None) -> "Segment":
        """Index passages, as yet without vectors."""
        words = chain.words(passages.texts, threads)
        terms = words.types if chain.has_cutoffs else chain.terms(words.types)
        postings = Postings.invert(words, terms, title_weight)
        return Segment(passages, postings, np.empty((len(passages), 0), np.float16))

    @staticmethod
    def concatenate(parts: Sequence["Segment"]) -> "Segment":
        """Join one or more segments."""
        filled = [part for part in parts if len(part.passages)] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        return Segment(
            Passages.concatenate([part.passages for part in filled]),
            Postings.concatenate([part.postings for part in filled]),
            np.concatenate([part.vectors for part in filled]),
        )

    def select(self, keep: Bools) -> "Segment":
        """Return the passages that are kept, with no trace of the others."""
        if keep.all():
            return self
        return Segment(self.passages.select(keep), self.postings.select(keep), self.vectors[keep])

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        return nest(passages=self.passages.pack(), postings=self.postings.pack()) | {"vectors": self.vectors}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Segment":
        """Undo `pack`."""
        passages, vectors = Passages.unpack(part_of(arrays, "passages")), arrays["vectors"]
        require(vectors.ndim == 2 and len(vectors) == len(passages), "a vector for each passage")
        return Segment(passages, Postings.unpack(part_of(arrays, "postings"), len(passages)), vectors)
