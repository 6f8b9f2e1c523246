"""A step's table, measured and folded to fit a page."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from types import NoneType
from typing import Any, NamedTuple

from syntagma.working.model import Cell, Entry, Step
from syntagma.working.numbers import write_number
from syntagma.working.scripts import columns_of, plain, shortened

_LONGEST = 1000  # characters of a cell
_TO_WRITE_IN = 10  # the least width of an exercise's empty column
_BROAD, _EXPONENT = re.compile("[A-Z←→≈]"), re.compile(r"\de[-+]\d")


class Column(NamedTuple):
    """A column's heading, its width in characters, and whether it holds only numbers."""

    name: str
    width: int
    numeric: bool


class Table(NamedTuple):
    """Some columns of a step's table. Each cell is also in `texts`, as `spell` writes it."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    texts: Sequence[Sequence[str]]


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
    columns, length = [], _typeset_length if widest else columns_of
    body = [list(map(_cut, cells)) for cells in zip(*step.rows, strict=True)]
    texts = [list(map(spell, cells)) for cells in body]
    for name, cells, spelt in zip(map(_cut, step.columns), body, texts, strict=True):
        kinds = set(map(type, cells))
        empty = blank and kinds == {NoneType}
        width = max(*map(length, {plain(name), *spelt}), _TO_WRITE_IN * empty)
        numeric = not (empty or any(issubclass(kind, (str, Entry)) for kind in kinds))
        columns.append(Column(name, min(width, widest or room), numeric))
    folds = [[0]]
    for at in range(1, len(columns)):
        if folds[-1][1:] and sum(columns[shown].width + 2 for shown in (*folds[-1], at)) > room:
            folds.append([0])
        folds[-1].append(at)
    for fold in folds:
        rows, lines = (list(zip(*(each[at] for at in fold), strict=True)) for each in (body, texts))
        kept = [blank or not folds[1:] or any(line[1:]) for line in lines]
        yield Table([columns[at] for at in fold], list(compress(rows, kept)), list(compress(lines, kept)))


def _cut(cell: Any) -> Any:
    return shortened(cell, _LONGEST) if isinstance(cell, str) and len(cell) > _LONGEST else cell


@lru_cache(1 << 12)
def _typeset_length(text: str) -> int:
    return columns_of(text) + (len(_BROAD.findall(text)) + 1) // 2 + 4 * len(_EXPONENT.findall(text))
