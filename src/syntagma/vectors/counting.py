"""Vectors from counted co-occurrences: positive pointwise mutual information, cut down by SVD.

Contexts are smoothed, and singular values shared between words and contexts, as Levy, Goldberg and
Dagan (2015) advise.
"""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from syntagma.core.arrays import Floats
from syntagma.vectors.corpus import Corpus

_BLOCK = 1 << 21  # words whose pairs are listed at once


def cooccurrences(corpus: Corpus, window: int) -> Any:
    """Count how often each two words are at most `window` apart in a sentence, once rare words are gone."""
    shape = (len(corpus.words),) * 2
    counts, words, sentences = csr_array(shape), corpus.ids[:0], corpus.offsets[:0]
    for start in range(0, len(corpus.ids), _BLOCK):
        places = start + np.flatnonzero(corpus.ids[start : start + _BLOCK] >= 0)
        held = min(window, len(words))  # the last words of the blocks before
        words = np.append(words[-window:], corpus.ids[places])
        sentences = np.append(sentences[-window:], corpus.offsets.searchsorted(places, "right"))
        pairs = []
        for distance in range(1, window + 1):
            right = np.arange(max(held, distance), len(words))
            right = right[sentences[right] == sentences[right - distance]]
            pairs.append((words[right - distance], words[right]))
        left, right = map(np.concatenate, zip(*pairs, strict=True))
        counts += coo_array((np.ones(len(left)), (left, right)), shape).tocsr()
    return counts + counts.T


def ppmi(counts: Any) -> Any:
    """Return max(0, log P(context | word) / P(context)), with P(context) in proportion to count ** 0.75."""
    totals, table = counts.sum(axis=1), counts.tocoo()
    smoothed = totals**0.75
    values = np.log(table.data * smoothed.sum() / (totals[table.row] * smoothed[table.col]))
    positive = values > 0
    return csr_array((values[positive], (table.row[positive], table.col[positive])), table.shape, np.float32)


def counted_vectors(corpus: Corpus, window: int, dimensions: int, seed: int, threads: int) -> Floats:
    """Return U √S. With fewer words than dimensions, the last columns are zero."""
    table = ppmi(cooccurrences(corpus, window))
    with threadpool_limits(threads):
        left, values, _ = randomized_svd(
            table, min(dimensions, len(corpus.words)), n_iter=4, random_state=seed
        )
    return np.pad(left * np.sqrt(values), ((0, 0), (0, dimensions - len(values))))
