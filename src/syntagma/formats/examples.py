"""Examples in a table: which columns hold the text, the numbers and the answer.

>>> table = Table("sms", ["1", "2"], [["ham", "spam"], ["See you at six", "You won a prize"]], [1, 2])
>>> Columns.choose(table)
Columns(text=('2',), numbers=(), label='1')
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, each_path
from syntagma.core.normal_forms import normalize
from syntagma.formats.dialect import is_number
from syntagma.formats.records import LABEL_NAMES, TEXT_NAMES, Column, Table, read_table, without_header
from syntagma.text.rows import LARGEST, Rows
from syntagma.text.spellings import similar_labels

Wanted = Column | Sequence[Column] | None

_SAMPLE = 1000  # rows that show what a column holds
# A slip of a label has at most so many rows, and its usual spelling so many times more.
_SLIPS, _RARER = 3, 10
# The name of a column that only says which row this is, or when it was made.
is_bookkeeping = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|idx|index|no\.?|number|date|time|datetime|timestamp)|created(_at)?|#"
    r"|unnamed: \d+)|.*[a-z](Id|ID|Date)"
).fullmatch
_is_date = re.compile(r"\s*(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})").match


class Columns(NamedTuple):
    """Columns by their names. The texts of several columns are joined as lines."""

    text: tuple[str, ...]
    numbers: tuple[str, ...]
    label: str | None

    @staticmethod
    def choose(
        table: Table,
        text: Wanted = None,
        label: Column | None = None,
        numbers: Wanted = None,
        *,
        labelled: bool = True,
        numeric: bool = False,
        usual: "Columns | None" = None,
    ) -> "Columns":
        """Take the columns given; else the `usual` ones, if the table names them; else the plain ones.

        With `numeric`, the answers are numbers. A labelled table that has no texts gives all its numbers.
        """

        def named(wanted: Wanted, otherwise: Wanted) -> tuple[str, ...]:
            present = table.has_header and any(
                not str(name).isdecimal() and table.first_of([str(name).casefold()])
                for name in listed(otherwise)
            )
            return tuple(_name(table, each) for each in listed(wanted) or listed(otherwise) * present)

        usual = usual or Columns((), (), None)
        values = tuple(_name(table, each) for each in listed(numbers) or usual.numbers)
        texts, answers = named(text, usual.text), named(label, usual.label) if labelled else ()

        def free() -> list[str]:
            taken = {*texts, *values, *answers}
            return [name for name in _candidates(table) if name not in taken]

        if not (texts or (usual.numbers and not usual.text)):
            texts = _by_name(table, free(), TEXT_NAMES, "--text")
        if labelled and not answers:
            fitting = [name for name in free() if not numeric or _holds_numbers(table, name)]
            answers = _by_name(table, fitting, (*LABEL_NAMES, *["y"] * numeric), "--label")
        if labelled and not (texts or values or usual.text):
            answers = answers or (() if numeric else _classes_of_numbers(table, free()))
            if all(_holds_numbers(table, name) for name in free()):
                if not answers:
                    raise _unclear(table, "labels", "--label")
                values = tuple(free())
        if not texts and (usual.text or not values):
            taken = {name.casefold() for name in (*LABEL_NAMES, usual.label) if name and not name.isdecimal()}
            others = [name for name in free() if not (usual.text and name.casefold() in taken)]
            texts = (_wordiest(table, others),)
        if labelled and not answers:
            answers = (_answering(table, free(), numeric),)
        if answers and answers[0] in (*texts, *values):
            raise SyntagmaError(
                f"{table.name}: column {answers[0]!r} holds the answers. Leave it out of the input."
            )
        return Columns(texts, values, answers[0] if answers else None)

    def rows(self, table: Table) -> Rows:
        """Return the table's texts and numbers."""
        parts = [table.strings(name) for name in self.text] or [[""] * len(table)]
        texts = parts[0] if len(parts) == 1 else list(map("\n".join, zip(*parts, strict=True)))
        values = (
            np.array([table.numbers(name) for name in self.numbers]).reshape(len(self.numbers), len(table)).T
        )
        for row in np.flatnonzero((np.abs(values) > LARGEST).any(axis=1))[:1]:
            raise table.error(row, f"a number is larger than {LARGEST:g}", "Use a larger unit")
        return Rows(texts, np.ascontiguousarray(values), self.numbers)


class Examples(NamedTuple):
    """Rows with their answers, the columns that they came from, and what the user should be told."""

    rows: Rows
    labels: list[Any]
    columns: Columns
    notes: list[str]


def read_examples(
    paths: PathLike | Iterable[PathLike],
    text: Wanted = None,
    label: Column | None = None,
    numbers: Wanted = None,
    *,
    numeric: bool = False,
    skip_unlabelled: bool = False,
    usual: Columns | None = None,
    known: Collection[str] = (),
) -> Examples:
    """Read labelled rows from CSV, TSV, JSON Lines or fastText files. With `numeric`, answers are floats.

    A row without an answer is an error, unless `skip_unlabelled`. Space round a label is no part of it.
    A first row that holds one of the `known` labels is no header. Without those or `usual` columns, as in
    training, a slip in a label's case or spacing is mended if it has too few rows to be learned.
    """
    parts: list[Examples] = []
    training = not (numeric or known or usual)
    wanted = [*listed(text), *listed(label), *listed(numbers)]
    if usual:
        wanted += [*usual.text, *usual.numbers, *listed(usual.label)]
    for path in each_path(paths):
        table = read_table(path, names := list(map(str, wanted)))
        if _begins_with_example(table, names, known):
            table = without_header(table)
        if not len(table):
            raise SyntagmaError(f"{table.name}: there are no rows. Give a text and its label on each line.")
        usual = parts[0].columns if parts else usual
        columns = Columns.choose(table, text, label, numbers, numeric=numeric, usual=usual)
        parts.append(_examples(table, columns, numeric, skip_unlabelled))
    if not parts:
        raise SyntagmaError("there are no files of examples. Give at least one.")
    texts = [text for part in parts for text in part.rows.texts]
    rows = Rows(texts, np.concatenate([part.rows.numbers for part in parts]), parts[0].rows.names)
    labels = [label for part in parts for label in part.labels]
    notes = [note for part in parts for note in part.notes]
    if training and (strays := _strays(counts := Counter(labels))):
        labels = list(map(strays.get, labels, labels))
        notes += [
            f"the label {rare!r} ({counts[rare]:,}) is read as {usual!r} ({counts[usual]:,})."
            for rare, usual in strays.items()
        ]
    return Examples(rows, labels, parts[0].columns, notes)


def _strays(counts: Counter[str]) -> dict[str, str]:
    """Give the usual spelling for each slip. Single letters may well differ only in case."""
    groups = ((group, max(group, key=counts.__getitem__)) for group in similar_labels(counts))
    return {
        label: usual
        for group, usual in groups
        for label in group
        if len(label) > 1 and counts[label] <= min(_SLIPS, counts[usual] / _RARER)
    }


def listed(wanted: Wanted) -> list[Column]:
    """Return a list, whether no column, one or several were given."""
    return [] if wanted is None else [wanted] if isinstance(wanted, str | int) else list(wanted)


def _begins_with_example(table: Table, names: list[str], known: Collection[str]) -> bool:
    """A short text and a label that does not recur pass for a header, since nothing below them says not."""
    usual = [name.casefold() for name in (*names, *TEXT_NAMES, *LABEL_NAMES)]
    if table.separator is None or not table.has_header or table.first_of(usual):
        return False
    unique = len(table.header) == 2 and all(len(set(cells)) == len(table) for cells in table.columns)
    worded = unique and 0 < len(table) < 10 and not any(_holds_numbers(table, at) for at in "12")
    return any(name in known or (worded and " " in name) for name in table.header)


def _examples(table: Table, columns: Columns, numeric: bool, skip_unlabelled: bool) -> Examples:
    assert columns.label is not None
    cells, notes = table.strings(columns.label), []
    for row, cell in enumerate(table.columns[table.find(columns.label)]):
        if isinstance(cell, list | dict):
            raise table.error(
                row, f"the label is {cells[row][:40]}", "Give one label, as a string or a number"
            )
    if blank := [row for row, cell in enumerate(cells) if not cell.strip()]:
        count = f"{len(blank):,} of {len(table):,} rows {'has' if len(blank) == 1 else 'have'}"
        cause = f"{count} no label in column {columns.label!r}"
        if not skip_unlabelled or len(blank) == len(table):
            mend = "Label such rows, or leave them out with --skip-unlabelled"
            raise table.error(blank[0], f"{cause}, and this is the first", mend)
        notes.append(f"{table.name}: {cause}; left out, from line {table.lines[blank[0]]} on.")
        kept = [row for row, cell in enumerate(cells) if cell.strip()]
        cut = [[column[row] for row in kept] for column in table.columns]
        table = Table(table.name, table.header, cut, [table.lines[row] for row in kept], table.separator)
        cells = table.strings(columns.label)
    if numeric:
        return Examples(columns.rows(table), table.numbers(columns.label).tolist(), columns, notes)
    plain = {cell: normalize("NFC", cell.strip()) for cell in dict.fromkeys(cells)}
    notes += [
        f"{table.name}: the labels {cell!r} and {label!r} differ only in spacing, and are read as one."
        for cell, label in plain.items()
        if cell != cell.strip() and label in plain
    ]
    return Examples(columns.rows(table), [plain[cell] for cell in cells], columns, notes)


def _name(table: Table, column: Column) -> str:
    return table.names[table.find(column)]


def _candidates(table: Table) -> list[str]:
    """Name the columns, but for ids, dates, a data frame's row numbers and a spreadsheet's empty ones."""
    names = list(table.names)
    if table.header[:1] == [""] and _holds_numbers(table, "1"):
        del names[0]
    filled = (name for name in names if not name.isdecimal() or not len(table) or any(table.strings(name)))
    return [name for name in filled if not is_bookkeeping(name)]


def _sample(table: Table, name: str) -> list[str]:
    """Return filled cells from all through a column, since a table may be sorted."""
    return [cell for cell in table.strings(name)[:: 1 + len(table) // _SAMPLE] if cell.strip()]


def _holds_numbers(table: Table, name: str) -> bool:
    cells = _sample(table, name)
    return sum(map(bool, map(is_number, cells))) > 0.8 * len(cells)  # so that a stray `n/a` is reported


def _classes_of_numbers(table: Table, free: list[str]) -> tuple[str, ...]:
    """Return the only column of words, if it has fewer values than a column of numbers: it holds no texts."""
    sizes = {name: len(set(_sample(table, name))) for name in free}
    worded = tuple(name for name in free if not _holds_numbers(table, name))
    return worded if len(worded) == 1 and sizes[worded[0]] < max(sizes.values()) else ()


def _answering(table: Table, free: list[str], numeric: bool) -> str:
    """Return the one column that may hold the answers: numbers, or else values that recur."""
    if numeric:
        found = [name for name in free if _holds_numbers(table, name)] if len(free) > 1 else free
    else:  # a few rows may each have a label of their own
        sizes = {name: len(set(table.strings(name))) for name in free}
        found = [name for name in free if sizes[name] < len(table) or len(table) < 10]
        if len(found) > 1:
            found = [name for name in found if 1 < sizes[name] <= 0.8 * len(table)]
        if len(found) > 1:
            found = [name for name in found if not all(map(_is_date, _sample(table, name)))]
    if len(found) != 1:
        raise _unclear(table, "labels", "--label")
    return found[0]


def _by_name(table: Table, free: list[str], usual: Sequence[str], option: str) -> tuple[str, ...]:
    """Return the column called `usual[0]`, or else the only one that has any of the usual names."""
    found = [name for name in free if name.casefold() == usual[0]]
    found = found or [name for name in free if name.casefold() in usual]
    if len(found) > 1:
        choices = " or ".join(map(repr, found))
        raise SyntagmaError(f"{table.name}: the {usual[0]} may be in column {choices}. Choose with {option}.")
    return tuple(found)


def _wordiest(table: Table, free: list[str]) -> str:
    """Return the one column that plainly holds the texts: it has the longest cells, and few repeats."""
    worded = {name: _sample(table, name) for name in free if not _holds_numbers(table, name)}
    bulk = sorted((sum(map(len, set(cells))), name) for name, cells in worded.items())
    if not bulk or (len(bulk) > 1 and bulk[-1][0] <= (1 if len(free) == 2 else 3) * bulk[-2][0]):
        raise _unclear(table, "texts", "--text")
    return bulk[-1][1]


def _unclear(table: Table, what: str, option: str) -> SyntagmaError:
    cause = f"it is not plain which column holds the {what}"
    return SyntagmaError(
        f"{table.name}: {cause}. Give {option} the name or number of one of: {table.listing()}."
    )
