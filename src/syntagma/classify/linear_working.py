"""The working of a linear classifier: weights times features, set against the runner-up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from syntagma.classify.classifier import answer_of
from syntagma.classify.evidence import evidence
from syntagma.core.arrays import Array, Doubles
from syntagma.text.rows import Rows
from syntagma.working.model import Cell, Step, Working

if TYPE_CHECKING:
    from syntagma.classify.linear import LinearClassifier

FEATURES = 12  # the most that are shown one by one


def explain(model: "LinearClassifier", row: Rows) -> Working:
    """Return the working for one row."""
    features, scores = model.featuriser.features(row), model.scores(row)[0]
    binary = len(model.bias) == 1
    compared = np.array([1]) if binary else np.argsort(-scores, kind="stable")[:2]
    labels, names, columns = [model.labels[at] for at in compared], model.featuriser.names, compared - binary
    (found, values), bias = features.only_row(), model.bias[columns].astype(np.float64)
    present, weights = [names[at] for at in found.tolist()], model.weights[found][:, columns]
    products = values[:, None] * weights
    note = "A label's score is its bias, plus each feature's value times its weight for that label."
    aliases = {}
    if binary:
        note += f" The answer is {labels[0]} if that is above 0, and otherwise {model.labels[0]}."
    else:
        named = f"{note} The weights are those of {labels[0]}, and of its closest rival, {labels[1]}."
        note, aliases = named, {named: note, labels[0]: "best label", labels[1]: "its rival"}
    if not present:
        note = "No feature of the text is known, so the answer comes from the biases alone."
    given = dict(zip(("value", "weight", "rival's weight"), [values, *weights.T], strict=False))
    steps = [_sums("Weights times features", note, present, given, labels, products, bias)]
    units, shares = present, products
    if model.featuriser.chars and len(features.words.columns):
        direct, words, spellings, types, _ = features
        spelled = words.values[:, None] * spellings.times(model.weights)[words.columns][:, columns]
        others = direct.values[:, None] * model.weights[direct.columns][:, columns]
        units = [*(types[at] for at in words.columns), *(names[at] for at in direct.columns)]
        note = (
            "What each word adds to the score, with its character n-grams. They are listed in the next step."
        )
        shares = np.vstack([spelled, others])
        steps.insert(0, _sums("Words", note, units, {}, labels, shares, bias))
    leads = zip(units, (shares[:, 0] - shares[:, 1:].sum(axis=1)).tolist(), strict=True)
    rival = model.labels[0] if binary else labels[1]
    steps[0] = replace(steps[0], picture=evidence(model.featuriser.terms(row.texts), leads, labels[0], rival))
    steps = [replace(step, aliases=aliases) for step in steps]
    parts = [("bias", float(bias[0])), *zip(present, products[:, 0].tolist(), strict=True)]
    title = f"{model.title}: {row.spell(0)}"
    return Working(title, answer_of(model.labels, scores), float(scores[compared[0]]), parts, steps)


def _sums(
    title: str,
    note: str,
    names: Sequence[str],
    given: dict[str, Array],
    labels: list[str],
    products: Doubles,
    bias: Doubles,
) -> Step:
    """Lay out the products that most part the labels, then the rest, the bias and the total."""
    order = np.argsort(-np.abs(products[:, 0] - products[:, 1:].sum(axis=1)), kind="stable")
    shown, rest = order[:FEATURES], order[FEATURES:]
    rows: list[list[Cell]] = [
        [names[at], *(float(column[at]) for column in given.values()), *products[at].tolist()] for at in shown
    ]
    sums = [(f"({len(rest):,} more)", products[rest].sum(axis=0))] if len(rest) else []
    sums += [("(bias)", bias), ("(score)", bias + products.sum(axis=0))]
    rows += [[name, *[None] * len(given), *values.tolist()] for name, values in sums]
    return Step(
        title, note, ["feature", *given, *labels], rows, given=[*given, *(name for name, _ in sums[:-1])]
    )
