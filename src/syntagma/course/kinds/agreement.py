"""How far two annotators agree, from the table of their answers."""

import numpy as np

from syntagma.course.cross_table import read_cross_table, with_totals
from syntagma.formats.typed import Typed
from syntagma.metrics.coefficients import pair_scores
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Work out raw agreement, and correct it for chance."""
    file.expect("table", optional=("labels", "marginals"))
    labels, counts = read_cross_table(file)
    pooled, items = file.choice("marginals", "own", "pooled") == "pooled", counts.sum()
    first, second = counts.sum(axis=1) / items, counts.sum(axis=0) / items
    if pooled:
        first = second = (first + second) / 2
    scores = pair_scores(first[None], second[None], np.array([1 - counts.trace() / items]))
    raw, chance, corrected = (scores[key][0] for key in ("raw_agreement", "chance_agreement", "cohen_kappa"))
    name = "Scott's pi" if pooled else "Cohen's kappa"
    steps = [
        with_totals("Rows are the first annotator's answers.", "first \\ second", labels, counts),
        Step(
            "Chance",
            "If they answered independently, both would give a label with the product of its shares.",
            ("label", "first's share", "second's share", "product"),
            list(zip(labels, first, second, first * second, strict=True)),
            {"chance": chance},
        ),
        Step(
            "Agreement",
            f"Raw agreement is the diagonal's share of the items. {name} is (raw − chance) / (1 − chance).",
            results={"raw": raw, name: corrected if chance < 1 else "undefined"},
        ),
    ]
    conventions = [
        "Chance comes from the two annotators' pooled shares. For Cohen's kappa, write marginals = \"own\"."
        if pooled
        else "Chance comes from each annotator's own shares. For Scott's pi, write marginals = \"pooled\"."
    ]
    if chance == 1:
        answer = f"{name} is undefined, since both always give one label; raw agreement 1"
        return Working("Agreement", answer, raw, [("raw", raw)], steps, conventions=conventions)
    answer = f"raw agreement {write_number(raw)}, {name} {write_number(corrected)}"
    parts = [("raw − chance", raw - chance), ("1 / (1 − chance)", 1 / (1 - chance))]
    return Working("Agreement", answer, corrected, parts, steps, "product", conventions)
