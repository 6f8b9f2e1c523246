"""What `cluster` and `project` work on: rows from a file or from Python, as the points of a matrix."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.formats.collections import read_documents
from syntagma.formats.dialect import is_number
from syntagma.formats.examples import Columns, Wanted, listed
from syntagma.formats.lines import saved_lines
from syntagma.formats.records import LABEL_NAMES, TEXT_NAMES, Column, Table, is_table, read_table
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Row, Rows

Data = PathLike | Table | Rows | Iterable[Row]

_SAMPLE = 200  # rows that show what a file or a column holds
_is_key = re.compile(r"(?i:|(.*[ _])?id|index|cluster)|.*[a-z]I[dD]").fullmatch  # of a column's name
_is_record = re.compile(
    r"""\s*\{\s*" | __label__ | .*\t                  # JSON, fastText, or cells between tabs
    | (.*[,;])? \s*[-+]?[\d.]+\s* ([,;].*\d.*)? $     # cells that hold numbers
    | [^ ]* [,;] [^ ]* $                              # cells without spaces""",
    re.VERBOSE,
).match


@dataclass(frozen=True, eq=False)
class Points:
    """Rows and their features: a dense matrix for numbers alone, and a sparse one if there is text."""

    rows: Rows
    featuriser: Featuriser
    matrix: Any
    table: Table | None  # if the rows came from one
    columns: Columns | None

    @staticmethod
    def of(data: Data, text: Wanted, numbers: Wanted, features: dict[str, Any]) -> "Points":
        """Texts become TF-IDF without English stop words. Numbers are standardised only beside a text."""
        rows, table, columns = _rows_of(data, text, numbers)
        if len(rows) < 2:
            raise SyntagmaError(f"there {'is 1 row' if len(rows) else 'are no rows'}. Give at least 2.")
        worded = any(rows.texts)
        settings: dict[str, Any] = {"stop_words": worded, "scaling": "standard" if worded else "none"}
        featuriser = Featuriser(**settings | features)
        matrix = featuriser.fit_transform(rows)
        if not featuriser.width:
            raise SyntagmaError(
                "the texts have no terms. Keep the stop words (--stop-words none), or give more."
            )
        return Points(rows, featuriser, matrix if worded else dense(matrix), table, columns)

    @property
    def worded(self) -> bool:
        """Whether the rows have texts."""
        return not isinstance(self.matrix, np.ndarray)

    @property
    def names(self) -> list[str]:
        """A name for each column of the matrix."""
        return self.featuriser.names if self.worded else list(self.rows.names)

    def others(self, data: Data) -> Any:
        """Return the features of other rows. A file has the same columns, or no header and only those."""
        if isinstance(data, str | os.PathLike):
            data = _read(data, [*self.columns.text, *self.columns.numbers] if self.columns else [])
        if isinstance(data, Table) and data.has_header and self.table and self.columns:
            data = Columns.choose(data, labelled=False, usual=self.columns).rows(data)
        matrix = self.featuriser.transform(_rows_of(data, None, None)[0])
        return matrix if self.worded else dense(matrix)

    def describe(self) -> dict[str, Any]:
        """Say what was used."""
        used = {"columns": [*self.columns.text, *self.columns.numbers]} if self.columns else {}
        return {"rows": len(self.rows), **used, "features": self.featuriser.width}


def dense(matrix: Any) -> Doubles:
    """Return a matrix, sparse or not, as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def _rows_of(data: Data, text: Wanted, numbers: Wanted) -> tuple[Rows, Table | None, Columns | None]:
    wanted = list(map(str, listed(text) + listed(numbers)))
    if isinstance(data, str | os.PathLike):
        data = _read(data, wanted)
    if not isinstance(data, Table):
        if wanted:
            raise SyntagmaError("columns can be chosen only in a file. Give just the values that count.")
        return Rows.of(data), None, None
    if not len(data):
        raise SyntagmaError(f"{data.name}: there are no rows. Give a text or some numbers on each line.")
    numbers = numbers if wanted else _measures(data)
    if numbers and not listed(text):
        columns = Columns.choose(
            data, labelled=False, usual=Columns((), tuple(map(str, listed(numbers))), None)
        )
    else:
        columns = Columns.choose(data, text, None, numbers, labelled=False)
    return columns.rows(data), data, columns


def _read(path: PathLike, names: list[str]) -> Table:
    """A file without a table's name is a text on each line, unless its lines are plainly records."""
    if path != "-" and Path(path).is_dir():
        batches = list(read_documents(path))
        files, texts = (
            [cell for batch in batches for cell in getattr(batch, key)] for key in ("ids", "texts")
        )
        return Table(name_of(path), ["id", "text"], [files, texts], range(1, len(files) + 1), "\t")
    if is_table(path):
        return read_table(path, names)
    lines = list(saved_lines(path))
    filled = [number for number, line in enumerate(lines) if line.strip()]
    sample = [lines[number][:1000].rstrip() for number in filled[:_SAMPLE]]
    if sample[1:] and all(all(map(is_number, line.split())) for line in sample[1:]):
        return read_table(path, names, lines=("\t".join(line.split()) + "\n" for line in lines))
    header = re.split("[,;\t]", sample[0].casefold()) if sample else []
    named = {cell.strip(' "') for cell in header} & {"text", *map(str.casefold, names)}
    if named or (sample and all(map(_is_record, sample))):
        return read_table(path, names, lines=lines)
    texts = [lines[number].rstrip("\n") for number in filled]
    return Table(name_of(path), ["1"], [texts], [number + 1 for number in filled], "\t")


def _measures(table: Table) -> list[Column]:
    """Return the columns of numbers, but for ids and labels; or none, if the table has a column of text."""
    top = replace(table, columns=[column[:_SAMPLE] for column in table.columns])
    found: list[Column] = []
    for name, column in zip(table.header, table.names, strict=True):
        cells = [cell for cell in top.strings(column) if cell.strip()]
        if name.casefold() in TEXT_NAMES or sum(len(cell.split()) for cell in set(cells)) > 3 * len(cells):
            return []
        numeric = 2 * sum(bool(is_number(cell)) for cell in cells) > len(cells)  # a stray word fails later
        if numeric and not (name.casefold() in LABEL_NAMES or _is_key(name)):
            found.append(column)
    return found
