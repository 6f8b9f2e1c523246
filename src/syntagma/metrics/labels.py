"""Scores of predicted labels, one for each item.

>>> scores = label_scores(["spam", "ham", "ham", "ham"], ["spam", "spam", "ham", "ham"])
>>> [scores[key] for key in ("accuracy", "majority_baseline", "positive", "precision", "recall")]
[0.75, 0.75, 'spam', 0.5, 1.0]
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.metrics.bootstrap import RESAMPLES, intervals, point, sum_by
from syntagma.metrics.confusion import by_class, confusion, macro
from syntagma.metrics.curves import Ranking, area, by_threshold
from syntagma.metrics.numbers import require_pairs
from syntagma.text.spellings import distinct, listed, similar_labels

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_SHARES = ("precision", "recall", "f1")


def label_scores(
    gold: Iterable[Any],
    predicted: Iterable[Any],
    probabilities: ArrayLike | None = None,
    *,
    labels: Sequence[Any] = (),
    positive: Any = None,
    thresholds: Iterable[float] = THRESHOLDS,
    curves: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Any]:
    """Score predicted labels against gold labels. docs/evaluation.md lists the keys.

    `probabilities` has, for each item, that of its predicted label, or else a row with one for each of
    `labels`. `precision`, `recall` and `f1` are the macro averages, unless a label is `positive`, as the
    later of just two is by default. With 0 `resamples` there are no intervals. `curves` adds the points
    of the precision-recall and ROC curves, where the probabilities give them.
    """
    names, merged, truth, guess, columns = _numbered(gold, predicted, labels)
    cells, cell_of = distinct(truth * len(names) + guess)
    (golds, guesses), counts = np.divmod(cells, len(names)), np.bincount(cell_of)
    filled = zip(golds.tolist(), guesses.tolist(), counts.tolist(), strict=True)
    pairs = {(names[a], names[b]): count for a, b, count in filled}
    chosen, classes = _positive(positive, names), by_class(pairs)
    scorer = partial(_scores, golds, guesses, len(names), chosen)
    found, bounds = point(scorer, counts), intervals(scorer, counts, resamples, seed)
    averages = {
        "micro": dict.fromkeys(_SHARES, found["accuracy"]),
        "macro": {share: macro(classes, share) for share in _SHARES},
    }
    scores: dict[str, Any] = {
        "accuracy": found["accuracy"],
        "majority_baseline": max(each["gold"] for each in classes.values()) / len(truth),
        "examples": len(truth),
    }
    if chosen is None:
        scores |= averages["macro"]
    else:
        own = classes.get(names[chosen], dict.fromkeys(_SHARES, 0.0))
        scores |= {"positive": names[chosen], **{share: own[share] for share in _SHARES}}
    scores |= {"macro_f1": found["macro_f1"], "mcc": found["mcc"]}
    if len(classes) == 2:
        scores |= two_sided(list(classes.values()))
    tables: dict[str, Any] = {"averages": averages, "labels": classes}
    points: dict[str, Any] = {}
    if probabilities is not None:
        sure, table = _probabilities(probabilities, guess, columns, len(names))
        scores["calibration_error"] = _calibration_error(sure, truth == guess)
        if table is not None:
            of_gold = table.ravel()[np.arange(len(truth)) * len(names) + truth]
            scores["log_loss"] = float(-np.log(of_gold.clip(1e-15)).mean())
        if table is not None and chosen is not None:
            sure, right, wanted = table[:, chosen].copy(), truth == chosen, int((truth == chosen).sum())
            if 0 < wanted < len(truth):
                ranking = Ranking.of(sure, right)
                scores |= ranking.scores()
                bounds |= ranking.interval(resamples, seed)
                points = {names[chosen]: ranking.curves()} if curves else {}
        else:
            right, wanted = truth == guess, len(truth)
            if table is not None and len(present := np.unique(golds)) > 1:
                rankings = {names[at]: Ranking.of(table[:, at], truth == at) for at in present}
                scores["roc_auc"] = float(np.mean([area(*each) for each in rankings.values()]))
                points = {name: each.curves() for name, each in rankings.items() if curves}
        tables["thresholds"] = by_threshold(sure, right, wanted, thresholds)
    extras = {
        "merged_labels": listed(merged),
        "similar_labels": listed(similar_labels(names)),
        "intervals": bounds,
        "curves": points,
    }
    scores |= {key: extra for key, extra in extras.items() if extra}
    return scores | tables | {"confusion": confusion(pairs)}


def _numbered(*sides: Iterable[Any]) -> tuple[list[str], list[list[str]], Ints, Ints, Ints]:
    """Return the sorted labels, the spellings that were merged, and the gold, predicted and known as numbers.

    Spellings are one label unless the system knows several of them, or both sides use several.
    """
    found, rows = zip(*map(distinct, sides), strict=True)
    require_pairs(len(rows[0]), len(rows[1]))
    named = [list(map(str, side)) for side in found]
    wanted, given, known = map(set, named)
    merged: list[list[str]] = []
    respelled: dict[str, str] = {}
    for group in similar_labels(wanted | given | known):
        gold, guessed, own = ([name for name in group if name in side] for side in (wanted, given, known))
        if len(own) < 2 and min(len(gold), len(guessed)) < 2:
            merged.append(group)
            respelled |= dict.fromkeys(group, (own or (gold if len(gold) == 1 else guessed) or group)[0])
    names = sorted({respelled.get(name, name) for name in wanted | given | known})
    places = {name: place for place, name in enumerate(names)}
    truth, guess, columns = (
        np.array([places[respelled.get(name, name)] for name in side], np.int64)[own]
        for side, own in zip(named, rows, strict=True)
    )
    return names, merged, truth, guess, columns


def _positive(positive: Any, names: list[str]) -> int | None:
    if positive is None:
        return 1 if len(names) == 2 else None
    if str(positive) not in names:
        listing = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
        raise SyntagmaError(
            f"no label is called {str(positive)!r}. As the positive one, give one of: {listing}."
        )
    return names.index(str(positive))


def _scores(golds: Ints, guesses: Ints, k: int, positive: int | None, drawn: Doubles) -> dict[str, Doubles]:
    """Score each resample, given how often it holds each cell of the confusion table."""
    gold, predicted = (sum_by(side, k, drawn, len(drawn)) for side in (golds, guesses))
    right = np.zeros_like(gold)
    right[:, golds[golds == guesses]] = drawn[:, golds == guesses]
    n, hits, f1 = gold.sum(axis=1), right.sum(axis=1), 2 * right / np.maximum(gold + predicted, 1)
    return {
        "accuracy": hits / n,
        **({} if positive is None else {"f1": f1[:, positive]}),
        "macro_f1": f1.sum(axis=1) / np.count_nonzero(gold + predicted, axis=1),
        "mcc": matthews(hits, gold, predicted),
    }


def matthews(hits: Any, gold: Array, predicted: Array) -> Any:
    """Return the MCC, from the right answers and each label's totals. It is 0 if a side never varies."""
    n = gold.sum(axis=-1)
    spread = ((n**2 - (gold**2).sum(axis=-1)) * (n**2 - (predicted**2).sum(axis=-1))) ** 0.5
    return (hits * n - (gold * predicted).sum(axis=-1)) / np.maximum(spread, 1)


def two_sided(classes: list[dict[str, Any]]) -> dict[str, float]:
    """Scores of two labels that do not depend on which is positive."""
    recalls, precisions = ([each[share] for each in classes] for share in ("recall", "precision"))
    shares = recalls + precisions
    p4 = 4 / sum(1 / share for share in shares) if all(shares) else 0.0
    return {"informedness": sum(recalls) - 1, "markedness": sum(precisions) - 1, "p4": p4}


def _probabilities(given: ArrayLike, guess: Ints, columns: Ints, k: int) -> tuple[Array, Array | None]:
    """Return the probability of each prediction and, if they can be known, those of all k labels."""
    values, rows = np.asarray(given), np.arange(len(guess))
    if values.shape not in ((len(guess),), (len(guess), len(columns))) or not (
        values.size and values.min() >= 0 and values.max() <= 1 + 1e-6
    ):
        raise SyntagmaError(
            "the probabilities do not fit the predictions. Give a number from 0 to 1 for each, "
            "or a row for each and the `labels` of its columns."
        )
    if values.ndim == 1:
        other = (1 - values).round(12)  # so that 1 - 0.7 ties with 0.3
        return values, np.where(guess[:, None] == (0, 1), values[:, None], other[:, None]) if k == 2 else None
    if not np.array_equal(columns, np.arange(k)):
        table = np.zeros((len(guess), k), values.dtype)
        table[:, columns] = values
        values = table
    return values.ravel()[rows * k + guess], values


def _calibration_error(sure: Array, right: Array) -> float:
    """The gap between confidence and accuracy in ten equal bands of confidence, weighted by their items."""
    return float(abs(np.bincount(np.minimum(sure * 10, 9).astype(np.int64), sure - right)).sum() / len(sure))
