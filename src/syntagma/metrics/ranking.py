"""Scores of ranked lists against relevance judgements, as trec_eval defines them.

>>> scores = ranking_scores({"q": {"a": 1, "c": 1}}, {"q": {"a": 9.0, "b": 8.0, "c": 7.0}})
>>> round(scores["map"], 4), scores["mrr"], scores["precision@5"], round(scores["ndcg@10"], 4)
(0.8333, 1.0, 0.4, 0.9197)
"""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, group_of, offsets_of, position_in_group
from syntagma.core.errors import OptionError, SyntagmaError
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
        raise OptionError(f"a cutoff is {min(cutoffs)}. Give 1 or more.")
    wanted = [{name: grade for name, grade in grades.items() if grade > 0} for grades in judgements.values()]
    found, count = [run.get(query, {}) for query in judgements], len(wanted)
    relevant = np.fromiter(map(len, wanted), np.int64, count)
    grades = np.fromiter(chain.from_iterable(map(dict.values, wanted)), float)
    asked = group_of(offsets_of(relevant))
    ideal = asked, position_in_group(offsets_of(relevant)) + 1, grades[np.lexsort((-grades, asked))]
    queries, ranks, _ = hits = _hits(wanted, found)
    nth = np.arange(len(ranks)) - queries.searchsorted(queries) + 1
    precisions, shares = nth / ranks, 1 / relevant[queries]

    def mean(values: Array) -> float:
        return float(values.sum() / count)

    def ndcg(k: float) -> float:
        gained, most = (np.bincount(q, g * (r <= k) / np.log2(r + 1), count) for q, r, g in (hits, ideal))
        return mean(gained / np.where(most > 0, most, 1))

    def interpolated(level: float) -> float:
        best, needed = np.zeros(count), (level * relevant + 0.9).astype(int)  # trec_eval's way of rounding up
        np.maximum.at(best, queries, precisions * (nth >= needed[queries]))
        return mean(best)

    return {
        "queries": count,
        "unanswered": sum(not scores for scores in found),
        "map": mean(precisions * shares),
        "mrr": mean(precisions[nth == 1]),
        "ndcg": ndcg(np.inf),
        **{f"ndcg@{k}": ndcg(k) for k in cutoffs},
        **{f"precision@{k}": mean(ranks <= k) / k for k in cutoffs},
        **{f"recall@{k}": mean(shares[ranks <= k]) for k in cutoffs},
        "interpolated_precision": {str(level): interpolated(level) for level in LEVELS.tolist()},
    }


def _hits(wanted: list[dict[str, int]], found: list[Mapping[str, float]]) -> tuple[Ints, Ints, Doubles]:
    """Return the query, the rank and the grade of each relevant document that was found, in that order.

    trec_eval sorts by scores in single precision, and breaks ties by id, the later first.
    """
    hits = [(query, name) for query, grades in enumerate(wanted) for name in grades if name in found[query]]
    queries, offsets = np.array([query for query, _ in hits], np.int64), offsets_of(list(map(len, found)))
    keys = _keys(group_of(offsets), chain.from_iterable(scores.values() for scores in found))
    own, ordered = _keys(queries, (found[query][name] for query, name in hits)), np.sort(keys, kind="stable")
    ahead = ordered.searchsorted(own)
    ranks, ties = ahead - offsets[queries] + 1, dict[int, list[str]]()
    for at in np.flatnonzero(ordered.searchsorted(own, "right") - ahead > 1).tolist():
        (query, name), key = hits[at], int(own[at])
        if key not in ties:
            ties[key] = sorted(
                compress(found[query], (keys[offsets[query] : offsets[query + 1]] == key).tolist())
            )
        ranks[at] += len(ties[key]) - bisect(ties[key], name)
    order = np.lexsort((ranks, queries))
    return queries[order], ranks[order], np.array([wanted[query][name] for query, name in hits], float)[order]


def _keys(queries: Ints, scores: Iterable[float]) -> Ints:
    """Return whole numbers that sort by query, and then by falling score."""
    bits = np.fromiter(scores, float, len(queries)).astype(np.float32).view(np.int32).astype(np.int64)
    return np.asarray((queries << 32) - np.where(bits < 0, -(bits & 0x7FFFFFFF), bits))


def _some(queries: Iterable[str]) -> str:
    return next((f"such as {query!r}" for query in queries), "there are none")
