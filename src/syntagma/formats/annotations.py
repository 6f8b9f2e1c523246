"""Tables with a row for each item and a column for each annotator, among other columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from string import ascii_lowercase

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.cells import as_texts, composed_cells, numbers_of
from syntagma.formats.examples import is_bookkeeping
from syntagma.formats.records import TEXT_NAMES, Column, Table, read_table, with_header

_OTHER_NAMES = re.compile(
    rf"({'|'.join(TEXT_NAMES)}|item|unit|row|note|doc|sample|example|case|instance|question"
    r"|subject|word|token|annotator|coder|rater|worker)s?"
).fullmatch
_SERIAL = re.compile(r"(?<=\D)\d+$|(^|[ _-])[a-z]$")  # as in coder2, rater_b, or just B
NO_ANSWER = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>"})  # as R, Excel and pandas write it


def read_annotations(path: PathLike, annotators: Sequence[Column] | None) -> Table:
    """Read the table. A first row of A, B and so on names the annotators, even if the labels are letters."""
    table = read_table(path, ["id", "item", *map(str, annotators or ())])
    first = [cells[0].strip().casefold() for cells in table.columns if cells and not table.has_header]
    return with_header(table) if len(first) > 1 and first == list(ascii_lowercase[: len(first)]) else table


def annotator_columns(table: Table, annotators: Sequence[Column] | None) -> dict[str, list[str]]:
    """Return the cells of these columns, or else of all that seem to hold answers, by their names."""
    places = _answering(table) if annotators is None else list(dict.fromkeys(map(table.find, annotators)))
    if len(places) < 2:
        cause = f"agreement needs two or more columns of answers, and {len(places)} can be made out"
        mend = f"Give a column for each annotator, or choose with --annotator among: {table.listing()}"
        raise SyntagmaError(f"{table.name}: {cause}. {mend}.")
    names = [
        own if own == name else f"column {own}" for own, name in zip(table.names, table.header, strict=True)
    ]
    return {names[at]: _strings(table, at) for at in places}


def _answering(table: Table) -> list[int]:
    """Take the columns whose answers are alike, and those named as they are, however far they disagree."""
    named = [
        at
        for at, name in enumerate(table.header)
        if not (is_bookkeeping(name) or _OTHER_NAMES(name.casefold()))
    ]
    cells = {at: _strings(table, at) for at in named}
    answers = {at: {cell.strip().casefold() for cell in set(cells[at])} - {"", *NO_ANSWER} for at in named}
    alike = _alike(table, cells, answers)
    stems = {
        at: _SERIAL.sub("", table.header[at].casefold()) for at in named if answers[at] and table.header[at]
    }
    usual = {stems.get(at) for at in alike} if alike else set(stems.values())
    most = max((len(answers[at]) for at in alike), default=len(table))
    kin = (at for at in stems if usual == {stems[at]} and len(answers[at]) <= most)
    return sorted({*alike, *kin})


def _alike(table: Table, cells: dict[int, list[str]], answers: dict[int, set[str]]) -> list[int]:
    """Take the columns of words that share some; or else those of numbers whose ranges meet."""
    named = list(cells)
    users = Counter(chain.from_iterable(answers.values()))
    sharing = [
        at for at in named if any(users[cell] > 1 for cell in answers[at]) and not _counts_rows(cells[at])
    ]
    values = {at: numbers_of(list(answers[at]), decimal_comma=table.separator == ";") for at in named}
    ranges = {
        at: (min(x), max(x))
        for at, x in values.items()
        if len(x) and not np.isnan(x).any() and not _counts_rows(cells[at])
    }
    if sum(at not in ranges for at in sharing) > 1:
        common = {cell for at in sharing if at not in ranges for cell in answers[at]}
        return [at for at in sharing if not common.isdisjoint(answers[at])]
    meeting = (
        at
        for at, (low, high) in ranges.items()
        if sum(a <= high and low <= b for a, b in ranges.values()) > 1
    )
    return sorted({*sharing, *meeting})


def _strings(table: Table, at: int) -> list[str]:
    """Return a column by its place, since names may be missing or the same."""
    return composed_cells(as_texts(table.columns[at]))


def _counts_rows(cells: list[str]) -> bool:
    """Say whether these are whole numbers that only rise, and too many for that to be chance."""
    if len(cells) < 6 or not all(cell.strip().isdecimal() for cell in cells[:100]):
        return False
    return bool((np.diff(numbers_of(cells[:100])) > 0).all())
