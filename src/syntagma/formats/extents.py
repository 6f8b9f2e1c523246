"""How far a workbook's sheet reaches, found before it is loaded, which takes memory for every cell between.

>>> _column(b"AB"), _span([b"B", b"D"], [b"2", b"11"])
(28, 30)
"""

import re
from collections.abc import Collection
from functools import reduce
from typing import IO, NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

_PIECE = 1 << 22  # bytes
_STATED = re.compile(rb'dimension ref="([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)"')
_FILLED = re.compile(rb'[<:]c (?:[^<>]{0,99} )?r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,99}(?<!/)>\s{0,99}<[^/]')


class Extent(NamedTuple):
    """The cells of the block that holds all that is filled, how many are filled, and its last corner."""

    span: int
    filled: int
    corner: str


def extent_of(archive: ZipFile, sheet: str, small: int) -> Extent | None:
    """Measure a sheet, unless it is empty or says that it spans no more than `small` cells."""
    try:
        part = archive.open(_part_of(archive, sheet))
    except (KeyError, StopIteration):  # calamine knows rarer layouts, and has a higher limit of its own
        return None
    with part:
        stated = _STATED.search(start := part.read(_PIECE), 0, 4096)
        if stated and _span(stated.group(1, 3), stated.group(2, 4)) <= small:
            return None
        return _measured(part, start)  # what is stated counts cells that have only a style


def _part_of(archive: ZipFile, sheet: str) -> str:
    entries = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    keys = next(entry.attrib for entry in entries if entry.get("name") == sheet)
    link = next(value for key, value in keys.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _measured(part: IO[bytes], data: bytes) -> Extent | None:
    columns, rows, filled = set[bytes](), set[bytes](), 0
    while data:
        more = part.read(_PIECE)
        cut = data.rfind(b"row>") if more else -1  # what follows the last whole row waits for its end
        if cells := _FILLED.findall(data if cut < 0 else data[:cut]):
            columns.update(column for column, _ in cells)
            rows.update((cells[0][1], cells[-1][1]))
        data, filled = more if cut < 0 else data[cut + 1 :] + more, filled + len(cells)
    if not filled:
        return None
    return Extent(_span(columns, rows), filled, (max(columns, key=_column) + max(rows, key=int)).decode())


def _span(columns: Collection[bytes], rows: Collection[bytes]) -> int:
    across, down = list(map(_column, columns)), list(map(int, rows))
    return (max(across) - min(across) + 1) * (max(down) - min(down) + 1)


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
