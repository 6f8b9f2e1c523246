"""A linear support vector machine: with a hard margin exactly, or with a soft one by LIBSVM."""

import warnings
from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.margins import nearest_to_origin
from syntagma.course.points import read_classes, read_number, root, spell, spell_sign
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Find the weights and the support vectors. The score is what was minimised."""
    file.expect("points", "labels", optional=("C",))
    (points, signs), soft = read_classes(file), "C" in file.data
    w, b, alphas = (_soft if soft else _hard)(file, points, signs)
    margins = signs * (points @ w + b)
    parts = [("‖w‖²/2", w @ w / 2)]
    note = "Minimise ‖w‖²/2, while y (w·x + b) is at least 1 for every point."
    results: dict[str, Any] = {"w": spell(w), "b": b}
    if soft:
        note = "Minimise ‖w‖²/2 + C Σ max(0, 1 − y (w·x + b)). The solver is numerical, so figures are near."
        results = {"C": read_number(file, "C")} | results
        parts.append(("C × hinge loss", results["C"] * np.maximum(1 - margins, 0).sum()))
    if w.any():
        results["margin, 1/‖w‖"] = 1 / ((w @ w) ** 0.5 if soft else root(w @ w))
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
    title = f"SVM with a {'soft' if soft else 'hard'} margin"
    return Working(title, answer, score, parts, list(map(abridged, steps)), conventions=conventions)


def _hard(file: Typed, points: Array, signs: Array) -> tuple[Array, Any, Array]:
    gap, shares = nearest_to_origin(points[signs > 0], -points[signs < 0])
    if not gap.any():
        raise file.error(("points",), "cannot be parted by a line or plane", "For a soft margin, add C = 1")
    scale, alphas = 2 / (gap @ gap), np.empty(len(points), object)
    alphas[signs > 0], alphas[signs < 0] = shares
    return scale * gap, 1 - (points[signs > 0] @ gap).min() * scale, scale * alphas


def _soft(file: Typed, points: Array, signs: Array) -> tuple[Array, Any, Array]:
    from sklearn.svm import SVC

    if not 1e-6 <= (cost := read_number(file, "C")) <= 1e6:
        raise file.error(("C",), f"is {cost}", "Give 1e-6 to 1e6, or for a hard margin leave it out")
    centre = points.mean(axis=0)  # the free bias takes this up, and less is lost to rounding
    solver = SVC(C=float(cost), kernel="linear", tol=1e-5, max_iter=5_000_000)
    with warnings.catch_warnings(action="ignore"):
        solver.fit((points - centre).astype(float), signs.astype(int))
    if solver.fit_status_:
        raise file.error(("points",), "keep the solver from the optimum", "Scale them, or lower C")
    w, alphas = solver.coef_[0], np.zeros(len(points))
    alphas[solver.support_] = abs(solver.dual_coef_[0])
    return w, solver.intercept_.item() - float(centre @ w), alphas
