"""The gradient of the quadratic f(x) = xᵀAx + bᵀx, and steps of descent on it."""

from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.points import axes, exact, read_number, read_points, read_vector, spell
from syntagma.course.spectra import eigen
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.wording import square

MOST_STEPS = 100


def solve(file: Typed) -> Working:
    """Find the gradient at `start`, and with a `rate` descend. The score is f at the last point."""
    file.expect("matrix", "start", optional=("linear", "half", "rate", "steps"))
    x = read_vector(file, "start")
    given, half = read_points(file, "matrix", width=len(x)), file.flag("half", False)
    if len(given) != len(x):
        raise file.error(
            ("matrix",), f"has {len(given)} rows", f"Give {len(x)}, as many as `start` has numbers"
        )
    b = read_vector(file, "linear", length=len(x)) if "linear" in file.data else exact([0] * len(x))
    a, halved, names = given / (1 + half), "/2" * half, axes(len(x))
    hessian, path = a + a.T, [x]
    steps = [
        square(
            "A", names, given, f"f(x) = xᵀAx{halved}" + f" + bᵀx, with b = {spell(b)}" * any(b) + ".", True
        ),
        square("H", names, hessian, f"The gradient is Hx{' + b' * any(b)}, where H = (A + Aᵀ){halved}."),
    ]
    note, answer = "", f"the gradient is {spell(hessian @ x + b)}"
    if "rate" in file.data:
        if not (rate := read_number(file, "rate")):
            raise file.error(("rate",), "is 0", "Give more than 0")
        for _ in range(file.whole("steps", least=1, most=MOST_STEPS) if "steps" in file.data else 3):
            path.append(path[-1] - (hessian @ path[-1] + b) * np.array(rate))
        steps.append(_convergence(hessian, rate))
        note, answer = "Each x is the last, less the rate times its gradient.", f"x = {spell(path[-1])}"
    elif "steps" in file.data:
        raise file.error(("steps",), "needs a rate", "Add one, such as rate = 0.1")
    rows = [(at, spell(x), x @ a @ x + b @ x, spell(hessian @ x + b)) for at, x in enumerate(path)]
    columns, start = ("step", "x", "f(x)", "gradient"), {"start": spell(path[0])}
    steps.append(abridged(Step("Steps", note, columns, rows, start, given=("start",))))
    parts: list[Any] = [(f"xᵀAx{halved}", path[-1] @ a @ path[-1]), ("bᵀx", b @ path[-1])]
    conventions = [f"The quadratic term is {'' if half else 'not '}halved; the key `half` changes that."]
    title = "Gradient descent" if path[1:] else "The gradient of a quadratic"
    return Working(title, answer, rows[-1][2], parts, steps, conventions=conventions)


def _convergence(hessian: Array, rate: Any) -> Step:
    values = np.array(eigen(hessian)[0], object)
    factors, results = 1 - rate * values, {"rate": rate}
    if values.min() > 0:
        results["converges for rates under"] = 2 / values.max()
        worst = abs(factors).max()
        fate = "converges from any start" if worst < 1 else "oscillates" if worst == 1 else "diverges"
        finding = f"At this rate, descent {fate}" + (", from almost any start." if worst >= 1 else ".")
    else:
        finding = "An eigenvalue is not above 0, so f has no single lowest point."
    note = (
        "Along an eigenvector of H, a step multiplies the distance from the minimum by 1 − rate × eigenvalue."
    )
    rows = list(zip(range(1, len(values) + 1), values, factors, strict=True))
    return Step(
        "Convergence", note, ("axis", "eigenvalue", "factor"), rows, results, given=("rate",), finding=finding
    )
