"""One cell of a table: reading a number from it, and writing text into it."""

import math
import re
from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Doubles

_FORMULA = re.compile(r"\s*[=+\-@]")
_INERT = re.compile(r"[+\-]?[\d.,]+([eE][+\-]?\d+)?|[=+\-@]+")  # a number, or signs with nothing to act on
_GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")  # 1,234 may be about a thousand, or about one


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


def numbers_of(cells: Sequence[str], *, decimal_comma: bool = False) -> Doubles:
    """Read a column of numbers. A cell that is not plainly one finite number gives NaN.

    Commas are decimal if the file's separator says so, or if one of them cannot be parting thousands.

    >>> numbers_of(["1,5", "2,125"]).tolist(), numbers_of(["1,500", "2", "inf"]).tolist()
    ([1.5, 2.125], [nan, 2.0, nan])
    """
    commas = [cell for cell in cells if "," in cell]
    if commas and (decimal_comma or not all(map(_GROUPED.fullmatch, commas))):
        pointed = any("." in cell and not _GROUPED.fullmatch(cell) for cell in cells)
        if not pointed:
            cells = ["" if "." in cell else cell.replace(",", ".") for cell in cells]
    values = np.fromiter(map(_number, cells), np.float64, len(cells))
    return np.where(np.isfinite(values), values, np.nan)


def _number(cell: str) -> float:
    try:
        return float(cell.replace("−", "-"))
    except ValueError:
        return math.nan
