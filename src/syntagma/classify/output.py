"""A model's answers as `syntagma classify` writes them: as lines, or as columns to add to a table."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from syntagma.classify.classifier import Classifier
from syntagma.classify.predictions import UNDEFINED
from syntagma.core.arrays import Doubles, Ints
from syntagma.core.strings import Strings
from syntagma.formats.decimals import decimals
from syntagma.text.rows import Rows

_DECIMALS = 6  # of a probability


@dataclass(frozen=True)
class Labels:
    """A classifier's `top` labels, with a mark on rows whose first is under the `threshold`."""

    model: Classifier
    top: int = 1
    threshold: float | None = None
    costs: Doubles | None = None

    def lines(self, rows: Rows) -> str:
        """Write each label, a tab and its probability; after those of a doubtful row, `review`."""
        chosen, shares = self._decide(rows)
        parts: list[Strings | str] = []
        for labels, own in zip(chosen.T, shares.T, strict=True):
            parts += ["\t", self._names[labels], "\t", decimals(own, _DECIMALS)]
        ends = Strings.of(["\n", "\treview\n"])[self._doubtful(shares).astype(np.int64)]
        return Strings.join(*parts[1:], ends).text()

    def columns(self, rows: Rows) -> dict[str, list[Any]]:
        """Return the labels and probabilities, the words that tell for the first, and the mark."""
        chosen, shares = self._decide(rows)
        names = np.array([*self.model.labels, UNDEFINED], object)
        rounded = shares.round(_DECIMALS).astype(object)
        rounded[chosen < 0] = None
        columns = {"label": names[chosen[:, 0]].tolist(), "probability": rounded[:, 0].tolist()}
        for rank in range(1, chosen.shape[1]):
            columns[f"choice_{rank + 1}"] = names[chosen[:, rank]].tolist()
            columns[f"choice_{rank + 1}_probability"] = rounded[:, rank].tolist()
        telling = self.model.telling(rows, chosen[:, 0].clip(0)) if len(rows) else []
        defined = (chosen[:, 0] >= 0).tolist()
        columns["words"] = [", ".join(words) * shown for words, shown in zip(telling, defined, strict=True)]
        if self.threshold is not None:
            columns["needs_review"] = np.where(self._doubtful(shares), "yes", "no").tolist()
        return columns

    def _decide(self, rows: Rows) -> tuple[Ints, Doubles]:
        if not len(rows):
            shape = 0, min(self.top, len(self.model.labels))
            return np.zeros(shape, np.int64), np.zeros(shape)
        return self.model.decide(rows, self.top, self.costs)

    def _doubtful(self, shares: Doubles) -> Any:
        return (
            np.zeros(len(shares), np.bool_) if self.threshold is None else ~(shares[:, 0] >= self.threshold)
        )

    @cached_property
    def _names(self) -> Strings:
        return Strings.of(re.sub(r"[\t\n\r]", " ", label) for label in [*self.model.labels, UNDEFINED])


@dataclass(frozen=True)
class Amounts:
    """A regressor's numbers."""

    model: Any

    def lines(self, rows: Rows) -> str:
        """Write a number a line."""
        return "".join(f"{value:.10g}\n" for value in self.model.predict_many(rows, threads=1).tolist())

    def columns(self, rows: Rows) -> dict[str, list[Any]]:
        """Return the same numbers, as `prediction`."""
        return {"prediction": list(map(float, self.lines(rows).split()))}
