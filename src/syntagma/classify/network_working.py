"""The words that moved a network, found by running it with some of them hidden.

A word's share is its Shapley value: what it adds to the score, on average over orders in which the words
might be revealed. In every order the additions sum to the score, so their averages do too.
"""

from itertools import pairwise, permutations
from typing import TYPE_CHECKING

import numpy as np

from syntagma.classify.classifier import answer_of
from syntagma.classify.evidence import evidence
from syntagma.core.arrays import Array, Bools, Doubles, Floats, Ints
from syntagma.text.rows import Rows
from syntagma.working.model import Cell, Step, Working
from syntagma.working.wording import left_out

if TYPE_CHECKING:
    from syntagma.classify.network import NetworkClassifier

APART, SHOWN = 40, 15  # different words that are hidden one by one, and that a table shows
_EVERY_ORDER = 5  # words of which all orders are tried
_WORK = 200_000  # words that the network reads for one explanation


class _Text:
    """One text, with a switch for each of its weightiest words and one for all its other known words."""

    def __init__(self, model: "NetworkClassifier", types: list[str], words: Array, vectors: Floats) -> None:
        self.model, self.words, self.vectors = model, words, vectors
        distinct, places = np.unique(words, return_inverse=True)
        sizes = np.square(vectors[distinct]).sum(axis=1)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        self.names = [types[word] for word in distinct[order[:APART]]]
        self.names += [f"{len(order) - APART:,} other words"] * (len(order) > APART)
        switch = np.zeros(len(distinct), np.int64)  # an unknown word is zeros, whichever switch it has
        switch[order] = np.arange(len(order)).clip(max=APART)
        self.switches = switch[places]

    def scores(self, shown: Bools) -> Doubles:
        """Score the text once for each row of switches."""
        words = np.where(shown[:, self.switches], self.words, -1) if self.names else self.words[None]
        return self.model.run(self.vectors, words).astype(float)

    def without_each(self) -> Doubles:
        """Score the whole text, and then the text without each word."""
        return self.scores(~np.eye(len(self.names) + 1, len(self.names), -1, bool))

    def shares(self, direction: Doubles) -> tuple[float, Doubles, int]:
        """Return the score along `direction` with no words, each word's share, and the orders tried."""
        n = len(self.names)
        if n <= _EVERY_ORDER:
            turns = np.array(list(permutations(range(n))), np.int64)
        else:
            pairs = min(max(_WORK // (2 * n * len(self.words)), 1), 32)
            turns = np.random.default_rng(0).permuted(np.tile(np.arange(n), (pairs, 1)), axis=1)
            turns = np.concatenate([turns, n - 1 - turns])  # an order and its reverse err in opposite ways
        shown = turns[:, None, :] < np.arange(n + 1)[:, None]
        scores = (self.scores(shown.reshape(len(turns) * (n + 1), n)) @ direction).reshape(-1, n + 1)
        return float(scores[0, 0]), np.take_along_axis(np.diff(scores), turns, 1).mean(axis=0), len(turns)


def telling(model: "NetworkClassifier", rows: Rows, chosen: Ints, n: int) -> list[list[str]]:
    """Return the words of each row without which its chosen label would lose most to its rival."""
    terms, vectors = model.read(rows)
    found = []
    for label, (start, end) in zip(chosen.tolist(), pairwise(terms.offsets.tolist()), strict=True):
        text = _Text(model, terms.types, terms.ids[start:end], vectors)
        scores = text.without_each()
        margins = scores[:, label] - scores[:, _rival(scores[0], label)]
        losses = (margins[0] - margins[1:])[:APART]
        found.append([text.names[at] for at in np.argsort(-losses, kind="stable")[:n] if losses[at] > 0])
    return found


def explain(model: "NetworkClassifier", row: Rows, longest: int) -> Working:
    """Return the working for one text. Its score is the best label's lead over the next."""
    terms, vectors = model.read(row)
    text, given = _Text(model, terms.types, terms.ids, vectors), model.featuriser.terms(row.texts)
    scores = text.without_each()
    best = int(scores[0].argmax())
    rival, direction = _rival(scores[0], best), np.zeros(len(model.labels))
    direction[[best, rival]] = 1, -1
    leads, (blank, shares, orders) = (scores @ direction).tolist(), text.shares(direction)
    table = sorted(zip(text.names, shares.tolist(), leads[1:], strict=True), key=lambda each: -abs(each[1]))
    counts: dict[str, Cell] = {
        "words": len(given.ids),
        "unknown": min(len(given.ids), longest) - int(np.count_nonzero(vectors[terms.ids].any(axis=1))),
        "padding": int((terms.ids == len(vectors) - 1).sum()),
    }
    note = f"How far {model.labels[best]} leads {model.labels[rival]} in score. "
    note += (
        f"A word's share is what it adds to the lead, averaged over {orders} orders of revealing the words."
        if table
        else "No word is known, so the lead comes from the biases."
    )
    steps = [
        Step(
            "Layers",
            "Each word becomes a vector; an unknown word, or padding, is zeros.",
            ("layer", "input", "output", "parameters"),
            [tuple(layer) for layer in model.shape.layers(len(terms.ids))],
            counts,
            f"Only the first {longest:,} words are read." * (len(given.ids) > longest),
        ),
        Step(
            "Words",
            note,
            ("word", "share", "lead without it"),
            table[:SHOWN],
            {"lead with no words": blank, "lead": leads[0]},
            left_out(len(table), SHOWN, "words"),
            picture=evidence(given, (row[:2] for row in table), model.labels[best], model.labels[rival]),
            telling=True,
            aliases={
                note: "How far the best label leads the next in score, and what each word adds to that."
            },
        ),
    ]
    parts = [("no words", blank), *((name, share) for name, share, _ in table)]
    conventions = ["A word is hidden by making its vector zeros, wherever it occurs."]
    if model.shape.convolves:
        ends = (
            "after the last word, to give each word a window"
            if model.shape.recurs
            else "only to fill the widest window"
        )
        conventions.append(f"Convolutions have a stride of 1, and the text is padded {ends}.")
    title = f"Network ({model.shape.method}): {row.spell(0)}"
    return Working(title, answer_of(model.labels, scores[0]), leads[0], parts, steps, "sum", conventions)


def _rival(scores: Doubles, label: int) -> int:
    return int(np.where(np.arange(len(scores)) == label, -np.inf, scores).argmax())
