"""From the network's scores to a legal sequence of entity tags."""

import numpy as np

from syntagma.core.arrays import Floats, Ints, offsets_of, ranges
from syntagma.decode.chain import best_paths
from syntagma.pipeline.labels import Labels


def best_tags(batches: list[tuple[Ints, Floats]], offsets: Ints, labels: Labels) -> tuple[Ints, Floats]:
    """Return each word's tag and its probability, laid out as in an `Analysis`.

    Each batch is some words and their log probabilities, and `offsets` are those of the sentences.
    A move is either free or forbidden, so a search is needed only where the words' own best tags clash.
    """
    tags, sure = np.full(offsets[-1] + 1, -1), np.full(offsets[-1] + 1, np.nan, np.float32)
    if not batches:
        return tags, sure
    (start, move, end), word = labels.entity_moves, np.arange(offsets[-1])
    words, scores = map(np.concatenate, zip(*batches, strict=True))
    rows, firsts, stops = np.empty_like(words), offsets[:-1], offsets[1:]
    rows[words], tags[words] = word, scores.argmax(axis=1)
    best = tags[:-1]
    entering = move[tags[word - 1], best]
    entering[firsts] = start[tags[firsts]]
    clashes = np.add.reduceat(entering, firsts) + end[tags[stops - 1]] < 0
    if clashes.any():
        searched = ranges(firsts[clashes], stops[clashes])
        emit = scores[rows[searched]].astype(np.float64)
        tags[searched] = best_paths(emit, offsets_of((stops - firsts)[clashes]), start, move, end)
    sure[:-1] = np.minimum(np.exp(scores[rows, best], dtype=np.float64), 1)
    return tags, sure
