"""One cell of a table: reading a number from it, and writing text into it."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.text.accents import composed, is_composed

ABSENT: Any = ...  # the cell of a JSON record that lacks the key

_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠].*)", re.DOTALL)
_INERT = re.compile(r"[+\-]?([\d.,]+([eE][+\-]?\d+)?|inf)|[=+\-@]+")  # a number, or signs and nothing else
_INNER = re.compile(r"[,;\t] *=")  # a formula, to a spreadsheet that parts cells at every separator
_SPACES = " \xa0\u202f'"  # each may part thousands
_MARKED = re.compile(f"[,{_SPACES}]")
_WRITTEN = {  # a number with each decimal mark
    mark: re.compile(
        rf"[-+−]?([1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+|\d*)([{mark}]\d+)?([eE][-+]?\d+)?"
    ).fullmatch
    for mark, other in ((".", ","), (",", "."))
}


def as_cell(text: str, separator: str) -> str:
    """Write text so that a CSV reader gets it back, and so that a spreadsheet does not run it.

    >>> [as_cell(text, ",") for text in ("-", "-5", "=SUM(A1)", "1,000", '"')]
    ['-', '-5', "'=SUM(A1)", '"1,000"', '\"\"\"\"']
    """
    if _is_formula(text):
        text = f"'{text}"
    if (
        '"' in text
        or separator in text
        or "\n" in text
        or "\r" in text
        or text[:1] == " "
        or _INNER.search(text)
    ):
        return '"{}"'.format(text.replace('"', '""'))
    return text


def as_cells(texts: Sequence[str], separator: str) -> list[str]:
    """Apply `as_cell` to a column, passing quickly over the cells that cannot need it."""
    return [
        text
        if text[:1].isalnum() and text.isprintable() and not ('"' in text or separator in text or "=" in text)
        else as_cell(text, separator)
        for text in texts
    ]


def unmarked(cells: list[str]) -> list[str]:
    """Take away the marks that `as_cell` put before formulas.

    >>> unmarked(["'@ann", "'tis"])
    ['@ann', "'tis"]
    """
    if "'" not in "".join(cells):
        return cells
    return [cell[1:] if "'" in cell and cell[0] == "'" and _is_formula(cell) else cell for cell in cells]


def _is_formula(text: str) -> bool:
    """One that has a mark already counts too, so that taking one mark away always gives the text back."""
    return bool((found := _FORMULA.match(text)) and not _INERT.fullmatch(found[1]))


def as_text(cell: Any) -> str:
    """Spell a JSON value. What is null or absent is empty."""
    if isinstance(cell, str):
        return cell
    return "" if cell is None or cell is ABSENT else json.dumps(cell, ensure_ascii=False)


def as_texts(cells: list[Any]) -> list[str]:
    """Apply `as_text` to a column."""
    return cells if set(map(type, cells)) <= {str} else list(map(as_text, cells))


def composed_cells(cells: list[str]) -> list[str]:
    """Join each letter of a column to its accents."""
    return cells if is_composed("\n".join(cells)) else list(map(composed, cells))


def numbers_of(cells: Sequence[str], *, decimal_comma: bool = False) -> Doubles:
    """Read a column of numbers. A cell that is not plainly one finite number gives NaN.

    `1,500` may be read in two ways. Other cells of the column decide, or failing that `decimal_comma`.

    >>> for column in ["1,5", "2,125"], ["1,500", "2.5"], ["1.250,5", "1 000"], ["1,500", "2", "inf"]:
    ...     print(numbers_of(column).tolist())
    [1.5, 2.125]
    [1500.0, 2.5]
    [1250.5, 1000.0]
    [nan, 2.0, nan]
    """
    joined = "".join(cells)
    if _MARKED.search(joined) or (decimal_comma and "." in joined):
        cells = [cell.strip() for cell in cells]
        if len(shown := decimal_marks(cells) or set("," * decimal_comma)) == 1:
            plain = {ord(other): None for other in ".," + _SPACES} | {ord(mark := shown.pop()): "."}
            cells = [cell.translate(plain) if _WRITTEN[mark](cell) else cell for cell in cells]
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        values = np.fromiter(map(number_of, cells), np.float64, len(cells))
    return np.where(np.isfinite(values), values, np.nan)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that some number cannot be read without."""
    fits = ([mark for mark in ".," if _WRITTEN[mark](cell.strip())] for cell in set(cells))
    return {marks[0] for marks in fits if len(marks) == 1}


def number_of(cell: str) -> float:
    """Read a number that has no mark but a decimal point, or give NaN."""
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return math.nan
