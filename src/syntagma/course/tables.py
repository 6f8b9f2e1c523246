"""Steps whose tables are cut to a readable length."""

from collections.abc import Mapping, Sequence
from typing import Any

from syntagma.working.model import Cell, Step

ROWS = 60


def table(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    results: Mapping[str, Cell] | None = None,
    **options: Any,
) -> Step:
    """Return a step that shows the first rows, and says how many it leaves out."""
    omitted = f"The last {len(rows) - ROWS:,} rows are left out." if len(rows) > ROWS else ""
    return Step(title, note, columns, rows[:ROWS], results or {}, omitted, **options)


def stated(title: str, texts: Mapping[str, Cell], note: str = "") -> Step:
    """Return a step of named things that the problem gives, which an exercise keeps."""
    return Step(title, note, results=texts, given=tuple(texts))


def shortened(text: str, most: int = 600) -> str:
    """Return a text on one line, cut if it is long."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}… ({len(line) - most:,} more characters)"
