"""A table's columns as delimited text, or as JSON Lines.

>>> as_delimited(["text", "p"], [["Yes; no"], [0.5]], ";").splitlines()
['text;p', '"Yes; no";0,5']
>>> print(as_json(["a", "a"], [["x"], [1]]), end="")
{"a": "x", "a_2": 1}
"""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count
from json.encoder import encode_basestring
from typing import Any

from syntagma.formats.cells import ABSENT, as_cells, as_text

_spell = json.JSONEncoder(ensure_ascii=False).encode


def as_delimited(header: list[str], columns: list[list[Any]], separator: str) -> str:
    """Write the rows, under the header unless that is empty."""
    names = as_cells(header, separator)
    columns = [names[at : at + 1] + _written(cells, separator) for at, cells in enumerate(columns)]
    if len(columns) == 1:  # or an empty cell would pass for an empty line
        columns = [[cell or '""' for cell in columns[0]]]
    return _interleaved(*[part for cells in columns for part in (separator, cells)][1:], "\n")


def _written(cells: list[Any], separator: str) -> list[str]:
    if not set(map(type, cells)) <= {str}:
        mark = "," if separator == ";" else "."
        cells = [repr(float(c)).replace(".", mark) if isinstance(c, float) else as_text(c) for c in cells]
    return as_cells(cells, separator)


def as_json(header: list[str], columns: list[list[Any]]) -> str:
    """Write an object on each line."""
    members = chain.from_iterable(map(_members, _keys(header), columns))
    lines = _interleaved("\n{", *members, "}").replace("\n{, ", "\n{")
    return lines and f"{lines[1:]}\n"


def _members(key: str, cells: list[Any]) -> list[list[str] | str]:
    """Return what writes each cell as a member of an object, after a comma."""
    opening = f", {_spell(key)}: "
    if set(map(type, cells)) <= {str}:
        return [opening, list(map(encode_basestring, cells))]
    return [["" if cell is ABSENT else opening + _spell(cell) for cell in cells]]


def _keys(header: list[str]) -> Iterator[str]:
    """An object cannot hold two columns of one name, so the later gets a number."""
    taken, used = {name.casefold() for name in header}, set()
    for name in header:
        yield (key := free_name(name, taken) if name in used else name)
        taken.add(key.casefold())
        used.add(key)


def _interleaved(*parts: Sequence[str] | str) -> str:
    """Join columns, and strings that are the same for all rows, row by row.

    >>> _interleaved(["a", "b"], "=", ["1", "2"], ";")
    'a=1;b=2;'
    """
    columns = {at: part for at, part in enumerate(parts) if not isinstance(part, str)}
    pieces: list[Any] = list(parts) * max(map(len, columns.values()), default=0)
    for at, column in columns.items():
        pieces[at :: len(parts)] = column
    return "".join(pieces)


def free_name(name: str, taken: Collection[str]) -> str:
    """Return the name, or if its lower case is taken, the first of `name_2` and so on that is not."""
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(choice for choice in choices if choice.casefold() not in taken)
