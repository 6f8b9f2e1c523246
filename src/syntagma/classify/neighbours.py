"""k nearest neighbours, by exact search.

Of examples at one distance the earlier is nearer, and of labels with equal votes the nearer wins.

>>> model = NearestNeighbours.train([0, 1, 3, 7, 12], "aaabb", neighbours=3)
>>> model.classify(8).label, model.explain(8).score
('b', Fraction(2, 3))
"""

from fractions import Fraction
from typing import Any, ClassVar, Literal, Self

import numpy as np

from syntagma.classify.classifier import SHOWN, first_rows
from syntagma.classify.featured import (
    FeatureSettings,
    MatrixClassifier,
    check,
    check_choice,
    saved_featuriser,
)
from syntagma.classify.memory import Memory, squares_of
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.model import require
from syntagma.text.rows import Rows
from syntagma.working.model import Working
from syntagma.working.wording import winner

DISTANCES, MOST, LISTED = ("cosine", "euclidean"), 1000, 20


class NearestNeighbours(MatrixClassifier):
    """A label's score is the log of its share of the votes."""

    kind = "knn"
    title = "Nearest neighbours"
    FEATURES: ClassVar = {"signs": True}

    def __init__(self, labels: list[str], examples: Memory, neighbours: int, distance: str) -> None:
        require(
            0 < neighbours <= len(examples) and distance in DISTANCES, "a number of neighbours and a distance"
        )
        super().__init__(labels, examples.featuriser, np.bincount(examples.targets))
        self.examples, self.neighbours, self.distance = examples, neighbours, distance

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        neighbours: int = 5,
        distance: Literal["cosine", "euclidean"] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Keep the examples. The distance is by the cosine for texts alone, and else Euclidean."""
        check("neighbours", neighbours, 0 < neighbours <= MOST, f"1 to {MOST:,}")
        check_choice("distance", distance, None, *DISTANCES)
        examples = Memory(rows, targets, cls.featurise(rows, targets, features, 1)[0])
        return cls(labels, examples, min(neighbours, len(rows)), distance or DISTANCES[bool(rows.names)])

    @property
    def breadth(self) -> int:
        return len(self.examples)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "neighbours": self.neighbours, "distance": self.distance}

    def _nearest(self, matrix: Any) -> tuple[Ints, Doubles, Doubles]:
        """Return each row's neighbours, nearest first, with their distances and their votes of 1 or 0."""
        if self.distance == "cosine":
            table = self.examples.dots(matrix)
            table /= -np.sqrt(self.examples.squares).clip(1e-30)
        else:
            table = self.examples.squared_distances(matrix)
        every = np.arange(len(table))
        found = np.empty((len(table), self.neighbours))
        nearest = np.empty(found.shape, np.int64)
        for rank in range(self.neighbours):
            nearest[:, rank] = at = table.argmin(axis=1)
            found[:, rank], table[every, at] = table[every, at], np.inf
        if self.distance == "euclidean":
            return nearest, np.sqrt(found), np.ones_like(found)
        votes = (found != 0) | (found[:, :1] == 0)  # an example that shares nothing says nothing
        distances = 1 + found / np.sqrt(squares_of(matrix)).clip(1e-30)[:, None]
        return nearest, distances.round(12).clip(0), votes.astype(np.float64)

    def _scores(self, matrix: Any) -> Doubles:
        nearest, _, votes = self._nearest(matrix)
        places = np.arange(len(nearest))[:, None], self.examples.targets[nearest]
        shares, nudges = np.zeros((2, len(nearest), len(self.labels)))
        np.add.at(shares, places, votes / votes.sum(axis=1, keepdims=True))
        np.maximum.at(nudges, places, 1e-9 / (1 + np.arange(self.neighbours)))  # settles ties
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(shares) + nudges)

    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        nearest, _, votes = self._nearest(matrix)
        weights = np.zeros((len(chosen), len(self.examples)))
        np.put_along_axis(
            weights, nearest, votes * (self.examples.targets[nearest] == chosen[:, None]), axis=1
        )
        return self.examples.shared(matrix, weights)

    def _working(self, title: str, matrix: Any) -> Working:
        nearest, distances, votes = (each[0] for each in self._nearest(matrix))
        voters, targets, scores = nearest[votes > 0].tolist(), self.examples.targets, self._scores(matrix)[0]
        counts, order = np.bincount(targets[voters]).tolist(), np.argsort(-scores, kind="stable")
        order = order[: len(set(targets[voters]))]
        rows = [
            (self.examples.rows.spell(at, 60), self.labels[targets[at]], float(d))
            for at, d in zip(voters, distances[votes > 0], strict=True)
        ]
        note = "Distance is 1 - cosine, and an example with no feature in common has no vote."
        if self.distance == "euclidean":
            note = "Distance is Euclidean, between the features after any scaling."
        tally = [(self.labels[at], counts[at], Fraction(counts[at], len(voters))) for at in order]
        steps = [
            first_rows("Neighbours", note, ("example", "label", "distance"), rows, "neighbours", LISTED),
            first_rows("Votes", "", ("label", "votes", "share"), tally, "labels"),
        ]
        answer, tied = tally[0][0], [label for label, count, _ in tally if count == tally[0][1]]
        if len(tied) > 1:
            answer += f", as the nearest in {winner(tied, SHOWN)}"
        parts = [(example, Fraction(1, len(voters))) for example, label, _ in rows if label == tally[0][0]]
        return Working(title, answer, tally[0][2], parts, steps)

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.packed({"neighbours": self.neighbours, "distance": self.distance}, **self.examples.pack())

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        examples = Memory.unpack(arrays, saved_featuriser(settings, arrays), len(labels))
        return cls(labels, examples, int(settings["neighbours"]), settings["distance"])
