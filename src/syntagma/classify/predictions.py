"""A classifier's answers.

>>> import numpy as np
>>> answers = Predictions(["spam", None], np.array([0.9, 0.5]))
>>> answers[0], answers.labels
(Prediction(label='spam', probability=0.9), ['spam', None])
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

from syntagma.core.arrays import Doubles

UNDEFINED = "undefined"  # what files call the answer when every label is impossible


class Prediction(NamedTuple):
    """The label is None if its probability is under the threshold, or if every label is impossible."""

    label: str | None
    probability: float


@dataclass(frozen=True, eq=False)
class Predictions(Sequence[Prediction]):
    """A list of `Prediction`s, held as two columns."""

    labels: list[str | None]
    probabilities: Doubles

    def __len__(self) -> int:
        return len(self.labels)

    @overload
    def __getitem__(self, row: int) -> Prediction: ...
    @overload
    def __getitem__(self, row: slice) -> "Predictions": ...
    def __getitem__(self, row: int | slice) -> "Prediction | Predictions":
        if isinstance(row, slice):
            return Predictions(self.labels[row], self.probabilities[row])
        return Prediction(self.labels[row], float(self.probabilities[row]))

    def __iter__(self) -> Iterator[Prediction]:
        return map(Prediction, self.labels, self.probabilities.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
