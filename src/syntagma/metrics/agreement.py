"""How far annotators agree, beyond what chance would give.

Each coefficient is 1 - (observed disagreement) / (disagreement expected by chance). They differ in
what chance is taken to be. Only items with two or more answers count.

>>> scores = agreement(["yes", "yes", "no", "no", "no"], ["yes", "no", "no", "no", None])
>>> scores["raw_agreement"], scores["cohen_kappa"], scores["items"]
(0.75, 0.5, 4)
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.formats.annotations import read_answers
from syntagma.formats.records import Column, Table, read_table
from syntagma.metrics.bootstrap import RESAMPLES, Scorer, buckets, intervals, point, sum_by
from syntagma.metrics.confusion import confusion
from syntagma.metrics.spellings import plain, similar_labels

Level = Literal["nominal", "ordinal", "interval"]

MOST_PAIRED = 30  # annotators, each two of whom are compared
MOST_RESAMPLED = 1000  # distinct answers, past which there are no intervals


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
        raise SyntagmaError(f"there is no level {level!r}. Choose nominal, ordinal or interval.")
    table, given = _table(data, annotators)
    if given and annotators is None:
        annotators = table.header
    missing = [missing] if isinstance(missing, str) else missing
    answers = read_answers(table, annotators, missing, exact=exact, numbers=level != "nominal")
    labels, codes, merged = _numbered(list(answers.values()), exact or level != "nominal")
    counted = np.count_nonzero(codes >= 0, axis=0) > 1
    if not counted.any():
        raise SyntagmaError(f"{table.name}: no item has two answers. Put each item's answers in one row.")
    codes, k = codes[:, counted], len(labels)
    resamples = resamples if k <= MOST_RESAMPLED else 0
    bucket = buckets(codes.shape[1], seed) if resamples else np.zeros(codes.shape[1], np.int64)
    values = None if level == "nominal" else np.array(labels, float)
    if level == "ordinal":  # the distance between ranks is that between the middles of their answers
        counts = np.bincount(codes[codes >= 0], minlength=k)
        values = counts.cumsum() - counts / 2
    scorers = [_overall(codes, k, values, bucket), *([_pair(*codes, k, bucket)] if len(codes) == 2 else [])]

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        return {name: value for each in scorers for name, value in each(drawn).items()}

    once = np.ones(bucket.max() + 1, np.int64)
    scores: dict[str, Any] = point(scorer, once)
    pairs = _pairs(list(answers), codes, k) if 2 < len(codes) <= MOST_PAIRED else {}
    for name in ("cohen_kappa", "scott_pi") if pairs else ():
        defined = [pair[name] for pair in pairs.values() if pair[name] is not None]
        scores[name] = sum(defined) / len(defined) if defined else None
    scores |= {"level": level, "items": codes.shape[1], "annotators": list(answers)}
    extras = {
        "skipped_items": int((~counted).sum()),
        "other_columns": [name for name in table.header if name and name not in answers],
        "merged_labels": merged,
        "intervals": intervals(scorer, once, resamples, seed),
        "pairs": pairs,
        "confusion": _confusion(codes, labels) if len(codes) == 2 and level == "nominal" else {},
    }
    return scores | {name: extra for name, extra in extras.items() if extra}


def _table(data: tuple[Any, ...], annotators: Sequence[Column] | None) -> tuple[Table, bool]:
    """Return the answers as a table, and whether it is known to hold nothing else."""
    if len(data) == 1 and isinstance(data[0], str | os.PathLike):
        return read_table(data[0], [str(name) for name in annotators or ()]), False
    named = len(data) == 1 and hasattr(data[0], "items")
    sides: Mapping[Any, Iterable[Any]] = dict(data[0].items()) if named else dict(enumerate(data, 1))
    columns = [
        list(map(_cell, side.tolist() if hasattr(side, "tolist") else side)) for side in sides.values()
    ]
    if len(columns) < 2 or len({len(column) for column in columns}) > 1:
        cause = "agreement needs two or more annotators, each with as many answers"
        raise SyntagmaError(f"{cause}. Call agreement(first, second), with None for no answer.")
    return Table("the answers", list(map(str, sides)), columns, range(1, len(columns[0]) + 1)), True


def _cell(answer: Any) -> str:
    return "" if answer is None or (isinstance(answer, float) and answer != answer) else str(answer)


def _numbered(columns: list[Any], exact: bool) -> tuple[list[Any], Ints, list[str]]:
    """Return the labels, (annotators, items) places among them with -1 for none, and the spellings merged."""
    if isinstance(next(iter(columns[0]), ""), float):
        numbers = np.array(columns)
        values, places = np.unique(numbers, return_inverse=True)
        return values[~np.isnan(values)].tolist(), np.where(np.isnan(numbers), -1, places), []
    spellings = sorted(set().union(*columns) - {""})
    firsts: dict[str, str] = {}
    chosen = {cell: cell if exact else firsts.setdefault(plain(cell), cell) for cell in spellings}
    place = {label: at for at, label in enumerate(dict.fromkeys(chosen.values()))}
    index = {"": -1} | {cell: place[label] for cell, label in chosen.items()}
    codes = np.array([np.fromiter(map(index.__getitem__, each), np.int64, len(each)) for each in columns])
    merged = [] if exact else [" / ".join(map(repr, group)) for group in similar_labels(spellings)]
    return list(place), codes, merged


def _overall(codes: Ints, k: int, values: Doubles | None, bucket: Ints) -> Scorer:
    """Raw agreement, Fleiss' kappa, and Krippendorff's alpha over nominal labels or over their `values`."""
    (_, item), label = np.nonzero(codes >= 0), codes[codes >= 0]
    answers = np.bincount(item)  # m, for each item
    cells, counts = np.unique(item * k + label, return_counts=True)
    unlike = answers**2 - np.bincount(cells // k, counts**2)  # ordered pairs of different answers
    distance, x = unlike, np.zeros(k)
    if values is not None:  # the sum over pairs of (a - b)² is 2m times that of (a - mean)²
        x = values - values[label[0]]
        means = np.bincount(item, x[label]) / answers
        distance = 2 * answers * np.bincount(item, (x[label] - means[item]) ** 2)
    terms = (None, unlike / (answers * (answers - 1)), distance / (answers - 1))
    sums = np.stack([np.bincount(bucket, term) for term in terms], axis=1)
    shares, totals = (_by_bucket(bucket, item, label, k, weights) for weights in (1 / answers[item], None))

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        (items, differing, observed), used = (drawn @ sums).T, drawn @ totals
        n, share = used.sum(axis=1), drawn @ shares / items[:, None]
        expected = (
            n**2 - (used**2).sum(axis=1) if values is None else 2 * (n * (used @ x**2) - (used @ x) ** 2)
        )
        return {
            "raw_agreement": 1 - differing / items,
            "fleiss_kappa": _corrected(differing / items, 1 - (share**2).sum(axis=1)),
            "krippendorff_alpha": _corrected(observed, expected / (n - 1)),
        }

    return scorer


def _pair(first: Ints, second: Ints, k: int, bucket: Ints) -> Scorer:
    """Cohen's kappa takes chance from each annotator's own shares, and Scott's pi from their pooled ones."""
    item = np.arange(len(first))
    sides = [_by_bucket(bucket, item, side, k, None) for side in (first, second)]
    unlike = np.bincount(bucket, first != second)

    def scorer(drawn: Doubles) -> dict[str, Doubles]:
        items = drawn @ sides[0].sum(axis=1)
        (a, b), differing = (drawn @ side / items[:, None] for side in sides), drawn @ unlike / items
        return {
            "raw_agreement": 1 - differing,
            "cohen_kappa": _corrected(differing, 1 - (a * b).sum(axis=1)),
            "scott_pi": _corrected(differing, 1 - ((a + b) ** 2).sum(axis=1) / 4),
            "chance_agreement": (a * b).sum(axis=1),
        }

    return scorer


def _pairs(names: list[str], codes: Ints, k: int) -> dict[str, dict[str, Any]]:
    """Score each two annotators on the items that both answered."""
    pairs = {}
    for (one, first), (other, second) in combinations(zip(names, codes, strict=True), 2):
        both = (first >= 0) & (second >= 0)
        if items := int(both.sum()):
            scorer = _pair(first[both], second[both], k, np.zeros(items, np.int64))
            pairs[f"{one} / {other}"] = {**point(scorer, np.ones(1, np.int64)), "items": items}
    return pairs


def _confusion(codes: Ints, labels: list[str]) -> dict[str, dict[str, int]]:
    cells, counts = np.unique(codes[0] * len(labels) + codes[1], return_counts=True)
    pairs = ((labels[cell // len(labels)], labels[cell % len(labels)]) for cell in cells.tolist())
    return confusion(dict(zip(pairs, counts.tolist(), strict=True)))


def _by_bucket(bucket: Ints, item: Ints, label: Ints, k: int, weights: Array | None) -> Doubles:
    """Add up the answers, as (buckets, labels)."""
    return sum_by(bucket[item] * k + label, (int(bucket.max()) + 1) * k, weights).reshape(-1, k)


def _corrected(observed: Doubles, expected: Doubles) -> Doubles:
    return 1 - observed / np.where(expected > 1e-13, expected, np.nan)
