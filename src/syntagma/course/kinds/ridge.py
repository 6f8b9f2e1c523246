"""Ridge regression, or with no penalty least squares, by the normal equations."""

import numpy as np

from syntagma.classify.normal_equations import derive
from syntagma.course.points import axes, read_number, read_points, read_vector, spell
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Find the weights. The score is the least loss, or with an `input` its prediction."""
    file.expect("points", "targets", optional=("l2", "intercept", "input"))
    x, l2, intercept = read_points(file, "points"), read_number(file, "l2"), file.flag("intercept", False)
    y, names = read_vector(file, "targets", length=len(x)), axes(x.shape[1])
    if not (derived := derive(x, y, names, l2, intercept)):
        cause = "have columns that depend on each other, so many weights fit equally well"
        raise file.error(("points",), cause, "Remove a column, or give l2 above 0")
    steps, w = derived
    columns, rows = ("row", *names, "y"), [(at + 1, *x[at], y[at]) for at in range(len(x))]
    steps.insert(0, Step("Data", "", columns, rows, {"l2": l2}, given=(*columns, "l2")))
    slopes, level = w[intercept:], w[0] * intercept
    answer = f"w = {spell(slopes)}" + f", intercept {write_number(level)}" * intercept
    parts = [("squared error", ((x @ slopes + level - y) ** 2).sum()), ("penalty", l2 * slopes @ slopes)]
    if "input" in file.data:
        values = np.append([1] * intercept, read_vector(file, "input", length=len(names)))
        terms = list(zip(["intercept"] * intercept + names, values, w, values * w, strict=True))
        columns = ("feature", "value", "weight", "product")
        steps.append(Step("Prediction", "", columns, terms, {"sum": values @ w}, given=("value",)))
        parts = [(term[0], term[-1]) for term in terms]
        answer += f"; prediction {write_number(values @ w)}"
    conventions = [
        "The loss is the summed squared error plus l2 times the summed squared weights. Nothing is scaled.",
        "The intercept is not penalised."
        if intercept
        else "Every weight is penalised. For a free intercept, write intercept = true.",
    ]
    title, score = "Ridge regression" if l2 else "Least squares", sum(value for _, value in parts)
    return Working(title, answer, score, parts, list(map(abridged, steps)), conventions=conventions)
