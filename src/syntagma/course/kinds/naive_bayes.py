"""Naive Bayes on one `input`. The file is also a model, typed as probabilities or as examples to count."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import Any

from syntagma.classify.naive_bayes import NaiveBayes
from syntagma.classify.typed import read_texts
from syntagma.core.errors import ModelError
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.scripts import shortened


def solve(file: Typed) -> Working:
    """Return the model's own working, without the softmax that only repeats its posteriors."""
    model = NaiveBayes.from_typed(file)
    if "input" not in file.data:
        mend = 'Give it after the file\'s name, or add input = "..." above the first [table]'
        raise ModelError(file.name, "there is no text to classify", mend)
    working = model.explain(text := file.string("input"))
    steps = [working["Likelihoods"], working["Posteriors"]]
    if "examples" in file.data:
        rows = [(label, shortened(text, 200)) for label, texts in read_texts(file).items() for text in texts]
        steps.insert(0, abridged(Step("Examples", columns=("label", "text"), rows=rows, given=("text",))))
    working = replace(working, steps=steps)
    return working if file.flag("ordered", True) else _as_bag(file, model, text, working)


def _as_bag(file: Typed, model: NaiveBayes, text: str, working: Working) -> Working:
    """Go on to the likelihoods of the words in any order."""
    if model.tables.bernoulli:
        raise file.error(("ordered",), "does not apply to a Bernoulli model", "Remove it")
    counts = model.featuriser.transform(model.one_row(text)).data.astype(int).tolist()
    orders = math.prod(map(math.comb, accumulate(counts), counts))
    ordered: Any = working["Posteriors"].rows
    rows = [(label, orders * likelihood, orders * joint) for label, _, likelihood, joint, _ in ordered]
    note = "The words have n! / (the product of each word's count!) orders, all equally likely."
    columns = ("label", "likelihood", "joint")
    step = Step("Bag of words", note, columns, rows, {"orders": Fraction(orders)})
    convention = "As a bag, the words may come in any order. That changes no posterior."
    return replace(working, steps=[*working.steps, step], conventions=[*working.conventions, convention])
