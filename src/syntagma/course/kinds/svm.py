"""A linear support vector machine, with a hard margin or a soft one."""

import math
from typing import Any

import numpy as np

from syntagma.course.margins import widest_margin
from syntagma.course.points import read_classes, read_number, root, spell, spell_sign
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Find the weights and the support vectors. The score is what was minimised."""
    file.expect("points", "labels", optional=("C",))
    (points, signs), soft = read_classes(file), "C" in file.data
    if not (cost := read_number(file, "C") if soft else math.inf):
        raise file.error(("C",), "is 0", "Give more than 0, or for a hard margin leave it out")
    if (found := widest_margin(points, signs, cost)) is None:
        raise file.error(("points",), "cannot be parted by a line or plane", "For a soft margin, add C = 1")
    w, b, alphas = found
    margins = signs * (points @ w + b)
    parts = [("‖w‖²/2", w @ w / 2)]
    note = "Minimise ‖w‖²/2, while y (w·x + b) is at least 1 for every point."
    results: dict[str, Any] = {"w": spell(w), "b": b}
    if soft:
        note = "Minimise ‖w‖²/2 + C Σ max(0, 1 − y (w·x + b))."
        results = {"C": cost} | results
        parts.append(("C × hinge loss", cost * np.maximum(1 - margins, 0).sum()))
    if w.any():
        results["margin, 1/‖w‖"] = 1 / root(w @ w)
        results |= {"boundary, −b / w": -b / w[0]} if len(w) == 1 else {}
    support = ", ".join(map(spell, points[alphas > 0][:20])) + ", ..." * int((alphas > 0).sum() > 20)
    steps = [
        Step("Weights", note, results=results, given=("C",)),
        Step(
            "Points",
            "w = Σ α y x. The support vectors are the points whose α is above 0; no other has a say.",
            ("x", "y", "y (w·x + b)", "α"),
            list(zip(map(spell, points), map(spell_sign, signs), margins, alphas, strict=True)),
            {"support vectors": support},
            given=("y",),
        ),
    ]
    conventions = ["The margin is measured from the boundary to one side. The bias is not penalised."]
    answer, score = f"w = {spell(w)}, b = {write_number(b)}", sum(value for _, value in parts)
    conventions += ["If several biases are equally good, the middle one is taken."] * soft
    title = f"SVM with a {'soft' if soft else 'hard'} margin"
    return Working(title, answer, score, parts, list(map(abridged, steps)), conventions=conventions)
