"""A step's table, measured and folded to fit a page."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from syntagma.working.model import Cell, Entry, Step
from syntagma.working.numbers import write_number
from syntagma.working.scripts import plain, shortened

_LONGEST = 1000  # characters of a cell
_TO_WRITE_IN = 10  # the least width of an exercise's empty column
_BROAD, _EXPONENT = re.compile("[A-Z←→≈]"), re.compile(r"\de[-+]\d")


class Column(NamedTuple):
    """A column's heading, its width in characters, and whether it holds only numbers."""

    name: str
    width: int
    numeric: bool


class Table(NamedTuple):
    """Some columns of a step's table."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


def spell(cell: Cell) -> str:
    """Write a cell as plain text."""
    if isinstance(cell, Entry):
        origins = f" ← {plain(' or '.join(cell.origins))}" if cell.origins else ""
        return f"{'*' if cell.chosen else ' '}{write_number(cell.value)}{origins}"
    return "" if cell is None else plain(cell) if isinstance(cell, str) else write_number(cell)


def folded(step: Step, room: int, *, blank: bool, widest: int | None = None) -> Iterator[Table]:
    """Cut a table into ones of at most `room` characters, each with the first column.

    With `widest` it is to be typeset, and longer cells wrap. A row is left out where it is empty, unless
    it is to be filled in.
    """
    if not step.rows:
        return
    columns, length = [], _typeset_length if widest else cell_len
    names, *body = ([_cut(cell) for cell in row] for row in (step.columns, *step.rows))
    for name, cells in zip(names, zip(*body, strict=True), strict=True):
        empty = blank and all(cell is None for cell in cells)
        width = max(length(plain(name)), *map(length, map(spell, cells)), _TO_WRITE_IN * empty)
        numeric = not (empty or any(isinstance(cell, str | Entry) for cell in cells))
        columns.append(Column(name, min(width, widest or room), numeric))
    folds = [[0]]
    for at in range(1, len(columns)):
        if folds[-1][1:] and sum(columns[shown].width + 2 for shown in (*folds[-1], at)) > room:
            folds.append([0])
        folds[-1].append(at)
    for fold in folds:
        rows = [[row[at] for at in fold] for row in body]
        if folds[1:] and not blank:
            rows = [row for row in rows if any(cell not in (None, "") for cell in row[1:])]
        yield Table([columns[at] for at in fold], rows)


def _cut(cell: Any) -> Any:
    return shortened(cell, _LONGEST) if isinstance(cell, str) and len(cell) > _LONGEST else cell


def _typeset_length(text: str) -> int:
    return cell_len(text) + (len(_BROAD.findall(text)) + 1) // 2 + 4 * len(_EXPONENT.findall(text))
