"""Attachment scores of predicted dependency trees against gold ones."""

from fractions import Fraction

from syntagma.core.document import Document
from syntagma.course.dependencies import WORDS, heads_of, names_of
from syntagma.formats.conllu import parse_conllu
from syntagma.formats.typed import Typed
from syntagma.metrics.parses import compare_parses
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number

SENTENCES = 20
KEYS = ("input", "heads", "relations", "predicted_heads", "predicted_relations")
SCORES = {"uas": "UAS", "las": "LAS", "label_accuracy": "label accuracy"}
AVERAGES = {
    "words": "Words are pooled over the sentences.",
    "sentences": "Each sentence has the same weight.",
}


def solve(file: Typed) -> Working:
    """Score each of the `sentences`, and then all of them. The working's score is LAS."""
    file.expect("sentences", optional=("punctuation", "average"))
    listed, punctuation = file.data["sentences"], file.flag("punctuation", True)
    if not isinstance(listed, list) or not 1 <= len(listed) <= SENTENCES:
        raise file.error(
            ("sentences",), "is not a short list", f"Open each of 1 to {SENTENCES} with [[sentences]]"
        )
    average = file.choice("average", *AVERAGES)
    steps, sizes, scores = zip(*(_sentence(file, at, punctuation) for at in range(len(listed))), strict=True)
    weights = [size if average == "words" else min(size, 1) for size in sizes]
    if not sum(weights):
        raise file.error(("sentences",), "has only punctuation", "Give some words, or count punctuation")
    shares = {
        name: [weight * each[key] / sum(weights) for weight, each in zip(weights, scores, strict=True)]
        for key, name in SCORES.items()
    }
    totals = {name: sum(parts) for name, parts in shares.items()}
    totals["exact match"] = sum(each["exact_match"] for each in scores) / len(scores)
    note = (
        "UAS is the share of words with the right head, label accuracy of those with the right relation, "
        "and LAS of those with both. Exact match is the share of sentences with no fault at all."
    )
    conventions = [
        AVERAGES[average],
        "Punctuation counts."
        if punctuation
        else "A word whose gold relation is punct counts only in exact match.",
        "Relations are compared without their subtypes, so nmod:poss is nmod.",
    ]
    answer = ", ".join(f"{name} {write_number(value)}" for name, value in totals.items())
    parts = [(f"sentence {number}", share) for number, share in enumerate(shares["LAS"], 1)]
    shown = [*steps, Step("Scores", note, results=totals)]
    return Working("Attachment scores", answer, totals["LAS"], parts, shown, conventions=conventions)


def _sentence(file: Typed, at: int, punctuation: bool) -> tuple[Step, int, dict[str, Fraction]]:
    """Return a sentence's table, how many of its words count, and its scores."""
    entry = "sentences", at
    if odd := sorted(file.table(*entry).keys() ^ set(KEYS), key=lambda key: (key in KEYS, key)):
        cause = f"{'lacks' if odd[0] in KEYS else 'has'} the key {odd[0]}"
        raise file.error(entry, cause, f"Give just {', '.join(KEYS)}; other keys go above the first sentence")
    words = file.sentence(*entry, "input", most=WORDS)
    gold, predicted = (
        (
            heads_of(file, *entry, f"{side}heads", words=len(words)),
            names_of(file, *entry, f"{side}relations", words=len(words)),
        )
        for side in ("", "predicted_")
    )
    found = compare_parses(_document(*gold), _document(*predicted), punctuation=punctuation)
    scores = {key: Fraction(found[key]).limit_denominator(WORDS) for key in (*SCORES, "exact_match")}
    rows: list[list[Cell]] = []
    for word, head, relation, other_head, other in zip(words, *gold, *predicted, strict=True):
        label, other_label = relation.partition(":")[0], other.partition(":")[0]
        right = ["neither", "head", "relation", "both"][(head == other_head) + 2 * (label == other_label)]
        rows.append(
            [word, head, relation, other_head, other, right if punctuation or label != "punct" else "skipped"]
        )
    size = sum(row[-1] != "skipped" for row in rows)
    results: dict[str, Cell] = {"words": size, "right heads": scores["uas"] * size}
    results |= {"right relations": scores["label_accuracy"] * size, "both right": scores["las"] * size}
    columns = ("word", "head", "relation", "predicted head", "predicted relation", "right")
    return Step(f"Sentence {at + 1}", "", columns, rows, results, given=columns[:-1]), size, scores


def _document(heads: list[int], relations: list[str]) -> Document:
    arcs = enumerate(zip(heads, relations, strict=True), 1)
    return parse_conllu(
        "".join(f"{n}\tword\t_\t_\t_\t_\t{head}\t{name}\t_\t_\n" for n, (head, name) in arcs) + "\n"
    )
