"""Spread what each feature adds to a label's lead over the words of the text, to be drawn in colour."""

import math
from collections import defaultdict
from collections.abc import Iterable

from syntagma.text.terms import Terms
from syntagma.working.pictures import LONGEST, Evidence


def evidence(terms: Terms, leads: Iterable[tuple[str, float]], favoured: str, rival: str) -> Evidence | None:
    """Share each word's or n-gram's lead equally among the words where it occurs. Others are passed over."""
    words = [terms.types[at] for at in terms.ids.tolist()]
    wanted: dict[str, float] = defaultdict(float)
    for name, lead in leads:
        wanted[name] += lead if math.isfinite(lead) else 0
    places: dict[str, list[int]] = defaultdict(list)
    for n in range(1, max((name.count(" ") for name in wanted), default=0) + 2):
        for start in range(len(words) - n + 1):
            if (name := " ".join(words[start : start + n])) in wanted:
                places[name] += range(start, start + n)
    weights = [0.0] * len(words)
    for name, shared in places.items():
        for at in shared:
            weights[at] += wanted[name] / len(shared)
    if len(words) > LONGEST:
        words[LONGEST - 1 :], weights[LONGEST - 1 :] = [f"({len(words) - LONGEST + 1:,} more words)"], [0.0]
    return Evidence(words, weights, favoured, rival) if places else None
