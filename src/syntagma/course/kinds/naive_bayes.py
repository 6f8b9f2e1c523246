"""Naive Bayes on one `input`. The file is also a model, typed as probabilities or as examples to count."""

from dataclasses import replace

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
    working = model.explain(file.string("input"))
    steps = [working["Likelihoods"], working["Posteriors"]]
    if "examples" in file.data:
        rows = [(label, shortened(text, 200)) for label, texts in read_texts(file).items() for text in texts]
        steps.insert(0, abridged(Step("Examples", columns=("label", "text"), rows=rows, given=("text",))))
    return replace(working, steps=steps)
