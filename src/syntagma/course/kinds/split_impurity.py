"""Compare a decision tree's splits by Gini impurity, entropy and misclassification error."""

from typing import Any

from syntagma.classify.tree import IMPURITIES, impurity_after
from syntagma.course.points import LARGEST, read_points, spell
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.wording import winner

MOST_SPLITS = 20


def solve(file: Typed) -> Working:
    """Weigh each split's branches by their sizes. The score is the least Gini impurity."""
    file.expect("splits")
    splits = {name: _branches(file, name) for name in file.table("splits")}
    if not 1 <= len(splits) <= MOST_SPLITS:
        raise file.error(("splits",), f"has {len(splits):,} entries", f"Give 1 to {MOST_SPLITS}")
    totals = {name: list(map(sum, zip(*branches, strict=True))) for name, branches in splits.items()}
    node = next(iter(totals.values()))
    for name, total in totals.items():
        if total != node:
            cause = f"parts the counts {spell(total)}, and the first split parts {spell(node)}"
            raise file.error(("splits", name), cause, "Give each branch a count of each class")
    sides = {"(before)": node} | {
        f"{name}, branch {at}": side for name in splits for at, side in enumerate(splits[name], 1)
    }
    before = [impurity(node) for impurity in IMPURITIES.values()]
    after = {name: [impurity_after(each, splits[name]) for each in IMPURITIES.values()] for name in splits}
    choices = {}
    for at, measure in enumerate(IMPURITIES):
        least, noise = min(values[at] for values in after.values()), 1e-14 * (measure == "entropy")
        best = [name for name in splits if after[name][at] - least <= noise]
        choices[measure] = winner(best)
    gains: list[Any] = [
        (name, *values, *(max(old - new, 0 * new) for old, new in zip(before, values, strict=True)))
        for name, values in after.items()
    ]
    steps = [
        Step(
            "Branches",
            "With each class's share p, Gini is 1 − Σp², entropy is −Σ p log p, and error is 1 − max p.",
            ("node", "counts", *IMPURITIES),
            [
                (
                    name,
                    spell(side),
                    *(impurity(side) if any(side) else None for impurity in IMPURITIES.values()),
                )
                for name, side in sides.items()
            ],
            given=("counts",),
        ),
        Step(
            "Splits",
            "Each branch is weighted by its share of the examples. The gain is the fall from before.",
            ("split", *IMPURITIES, *(f"{measure} gain" for measure in IMPURITIES)),
            gains,
            {f"best by {measure}": choice for measure, choice in choices.items()},
        ),
    ]
    answer = "; ".join(f"{measure}: {choice}" for measure, choice in choices.items())
    name, (gini, *_) = min(after.items(), key=lambda item: item[1][0])
    shown = list(map(abridged, steps))
    return Working("Split impurity", answer, gini, [(name, gini)], shown, conventions=["Entropy is in bits."])


def _branches(file: Typed, name: str) -> list[list[int]]:
    counts = read_points(file, "splits", name)
    rows, columns = counts.shape
    if min(rows, columns) < 2 or not counts.any():
        mend = "Give the class counts of each branch, as in [[3, 1], [1, 3]]"
        raise file.error(("splits", name), "is not a split of some examples", mend)
    return [[file.whole("splits", name, a, b, most=LARGEST) for b in range(columns)] for a in range(rows)]
