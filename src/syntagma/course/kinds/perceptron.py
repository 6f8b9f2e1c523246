"""A perceptron's updates, and its final, averaged and voted answers.

The model's trainer finds the mistakes, and they are priced in fractions.
"""

from typing import Any

import numpy as np

from syntagma.classify.descent import perceive
from syntagma.core.arrays import Array
from syntagma.course.margins import widest_margin
from syntagma.course.points import (
    common_denominator,
    exact,
    read_classes,
    read_points,
    root,
    spell,
    spell_sign,
)
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.text.featuriser import Featuriser
from syntagma.working.model import Step, Working

MOST_VISITS = 2000  # examples times epochs


def solve(file: Typed) -> Working:
    """Visit the points in order. The score is the number of updates."""
    file.expect("points", "labels", optional=("epochs", "bias", "inputs"))
    (points, signs), bias = read_classes(file), file.flag("bias", False)
    epochs = file.whole("epochs", least=1, most=MOST_VISITS // len(points)) if "epochs" in file.data else 1
    signed = _extended(points, bias) * signs[:, None]
    visits, wrong = np.tile(signed, (epochs, 1)), _mistakes(points, signs, bias, epochs)
    stored = np.where(wrong[:, None], visits, exact(0)).cumsum(axis=0)
    margins = ((stored - np.where(wrong[:, None], visits, 0)) * visits).sum(axis=1)
    if ((margins <= 0) != wrong).any():
        raise file.error(("points",), "come too near a margin of 0 to be sure of it", "Give fewer digits")
    final, averaged, updates = stored[-1], stored.mean(axis=0), int(wrong.sum())
    rows: list[Any] = [
        (at + 1, spell(x), spell_sign(y), margins[at], "yes" if wrong[at] else "no", spell(stored[at]))
        for at, (x, y) in enumerate(list(zip(points, signs, strict=True)) * epochs)
    ]
    steps = [
        Step(
            "Updates",
            "After a mistake, y·x is added to the weights. They are stored after every example."
            + " The last weight is the bias, whose x is 1." * bias,
            ("visit", "x", "y", "y w·x", "mistake", "stored w"),
            rows,
            {"final": spell(final), "averaged": spell(averaged), "updates": updates},
            given=("x", "y"),
        ),
        _bound(signed),
    ]
    if "inputs" in file.data:
        inputs = read_points(file, "inputs", width=points.shape[1], most=20)
        rows = []
        for x, scores in zip(inputs, _extended(inputs, bias) @ stored.T, strict=True):
            ayes, noes = int((scores > 0).sum()), int((scores <= 0).sum())
            voted = "a tie" if ayes == noes else spell_sign(ayes - noes)
            rows.append((spell(x), scores[-1], scores.mean(), ayes, noes, voted))
        note = "The scores of the final and the averaged weights. Each stored vector votes by its own sign."
        steps.insert(1, Step("Inputs", note, ("x", "final", "averaged", "for +", "for −", "voted"), rows))
    conventions = [
        f"The weights start at 0 and the step is 1. There is {'a' if bias else 'no'} bias; "
        "the key `bias` changes that.",
        "y w·x ≤ 0 is a mistake, and a score of 0 counts for −.",
    ]
    counts = wrong.reshape(epochs, -1).sum(axis=1).tolist()
    parts = [(f"epoch {at}", count) for at, count in enumerate(counts, 1)]
    answer = f"final {spell(final)}, averaged {spell(averaged)}"
    return Working("Perceptron", answer, updates, parts, list(map(abridged, steps)), conventions=conventions)


def _extended(points: Array, bias: bool) -> Array:
    return np.column_stack([points, exact([1] * len(points))]) if bias else points


def _mistakes(points: Array, signs: Array, bias: bool, epochs: int) -> Array:
    """Mark the visits that are mistakes. The points are made whole, so that a margin of 0 comes out as 0."""
    scale = min(common_denominator(points), 10**6)
    features = Featuriser(scaling="none").fit_features((points * scale).astype(float))
    found = perceive(features, (signs > 0).astype(np.int64), 2, float(bias * scale**2), epochs, None)
    return np.isin(np.arange(found.seen), found.times)


def _bound(signed: Array) -> Step:
    note = "If some weights of length 1 give every point a margin of M, and no point is longer than R, "
    note += "then there are at most R²/M² updates in all epochs."
    if (found := widest_margin(signed, np.ones(len(signed), int), bias=False)) is None:
        finding = "No weights part the classes, so the updates never end."
        return Step("Mistake bound", note, finding=finding)
    reach, w = (signed**2).sum(axis=1).max(), found[0]
    results = {"R²": reach, "best direction": spell(w / root(w @ w)), "M": 1 / root(w @ w)}
    return Step("Mistake bound", note, results=results | {"R²/M²": reach * (w @ w)})
