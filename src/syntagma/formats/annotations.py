"""Tables with a row for each item and a column for each annotator, among other columns."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.formats.cells import numbers_of
from syntagma.formats.records import TEXT_NAMES, Column, Table

_OTHER_NAMES = re.compile(
    rf"(.*[ _])?(id|index|no\.?|number|date|time)|#|unnamed: \d+|({'|'.join(TEXT_NAMES)}|item|unit|row|note"
    r"|subject|word|token|annotator|coder|rater|worker)s?"
)
_NO_ANSWER = {"na", "n/a", "#n/a", "nan", "null", "<na>"}


def annotator_columns(table: Table, blank: Collection[str]) -> list[int]:
    """Return the places of the columns that hold answers, judged by their names and their cells.

    Such a column shares its answers with another. Measurements need not, unless they count the rows.
    """
    named = [at for at, name in enumerate(table.header) if not _OTHER_NAMES.fullmatch(name.casefold())]
    cells = {at: _strings(table, at) for at in named}
    answers = {at: {cell.strip().casefold() for cell in set(cells[at])} - {"", *blank} for at in named}
    places = []
    for at in named:
        distinct = sorted(answers[at] - _NO_ANSWER)
        if not distinct:
            continue
        if not np.isnan(numbers_of(distinct, decimal_comma=table.separator == ";")).any():
            if not _counts_rows(cells[at]):
                places.append(at)
        elif any(not answers[other].isdisjoint(distinct) for other in named if other != at):
            places.append(at)
    return places


def read_answers(
    table: Table, annotators: Sequence[Column] | None, missing: Collection[str], *, exact: bool, numbers: bool
) -> dict[str, list[str] | list[float]]:
    """Return each annotator's answers, as `numbers` or as text. No answer is NaN or empty.

    Among words, a cell such as `NA` may be a label or no answer, so it must be `missing` or taken as `exact`.
    """
    blank = {cell.strip().casefold() for cell in missing}
    places = annotator_columns(table, blank) if annotators is None else list(map(table.find, annotators))
    places = list(dict.fromkeys(places))
    if len(places) < 2:
        cause = f"agreement needs two or more columns of answers, and {len(places)} can be made out"
        mend = f"Give a column for each annotator, or choose with --annotator among: {table.listing()}"
        raise SyntagmaError(f"{table.name}: {cause}. {mend}.")
    columns = [_strings(table, at) for at in places]
    forms = {cell: cell.strip().casefold() for column in columns for cell in set(column)}
    doubtful = set() if exact else (_NO_ANSWER - blank).intersection(forms.values())
    others = sorted(set(forms.values()) - {"", *blank, *doubtful})
    if doubtful and not numbers and np.isnan(numbers_of(others, decimal_comma=True)).any():
        row, cell = min(
            (row, cell) for each in columns for row, cell in enumerate(each) if forms[cell] in doubtful
        )
        mend = f"Add --missing {cell.strip()} if it is none, or --exact if it is a label"
        raise table.error(row, f"{cell.strip()!r} may be a label, or may stand for no answer", mend)
    kept = {cell: "" if form in blank or form in doubtful else cell.strip() for cell, form in forms.items()}
    names = [table.header[at] for at in places]
    names = [
        name if name and names.count(name) == 1 else f"column {at + 1}"
        for name, at in zip(names, places, strict=True)
    ]
    answers = Table(
        table.name, names, [list(map(kept.get, each)) for each in columns], table.lines, table.separator
    )
    return {
        name: answers.numbers(name, blanks=True).tolist() if numbers else answers.strings(name)
        for name in names
    }


def _strings(table: Table, at: int) -> list[str]:
    """Return a column by its place, since names may be missing or the same."""
    return Table(table.name, ["cells"], [table.columns[at]], table.lines).strings("cells")


def _counts_rows(cells: list[str]) -> bool:
    """Say whether these are whole numbers that only rise, and too many for that to be chance."""
    if len(cells) < 6 or not all(cell.strip().isdecimal() for cell in cells):
        return False
    return bool((np.diff(numbers_of(cells)) > 0).all())
