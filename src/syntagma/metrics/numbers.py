"""Scores of predicted numbers.

>>> rmse([1, 2], [4, 5]), number_scores([1, 2, 9], [1, 2, 6])["mae"]
(3.0, 1.0)
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.metrics.bootstrap import RESAMPLES, buckets, intervals, point


def number_scores(
    gold: ArrayLike, predicted: ArrayLike, *, resamples: int = RESAMPLES, seed: int = 0
) -> dict[str, Any]:
    """Score predicted numbers against gold ones.

    The keys are `rmse`; `baseline_rmse`, that of the gold numbers' mean; `mae`; `r2`, which is None if the
    gold numbers are all alike; `examples`; and unless `resamples` is 0, their 95% `intervals`.
    """
    wanted, found = _paired(gold, predicted)
    error, centred, bucket = found - wanted, wanted - wanted[0], buckets(len(wanted), seed)
    terms = (None, error**2, abs(error), centred, centred**2)
    sums = np.stack([np.bincount(bucket, term) for term in terms], axis=1)

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        totals = (drawn @ sums).T
        squared, absolute, mean, moment = totals[1:] / totals[0]
        variance = np.where(moment - mean**2 > 1e-12 * moment, moment - mean**2, 0)
        return {"rmse": squared**0.5, "mae": absolute, "r2": 1 - squared / variance}

    once = np.ones(len(sums), np.int64)
    scores = {"rmse": None, "baseline_rmse": float(wanted.std())} | point(scorer, once)
    bounds = {"intervals": intervals(scorer, once, resamples, seed)} if resamples else {}
    return {**scores, "examples": len(wanted), **bounds}


def rmse(gold: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root of the mean squared error."""
    return float(number_scores(gold, predicted, resamples=0)["rmse"])


def require_pairs(gold: int, predicted: int) -> None:
    """Check that there are answers, and as many on each side."""
    if gold != predicted:
        cause = f"there are {gold:,} gold answers and {predicted:,} predicted"
        raise SyntagmaError(f"{cause}. Give one prediction for each, in the same order.")
    if not gold:
        raise SyntagmaError("there is nothing to score. Give at least one gold answer.")


def _paired(gold: ArrayLike, predicted: ArrayLike) -> tuple[Doubles, Doubles]:
    wanted, found = (np.asarray(side, float).ravel() for side in (gold, predicted))
    require_pairs(len(wanted), len(found))
    if len(bad := np.flatnonzero(~(np.isfinite(wanted) & np.isfinite(found)))):
        raise SyntagmaError(f"answer {bad[0] + 1} is not a finite number. Fill it in, or leave its row out.")
    return wanted, found
