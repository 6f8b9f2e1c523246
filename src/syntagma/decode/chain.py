"""Best paths through a chain of labels, for every tagger and for the pipeline's entities.

Scores are natural logs, and -inf forbids a choice; `lattice.py` gives the layout.

>>> emit = np.array([[2.0, 0.0], [0.0, 1.0]])      # taken alone, the words choose 0 and 1,
>>> move = np.array([[0.0, -np.inf], [0.0, 0.0]])  # but 1 may not follow 0
>>> best_paths(emit, np.array([0, 2]), np.zeros(2), move, np.zeros(2)).tolist()
[0, 0]
"""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.jit import kernel
from syntagma.decode.exact import over
from syntagma.decode.lattice import Chain, Lattice


class Trellis(NamedTuple):
    """The best paths of a batch, and the chart of its last sentence."""

    path: Ints  # (words,): labels, which mean nothing in a sentence whose score is -inf
    best: Array  # (sentences,): the score of each path; 0 for a sentence with no words
    cells: Ints  # word t has cells cells[t] to cells[t + 1], less those of the sentences before
    chart: Array  # for each cell, the best score of any path that ends there
    back: Ints  # for each cell, the cell before it on that path, counted from that word's first

    def died_at(self) -> int:
        """For one impossible sentence: the first word that no path reaches, or its length if none can end."""
        alive = np.logical_or.reduceat(self.chart > -np.inf, self.cells[:-1])
        return int(np.append(alive, False).argmin())


def best_paths(emit: Doubles, offsets: Ints, start: Doubles, move: Doubles, end: Doubles) -> Ints:
    """Return each word's label on its sentence's best path. `emit` is (words, k) and `move` (k, k)."""
    if emit.shape != (offsets[-1], len(start)):
        raise ValueError("emit must have a row for each word and a column for each label")
    return viterbi(
        Lattice.full(np.require(emit, np.float64, ["C", "W"]), offsets), Chain.of(start, move, end)
    ).path


def viterbi(lattice: Lattice, chain: Chain, beam: int = 0) -> Trellis:
    """Find the best path of each sentence. Ties go to the lower label, settled from the right.

    With `beam`, only that many cells of each word are carried on, so 1 is greedy decoding.
    With m labels open to a word, time is O(n m^(order + 1)) and memory O(n m^order) a sentence.
    """
    cells, size = lattice.cells(chain.order)
    dtype, words, sentences = lattice.scores.dtype, len(lattice.starts), len(lattice.offsets) - 1
    path, best = np.empty(words, np.int64), np.zeros(sentences, dtype)
    trellis = Trellis(path, best, cells, np.empty(size, dtype), np.empty(size, np.int64))
    over(lattice.scores, _viterbi)(lattice, chain, trellis, beam or None)
    return trellis


@kernel
def _viterbi(lattice: Lattice, chain: Chain, trellis: Trellis, beam: int | None) -> None:
    """With None, the lines of the beam are not even compiled."""
    offsets, starts, ends, labels, scores = lattice
    start, move, end, context = chain
    path, best, cells, chart, back = trellis
    paired = len(context) > 1
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        if first == stop:
            continue
        for c in range(ends[first] - starts[first]):
            chart[c] = start[labels[starts[first] + c]] + scores[starts[first] + c]
        top, last = -np.inf, 0
        for t in range(first, stop):  # carry each cell of word t on to word t + 1, or to the end
            here, there = cells[t] - cells[first], cells[t + 1] - cells[first]
            width, floor, floor_at = ends[t] - starts[t], -np.inf, there
            ahead, choices = 0, 0
            if t + 1 < stop:
                ahead, choices = starts[t + 1], ends[t + 1] - starts[t + 1]
            if beam is not None and choices and beam < there - here:
                floor, floor_at = np.inf, -1  # find the beam's last cell, in order of score and then place
                for _ in range(beam):
                    ceiling, ceiling_at, floor = floor, floor_at, -np.inf
                    for i in range(here, there):
                        later = chart[i] < ceiling or (chart[i] == ceiling and i > ceiling_at)
                        if later and chart[i] > floor:
                            floor, floor_at = chart[i], i
            for i in range(there, there + choices * (width if paired else 1)):
                chart[np.uint64(i)], back[np.uint64(i)] = -np.inf, 0
            for b in range(width):
                label = np.uint32(labels[np.uint64(starts[t] + b)])
                target = there + b * choices if paired else there
                for a in range(ends[t - 1] - starts[t - 1] if paired and t > first else 1):
                    cell = a * width + b
                    score = chart[np.uint64(here + cell)]
                    row = np.uint64(context[labels[starts[t - 1] + a] if paired and t > first else -1, label])
                    if score == -np.inf or score < floor or (score == floor and here + cell > floor_at):
                        continue
                    if not choices and score + end[row] > top:
                        top, last = score + end[row], cell
                    for c in range(choices):  # chart[t + 1, c] = emit + max over cells of (chart[t] + move)
                        offer = score + move[row, np.uint32(labels[np.uint64(ahead + c)])]
                        to = np.uint64(target + c)
                        wins = offer > chart[to]
                        chart[to], back[to] = (offer if wins else chart[to]), (cell if wins else back[to])
            for b in range(width if paired else 1):
                for c in range(choices):
                    chart[np.uint64(there + b * choices + c)] += scores[np.uint64(ahead + c)]
        best[sentence] = top
        for t in range(stop - 1, first - 1, -1):
            path[t] = labels[starts[t] + last % (ends[t] - starts[t])]
            last = back[cells[t] - cells[first] + last]
