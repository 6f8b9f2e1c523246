"""Rank the passages of one segment. All that is worked out here is kept, so threads can share it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from typing import Literal

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Floats, best_first
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.search.encoder import Encoder
from syntagma.search.filters import Chain
from syntagma.search.metadata import Metadata, Where
from syntagma.search.postings import Postings
from syntagma.search.segment import Segment
from syntagma.search.top import Ranking, top
from syntagma.search.weights import Queries, Weights
from syntagma.text.utf8 import Utf8

Distinct = Literal["id", "text"] | None

METHODS = ("bm25", "tfidf", "dense", "fusion")
DENSE_SHARE = 0.6  # of a fused score
LONGEST_QUERY = 1_000_000  # characters


@dataclass(frozen=True)
class Settings:
    """How an index was made, which holds for all that is added to it."""

    chain: Chain
    method: str  # the one used unless another is asked for
    k1: float
    b: float
    title_weight: int  # occurrences that a word in a title counts as
    passages: int | None  # the most words in one
    encoder: Encoder | None

    def __post_init__(self) -> None:
        self.checked(self.method)
        if not (0 <= self.k1 <= 1000 and 0 <= self.b <= 1):
            raise OptionError(f"k1 must be from 0 to 1000 and b from 0 to 1, not {self.k1} and {self.b}.")
        if self.title_weight not in range(1, 101):
            raise OptionError(f"title_weight must be a whole number from 1 to 100, not {self.title_weight}.")
        if self.passages is not None and self.passages < 1:
            raise OptionError(f"passages must have 1 word or more, not {self.passages}.")

    def checked(self, method: str | None) -> str:
        """Return the method to use, if this index can."""
        method = (method or self.method).lower().replace("-", "")
        if method not in METHODS:
            raise OptionError(f"there is no method {method!r}. Take one of: {', '.join(METHODS)}.")
        if method in ("dense", "fusion") and self.encoder is None:
            raise SyntagmaError(
                f"the method {method} needs vectors. Index the documents with --encoder MODEL."
            )
        return method


class Searcher:
    """An index as it was between two updates."""

    def __init__(self, segment: Segment, settings: Settings) -> None:
        self.segment, self.settings, self.metadata = segment, settings, Metadata(segment.passages)
        self.everything = np.ones(len(segment.passages), np.bool_)
        self._weights: dict[bool, Weights] = {}

    @cached_property
    def chain(self) -> Chain:
        """The filters, with any cut-offs settled."""
        chain, stored = self.settings.chain, self.segment.postings
        return chain.fitted(stored.terms, stored.totals()) if chain.has_cutoffs else chain

    @cached_property
    def postings(self) -> Postings:
        """The lists of the terms that come through all filters."""
        stored = self.segment.postings
        return stored.renamed(self.chain.terms(stored.terms)) if self.chain.has_cutoffs else stored

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each term."""
        return dict(zip(self.postings.terms, count()))

    def weights(self, method: str) -> Weights:
        """Return the weights of TF-IDF, or for any other method those of BM25."""
        if (cosine := method == "tfidf") not in self._weights:
            self._weights[cosine] = Weights.of(self.postings, cosine, self.settings.k1, self.settings.b)
        return self._weights[cosine]

    def allowed(self, where: Where | None) -> Bools:
        """Say which passages meet the conditions."""
        return self.everything if where is None else self.metadata.allowed(where)

    def weigh(self, queries: Sequence[str], method: str) -> Queries:
        """Find the terms of queries, and their weights."""
        words = self.chain.words(Utf8.of(queries))
        terms = self.chain.terms(words.types, query=True)
        numbers = np.fromiter(map(self.numbers.get, terms, repeat(-1)), np.int64, len(terms))
        return self.weights(method).of_queries(numbers[words.ids], words.offsets)

    def rank(
        self, queries: Sequence[str], k: int, method: str, allowed: Bools, threads: int | None = None
    ) -> list[Ranking]:
        """Return the k best of the allowed passages for each of one or more queries."""
        if (longest := max(map(len, queries))) > LONGEST_QUERY:
            raise SyntagmaError(f"a query has {longest:,} characters. Cut it to {LONGEST_QUERY:,}.")
        if not (k := min(k, len(allowed))):
            return [Ranking([], []) for _ in queries]
        if method in ("bm25", "tfidf"):
            return top(self.weights(method), self.weigh(queries, method), k, allowed)
        rankings = []
        for query, cosines in zip(queries, self.cosines(queries, threads), strict=True):
            scores = cosines if method == "dense" else np.add(*fuse(self.all_bm25(query), cosines))
            rows = best_first(scores, np.flatnonzero(allowed & bool(query.strip())), k)
            rankings.append(Ranking(rows.tolist(), scores[rows].tolist()))
        return rankings

    def rank_distinct(
        self,
        queries: Sequence[str],
        k: int,
        method: str,
        allowed: Bools,
        distinct: Distinct,
        threads: int | None,
    ) -> list[Ranking]:
        """Like `rank`, but go deeper until k passages differ in their `id` or `text`, or none is left."""
        if not distinct or (distinct == "id" and not self.settings.passages):
            return self.rank(queries, k, method, allowed, threads)
        key = self.segment.passages.ids.__getitem__ if distinct == "id" else self._wording
        found, waiting, depth = [Ranking([], [])] * len(queries), list(range(len(queries))), 2 * k
        while waiting:
            rankings, short = self.rank([queries[at] for at in waiting], depth, method, allowed, threads), []
            for at, ranking in zip(waiting, rankings, strict=True):
                found[at] = _unrepeated(ranking, key, k)
                if len(found[at].rows) < k and len(ranking.rows) == depth:
                    short.append(at)
            waiting, depth = short, 4 * depth
        return found

    def _wording(self, row: int) -> str:
        passages = self.segment.passages
        return " ".join((passages.text(row) or passages.title(row)).casefold().split())

    def all_bm25(self, query: str) -> Doubles:
        """Return every passage's score."""
        weights, weighed, scores = (
            self.weights("bm25"),
            self.weigh([query], "bm25"),
            np.zeros(self.postings.size),
        )
        for span, weight in zip(map(weights.span, weighed.terms), weighed.weights, strict=True):
            scores[self.postings.rows[span]] += weight * weights.values[span]
        return scores

    def cosines(self, queries: Sequence[str], threads: int | None) -> Iterator[Floats]:
        """Yield, for each query, the cosine of its vector with that of every passage."""
        assert self.settings.encoder is not None
        vectors = self.settings.encoder.embed(queries, query=True, threads=threads)
        for start in range(0, len(vectors), 32):
            yield from vectors[start : start + 32] @ self._vectors.T

    @cached_property
    def _vectors(self) -> Floats:
        return self.segment.vectors.astype(np.float32)


def fuse(bm25: Doubles, cosines: Floats) -> tuple[Doubles, Doubles]:
    """Return the two parts of each passage's fused score. Each is scaled so that its best has its share."""
    spread = cosines.astype(np.float64) - cosines.min()
    return (1 - DENSE_SHARE) * bm25 / (bm25.max() or 1), DENSE_SHARE * spread / (spread.max() or 1)


def _unrepeated(ranking: Ranking, key: Callable[[int], str], k: int) -> Ranking:
    firsts: dict[str, int] = {}
    for at, row in enumerate(ranking.rows):
        firsts.setdefault(key(row), at)
        if len(firsts) == k:
            break
    return Ranking(
        [ranking.rows[at] for at in firsts.values()], [ranking.scores[at] for at in firsts.values()]
    )
