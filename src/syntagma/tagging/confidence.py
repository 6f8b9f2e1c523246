"""How sure a chain model is: of each label, of a sentence's paths together, and of an entity."""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Doubles, Ints, offsets_of, ranges, sums
from syntagma.core.entities import split_tag
from syntagma.decode.lattice import Chain, Lattice
from syntagma.decode.marginals import forward_backward, weigh_chain, weigh_lattice

CONTEXT = 40  # an entity's confidence looks this many words to each side


class Posterior:
    """Sums over the paths of one chain. Its methods take lattices of logs."""

    def __init__(self, chain: Chain, labels: Sequence[str]) -> None:
        self.chain, self.top = weigh_chain(chain)
        roles, kinds = np.array(list(map(split_tag, labels)), str).T
        self.kinds = np.unique(kinds, return_inverse=True)[1]
        self.continues, self.unfinished = np.isin(roles, ["I", "L"]), np.isin(roles, ["B", "I"])

    def marginals(self, lattice: Lattice) -> Doubles:
        """Return the probability of each label at each word, as (words, k)."""
        weighed, _ = weigh_lattice(lattice.packed())
        return np.minimum(weighed.spread(forward_backward(weighed, self.chain).labels, len(self.kinds)), 1)

    def log_totals(self, lattice: Lattice) -> Doubles:
        """Return, for each sentence, the log of the summed weight of its paths."""
        weighed, tops = weigh_lattice(lattice.packed())
        lowered = sums(tops + self.top, lattice.offsets) + self.top * (np.diff(lattice.offsets) > 0)
        return self._log_totals(weighed) + lowered

    def _log_totals(self, weighed: Lattice) -> Doubles:
        return forward_backward(weighed, self.chain, backward=False).log_totals(weighed.offsets)

    def of_spans(self, lattice: Lattice, path: Ints, starts: Ints, ends: Ints) -> Doubles:
        """Return the probability that each of a path's spans is an entity of just that extent and type.

        That is the weight of the paths that tag the span alike and do not extend it, over that of all paths.
        """
        sentence = lattice.offsets.searchsorted(starts, "right")
        lows = np.maximum(starts - CONTEXT, lattice.offsets[sentence - 1])
        highs = np.minimum(ends + CONTEXT, lattice.offsets[sentence])
        words, offsets = ranges(lows, highs), offsets_of(highs - lows)
        windows = lattice._replace(offsets=offsets, starts=lattice.starts[words], ends=lattice.ends[words])
        weighed, _ = weigh_lattice(windows.packed())
        everything = self._log_totals(weighed)

        def close(at: Ints, spans: Ints, rule: str) -> None:
            """Close the labels that would change these spans, at one word for each."""
            at = at - lows[spans] + offsets[spans]
            places = ranges(weighed.starts[at], weighed.ends[at])
            word, label = words[at].repeat(weighed.ends[at] - weighed.starts[at]), weighed.labels[places]
            if rule == "inside":
                wrong = label != path[word]
            else:
                edge = path[word + 1] if rule == "before" else path[word - 1]
                left, right = (label, edge) if rule == "before" else (edge, label)
                wrong = (
                    self.unfinished[left] & self.continues[right] & (self.kinds[left] == self.kinds[right])
                )
            weighed.scores[places[wrong]] = 0

        spans = np.arange(len(starts))
        close(ranges(starts, ends), spans.repeat(ends - starts), "inside")
        close(starts[starts > lows] - 1, spans[starts > lows], "before")
        close(ends[ends < highs], spans[ends < highs], "after")
        return np.minimum(np.exp(self._log_totals(weighed) - everything), 1.0)
