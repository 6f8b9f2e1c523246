"""Work out how a delimited file was saved, from its first lines: separator, quoting and header.

>>> dialect_of(["Tickets in May\\n", "\\n", "Text;Label\\n", "no, never;billing\\n"], ",", {"text"})
Dialect(separator=';', quoted=True, header=('Text', 'Label'), width=2, skip=3)
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, NamedTuple

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document

_ROWS = 2000  # rows that are looked at
is_number = re.compile(r"\s*[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*").fullmatch
_is_prose = re.compile(r".{80,}|(?!.*\b(?i:no|nr|num)\.$).*\w.*[.!?]\W*|(\S+\s+){7}.*", re.DOTALL).fullmatch


class Dialect(NamedTuple):
    """How to read the rows, which begin after `skip` lines."""

    separator: str
    quoted: bool
    header: tuple[str, ...] | None
    width: int
    skip: int


def row_reader(lines: Iterable[str], separator: str, quoted: bool, strict: bool = True) -> Any:
    """Return a `csv.reader`."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=quoted)


def dialect_of(lines: list[str], usual: str, names: Collection[str]) -> Dialect:
    """`usual` is the separator that the file's name suggests; a header may hold any of the `names`."""
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):  # a first line that Excel reads
        separator, lines = stated[1], ["\n", *lines[1:]]
    else:
        marks = dict.fromkeys([usual, *filter("".join(lines[:_ROWS]).__contains__, "\t;,|")])
        separator = max(marks, key=lambda each: _regularity(lines, each, usual, names))
    quoted = separator != "\t" or _tabs_are_quoted(lines)
    return Dialect(separator, quoted, *layout_of(_rows(lines, separator, quoted), names, bool(stated)))


def layout_of(
    filled: Iterable[tuple[list[str], int]], names: Collection[str], skip: int = 0
) -> tuple[tuple[str, ...] | None, int, int]:
    """Return the header, the width and the lines to skip, given the filled rows and their lines."""
    rows = list(islice(filled, _ROWS))
    width = _width([row for row, _ in rows])
    top = [row for row, _ in rows[:20]]
    sizes = [sum(bool(cell.strip()) for cell in row) for row in top]
    # Whatever has fewer cells than a row of known names, and stands above it, is a title.
    known = (at for at, row in enumerate(top) if _has_name(row if sizes[at] > 1 else row[1:], names))
    named = (at for at in islice(known, 1) if sizes[at] > max([1, *sizes[:at]]))
    untitled = (at for at, row in enumerate(top) if not _is_title(row, width))
    for at in *named, *islice(untitled, 1):
        if _is_header(
            top[at], [below for below, _ in rows[at + 1 :] if below != top[at] or width == 1], names
        ):
            return tuple(cell.strip() for cell in top[at]), len(top[at]), rows[at][1]
    return None, width, max(skip, _above_data(rows, width))


def _above_data(rows: list[tuple[list[str], int]], width: int) -> int:
    """With no header, a title shows by its `#` or fence, or by an empty row between it and full rows."""
    titles = list(takewhile(lambda item: _is_title(item[0], width), rows))
    if not 0 < len(titles) < min(len(rows), 20):
        return 0
    marked = all(row[0].startswith(("# ", "```")) and len(row) == 1 for row, _ in titles)
    apart = rows[len(titles)][1] > titles[-1][1] + 1 + "".join(rows[len(titles)][0]).count("\n")
    alone = not any(_is_title(row, width) for row, _ in rows[len(titles) :])
    return titles[-1][1] if marked or (apart and alone) else 0


def _rows(lines: list[str], separator: str, quoted: bool) -> Iterator[tuple[list[str], int]]:
    """Yield the rows that hold anything, each with its last line."""
    reader = row_reader(lines, separator, quoted, strict=False)
    return ((row, reader.line_num) for row in reader if "".join(row).strip())


def _width(rows: list[list[str]]) -> int:
    """The commonest number of cells. Rows of one cell may be titles, if they stand above all the others."""
    body = next((number for number, row in enumerate(rows[:20]) if len(row) > 1), 0)
    if body and sum(len(row) > 1 for row in rows) < 2:
        body = 0
    return max(Counter(map(len, rows[body:])).items(), key=lambda item: item[1], default=(1, 0))[0]


def _regularity(lines: list[str], separator: str, usual: str, names: Collection[str]) -> tuple[bool, float]:
    """Rank a separator: first by whether it lays bare a known header, then by the rows that it fits."""
    rows = [row for row, _ in islice(_rows(lines, separator, separator != "\t"), 200)]
    width = _width(rows)
    named = any(len(row) == width and _has_name(row, names) for row in rows[:20])
    fit = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0.6 * (separator == usual)
    # Numbers with decimal commas fit the comma too, so the rarer separator wins a tie.
    return named and width > 1, fit + 1e-6 * (width > 1 and separator != ",")


def _tabs_are_quoted(lines: list[str]) -> bool:
    """Spreadsheets quote cells between tabs; in most data sets a quotation mark is only text."""
    if not any('"' in line and (line[0] == '"' or '\t"' in line) for line in lines):
        return False
    reader = row_reader(lines, "\t", quoted=True)
    try:
        count = sum(1 for _ in reader)
    except csv.Error:
        if reader.line_num < len(lines):
            return False
        count = -1  # the lines may end inside a cell
    tabs = {line.count("\t") for line in lines if line.strip()}
    return count == len(lines) or len(tabs) > 1 or tabs == {0}


def _has_name(row: list[str], names: Collection[str]) -> bool:
    return any(cell.strip().casefold() in names for cell in row)


def _is_title(row: list[str], width: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in row)
    return width > 1 and 2 * filled <= width and bool(row[0].strip())


def _is_header(row: list[str], below: list[list[str]], names: Collection[str]) -> bool:
    if all(cell.strip().casefold() in names for cell in row if cell.strip()):
        return True
    columns = [[each[at].strip() for each in below if at < len(each)] for at in range(len(row))]
    cells = [(cell.strip(), column) for cell, column in zip(row, columns, strict=True) if cell.strip()]
    if any(cell.casefold() in names and cell not in column for cell, column in cells):
        return True
    if any(is_number(cell) or cell in column for cell, column in cells):
        return False
    above_numbers = any(any(column) and all(map(is_number, filter(None, column))) for _, column in cells)
    return above_numbers or not any(_is_prose(cell) for cell, _ in cells)
