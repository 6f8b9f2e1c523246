"""A table's columns as delimited text, or as JSON Lines.

>>> as_delimited(["text", "p"], [["Yes; no"], [0.5]], ";").splitlines()
['text;p', '"Yes; no";0,5']
>>> print(as_json(["a", "a"], [["x"], [1]]), end="")
{"a": "x", "a_2": 1}
"""

import json
from collections.abc import Collection, Iterator
from itertools import chain, count
from json.encoder import encode_basestring
from typing import Any

from syntagma.formats.cells import ABSENT, as_cells, as_text

_spell = json.JSONEncoder(ensure_ascii=False).encode


def as_delimited(header: list[str], columns: list[list[Any]], separator: str) -> str:
    """Write the rows, under the header unless that is empty."""
    rows = zip(*(_written(cells, separator) for cells in columns), strict=True)
    lines = map(separator.join, chain([as_cells(header, separator)] * bool(header), rows))
    return "\n".join([*(line or '""' for line in lines), ""])


def _written(cells: list[Any], separator: str) -> list[str]:
    if not set(map(type, cells)) <= {str}:
        mark = "," if separator == ";" else "."
        cells = [repr(float(c)).replace(".", mark) if isinstance(c, float) else as_text(c) for c in cells]
    return as_cells(cells, separator)


def as_json(header: list[str], columns: list[list[Any]]) -> str:
    """Write an object on each line."""
    rows = zip(*map(_members, _keys(header), columns), strict=True)
    return "".join([f"{{{row[2:]}}}\n" for row in map("".join, rows)])


def _members(key: str, cells: list[Any]) -> Iterator[str]:
    """Write each cell as a member of an object, after a comma."""
    opening = f", {_spell(key)}: "
    for cell in cells:
        yield "" if cell is ABSENT else opening + (encode_basestring if type(cell) is str else _spell)(cell)


def _keys(header: list[str]) -> Iterator[str]:
    """An object cannot hold two columns of one name, so the later gets a number."""
    taken, used = {name.casefold() for name in header}, set()
    for name in header:
        yield (key := free_name(name, taken) if name in used else name)
        taken.add(key.casefold())
        used.add(key)


def free_name(name: str, taken: Collection[str]) -> str:
    """Return the name, or if its lower case is taken, the first of `name_2` and so on that is not."""
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(choice for choice in choices if choice.casefold() not in taken)
