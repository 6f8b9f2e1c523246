"""The n best paths through a chain, read off Viterbi's chart.

Every path but the best leaves a better one at some word, and from there follows the back-pointers
to the start. So each path found offers its detours to a heap, and the best detour is the next path.
"""

import heapq

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.core.jit import kernel
from syntagma.decode.chain import Trellis, viterbi
from syntagma.decode.exact import over
from syntagma.decode.lattice import Chain, Lattice


def top_paths(lattice: Lattice, chain: Chain, n: int) -> tuple[Ints, Array]:
    """Return one sentence's n best paths (or all that are possible) and their scores, best first.

    The first is Viterbi's. After Viterbi, time and memory are O(n × words × open labels).
    """
    trellis, words = viterbi(lattice, chain), len(lattice.starts)
    if not words:
        return np.zeros((1, 0), np.int64), trellis.best
    widths = lattice.ends - lattice.starts
    n = int(min(n, np.exp(min(np.log(widths).sum(), 50)) + 0.5))
    routes, scores = np.empty((n, words), np.int64), np.empty(n, lattice.scores.dtype)
    search = over(lattice.scores, _top_paths)
    found = search(lattice, chain, trellis, routes, scores) if trellis.best[0] > -np.inf else 0
    return lattice.labels[lattice.starts + routes[:found] % widths].astype(np.int64), scores[:found]


@kernel
def _top_paths(lattice: Lattice, chain: Chain, trellis: Trellis, routes: Ints, totals: Array) -> int:
    """Fill `routes` with each path's cells, and return how many paths there are."""
    starts, ends, labels = lattice.starts, lattice.ends, lattice.labels
    cells, chart = trellis.cells, trellis.chart
    words, paired = len(starts), len(chain.context) > 1
    # A detour is (minus its score, the path that it leaves, the word at which it does, its cell there).
    # The search starts from one that stands past the last word.
    heap = [(-trellis.best[0], 0, words, 0)]
    for rank in range(len(totals)):
        if len(heap) == 0:
            return rank
        loss, parent, fork, cell = heapq.heappop(heap)
        totals[rank] = -loss
        for t in range(words - 1, -1, -1):
            if t >= fork:
                routes[rank, t] = cell if t == fork else routes[parent, t]
                continue
            width, choices = ends[t] - starts[t], ends[t + 1] - starts[t + 1] if t + 1 < words else 1
            following = routes[rank, t + 1] if t + 1 < words else 0
            rivals = [(chart[0], 0)][:0]  # each cell that can lead to `following`, with its score that far
            for b in range(width):
                if paired and t + 1 < words and b != following // choices:
                    continue
                for a in range(ends[t - 1] - starts[t - 1] if paired and t else 1):
                    row = chain.context[
                        labels[starts[t - 1] + a] if paired and t else -1, labels[starts[t] + b]
                    ]
                    step = chain.end[row]
                    if t + 1 < words:
                        step = chain.move[row, labels[starts[t + 1] + following % choices]]
                    rivals.append((chart[cells[t] + a * width + b] + step, a * width + b))
            top, taken = rivals[0]
            for score, cell_here in rivals:
                if score > top:
                    top, taken = score, cell_here
            routes[rank, t] = taken
            for score, cell_here in rivals:
                if cell_here != taken and score > -np.inf:
                    heapq.heappush(heap, (loss + (top - score), rank, t, cell_here))
    return len(totals)
