"""Logistic regression: the score, loss and gradient step of given weights, or a fit to labelled points."""

import numpy as np

from syntagma.classify.linear import LogisticRegression
from syntagma.course.points import (
    axes,
    read_classes,
    read_number,
    read_vector,
    sign_of,
    spell,
)
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.text.rows import Rows
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Score the `input`. With its true `label`, go on to the gradient, and with a `rate` take a step."""
    if "points" in file.data:
        return _fit(file)
    file.expect("weights", "input", optional=("bias", "label", "rate", "points"))
    weights = np.array([read_number(file, "bias", signed=True), *read_vector(file, "weights")])
    x = read_vector(file, "input", length=len(weights) - 1)
    model, row = LogisticRegression.from_weights(weights[1:], weights[0]), x.astype(float).tolist()
    names, values, p = ["bias", *axes(len(x))], np.append(1, x), model.probabilities(row)["1"]
    parts, z = list(zip(names, weights * values, strict=True)), weights @ values
    steps = [
        Step(
            "Score",
            "z is the sum of the products, and P(class 1) is σ(z) = 1 / (1 + exp(−z)).",
            ("feature", "value", "weight", "product"),
            list(zip(names, values, weights, weights * values, strict=True)),
            {"z": z, "P(class 1)": p, "σ′(z) = σ(z)(1 − σ(z))": p * (1 - p)},
            given=("value", "weight"),
        )
    ]
    conventions = ["Class 1 is predicted when its probability is above 1/2."]
    if "label" in file.data:
        y = int(sign_of(file, "label", str(file.data["label"])) > 0)
        loss, gradient = model.gradient([row], [y])
        note = "The loss is −ln P(true class). Its gradient is (σ(z) − y) times each value."
        rows = list(zip(names, gradient[:, 0].tolist(), strict=True))
        results = {"true class, y": y, "cross-entropy": loss}
        steps.append(Step("Gradient", note, ("feature", "gradient"), rows, results, given=("true class, y",)))
        conventions.append("The loss is in nats, with no penalty on the weights.")
        if "rate" in file.data:
            rate = read_number(file, "rate")
            new = weights.astype(float) - float(rate) * gradient[:, 0]
            after = LogisticRegression.from_weights(new[1:], new[0]).gradient([row], [y])[0]
            note, rows = "Each weight less the rate times its gradient.", list(zip(names, new, strict=True))
            stepped: dict[str, Cell] = {"rate": rate, "cross-entropy": after}
            steps.append(Step("Step", note, ("feature", "new weight"), rows, stepped, given=("rate",)))
    elif "rate" in file.data:
        raise file.error(("rate",), "needs the true class", "Add label = 1 or label = 0")
    answer = f"class {int(z > 0)}, as P(class 1) = {write_number(p)}"
    return Working(f"Logistic regression: {spell(x)}", answer, z, parts, steps, conventions=conventions)


def _fit(file: Typed) -> Working:
    file.expect("points", "labels", "l2")
    (points, signs), l2 = read_classes(file), read_number(file, "l2")
    if not 1e-9 <= l2 <= 1e9:
        mend = "Give 1e-9 to 1e9; with no penalty, the weights of separable classes grow for ever"
        raise file.error(("l2",), f"is {l2}", mend)
    rows, targets = Rows.of(points.astype(float)), (signs > 0).astype(np.int64)
    model = LogisticRegression.fit(rows, targets, ["0", "1"], features={"scaling": "none"}, l2=float(l2))
    if model.provenance["warnings"]:
        raise file.error(("points",), "keep the solver from the optimum", "Scale them, or raise l2")
    w, b, scores = model.weights[:, 0], model.bias.item(), model.scores(rows)[:, 1]
    losses = np.logaddexp(0, -signs.astype(float) * scores)
    shares = model.probabilities_many(rows)[:, 1]
    table = list(zip(map(spell, points), targets.tolist(), scores, shares, losses, strict=True))
    parts = [("log loss", float(losses.sum())), ("penalty", float(l2) * float(w @ w))]
    fitted = {"l2": l2, **dict(zip(axes(len(w)), w.tolist(), strict=True)), "bias": b}
    fitted |= {"boundary, −b / w": -b / w.item()} if len(w) == 1 and w.item() else {}
    note = "L-BFGS finds the weights with the least summed log loss + l2 Σw²."
    columns = ("point", "class", "z", "P(class 1)", "loss")
    steps = [
        Step("Weights", note, results=fitted, given=("l2",)),
        abridged(Step("Points", "", columns, table, dict(parts), given=("class",))),
    ]
    answer, loss = f"w = {spell(w)}, b = {write_number(b)}", sum(value for _, value in parts)
    conventions = ["The loss is summed, not averaged, and the bias is not penalised."]
    return Working("Logistic regression", answer, loss, parts, steps, conventions=conventions)
