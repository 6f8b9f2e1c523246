"""Percentile bootstrap intervals, at a cost that does not grow with the number of items.

A score sees a resample only as how often each *cell* was drawn. A cell is a kind of item, such as a
cell of the confusion table, or else one of the random `buckets` into which the items were summed.

>>> heads = lambda drawn: {"heads": drawn[:, 0] / drawn.sum(axis=1)}
>>> intervals(heads, np.array([500_000, 500_000]), 1000, seed=0)["heads"]["low"] > 0.498
True
"""

from collections.abc import Callable, Mapping

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import OptionError

Scorer = Callable[[Doubles], Mapping[str, Doubles]]  # from (resamples, cells) to each score's (resamples,)

RESAMPLES = 1000
BUCKETS = 1000
_CHUNK = 1 << 16  # draws at a time, so that they stay in the processor's cache


def intervals(scorer: Scorer, counts: Ints, resamples: int, seed: int) -> dict[str, dict[str, float]]:
    """Return each score's central 95% over the resamples in which it is defined."""
    if resamples < 0:
        raise OptionError(f"cannot draw {resamples} resamples. Ask for 1000, or for 0 to have no intervals.")
    rng, step = np.random.default_rng(seed), max(_CHUNK // len(counts), 1)
    found: dict[str, list[Doubles]] = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for done in range(0, resamples, step):
            for name, values in scorer(_draw(counts, min(step, resamples - done), rng)).items():
                found.setdefault(name, []).append(values[np.isfinite(values)])
    return {
        name: dict(zip(("low", "high"), np.quantile(values, (0.025, 0.975)).tolist(), strict=True))
        for name, parts in found.items()
        if len(values := np.concatenate(parts))
    }


def point(scorer: Scorer, counts: Ints) -> dict[str, float | None]:
    """Return the scores of the sample itself. One that is undefined is None."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = scorer(counts[None].astype(float))
    return {name: float(value) if np.isfinite(value) else None for name, (value,) in scores.items()}


def buckets(items: int, seed: int) -> Ints:
    """Give each item a bucket: its own if there are few, and else a random one.

    Random buckets are independent and alike, as the items are, so a sum varies the same by either.
    """
    if items <= BUCKETS:
        return np.arange(items)
    return np.random.default_rng([seed, items]).integers(BUCKETS, size=items)


def sum_by(groups: Ints, size: int, weights: Array | None = None, rows: int = 1) -> Doubles:
    """Add up each row's weights by their group, as (rows, size)."""
    places = groups if rows == 1 else (groups + size * np.arange(rows)[:, None]).ravel()
    sums = np.bincount(places, None if weights is None else weights.ravel(), rows * size)
    return sums.reshape(rows, size).astype(float, copy=False)


def _draw(counts: Ints, resamples: int, rng: np.random.Generator) -> Doubles:
    """A binomial costs as much as many picks, so small cells are drawn as one, and then item by item."""
    large = counts > 8
    items = np.flatnonzero(~large).repeat(counts[~large])
    shares = np.append(counts[large], len(items)) / counts.sum()
    totals = rng.multinomial(counts.sum(), shares, resamples)
    small = totals[:, -1] * bool(len(items))
    picks = items[rng.integers(max(len(items), 1), size=small.sum())]
    picks += (len(counts) * np.arange(resamples)).repeat(small)
    drawn = sum_by(picks, resamples * len(counts)).reshape(resamples, -1)
    drawn[:, large] = totals[:, :-1]
    return drawn
