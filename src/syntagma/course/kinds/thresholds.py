"""Precision and recall as a threshold on the scores rises."""

from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.course.points import MOST_POINTS, exact, read_signs, read_vector, spell_sign
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.metrics.confusion import precision_recall
from syntagma.metrics.curves import Ranking, area
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Count what passes each threshold. By default, the thresholds are the scores themselves."""
    file.expect("scores", "labels", optional=("thresholds", "inclusive"))
    scores = read_vector(file, "scores", most=MOST_POINTS)
    positive, inclusive = read_signs(file, len(scores)) > 0, file.flag("inclusive", False)
    given = read_vector(file, "thresholds", most=MOST_POINTS) if "thresholds" in file.data else scores
    rows: list[Any] = []
    for threshold in sorted(set(given)):
        passed = scores >= threshold if inclusive else scores > threshold
        right: Any = Fraction(int((passed & positive).sum()))
        found = precision_recall(right, int(positive.sum()), int(passed.sum()))
        rows.append((threshold, found["predicted"], right, found["precision"], found["recall"], found["f1"]))
    results = {}
    if 0 < positive.sum() < len(scores):
        ranks = np.unique(scores, return_inverse=True)[1]
        results["area under the ROC curve"] = area(*map(exact, Ranking.of(ranks, positive))).item()
    columns = ("threshold", "predicted +", "right", "precision", "recall", "F1")
    note = "Precision is right / predicted, and recall is right / all positives."
    items = list(zip(scores, map(spell_sign, positive), strict=True))
    steps = [
        Step("Items", columns=("score", "label"), rows=items, given=("label",)),
        Step("Thresholds", note, columns, rows, results),
    ]
    best = max(row[-1] for row in rows)
    where = " and ".join(write_number(row[0]) for row in rows if row[-1] == best)
    conventions = [
        f"An item is predicted + when its score is {'at least' if inclusive else 'above'} the threshold; "
        "the key `inclusive` changes that.",
        "A share of nothing is 0.",
    ]
    answer = f"F1 is highest, {write_number(best)}, at threshold {where}"
    return Working(
        "Thresholds", answer, best, [("F1", best)], list(map(abridged, steps)), conventions=conventions
    )
