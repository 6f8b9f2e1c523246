"""What a classifier, a regressor or a clustering is given: for each row a text, some numbers, or both.

>>> rows = Rows.of([("No signal", 3), ("Late again", 0.5)])
>>> rows.texts, rows.numbers.tolist(), rows.names, rows.spell(1)
(['No signal', 'Late again'], [[3.0], [0.5]], ('x1',), 'Late again 0.5')
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles, Ints
from syntagma.core.errors import SyntagmaError

Row = str | float | Sequence[str | float]

LARGEST = 1e30  # of a number, so that it fits in single precision
_MEND = "Give each row as a text, as numbers, or as a text and then numbers"


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `i` is `texts[i]`, which may be empty, and `numbers[i]`, whose columns have `names`."""

    texts: list[str]
    numbers: Doubles
    names: tuple[str, ...] = ()

    @staticmethod
    def of(rows: "Rows | Iterable[Row]") -> "Rows":
        """Take a list of texts or of tuples, an array, or a data frame. A row's texts are joined as lines."""
        if isinstance(rows, Rows):
            return rows
        if isinstance(rows, str | bytes):
            raise SyntagmaError("this is one text, and several rows are needed. Put it in a list.")
        given: Any = rows
        if isinstance(given, np.ndarray) and given.dtype.kind in "biuf" and given.ndim == 2:
            return _checked([""] * len(given), given.astype(np.float64))
        items = list(given.itertuples(index=False) if hasattr(given, "itertuples") else given)
        if set(map(type, items)) <= {str, np.str_}:
            return Rows(items, np.zeros((len(items), 0)))
        cells = [list(item) if isinstance(item, tuple | list | np.ndarray) else [item] for item in items]
        wordy = [isinstance(cell, str) for cell in cells[0]]
        for number, row in enumerate(cells, 1):
            if any(cell is None for cell in row) or [isinstance(cell, str) for cell in row] != wordy:
                raise SyntagmaError(f"row {number} lacks a value, or is not laid out as row 1 is. {_MEND}.")
        try:
            numbers = np.array([[float(cell) for cell in row if not isinstance(cell, str)] for row in cells])
        except (TypeError, ValueError):
            raise SyntagmaError(f"a row holds something other than text and numbers. {_MEND}.") from None
        texts = ["\n".join(cell for cell in row if isinstance(cell, str)) for row in cells]
        header = zip(getattr(given, "columns", ()), wordy, strict=False)
        return _checked(texts, numbers, tuple(str(name) for name, is_text in header if not is_text))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Ints | slice) -> "Rows":
        texts = self.texts[rows] if isinstance(rows, slice) else [self.texts[row] for row in rows.tolist()]
        return Rows(texts, self.numbers[rows], self.names)

    def identities(self) -> list[str]:
        """Return what makes rows copies of each other: the text, or without one the numbers."""
        return [text or row.tobytes().hex() for text, row in zip(self.texts, self.numbers, strict=True)]

    def spell(self, row: int, longest: int = 80) -> str:
        """Write a row on one short line."""
        line = " ".join([*self.texts[row][: 4 * longest].split(), *(f"{x:g}" for x in self.numbers[row])])
        return line if len(line) <= longest else line[: longest - 1] + "…"


def _checked(texts: list[str], numbers: Doubles, names: tuple[str, ...] = ()) -> Rows:
    if len(bad := np.argwhere(~(np.abs(numbers) <= LARGEST))):
        cause = f"row {bad[0, 0] + 1} holds {numbers[tuple(bad[0])]}"
        raise SyntagmaError(f"{cause}. Fill it in, with a text or with a number up to {LARGEST:g} in size.")
    return Rows(texts, numbers, names or tuple(f"x{column + 1}" for column in range(numbers.shape[1])))
