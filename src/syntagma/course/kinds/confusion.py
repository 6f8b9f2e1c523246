"""The scores of a classifier, from its confusion counts."""

from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.cross_table import read_cross_table, with_totals
from syntagma.course.points import LARGEST, exact
from syntagma.formats.typed import Typed
from syntagma.metrics.confusion import precision_recall
from syntagma.metrics.labels import matthews, two_sided
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number

_CELLS = ("tp", "fn", "fp", "tn")
_SHARES = {"precision": "precision", "recall": "recall", "f1": "F1"}
_FORMULAS = {
    "accuracy": "the diagonal's share of the items",
    "majority baseline": "the commonest gold label's share",
    "MCC": "the correlation of gold and predicted labels",
    "informedness": "the sum of both recalls, less 1",
    "markedness": "the sum of both precisions, less 1",
    "P4": "the harmonic mean of both precisions and both recalls",
}


def solve(file: Typed) -> Working:
    """Work out each label's scores, and those of the whole table."""
    labels, counts = _read(file)
    gold, predicted, items = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    classes = list(map(precision_recall, counts.diagonal(), gold, predicted))
    accuracy = counts.trace() / items
    scores = [accuracy, gold.max() / items, float(matthews(counts.trace(), gold, predicted))]
    scores += map(Fraction, two_sided(classes).values()) if len(labels) == 2 else []
    shares = np.array([[each[share] for share in _SHARES] for each in classes])
    means = shares[(gold + predicted) > 0].mean(axis=0)
    rows: list[Any] = list(zip(labels, counts.diagonal(), predicted, gold, *shares.T, strict=True))
    steps = [
        with_totals("Rows are the gold labels.", "gold \\ predicted", labels, counts),
        Step(
            "Labels",
            "Precision is right / predicted, recall is right / gold, and F1 is their harmonic mean.",
            ("label", "right", "predicted", "gold", *_SHARES.values()),
            [*rows, ("(macro average)", None, None, None, *means)],
        ),
        Step(
            "Scores",
            columns=("score", "meaning", "value"),
            rows=[(*formula, score) for formula, score in zip(_FORMULAS.items(), scores, strict=False)],
            given=("meaning",),
        ),
    ]
    if len(labels) == 2 or "positive" in file.data:
        positive = str(file.data.get("positive", labels[0]))
        if positive not in labels:
            raise file.error(("positive",), f"is {positive[:40]!r}", f"Use {' or '.join(labels)}")
        headline = shares[labels.index(positive)]
        convention = f"The answer's precision, recall and F1 are those of {positive}"
    else:
        headline, convention = means, "The answer's precision, recall and F1 are macro averages"
    named = zip(("accuracy", *_SHARES.values()), (accuracy, *headline), strict=True)
    answer = ", ".join(f"{name} {write_number(value)}" for name, value in named)
    parts = list(zip(labels, counts.diagonal() / items, strict=True))
    conventions = [f"{convention}; the key `positive` picks a label.", "A share of nothing is 0."]
    return Working("Confusion counts", answer, accuracy, parts, steps, conventions=conventions)


def _read(file: Typed) -> tuple[list[str], Array]:
    if "table" in file.data:
        file.expect("table", optional=("labels", "positive"))
        return read_cross_table(file)
    file.expect(*_CELLS, optional=("positive", "table"))
    counts = exact([file.whole(cell, most=LARGEST) for cell in _CELLS]).reshape(2, 2)
    if not counts.any():
        raise file.error(("tp",), "and the other counts are all 0", "Give at least one item")
    return ["positive", "negative"], counts
