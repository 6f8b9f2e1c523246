"""Know the row of totals that a spreadsheet adds under a table from a row that only says "total".

>>> is_total([["tea", "jam", "Total"], ["2", "3", "5"]]), is_total([["tea", "jam", "total"], ["2", "3", "4"]])
(True, False)
"""

import re

import numpy as np

from syntagma.formats.cells import numbers_of

_is_caption = re.compile(
    r"(grand\W?)?(totals?|totale|totaal|sum|summe|gesamt(ergebnis|summe)?|suma|somme|итого|合计|合計)\W*",
    re.I,
).fullmatch


def is_total(columns: list[list[str]], *, whole: bool = True, decimal_comma: bool = False) -> bool:
    """Say whether the last row has such a caption, and otherwise numbers, half of which sum their columns.

    If these rows are not the `whole` table but its end, a number need only reach their sum.
    """
    filled = [column for column in columns if column and column[-1].strip()]
    if len(filled) < 2 or not _is_caption(filled[0][-1].strip()):
        return False
    numbers = [numbers_of(column, decimal_comma=decimal_comma) for column in filled[1:]]
    if any(np.isnan(values[-1]) for values in numbers):
        return False
    fitting, plain = 0, False
    for values in numbers:
        above, total = np.nan_to_num(values[:-1]), values[-1]
        if np.isclose(total, above.sum(), rtol=1e-3, atol=0) or (not whole and total >= above.sum() > 0):
            fitting += 1
            plain |= bool(np.count_nonzero(above) > 1 and abs(total) > abs(above).max())
    return plain and 2 * fitting >= len(numbers)
