"""How far annotators agree, beyond what chance would give.

Only items with two or more answers count.

>>> scores = agreement(["yes", "yes", "no", "no", "no"], ["yes", "no", "no", "no", None])
>>> scores["raw_agreement"], scores["cohen_kappa"], scores["items"]
(0.75, 0.5, 4)
"""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Any, Literal, NoReturn

import numpy as np

from syntagma.core.arrays import Doubles, Ints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.formats.annotations import NO_ANSWER, annotator_columns, read_annotations
from syntagma.formats.cells import numbers_of
from syntagma.formats.records import Column, Table
from syntagma.metrics.bootstrap import RESAMPLES, buckets, intervals, point, sum_by
from syntagma.metrics.coefficients import overall_scorer, pair_scorer
from syntagma.metrics.confusion import confusion
from syntagma.text.spellings import distinct, listed, plain, similar_labels

Level = Literal["nominal", "ordinal", "interval"]

MOST_PAIRED = 30  # annotators, each two of whom are compared
MOST_RESAMPLED = 1000  # distinct answers, past which there are no intervals
_PATTERNS = 3000


def agreement(
    *data: Any,
    annotators: Sequence[Column] | None = None,
    level: Level = "nominal",
    missing: Collection[str] = (),
    exact: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Any]:
    """Score a table's file, a mapping from annotators to their answers, or a list of answers for each.

    None, NaN, a blank and any of `missing` are no answer. Answers that differ only in case or spacing are
    one, unless `exact`. `level` says how Krippendorff's alpha measures the distance between two answers.
    docs/evaluation.md lists the keys; a coefficient is None if chance alone would give full agreement.
    """
    if level not in ("nominal", "ordinal", "interval"):
        raise OptionError(f"there is no level {level!r}. Choose nominal, ordinal or interval.")
    table, answers = _answers(data, annotators)
    blank = {cell.strip().casefold() for cell in ([missing] if isinstance(missing, str) else missing)}
    labels, codes, merged = _numbered(table, answers, blank, exact, level != "nominal")
    k, rows = len(labels), codes.shape[1]
    codes, times = _patterns(codes, k)
    counted = np.count_nonzero(codes >= 0, axis=0) > 1
    if not counted.any():
        raise SyntagmaError(f"{table.name}: no item has two answers. Put each item's answers in one row.")
    codes, times = codes[:, counted], times[counted]
    items, resamples = int(times.sum()), resamples if k <= MOST_RESAMPLED else 0
    if not resamples:
        bucket, weights, counts = np.zeros(len(times), np.int64), times, np.ones(1, np.int64)
    elif items > len(times):
        bucket, weights, counts = np.arange(len(times)), np.ones(len(times), np.int64), times
    else:
        bucket = buckets(items, seed)
        weights, counts = times, np.ones(bucket.max() + 1, np.int64)
    scorers = [overall_scorer(codes, k, _values(level, labels, codes, times), bucket, weights)]
    scorers += [pair_scorer(codes[0], codes[1], k, bucket, weights)] if len(codes) == 2 else []

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        return {name: value for each in scorers for name, value in each(drawn).items()}

    scores: dict[str, Any] = point(scorer, counts)
    pairs = _pairs(list(answers), codes, k, times) if 2 < len(codes) <= MOST_PAIRED else {}
    for name in ("cohen_kappa", "scott_pi") if pairs else ():
        defined = [pair[name] for pair in pairs.values() if pair[name] is not None]
        scores[name] = sum(defined) / len(defined) if defined else None
    scores |= {"level": level, "items": items, "annotators": list(answers)}
    extras = {
        "skipped_items": rows - items,
        "other_columns": [name for name in table.header if name and name not in answers],
        "merged_labels": merged,
        "intervals": intervals(scorer, counts, resamples, seed),
        "pairs": pairs,
        "confusion": _confusion(codes, labels, times) if len(codes) == 2 and level == "nominal" else {},
    }
    return scores | {name: extra for name, extra in extras.items() if extra}


def _answers(data: tuple[Any, ...], annotators: Sequence[Column] | None) -> tuple[Table, Mapping[str, Any]]:
    """Return a table, to name columns and lines by, and each annotator's answers."""
    if len(data) == 1 and isinstance(data[0], str | os.PathLike):
        table = read_annotations(data[0], annotators)
        return table, annotator_columns(table, annotators)
    sides = dict(data[0].items() if len(data) == 1 and hasattr(data[0], "items") else enumerate(data, 1))
    columns = list(sides.values())
    table = Table(
        "the answers", list(map(str, sides)), columns, range(1, max(map(len, columns), default=0) + 1)
    )
    places = range(len(columns)) if annotators is None else dict.fromkeys(map(table.find, annotators))
    if len(places) < 2 or any(len(column) != len(table) for column in columns):
        cause = "agreement needs two or more annotators, each with as many answers"
        raise SyntagmaError(f"{cause}. Call agreement(first, second), with None for no answer.")
    return table, {table.header[at]: columns[at] for at in places}


def _numbered(
    table: Table, answers: Mapping[str, Any], blank: set[str], exact: bool, numbers: bool
) -> tuple[list[Any], Ints, list[str]]:
    """Return the labels, (annotators, items) places among them with -1 for none, and the spellings merged."""
    found, rows = zip(*map(distinct, answers.values()), strict=True)
    cells = [list(map(_cell, side)) for side in found]
    given = sorted(cell for cell in set().union(*cells) if cell and cell.casefold() not in blank)
    doubtful = [] if exact else [cell for cell in given if cell.casefold() in NO_ANSWER]
    given = [cell for cell in given if cell not in doubtful]
    values = numbers_of(given, decimal_comma=table.separator == ";" and "," in "".join(given))

    def refuse(cell: str, cause: str, mend: str) -> NoReturn:
        at = next(at for at, side in enumerate(cells) if cell in side)
        row = int(np.argmax(rows[at] == cells[at].index(cell)))
        raise table.error(row, f"column {list(answers)[at]!r} holds {cell[:40]!r}, which {cause}", mend)

    if len(words := np.flatnonzero(np.isnan(values))):
        if numbers:
            refuse(
                given[words[0]], "is not a number", "Number the answers in order, or use the level nominal"
            )
        if doubtful:  # among numbers it is plainly no answer
            mend = f"Add --missing {doubtful[0]} if it is none, or --exact if it is a label"
            refuse(doubtful[0], "may be a label or may stand for no answer", mend)
    keys = values if numbers else given if exact else list(map(plain, given))
    labels, places = distinct(keys)
    if not numbers:
        labels = [given[at] for at in np.unique(places, return_index=True)[1]]
    index = dict(zip(given, places.tolist(), strict=True))
    codes = [
        np.array([index.get(cell, -1) for cell in side], np.int64)[own]
        for side, own in zip(cells, rows, strict=True)
    ]
    merged = [] if exact or numbers else listed(similar_labels(given))
    return labels, np.array(codes), merged


def _cell(answer: Any) -> str:
    return "" if answer is None or (isinstance(answer, float) and answer != answer) else str(answer).strip()


def _patterns(codes: Ints, k: int) -> tuple[Ints, Ints]:
    """Hold each pattern of answers once, with its number of items, if there are few patterns."""
    if (k + 1) ** len(codes) < 2**63:
        places = (k + 1) ** np.arange(len(codes))
        keys, times = np.unique(places @ codes + places.sum(), return_counts=True)
        if len(keys) <= _PATTERNS:
            return keys // places[:, None] % (k + 1) - 1, times
    return codes, np.ones(codes.shape[1], np.int64)


def _values(level: Level, labels: list[Any], codes: Ints, times: Ints) -> Doubles | None:
    """Place the labels on a line. Ranks stand at the middles of their answers, when all are sorted."""
    if level == "ordinal":
        counts = sum_by(codes.ravel() + 1, len(labels) + 1, np.tile(times, len(codes)))[0, 1:]
        return np.asarray(counts.cumsum() - counts / 2)
    return None if level == "nominal" else np.array(labels, float)


def _pairs(names: list[str], codes: Ints, k: int, times: Ints) -> dict[str, dict[str, Any]]:
    """Score each two annotators on the items that both answered."""
    pairs, bucket = {}, np.zeros(len(times), np.int64)
    for (one, first), (other, second) in combinations(zip(names, codes, strict=True), 2):
        if (both := times * ((first >= 0) & (second >= 0))).any():
            scorer = pair_scorer(first.clip(0), second.clip(0), k, bucket, both)
            pairs[f"{one} / {other}"] = {**point(scorer, np.ones(1, np.int64)), "items": int(both.sum())}
    return pairs


def _confusion(codes: Ints, labels: list[str], times: Ints) -> dict[str, dict[str, int]]:
    pairs: Counter[tuple[str, str]] = Counter()
    for first, second, count in zip(*codes.tolist(), times.tolist(), strict=True):
        pairs[labels[first], labels[second]] += count
    return confusion(pairs)
