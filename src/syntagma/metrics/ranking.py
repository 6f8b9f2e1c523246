"""Scores of ranked lists against relevance judgements, as trec_eval defines them.

>>> scores = ranking_scores({"q": {"a": 1, "c": 1}}, {"q": {"a": 9.0, "b": 8.0, "c": 7.0}})
>>> round(scores["map"], 4), scores["mrr"], scores["precision@5"], round(scores["ndcg@10"], 4)
(0.8333, 1.0, 0.4, 0.9197)
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.judgements import read_judgements, read_run

CUTOFFS = (1, 5, 10, 100)
LEVELS = np.arange(11) / 10  # of recall


def compare_runs(gold: PathLike, predicted: PathLike, *, cutoffs: Sequence[int] = CUTOFFS) -> dict[str, Any]:
    """Score a run in TREC's format against a file of judgements."""
    return ranking_scores(read_judgements(gold), read_run(predicted), cutoffs=cutoffs)


def ranking_scores(
    judgements: Mapping[str, Mapping[str, int]],
    run: Mapping[str, Mapping[str, float]],
    *,
    cutoffs: Sequence[int] = CUTOFFS,
) -> dict[str, Any]:
    """Return means over the judged queries. One that the run does not answer scores 0."""
    if not judgements.keys() & run.keys():
        raise SyntagmaError(
            f"no query of the run ({_some(run)}) has judgements ({_some(judgements)}). "
            "Use the same ids for both."
        )
    if min(cutoffs, default=1) < 1:
        raise ValueError(f"cutoffs must be 1 or more, not {min(cutoffs)}")
    each = [_scores(grades, run.get(query, {}), cutoffs) for query, grades in judgements.items()]
    means = {name: np.mean([scores[name] for scores in each], axis=0).tolist() for name in each[0]}
    curve = dict(zip(map(str, LEVELS.tolist()), means["interpolated_precision"], strict=True))
    unanswered = sum(not run.get(query) for query in judgements)
    return {"queries": len(each), "unanswered": unanswered, **means, "interpolated_precision": curve}


def _scores(grades: Mapping[str, int], scores: Mapping[str, float], cutoffs: Sequence[int]) -> dict[str, Any]:
    # trec_eval sorts by scores in single precision, and breaks ties by id, the later first.
    ranked = sorted(zip(np.array(list(scores.values()), np.float32).tolist(), scores, strict=True))[::-1]
    gains = np.array([max(grades.get(name, 0), 0) for _, name in ranked], float)
    ideal = np.array(sorted((grade for grade in grades.values() if grade > 0), reverse=True), float)
    ranks, relevant = np.flatnonzero(gains) + 1, max(len(ideal), 1)
    precisions = np.arange(1, len(ranks) + 1) / ranks  # at each relevant document that was found
    best_from = np.maximum.accumulate(np.append(precisions, 0)[::-1])[::-1]
    needed = np.maximum((LEVELS * len(ideal) + 0.9).astype(int), 1)  # trec_eval's way of rounding up
    return {
        "map": precisions.sum() / relevant,
        "mrr": precisions[:1].sum(),
        "ndcg": _dcg(gains) / (_dcg(ideal) or 1),
        **{f"ndcg@{k}": _dcg(gains[:k]) / (_dcg(ideal[:k]) or 1) for k in cutoffs},
        **{f"precision@{k}": (ranks <= k).sum() / k for k in cutoffs},
        **{f"recall@{k}": (ranks <= k).sum() / relevant for k in cutoffs},
        "interpolated_precision": best_from[np.minimum(needed - 1, len(ranks))],
    }


def _dcg(gains: Doubles) -> float:
    return float((gains / np.log2(np.arange(len(gains)) + 2)).sum())


def _some(queries: Iterable[str]) -> str:
    return next((f"such as {query!r}" for query in queries), "there are none")
