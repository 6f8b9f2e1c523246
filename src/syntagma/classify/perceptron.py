"""Perceptrons: with the last weights, with their average, or with a vote of all (Freund and Schapire 1999).

The weights are stored after every example. A margin of 0 is a mistake.
"""

from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from syntagma.classify.classifier import Classifier, answer_of, first_rows
from syntagma.classify.featured import (
    FeatureSettings,
    MatrixClassifier,
    check,
    check_choice,
    saved_featuriser,
)
from syntagma.classify.linear import LinearClassifier
from syntagma.classify.memory import Memory
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.text.rows import Rows
from syntagma.working.model import Working


class PerceptronClassifier(LinearClassifier):
    """The plain or the averaged perceptron."""

    kind = "perceptron"
    title = "Perceptron"

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        variant: Literal["averaged", "plain", "voted"] = "averaged",
        epochs: int = 10,
        in_order: bool = False,
        no_bias: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> Classifier:
        """Make so many passes, each in a new order unless `in_order`. Voting gives a `VotedPerceptron`."""
        from syntagma.classify.descent import perceive

        check_choice("variant", variant, "averaged", "plain", "voted")
        check("epochs", epochs, epochs > 0, "1 or more")
        featuriser, found = cls.featurise(rows, targets, features, len(labels))
        constant, shuffler = 0.0 if no_bias else 1.0, None if in_order else seed
        times, wrong, rivals, seen = perceive(found, targets, len(labels), constant, epochs, shuffler)
        model: Classifier
        if variant == "voted":
            kept, examples = np.unique(wrong, return_inverse=True)
            mistakes = Memory(rows[kept], targets[kept], featuriser)
            updates = np.column_stack([examples, rivals, np.diff(times, append=seen)])
            model = VotedPerceptron(labels, np.bincount(targets), mistakes, updates, constant)
        else:
            shares = (seen - times) / seen if variant == "averaged" else np.ones(len(times))
            duals = _duals(targets, len(labels), wrong, rivals, shares)[:, len(labels) == 2 :]
            weights = np.ascontiguousarray(found.matrix(ordered=False).T @ duals, np.float32)
            model = cls(labels, featuriser, weights, (constant * duals.sum(axis=0)).astype(np.float32))
        model.provenance = {"settings": {"variant": variant, "epochs": epochs}, "updates": len(times)}
        return model


class VotedPerceptron(MatrixClassifier):
    """A row of `updates` is an example, the rival that it was taken for, and how long the weights lasted.

    Replaying them on a row's dot products with the examples gives every stored vector's answer.
    """

    kind = "voted-perceptron"
    title = "Voted perceptron"

    def __init__(
        self, labels: list[str], counts: Ints, mistakes: Memory, updates: Ints, constant: float
    ) -> None:
        require(updates.ndim == 2 and updates.shape[1] == 3 and updates[:, 2].min() > 0, "updates")
        require(
            updates.min() >= 0 and (updates[:, :2] < (len(mistakes), len(labels))).all(), "their examples"
        )
        super().__init__(labels, mistakes.featuriser, counts)
        self.mistakes, self.updates, self.constant = mistakes, updates.astype(np.int64), constant

    @classmethod
    def fit(cls, rows: Rows, targets: Ints, labels: list[str], **settings: Any) -> Classifier:
        """Fit as `PerceptronClassifier` does."""
        return PerceptronClassifier.fit(rows, targets, labels, variant="voted", **settings)

    @property
    def breadth(self) -> int:
        return len(self.mistakes) + len(self.labels)

    def _votes(self, matrix: Any) -> Ints:
        votes = np.zeros((matrix.shape[0], len(self.labels)), np.int64)
        _replay(self.mistakes.dots(matrix) + self.constant, self.mistakes.targets, self.updates, votes)
        return votes

    def _scores(self, matrix: Any) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._votes(matrix) / self.updates[:, 2].sum()))

    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        """Those of the averaged weights."""
        examples, rivals, lives = self.updates.T
        shares = lives[::-1].cumsum()[::-1] / lives.sum()
        duals = _duals(self.mistakes.targets, len(self.labels), examples, rivals, shares)
        return self.mistakes.shared(matrix, duals.T[chosen])

    def _working(self, title: str, matrix: Any) -> Working:
        votes, total = self._votes(matrix)[0].tolist(), int(self.updates[:, 2].sum())
        order = np.argsort(np.negative(votes), kind="stable").tolist()
        rows = [(self.labels[at], votes[at], Fraction(votes[at], total)) for at in order]
        label, _, share = rows[0]
        note = f"Each of {len(self.updates):,} weight vectors has a vote for each time that it was stored."
        steps = [
            first_rows("Votes", note, ("label", "votes", "share"), rows, "labels"),
            self._pulling(f"Each value times its average weight for {label}.", matrix, order[0]),
        ]
        return Working(title, answer_of(self.labels, votes), share, [("share of the votes", share)], steps)

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.packed(
            {"constant": self.constant}, counts=self.counts, updates=self.updates, **self.mistakes.pack()
        )

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        mistakes = Memory.unpack(arrays, saved_featuriser(settings, arrays), len(labels))
        return cls(labels, arrays["counts"], mistakes, arrays["updates"], float(settings["constant"]))


def _duals(targets: Ints, labels: int, examples: Ints, rivals: Ints, shares: Doubles) -> Doubles:
    """Return each example's part in each label's weights, given the share of them that each update has."""
    duals = np.zeros((len(targets), labels))
    np.add.at(duals, (examples, targets[examples]), shares)
    np.subtract.at(duals, (examples, rivals), shares)
    return duals


@kernel
def _replay(dots: Doubles, targets: Ints, updates: Ints, votes: Ints) -> None:
    """After each update the leading label, or the first of those that tie, gets the new weights' votes."""
    for row in range(len(votes)):
        scores, leader, best = np.zeros(votes.shape[1]), 0, 0.0
        for at in range(len(updates)):
            example, rival = updates[at, 0], updates[at, 1]
            scores[targets[example]] += dots[row, example]
            scores[rival] -= dots[row, example]
            if scores[leader] < best or max(scores[targets[example]], scores[rival]) >= best:
                leader = int(scores.argmax())
                best = scores[leader]
            votes[row, leader] += updates[at, 2]
