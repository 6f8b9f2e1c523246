"""What classifiers and the regressor share: they take rows, which they check and cut into batches."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from syntagma.core.arrays import offsets_of, runs
from syntagma.core.errors import SyntagmaError
from syntagma.core.model import Model
from syntagma.core.threads import map_in_order
from syntagma.formats.cells import numbers_of
from syntagma.formats.examples import Columns
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Row, Rows

T = TypeVar("T")
FeatureSettings = Featuriser | Mapping[str, Any] | None  # a mapping changes only what it names


class RowModel(Model):
    """A row is a text, or a tuple of numbers, or a text and then numbers."""

    featuriser: Featuriser
    numbers: tuple[str, ...] = ()  # the names of the numbers in a row
    reads_text = True

    @property
    def columns(self) -> Columns:
        """The columns of a table that the model looks for first."""
        saved = self.provenance.get("columns", {})
        return Columns(
            tuple(saved.get("text") or ["text"] * self.reads_text), self.numbers, saved.get("label")
        )

    @property
    def batch_size(self) -> int:
        """How many characters to take at a time."""
        return 1 << 19

    @property
    def has_patterns(self) -> bool:
        """Whether it runs regular expressions, which only the main thread can stop."""
        return has_patterns(self.featuriser)

    def rows_of(self, given: Rows | Iterable[Row]) -> Rows:
        """Check that rows suit the model. One that takes only numbers also reads them from strings."""
        rows = Rows.of(given)
        if self.numbers and not (self.reads_text or rows.names):
            parsed = [self.numbers_in(text) for text in rows.texts]
            rows = Rows.of(np.reshape(parsed, (len(rows), len(self.numbers))))
        if len(rows) and len(rows.names) != len(self.numbers):
            raise SyntagmaError(f"the rows have {len(rows.names)} numbers each. {self._wanted}.")
        if rows.names != self.numbers and sorted(rows.names) == sorted(self.numbers):
            return Rows(rows.texts, rows.numbers[:, list(map(rows.names.index, self.numbers))], self.numbers)
        return rows

    def one_row(self, row: Row) -> Rows:
        """Check a row to explain. As on a command line, a string may end in the row's numbers."""
        if isinstance(row, str) and self.numbers and self.reads_text:
            words, count = row.rsplit(None, len(self.numbers)), len(self.numbers)
            row = (*words[:-count], *self.numbers_in(" ".join(words[-count:])))
        return self.rows_of([row])

    def numbers_in(self, text: str) -> list[float]:
        """Read a row's numbers, which spaces, commas or semicolons part."""
        values = numbers_of(re.findall(r"[^\s,;()\[\]]+", text))
        if len(values) != len(self.numbers) or np.isnan(values).any():
            raise SyntagmaError(f"{text[:40]!r} is not the numbers of a row. {self._wanted}.")
        return list(values.tolist())

    def in_batches(
        self, job: Callable[[Rows], T], rows: Rows | Iterable[Row], threads: int | None
    ) -> Iterator[T]:
        """Run a job on batches of the rows, in order."""
        given = self.rows_of(rows)
        if len(given) < 2:
            return map(job, [given] * len(given))
        sizes = np.fromiter(map(len, given.texts), np.int64, len(given)) + 16 + len(self.numbers)
        batches = [given[start:stop] for start, stop in runs(offsets_of(sizes), self.batch_size)]
        return map_in_order(job, batches, 1 if self.has_patterns else threads)

    @property
    def _wanted(self) -> str:
        return f"Give {', '.join(['a text'] * self.reads_text + list(self.numbers[:20]))}"


def has_patterns(features: FeatureSettings) -> bool:
    """Say whether these settings have regular expressions."""
    return bool(features.patterns if isinstance(features, Featuriser) else (features or {}).get("patterns"))
