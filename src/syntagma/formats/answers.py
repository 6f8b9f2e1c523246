"""Files with one answer for each item: a column of a table, an answer a line, or what `classify` wrote."""

import re
from dataclasses import dataclass, replace
from itertools import compress, count, islice

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, can_reread, name_of, plain_name
from syntagma.formats.cells import composed_cells, numbers_of, unmarked
from syntagma.formats.dialect import is_number
from syntagma.formats.examples import Columns, is_bookkeeping
from syntagma.formats.lines import read_lines, saved_lines
from syntagma.formats.records import (
    LABEL_NAMES,
    TEXT_NAMES,
    Column,
    Table,
    is_table,
    read_table,
    without_header,
)
from syntagma.text.accents import composed

_ANSWER_NAMES = (*LABEL_NAMES, "prediction", "predicted", "pred", "answer", "truth", "y", "score", "rating")
_is_record = re.compile(r'^(\{\s*"|\[\s*(\{|$))|__label__').search  # of JSON, or of fastText
_is_conllu_word = re.compile(r"1(\t[^\t]*){5}\t(\d+|_)\t\D[^\t]*(\t[^\t]*){2}").fullmatch
_PREDICTED = re.compile(r"(label|prediction|predicted([ _]label)?|pred)(_\d+)?", re.IGNORECASE).fullmatch
_SURE = re.compile(r"(probability|confidence)(_\d+)?", re.IGNORECASE).fullmatch
_SHARE = re.compile(r"0[.,]\d+|1[.,]0+1?|\d(\.\d+)?[eE][-+]\d+|nan").fullmatch
_is_prediction = re.compile(r"[^\t]+\t([01]\.\d+([eE][-+]\d+)?|nan)(\t|$)").match  # a line from `classify`
_WORD_COLUMN = re.compile(
    r"words?|tokens?|form|sent(ence)?[ _]?(#|id|idx|no|number)", re.IGNORECASE
).fullmatch


@dataclass(frozen=True)
class Answers:
    """A table's column of answers, and the column of their probabilities if it has one."""

    table: Table
    column: Column
    sure: Column | None = None

    def labels(self) -> list[str]:
        """Return the answers, none of which may be blank."""
        labels = composed_cells(list(map(str.strip, self.table.strings(self.column))))
        if "" in labels:
            mend = "Give it one, or leave the row out of both files"
            raise self.table.error(labels.index(""), "this row has no answer", mend)
        return labels

    def probabilities(self) -> Doubles | None:
        """Return the probability of each answer, if all have one."""
        if self.sure is None:
            return None
        values = numbers_of([cell.replace(",", ".") for cell in self.table.strings(self.sure)])
        sound = ((values >= 0) & (values < 1.001)).all()  # fastText gives 1.00001
        return values.clip(max=1) if sound else None


def read_pair(gold: PathLike, predicted: PathLike, label: Column | None) -> tuple[Answers, Answers]:
    """Read gold and predicted answers, row for row. `label` is the gold column.

    If both files have ids or texts, those must be the same, and they decide the order.
    """
    names = [*_ANSWER_NAMES, *([] if label is None else [str(label).casefold()])]
    first, second = _read(gold, names, False), _read(predicted, names, True)
    first, second = _headless(first, second), _headless(second, first)
    for table in (first, second):
        if not len(table):
            raise SyntagmaError(f"{table.name}: there are no answers in it. Give one on each line.")
    if len(first) != len(second):
        cause = f"{second.name} has {len(second):,} answers, and {first.name} has {len(first):,}"
        raise SyntagmaError(f"{cause}. Give one prediction for each gold answer, in the same order.")
    found = _predicted(second, label)
    return Answers(first, _gold_column(first, label)), replace(found, table=_ordered(found, first))


def _read(path: PathLike, names: list[str], predicted: bool) -> Table:
    """Read a table, or a bare list of answers, whose first line is a header only if it is one of `names`."""
    lines = list(saved_lines(path))
    sample = [line.strip() for line in lines[:2000] if line.strip()]
    if predicted and sample and all(map(_is_prediction, sample)):
        rows = {at: line.strip().split("\t", 2) for at, line in enumerate(lines, 1) if line.strip()}
        columns = [unmarked([row[0] for row in rows.values()]), ["".join(row[1:2]) for row in rows.values()]]
        return Table(name_of(path), ["label", "probability"], columns, list(rows))
    parted = any(2 * sum(mark in line for line in sample) > len(sample) for mark in "\t;,|")
    numbers = not is_table(path) and all(map(is_number, sample[1:]))  # their commas are decimal
    if sample and (_is_record(sample[0]) or (parted and not numbers)):
        return read_table(path, ["id", "probability", *names], lines=lines)
    cells = list(map(str.strip, lines))
    places, cells = list(compress(count(1), cells)), list(filter(None, cells))
    if is_table(path):
        cells = unmarked(
            [cell[1:-1].replace('""', '"') if cell[0] == cell[-1] == '"' else cell for cell in cells]
        )
    if cells and cells[0].casefold() in names and not cells[0].isdecimal() and cells.count(cells[0]) == 1:
        return Table(name_of(path), cells[:1], [cells[1:]], places[1:])
    return Table(name_of(path), ["1"], [cells], places)


def _headless(table: Table, other: Table) -> Table:
    """Mend a wrong guess about the header, if the other file shows it.

    A list's first line is dropped if it is one too many, and is no number and no answer on either side.
    A header becomes a row if one is lacking, and it holds one of the other side's answers.
    """
    short = table.separator and table.has_header and len(table) + 1 == len(other)
    if short and not table.first_of(_ANSWER_NAMES) and {*table.header} & {*other.strings(1)}:
        return without_header(table)
    if table.header != ["1"] or not len(table) == len(other) + 1 > 1:
        return table
    first, *rest = table.columns[0]
    if is_number(first) or any(first in column for column in (rest, *other.columns)):
        return table
    return Table(table.name, [first], [rest], table.lines[1:])


def _gold_column(table: Table, label: Column | None) -> Column:
    if len(table.header) == 1 or label is not None:
        return label or 1
    names = [name for name in table.header if not is_bookkeeping(name)]
    if any(map(_SURE, names)):  # `classify` wrote this table, so the last label is not the gold one
        names = [name for name in names if name not in list(filter(_PREDICTED, names))[-1:]]
    named = [name for name in names if name.casefold() == "label"]
    named = named or [name for name in names if name.casefold() in LABEL_NAMES] or names
    return named[0] if len(named) == 1 else str(Columns.choose(table).label)


def _predicted(table: Table, label: Column | None) -> Answers:
    if table.header == ["label", "text"] and (not any(table.strings(2)) or _are_shares(table, 2)):
        return Answers(replace(table, header=["label", "probability"]), 1, 2)  # fastText's
    if not table.has_header and len(table.header) > 1:
        places = range(2, len(table.header) + 1)
        if len(places) > 1 and all(map(is_number, table.strings(places[-1]))):
            return Answers(table, places[-1])  # a regressor's
        if shares := [at for at in places if _are_shares(table, at)]:
            first = next(at for at in reversed(shares) if at - 2 not in shares)  # of the top few
            return Answers(table, first - 1, first)
    sure = next(filter(_SURE, reversed(table.header)), None)
    if added := next(filter(_PREDICTED, reversed(table.header)), None):
        return Answers(table, added, sure)
    shared = table.first_of([str(label).casefold()]) if len(table.header) > 1 else None
    return Answers(table, _gold_column(table, shared), sure)


def _are_shares(table: Table, column: Column) -> bool:
    cells = set(table.strings(column)) - {"0", "1", ""}
    return bool(cells) and all(map(_SHARE, cells))


def _ordered(found: Answers, gold: Table) -> Table:
    """Return the predictions in the order of the gold rows."""
    table = found.table
    key = next(
        (name for name in ("id", "_id", *TEXT_NAMES) if table.first_of([name]) and gold.first_of([name])),
        None,
    )
    if key is None or table.strings(key) == gold.strings(key):
        return table
    # A cell may have gained a mark that keeps it from running as a formula, or a data frame's `.0`.
    ours, theirs = (
        [composed("".join(cell.split())).lstrip("'").removesuffix(".0") for cell in side.strings(key)]
        for side in (table, gold)
    )
    rows: dict[str, list[int]] = {}
    for row in reversed(range(len(ours))):
        rows.setdefault(ours[row], []).append(row)
    order = []
    for row, cell in enumerate(theirs):
        if not rows.get(cell):
            cause = f"{table.name} has no prediction for the {key} {gold.strings(key)[row][:40]!r}"
            raise gold.error(row, cause, "Give predictions for the same rows")
        order.append(rows[cell].pop())
    columns = [[column[row] for row in order] for column in table.columns]
    return replace(table, columns=columns, lines=np.take(table.lines, order).tolist())


def hold_labels(*paths: PathLike) -> bool:
    """Say whether files hold an answer for each item, and not tagged sentences. Pipes are not looked into."""
    verdicts = {_holds_labels(path) for path in paths if can_reread(path)}
    return True in verdicts and False not in verdicts


def _holds_labels(path: PathLike) -> bool | None:
    """Return None if the file could be either, such as two columns of single words and no blank line."""
    sample = [line.strip(" ") for line in islice(read_lines(path), 2000)]
    lines = [line for line in sample if line.strip() and (not line.startswith("#") or "\t" in line)]
    if plain_name(path).suffix.lower() == ".conllu" or any(map(_is_conllu_word, lines[:3])):
        return False
    if not lines:
        return None
    if _is_record(lines[0]):
        return True
    words = " ".join(lines).split()
    if len(words) > len(lines) and 3 * sum("/" in word for word in words) > 2 * len(words):
        return False  # word/TAG
    mark = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in lines) > len(lines)), None)
    rows = [[cell.strip(' "') for cell in line.split(mark)] for line in lines]
    parted = "" in sample[sample.index(lines[0]) :] or any(line.isspace() for line in sample)
    if mark is None:  # a word and its tag, or a label of several words
        even = len({len(row) for row in rows}) == 1 < len(rows[0])
        return not (even and (parted or all(row[-1].isupper() for row in rows)))
    if any(map(_WORD_COLUMN, rows[0])):  # a table of texts may have such a column: `classify` adds one
        return any(_SURE(name) or name.casefold() == "text" for name in rows[0]) and "words" in rows[0]
    if 4 * sum(any(" " in cell for cell in row) for row in rows) > len(rows):
        return True
    if all(map(_is_prediction, lines)):
        return True
    return (
        True if not parted and {*LABEL_NAMES, "prediction"} & {cell.casefold() for cell in rows[0]} else None
    )
