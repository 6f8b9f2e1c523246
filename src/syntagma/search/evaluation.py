"""Score an index's rankings against relevance judgements."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.normal_forms import normalize
from syntagma.core.threads import map_in_order
from syntagma.formats.judgements import Judgements, Run, read_judgements, trec_id
from syntagma.metrics.ranking import ranking_scores
from syntagma.search.searcher import Searcher

DEPTH = 1000  # documents ranked for each query, as at TREC
_FIRST = 64  # documents ranked at first
_BATCH = 128  # queries


def judgements_for(ids: Container[str], gold: PathLike | Mapping[str, Mapping[str, int]]) -> Judgements:
    """Read or respell judgements, some of whose documents must be among the `ids`."""
    if isinstance(gold, Mapping):
        judged = {
            trec_id(str(query)): {trec_id(str(name)): grade for name, grade in grades.items()}
            for query, grades in gold.items()
        }
    else:
        judged = read_judgements(gold)
    names = [name for grades in judged.values() for name in grades]
    spellings = (each for name in names for each in (name, unquote(name)))
    if names and not any(each in ids or normalize("NFD", each) in ids for each in spellings):
        raise SyntagmaError(f"no judged document, such as {names[0]!r}, is in the index. Use the same ids.")
    return judged


def evaluate(
    searcher: Searcher,
    judged: Judgements,
    queries: dict[str, str],
    method: str,
    cutoffs: Sequence[int],
    threads: int | None,
) -> dict[str, Any]:
    """Nothing below a query's last relevant document changes a score, so only some rankings go deep."""
    asked = {trec_id(name): query for name, query in queries.items()}
    both = [name for name in judged if name in asked]
    id_of: Callable[[int], str] = cache(lambda row: trec_id(searcher.segment.passages.ids[row]))

    def rank(names: list[str]) -> Run:
        run: Run = {}
        for depth in (_FIRST, max(DEPTH, *cutoffs, 0)):
            if names:
                texts = [asked[name] for name in names]
                found = searcher.rank_distinct(texts, depth, method, searcher.everything, "id", threads)
                for name, (rows, scores) in zip(names, found, strict=True):
                    run[name] = dict(zip(map(id_of, rows), scores, strict=True))
                names = [name for name in names if not _is_settled(judged[name], run[name])]
        return run

    whole: Run = {name: {} for name in asked}
    for run in map_in_order(rank, [both[at : at + _BATCH] for at in range(0, len(both), _BATCH)], threads):
        whole |= run
    scores = ranking_scores({name: judged[name] for name in both} or judged, whole, cutoffs=cutoffs)
    return {"method": method, "not_asked": len(judged) - len(both), **scores}


def _is_settled(grades: Mapping[str, int], scores: dict[str, float]) -> bool:
    """Say whether each relevant document is ranked, and clear of any tie with those that are not."""
    last = next(reversed(scores.values()), 0.0)
    return all(
        scores.get(name, -math.inf) > last + 1e-6 * abs(last) for name, grade in grades.items() if grade > 0
    )
