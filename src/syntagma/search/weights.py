"""BM25 and TF-IDF, each as a weight for every posting and for every term of a query.

Either way a passage's score is the sum, over the query's terms, of the two weights' product.

    bm25    query: count × ln(1 + (N - df + 0.5) / (df + 0.5))
            passage: count × (k1 + 1) / (count + k1 × (1 - b + b × length / mean length))
    tfidf   both: count × (1 + ln((1 + N) / (1 + df))), and then the vector is scaled to length 1
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Floats, Ints, lengths_of
from syntagma.core.jit import kernel
from syntagma.search.postings import Counts, Postings


class Queries(NamedTuple):
    """Query q has the distinct terms from `offsets[q]` to `offsets[q + 1]`, the most telling first."""

    offsets: Ints
    terms: Ints
    counts: Ints
    weights: Doubles


@dataclass(frozen=True, eq=False)
class Weights:
    """The weights of one method. They are not saved, since every update changes them."""

    postings: Postings
    cosine: bool
    idf: Doubles
    values: Floats  # of each posting
    bounds: Floats  # each term's highest value
    lengths: Doubles  # of each passage: its number of terms, or for the cosine its vector's length

    @staticmethod
    def of(postings: Postings, cosine: bool, k1: float, b: float) -> "Weights":
        """Weigh an index by TF-IDF if `cosine`, or else by BM25."""
        n, df = postings.size, lengths_of(postings.offsets)
        idf = 1 + np.log((1 + n) / (1 + df)) if cosine else np.log1p((n - df + 0.5) / (df + 0.5))
        arrays = _weigh(postings.offsets, postings.rows, postings.counts, n, idf, cosine, k1, b)
        return Weights(postings, cosine, idf, *arrays)

    def of_queries(self, terms: Ints, offsets: Ints) -> Queries:
        """Weigh queries, given the number of each word's term, or -1 if the index lacks it."""
        return Queries(*_gather(terms, offsets, self.idf, self.bounds, self.cosine))

    def span(self, term: int) -> slice:
        """Return where a term's postings are."""
        return slice(*self.postings.offsets[term : term + 2])


@kernel
def _gather(
    words: Ints, texts: Ints, idf: Doubles, bounds: Floats, cosine: bool
) -> tuple[Ints, Ints, Ints, Doubles]:
    """Return the fields of `Queries`. Overwrites `words`."""
    offsets, weights = np.zeros(len(texts), np.int64), np.empty(len(words))
    terms, counts = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    for query in range(len(texts) - 1):
        own, first, distinct, square = words[texts[query] : texts[query + 1]], offsets[query], 0, 0.0
        own.sort()
        start = 0
        for end in range(1, len(own) + 1):
            if end == len(own) or own[end] != own[start]:
                term, count, start = own[start], end - start, end
                if term >= 0:  # a key is the most that the term can add, and then where its words begin
                    most = np.float32(count * idf[term] * bounds[term])
                    terms[first + distinct] = -np.int64(most.view(np.int32)) << 32 | end - count
                    distinct, square = distinct + 1, square + (count * idf[term]) ** 2
        offsets[query + 1] = first + distinct
        terms[first : first + distinct].sort()
        for at in range(first, first + distinct):
            start = end = terms[at] & 0xFFFFFFFF
            while end < len(own) and own[end] == own[start]:
                end += 1
            terms[at], counts[at] = own[start], end - start
            weights[at] = counts[at] * idf[terms[at]] / (np.sqrt(square) if cosine else 1.0)
    return offsets, terms[: offsets[-1]], counts[: offsets[-1]], weights[: offsets[-1]]


@kernel
def _weigh(
    offsets: Ints, rows: Counts, counts: Counts, size: int, idf: Doubles, cosine: bool, k1: float, b: float
) -> tuple[Floats, Floats, Doubles]:
    lengths, total = np.zeros(size), 0
    for term in range(len(idf)):
        for p in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
            lengths[rows[p]] += (counts[p] * idf[term]) ** 2 if cosine else counts[p]
            total += counts[p]
    norms = np.empty(size, np.float32)
    for row in range(size):
        if cosine:
            norms[row] = lengths[row] = np.sqrt(lengths[row])
        else:
            norms[row] = k1 * (1 - b + b * lengths[row] * size / total)
    values, bounds = np.empty(len(rows), np.float32), np.empty(len(idf), np.float32)
    for term in range(len(idf)):
        top, factor = np.float32(0), np.float32(idf[term] if cosine else k1 + 1)
        for p in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
            count = np.float32(counts[p])
            values[p] = count * factor / (norms[rows[p]] if cosine else count + norms[rows[p]])
            top = max(top, values[p])
        bounds[term] = top
    return values, bounds, lengths
