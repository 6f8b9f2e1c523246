"""One cell of a table: reading a number from it, and writing text into it."""

import math
import re
from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Doubles

_FORMULA = re.compile(r"\s*[=+\-@]")
_INERT = re.compile(r"[+\-]?[\d.,]+([eE][+\-]?\d+)?|[=+\-@]+")  # a number, or signs with nothing to act on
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
    if _FORMULA.match(text) and not _INERT.fullmatch(text):
        text = f"'{text}"
    if '"' in text or separator in text or "\n" in text or "\r" in text or text.startswith(" "):
        return '"{}"'.format(text.replace('"', '""'))
    return text


def as_cells(texts: Sequence[str], separator: str) -> list[str]:
    """Apply `as_cell` to a column, passing quickly over the cells that cannot need it."""
    return [
        text
        if text[:1].isalnum() and text.isprintable() and '"' not in text and separator not in text
        else as_cell(text, separator)
        for text in texts
    ]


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
    if _MARKED.search("".join(cells)):
        cells = [cell.strip() for cell in cells]
        fits = [tuple(mark for mark in ".," if _WRITTEN[mark](cell)) for cell in cells]
        shown = {marks[0] for marks in fits if len(marks) == 1} or set("," * decimal_comma)
        if len(shown) == 1:
            mark = shown.pop()
            plain = {ord(other): None for other in ".," + _SPACES} | {ord(mark): "."}
            cells = [cell.translate(plain) if fit else cell for cell, fit in zip(cells, fits, strict=True)]
    values = np.fromiter(map(_number, cells), np.float64, len(cells))
    return np.where(np.isfinite(values), values, np.nan)


def _number(cell: str) -> float:
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return math.nan
