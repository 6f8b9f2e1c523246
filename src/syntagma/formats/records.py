"""Tables as people save them: CSV, TSV, workbooks, JSON Lines, or fastText's labelled lines.

>>> table = Table("tickets", ["Text", "Hours"], [["No signal", "=1+1"], ["1,5", ""]], [2, 3], ";")
>>> table.strings("text"), table.numbers("hours", blanks=True).tolist()
(['No signal', '=1+1'], [1.5, nan])
>>> print(table.with_columns(label=["repair", "spam"]).format(), end="")
Text;Hours;label
No signal;1,5;repair
'=1+1;;spam
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, compress, count, islice
from operator import itemgetter
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import FormatError, OptionError, SyntagmaError, warn
from syntagma.core.files import PathLike, name_of, plain_name
from syntagma.formats.cells import ABSENT as ABSENT
from syntagma.formats.cells import as_texts, decimal_marks, numbers_of, unmarked
from syntagma.formats.dialect import Dialect, dialect_of, is_number, layout_of, row_reader
from syntagma.formats.json_records import Objects, is_json, parse_array, parse_lines
from syntagma.formats.lines import saved_lines
from syntagma.formats.sheets import Sheet, is_workbook, read_sheet
from syntagma.formats.table_text import as_delimited, as_json, free_name
from syntagma.formats.totals import is_total
from syntagma.text.accents import composed

TEXT_NAMES = ("text", "sentence", "message", "body", "content", "review", "comment", "tweet", "document")
LABEL_NAMES = ("label", "category", "class", "intent", "sentiment", "target", "topic", "gold")
_OTHER_NAMES = ("id", "date", "timestamp")
SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".jsonl": None, ".ndjson": None, ".json": None}
SEPARATORS[".xlsx"] = "\t"  # as its rows are shown

_SAMPLE = 20_000  # lines that show how a file was saved
_RUN = 500  # rows that are split at once; more would set off the garbage collector
_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)")

Column = str | int  # a name in any letter case, or a number counted from 1


@dataclass(frozen=True)
class Table:
    """Columns of cells. Those from JSON are JSON values or `ABSENT`; all others are strings."""

    name: str
    header: list[str]  # "1", "2" and so on, if the file has none
    columns: list[list[Any]]
    lines: Sequence[int]  # where each row begins
    separator: str | None = ","  # None for JSON Lines

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        """Whether the file named its columns."""
        return self.header[:1] != ["1"]

    def find(self, column: Column) -> int:
        """Return the place of a column in `header`, or say which columns there are."""
        name = str(column).strip()
        alike = self._places.get(_folded(name), [])
        places = [at for at in alike if self.header[at] == name] or alike
        if not places and name.isdecimal() and 0 < int(name) <= len(self.header):
            return int(name) - 1
        if len(places) == 1:
            return places[0]
        if not any(self.header):
            raise SyntagmaError(f"{self.name}: the file holds no table. Check that it was saved whole.")
        cause = f"{len(places)} columns are" if places else "no column is"
        raise SyntagmaError(
            f"{self.name}: {cause} called {name!r}. Give the name or number of one of: {self.listing()}."
        )

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, name in enumerate(self.header):
            places.setdefault(_folded(name), []).append(at)
        return places

    @cached_property
    def names(self) -> list[str]:
        """What singles out each column: its name, or failing that its number."""
        counts = Counter(self.header)
        return [name if name and counts[name] == 1 else str(at) for at, name in enumerate(self.header, 1)]

    def first_of(self, names: Iterable[str]) -> str | None:
        """Return the first of these lower-case names that a column has."""
        return next((name for name in names if composed(name) in self._places), None)

    def listing(self) -> str:
        """Name the columns, for a message."""
        return ", ".join(repr(name[:40]) for name in self.header[:30]) + ", ..." * (len(self.header) > 30)

    def strings(self, column: Column) -> list[str]:
        """Return a column as text. What is null or absent is empty."""
        return as_texts(self.columns[self.find(column)])

    def numbers(self, column: Column, *, blanks: bool = False) -> Doubles:
        """Return a column of finite numbers; with `blanks`, an empty cell is NaN."""
        cells = self.strings(column)
        values = numbers_of(cells, decimal_comma=self.separator == ";" and self._has_decimal_comma(cells))
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if cells[row].strip() or not blanks:
                found = f"holds {cells[row][:40]!r}" if cells[row].strip() else "is empty"
                cause = f"column {self.header[self.find(column)]!r} {found}, and needs a plain number"
                raise self.error(row, cause, "Write it like 1234.5, with no unit or other marks")
        return values

    def _has_decimal_comma(self, cells: list[str]) -> bool:
        """Between semicolons that is usual, but not so sure that `1.500` can be taken for 1500."""
        row = next((row for row, cell in enumerate(cells) if "." in cell), None)
        if row is None or not is_number(cells[row]) or decimal_marks(cells):
            return True
        samples = (list(filter(str.strip, column[:1000])) for column in self.columns)
        shown = decimal_marks(cell for sample in samples if all(map(is_number, sample)) for cell in sample)
        if len(shown) != 1:
            cause = f"the point in {cells[row][:40]!r} may mark decimals or thousands"
            raise self.error(row, cause, "Write decimals with a comma, and thousands with no mark")
        return shown == {","}

    def error(self, row: int, cause: str, mend: str) -> FormatError:
        """Return an error at the line of a row."""
        return FormatError(self.name, self.lines[row], cause, mend)

    def with_columns(self, **columns: Sequence[Any]) -> "Table":
        """Add columns. A name that is taken gets a number, as in `label_2`, so nothing is overwritten."""
        header = list(self.header)
        for name in columns:
            header.append(free_name(name, {each.casefold() for each in header}))
        return replace(self, header=header, columns=[*self.columns, *map(list, columns.values())])

    def format(self, output: PathLike = "-", *, header: bool = True) -> str:
        """Write the rows in the format that the name `output` asks for, or else as they were read."""
        if is_workbook(output):
            raise OptionError(f"{output}: a workbook is not text. Write it with `write_table`.")
        separator = SEPARATORS.get(plain_name(output).suffix.lower(), self.separator)
        if separator == "," and self.separator == ";":
            separator = ";"  # the CSV that this user's spreadsheet opens
        if separator is None:
            return as_json(self.header, self.columns)
        return as_delimited(self.header * header, self.columns, separator)


def with_header(table: Table) -> Table:
    """Make the header of what was taken for the first row."""
    header, columns = [cells[0].strip() for cells in table.columns], [cells[1:] for cells in table.columns]
    return replace(table, header=header, columns=columns, lines=table.lines[1:])


def without_header(table: Table) -> Table:
    """Make a row of what was taken for the header."""
    header, line = [str(at + 1) for at in range(len(table.header))], max(min(table.lines, default=2) - 1, 1)
    columns = [[name, *cells] for name, cells in zip(table.header, table.columns, strict=True)]
    return replace(table, header=header, columns=columns, lines=[line, *table.lines])


def _folded(name: str) -> str:
    return composed(name.casefold())


def is_table(path: PathLike) -> bool:
    """Say whether the file's name is that of a table."""
    return plain_name(path).suffix.lower() in SEPARATORS


def read_table(path: PathLike, names: Collection[str] = (), *, lines: Iterable[str] | None = None) -> Table:
    """Read a whole table. A row that holds one of the `names`, or a usual one, is known to be the header.

    `lines` are the file's lines, with their ends, if they have been read already.
    """
    return next(read_tables(path, None, names, lines=lines))


def read_tables(
    path: PathLike, rows: int | None, names: Collection[str] = (), *, lines: Iterable[str] | None = None
) -> Iterator[Table]:
    """Yield a table so many rows at a time. There is always one part, though it may have no rows."""
    given = (str(each).strip().casefold() for each in (*names, *TEXT_NAMES, *LABEL_NAMES, *_OTHER_NAMES))
    name, known = name_of(path), {each for each in given if not each.isdecimal()}
    if is_workbook(path):
        return _without_total(_from_sheet(name, read_sheet(path, known), known, rows))
    rest = saved_lines(path) if lines is None else iter(lines)
    sample = list(islice(rest, _SAMPLE))
    lines = chain(sample, rest)
    first = next((line.strip() for line in sample if line.strip()), "")
    usual = SEPARATORS.get(plain_name(path).suffix.lower(), "")
    size = rows or _RUN
    if usual is None or (not usual and is_json("".join(line[:200] for line in sample[:20]))):
        parts = _from_array(name, lines, size) if first.startswith("[") else _from_json(name, lines, size)
    elif not usual and _LABEL.search(first):
        parts = (_from_fasttext(name, *run) for run in _runs(lines, size))
    else:
        parts = _delimited(name, lines, dialect_of(sample, usual or "\t", known), size)
        return _without_total(parts if rows else _joined(parts))
    return parts if rows else _joined(parts)


def _runs(lines: Iterator[str], size: int) -> Iterator[tuple[int, list[str]]]:
    """Yield at least one run, with its first line's number. Blank lines do not count towards its `size`."""
    first = 1
    while True:
        run = more = list(islice(lines, size))
        while blanks := sum(map(str.isspace, more)):
            run += (more := list(islice(lines, blanks)))
        if first > 1 and not any(map(str.strip, run)):
            return
        yield first, run
        first += len(run) or 1


def _from_json(name: str, lines: Iterator[str], size: int) -> Iterator[Table]:
    for first, run in _runs(lines, size):
        numbers, _, objects = parse_lines(name, first, run)
        yield _from_objects(name, objects, numbers)


def _from_array(name: str, lines: Iterator[str], size: int) -> Iterator[Table]:
    objects = parse_array(name, "".join(lines))
    for start in range(0, len(objects) or 1, size):
        part = objects[start : start + size]
        yield _from_objects(name, part, list(range(start + 1, start + len(part) + 1)))


def _from_objects(name: str, objects: Objects, numbers: list[int]) -> Table:
    header = list(dict.fromkeys(chain.from_iterable(objects)))
    return Table(name, header, [[each.get(key, ABSENT) for each in objects] for key in header], numbers, None)


def _from_fasttext(name: str, first: int, lines: list[str]) -> Table:
    labels, texts, numbers = [], [], []
    for number, pieces in enumerate(map(_LABEL.split, lines), first):
        if len(pieces) > 3 and (found := len(set(pieces[1::2]))) > 1:
            raise FormatError(name, number, f"this text has {found} labels", "Keep one")
        if (text := "".join(pieces[::2]).strip()) or len(pieces) > 1:
            labels.append(pieces[1] if len(pieces) > 1 else "")
            texts.append(text)
            numbers.append(number)
    return Table(name, ["label", "text"], [labels, texts], numbers, "\t")


def _joined(parts: Iterator[Table]) -> Iterator[Table]:
    """Yield the parts as one. Those from JSON may each have other keys."""
    first = next(parts)
    header, columns, lines = first.header, first.columns, list(first.lines)
    for part in parts:
        added = part.columns
        if part.header != header:
            named = dict(zip(part.header, part.columns, strict=True))
            header = list(dict.fromkeys([*header, *named]))
            columns += [[ABSENT] * len(lines) for _ in header[len(columns) :]]
            added = [named.get(key, [ABSENT] * len(part)) for key in header]
        for cells, more in zip(columns, added, strict=True):
            cells += more
        lines += part.lines
    yield replace(first, header=header, columns=columns, lines=lines)


def _from_sheet(name: str, sheet: Sheet, known: set[str], size: int | None) -> Iterator[Table]:
    filled = ((row, end) for end, row in enumerate(sheet.rows, 1) if any(map(str.strip, row)))
    dialect = Dialect("\t", False, *layout_of(filled, known))
    places = range(dialect.skip, len(sheet.rows))
    for start in places[:: size or len(places) or 1] or [places.stop]:
        rows = sheet.rows[start : size and start + size]
        table = _from_rows(name, rows, range(sheet.first + start, sheet.first + start + len(rows)), dialect)
        if len(table) or start == dialect.skip:
            yield table


def _delimited(name: str, lines: Iterable[str], dialect: Dialect, size: int) -> Iterator[Table]:
    reader = row_reader(islice(lines, dialect.skip, None), dialect.separator, dialect.quoted)
    while True:
        first = dialect.skip + reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, size))
        except csv.Error as error:
            cause = f"a quoted cell does not end where it should ({error})"
            mend = 'Close it, and write any " inside it twice'
            raise FormatError(name, _starts(rows, first)[-1], cause, mend) from None
        after = dialect.skip + reader.line_num + 1
        starts = range(first, after) if after - first == len(rows) else _starts(rows, first)[:-1]
        table = _from_rows(name, rows, starts, dialect)
        if len(table) or first == dialect.skip + 1:
            yield replace(table, header=unmarked(table.header), columns=list(map(unmarked, table.columns)))
        if not rows:
            return


def _from_rows(name: str, rows: list[list[str]], starts: Sequence[int], dialect: Dialect) -> Table:
    """Leave out empty rows, a Markdown fence and the header where files were joined; fill up short rows."""
    width = dialect.width
    header = list(dialect.header or map(str, range(1, width + 1)))
    blanks = [at for at, row in enumerate(rows) if row == [""]] if width == 1 and dialect.quoted else []
    for at in compress(count(), map(width.__ne__, map(len, rows))):
        if any(map(str.strip, rows[at][width:])):
            cause = f"this row has {len(rows[at])} cells, and the table has {width} columns"
            mend = "Put double quotes round a cell that holds the separator"
            raise FormatError(name, starts[at], cause, mend)
        rows[at] = (rows[at] + [""] * width)[:width]
    if not {"", "```", *header[:1]}.isdisjoint(map(str.strip, map(itemgetter(0), rows))):
        again = header if dialect.header and width > 1 else None
        kept = [row != again and (row[0].strip() or "".join(row).strip()) not in ("", "```") for row in rows]
        for at in blanks:  # which were written as ""
            kept[at] = True
        rows, starts = list(compress(rows, kept)), list(compress(starts, kept))
    columns = [list(map(itemgetter(at), rows)) for at in range(width)]
    return Table(name, header, columns, list(starts), dialect.separator)


def _without_total(parts: Iterator[Table]) -> Iterator[Table]:
    earlier = None
    while (table := next(parts, None)) is not None:
        columns = table.columns
        if earlier:
            columns = [above + column for above, column in zip(earlier.columns, columns, strict=True)]
        if is_total(columns, whole=not earlier, decimal_comma=table.separator == ";"):
            if following := next(parts, None):  # so it is not the last row
                yield table
                earlier, parts = table, chain([following], parts)
                continue
            note = f"{table.name}:{table.lines[-1]}: this row sums those above it, and is left out."
            warn(note)
            table = replace(table, columns=[cells[:-1] for cells in table.columns], lines=table.lines[:-1])
        if len(table) or earlier is None:
            yield (earlier := table)


def _starts(rows: list[list[str]], first: int) -> list[int]:
    """Return the line on which each row begins, and then the line after them."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first))
