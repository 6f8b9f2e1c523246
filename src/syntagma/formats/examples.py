"""Examples in a table: which columns hold the text, the numbers and the answer.

>>> table = Table("sms", ["1", "2"], [["ham", "spam"], ["See you at six", "You won a prize"]], [1, 2])
>>> Columns.choose(table)
Columns(text=('2',), numbers=(), label='1')
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, each_path
from syntagma.formats.dialect import is_number
from syntagma.formats.records import LABEL_NAMES, TEXT_NAMES, Column, Table, read_table
from syntagma.text.rows import LARGEST, Rows

Wanted = Column | Sequence[Column] | None

_SAMPLE = 1000  # rows that show what a column holds


class Columns(NamedTuple):
    """Columns by their names. The texts of several columns are joined as lines."""

    text: tuple[str, ...]
    numbers: tuple[str, ...]
    label: str | None

    @staticmethod
    def choose(
        table: Table,
        text: Wanted = None,
        label: Column | None = None,
        numbers: Wanted = None,
        *,
        labelled: bool = True,
        usual: "Columns | None" = None,
    ) -> "Columns":
        """Take the columns given; else the `usual` ones, if the table names them; else the plain ones."""

        def named(wanted: Wanted, otherwise: Wanted) -> tuple[str, ...]:
            present = table.has_header and any(
                not str(name).isdecimal() and table.first_of([str(name).casefold()])
                for name in listed(otherwise)
            )
            return tuple(_name(table, each) for each in listed(wanted) or listed(otherwise) * present)

        usual = usual or Columns((), (), None)
        values = tuple(_name(table, each) for each in listed(numbers) or usual.numbers)
        texts, answers = named(text, usual.text), named(label, usual.label) if labelled else ()

        def free() -> list[str]:
            return [name for name in _filled(table) if name not in (*texts, *values, *answers)]

        if not (texts or (usual.numbers and not usual.text)):
            texts = _by_name(table, free(), TEXT_NAMES, "--text")
        if labelled and not answers:
            answers = _by_name(table, free(), LABEL_NAMES, "--label")
        if not texts and (usual.text or not values):
            texts = (_wordiest(table, free()),)
        if labelled and not answers:
            if len(others := [name for name in free() if name.casefold() not in ("id", "_id")]) != 1:
                raise _unclear(table, "labels", "--label")
            answers = (others[0],)
        if answers and answers[0] in (*texts, *values):
            raise SyntagmaError(
                f"{table.name}: column {answers[0]!r} holds the answers. Leave it out of the input."
            )
        return Columns(texts, values, answers[0] if answers else None)

    def rows(self, table: Table) -> Rows:
        """Return the table's texts and numbers."""
        parts = [table.strings(name) for name in self.text] or [[""] * len(table)]
        texts = parts[0] if len(parts) == 1 else list(map("\n".join, zip(*parts, strict=True)))
        values = (
            np.array([table.numbers(name) for name in self.numbers]).reshape(len(self.numbers), len(table)).T
        )
        for row in np.flatnonzero((np.abs(values) > LARGEST).any(axis=1))[:1]:
            raise table.error(row, f"a number is larger than {LARGEST:g}", "Use a larger unit")
        return Rows(texts, np.ascontiguousarray(values), self.numbers)


class Examples(NamedTuple):
    """Rows with their answers, the columns that they came from, and what the user should be told."""

    rows: Rows
    labels: list[Any]
    columns: Columns
    notes: list[str]


def read_examples(
    paths: PathLike | Iterable[PathLike],
    text: Wanted = None,
    label: Column | None = None,
    numbers: Wanted = None,
    *,
    numeric: bool = False,
    skip_unlabelled: bool = False,
    usual: Columns | None = None,
) -> Examples:
    """Read labelled rows from CSV, TSV, JSON Lines or fastText files. With `numeric`, answers are floats.

    A row without an answer is an error, unless `skip_unlabelled`. Space round a label is no part of it.
    """
    parts: list[Examples] = []
    wanted = [*listed(text), *listed(label), *listed(numbers)]
    if usual:
        wanted += [*usual.text, *usual.numbers, *listed(usual.label)]
    for path in each_path(paths):
        table = read_table(path, list(map(str, wanted)))
        if not len(table):
            raise SyntagmaError(f"{table.name}: there are no rows. Give a text and its label on each line.")
        columns = Columns.choose(table, text, label, numbers, usual=parts[0].columns if parts else usual)
        parts.append(_examples(table, columns, numeric, skip_unlabelled))
    if not parts:
        raise SyntagmaError("there are no files of examples. Give at least one.")
    texts = [text for part in parts for text in part.rows.texts]
    rows = Rows(texts, np.concatenate([part.rows.numbers for part in parts]), parts[0].rows.names)
    labels = [label for part in parts for label in part.labels]
    return Examples(rows, labels, parts[0].columns, [note for part in parts for note in part.notes])


def listed(wanted: Wanted) -> list[Column]:
    """Return a list, whether no column, one or several were given."""
    return [] if wanted is None else [wanted] if isinstance(wanted, str | int) else list(wanted)


def _examples(table: Table, columns: Columns, numeric: bool, skip_unlabelled: bool) -> Examples:
    assert columns.label is not None
    cells, notes = table.strings(columns.label), []
    for row, cell in enumerate(table.columns[table.find(columns.label)]):
        if isinstance(cell, list | dict):
            raise table.error(
                row, f"the label is {cells[row][:40]}", "Give one label, as a string or a number"
            )
    if blank := [row for row, cell in enumerate(cells) if not cell.strip()]:
        count = f"{len(blank):,} of {len(table):,} rows {'has' if len(blank) == 1 else 'have'}"
        cause = f"{count} no label in column {columns.label!r}"
        if not skip_unlabelled or len(blank) == len(table):
            mend = "Label such rows, or leave them out (in training, with --skip-unlabelled)"
            raise table.error(blank[0], f"{cause}, and this is the first", mend)
        notes.append(f"{table.name}: {cause}; left out, from line {table.lines[blank[0]]} on.")
        kept = [row for row, cell in enumerate(cells) if cell.strip()]
        cut = [[column[row] for row in kept] for column in table.columns]
        table = Table(table.name, table.header, cut, [table.lines[row] for row in kept], table.separator)
        cells = table.strings(columns.label)
    if numeric:
        return Examples(columns.rows(table), table.numbers(columns.label).tolist(), columns, notes)
    plain = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in dict.fromkeys(cells)}
    notes += [
        f"{table.name}: the labels {cell!r} and {label!r} differ only in spacing, and are read as one."
        for cell, label in plain.items()
        if cell != cell.strip() and label in plain
    ]
    return Examples(columns.rows(table), [plain[cell] for cell in cells], columns, notes)


def _name(table: Table, column: Column) -> str:
    """Return a column's name, or its number if the name does not single it out."""
    place = table.find(column)
    name = table.header[place]
    return name if name and table.header.count(name) == 1 else str(place + 1)


def _filled(table: Table) -> list[str]:
    """Name the columns, but for the empty, nameless ones that spreadsheets leave behind."""
    places = range(1, len(table.header) + 1)
    names = (
        name if name and table.header.count(name) == 1 else str(place)
        for name, place in zip(table.header, places, strict=True)
    )
    return [name for name in names if not name.isdecimal() or not len(table) or any(table.strings(name))]


def _by_name(table: Table, free: list[str], usual: Sequence[str], option: str) -> tuple[str, ...]:
    """Return the column called `usual[0]`, or else the only one that has any of the usual names."""
    found = [name for name in free if name.casefold() == usual[0]]
    found = found or [name for name in free if name.casefold() in usual]
    if len(found) > 1:
        choices = " or ".join(map(repr, found))
        raise SyntagmaError(f"{table.name}: the {usual[0]} may be in column {choices}. Choose with {option}.")
    return tuple(found)


def _wordiest(table: Table, free: list[str]) -> str:
    """Return the one column that plainly holds the texts: it has the longest cells, and few repeats."""
    samples = {name: [cell for cell in table.strings(name)[:_SAMPLE] if cell.strip()] for name in free}
    worded = {name: cells for name, cells in samples.items() if not (cells and all(map(is_number, cells)))}
    if free and not worded:
        cause = "no column holds text"
        raise SyntagmaError(
            f"{table.name}: {cause}. Name each column of numbers with --number: {table.listing()}."
        )
    bulk = sorted((sum(map(len, set(cells))), name) for name, cells in worded.items())
    if not bulk or (len(bulk) > 1 and bulk[-1][0] <= (1 if len(free) == 2 else 3) * bulk[-2][0]):
        raise _unclear(table, "texts", "--text")
    return bulk[-1][1]


def _unclear(table: Table, what: str, option: str) -> SyntagmaError:
    cause = f"it is not plain which column holds the {what}"
    return SyntagmaError(
        f"{table.name}: {cause}. Give {option} the name or number of one of: {table.listing()}."
    )
