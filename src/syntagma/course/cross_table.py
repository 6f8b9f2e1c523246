"""A square table that counts how often each label of one side met each label of the other."""

from collections.abc import Sequence

from syntagma.core.arrays import Array
from syntagma.course.points import LARGEST, exact, read_labels, read_points
from syntagma.formats.typed import Typed
from syntagma.working.model import Step


def read_cross_table(file: Typed) -> tuple[list[str], Array]:
    """Read `table`, and its `labels` if there are any."""
    rows, columns = read_points(file, "table").shape
    if rows != columns or rows < 2:
        mend = "Give a row and a column for each label, as in [[8, 4], [2, 86]]"
        raise file.error(("table",), f"is {rows} by {columns}", mend)
    counts = exact([[file.whole("table", a, b, most=LARGEST) for b in range(rows)] for a in range(rows)])
    if not counts.any():
        raise file.error(("table",), "counts nothing", "Give at least one item")
    labels = read_labels(file, rows) if "labels" in file.data else [str(at + 1) for at in range(rows)]
    if len(set(labels)) < rows:
        raise file.error(("labels",), "has a label twice", "Give each row its own")
    return labels, counts


def with_totals(note: str, corner: str, labels: Sequence[str], counts: Array) -> Step:
    """Lay out the counts, and their sums. An exercise keeps only the counts."""
    rows = [(label, *row, sum(row)) for label, row in zip(labels, counts.tolist(), strict=True)]
    columns = (corner, *labels, "(all)")
    totals, unfilled = ("(all)", *counts.sum(axis=0), counts.sum()), ("(all)", *[None] * len(columns[1:]))
    return Step("Counts", note, columns, [*rows, totals], given=columns[:-1], posed=[*rows, unfilled])
