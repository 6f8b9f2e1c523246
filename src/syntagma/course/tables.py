"""Steps whose tables are cut to a readable length."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from syntagma.working.model import Cell, Step

ROWS, LAST = 60, 5  # of a table, and of those the ones from its end


def abridged(step: Step) -> Step:
    """Keep the start and the end of a long table."""
    if len(step.rows) <= ROWS:
        return step
    omitted = f"Of {len(step.rows):,} rows, all but the first {ROWS - LAST} and the last {LAST} are left out."
    return replace(step, rows=[*step.rows[: ROWS - LAST], *step.rows[-LAST:]], omitted=omitted)


def table(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    results: Mapping[str, Cell] | None = None,
    **options: Any,
) -> Step:
    """Return a step that is `abridged`."""
    return abridged(Step(title, note, columns, rows, results or {}, **options))


def stated(title: str, texts: Mapping[str, Cell], note: str = "") -> Step:
    """Return a step of named things that the problem gives, which an exercise keeps."""
    return Step(title, note, results=texts, given=tuple(texts))
