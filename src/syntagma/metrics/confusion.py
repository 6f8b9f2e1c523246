"""What labels, tags and entities are all scored by: counts of right, gold and predicted answers."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

Pairs = Mapping[tuple[str, str], int]  # how often each gold answer met each predicted one


def precision_recall(right: int, gold: int, predicted: int) -> dict[str, Any]:
    """Return precision, recall and F1 with the counts behind them; a share of nothing is 0."""
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(gold, 1),
        "f1": 2 * right / max(gold + predicted, 1),
        "gold": gold,
        "predicted": predicted,
    }


def by_class(pairs: Pairs) -> dict[str, dict[str, Any]]:
    """Return `precision_recall` for each answer that either side gives, in sorted order."""
    golds: Counter[str] = Counter()
    guesses: Counter[str] = Counter()
    for (truth, guess), count in pairs.items():
        golds[truth] += count
        guesses[guess] += count
    return {
        name: precision_recall(pairs.get((name, name), 0), golds[name], guesses[name])
        for name in sorted(golds | guesses)
    }


def macro(classes: Mapping[str, Mapping[str, Any]], score: str) -> float:
    """Return the plain mean of one score over the classes."""
    return float(sum(scores[score] for scores in classes.values()) / max(len(classes), 1))


def confusion(pairs: Pairs) -> dict[str, dict[str, int]]:
    """Return the counts as `table[gold][predicted]`, without the zeros."""
    table: dict[str, dict[str, int]] = {}
    for (truth, guess), count in sorted(pairs.items()):
        table.setdefault(truth, {})[guess] = count
    return table
