"""Write a table as CSV, TSV, JSON Lines or a workbook, a part at a time. No text in it runs as a formula."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike, plain_name
from syntagma.formats.cells import ABSENT, as_cells, as_texts
from syntagma.formats.lines import write_texts
from syntagma.formats.records import SEPARATORS, Table
from syntagma.formats.sheets import is_workbook, typed, write_sheet


def write_table(table: Table | Iterable[Table], path: PathLike = "-", format: str | None = None) -> None:
    """Write a table, or its parts as they come. An earlier file is replaced only when all is written.

    The `format` is csv, tsv, jsonl or xlsx; by default, what the name asks for, or else as it was read.
    """
    if format and f".{format}" not in SEPARATORS:
        raise OptionError(f"there is no table format {format!r}. Give csv, tsv, jsonl or xlsx.")
    if format and format != "xlsx" and is_workbook(path):
        raise OptionError(f"{path}: this is a workbook's name, and the format is {format}. Change one.")
    tables, name = [table] if isinstance(table, Table) else table, f"table.{format}" if format else path
    if is_workbook(name):
        write_sheet(path, _sheet_rows(tables))
    else:
        write_texts(format_tables(tables, name), path)


def format_tables(tables: Iterable[Table], name: PathLike) -> Iterator[str]:
    """Yield the text of each part, in the format that the name asks for."""
    return (table.format(name, header=headed) for table, headed in _parts(tables, name))


def write_lines(texts: Iterable[str], path: PathLike) -> None:
    """Write runs of lines that have tabs between their cells, as a table if the name is a spreadsheet's."""
    separator = SEPARATORS.get(plain_name(path).suffix.lower())
    if is_workbook(path):
        parts = ([line.split("\t") for line in text[:-1].split("\n")] for text in texts if text)
        write_sheet(path, (row for rows in parts for row in _typed(zip_longest(*rows, fillvalue=""))))
    else:
        write_texts((_delimited(text, separator) for text in texts) if separator else texts, path)


def _delimited(text: str, separator: str) -> str:
    if not text.encode(errors="replace").translate(None, b"0123456789.e+-\t\n"):  # only numbers
        return text.replace("\t", separator)
    cells = text.replace("\n", "\t\n\t").split("\t")
    distinct = list(set(cells))
    written = dict(zip(distinct, as_cells(distinct, separator), strict=True)) | {"\n": "\n"}
    return separator.join(map(written.__getitem__, cells)).replace(f"{separator}\n{separator}", "\n")


def _parts(tables: Iterable[Table], name: PathLike) -> Iterator[tuple[Table, bool]]:
    """Yield each part laid out as the first was, and whether a header goes above it."""
    first = None
    for table in tables:
        opening, first = first is None, table if first is None else first
        if SEPARATORS.get(plain_name(name).suffix.lower(), first.separator) is not None:
            table = _like(first, table)
        yield replace(table, separator=first.separator), opening and table.has_header


def _like(first: Table, table: Table) -> Table:
    if table.header == first.header:
        return table
    cells = dict(zip(table.header, table.columns, strict=True))
    if len(cells) < len(table.header) or not set(cells) <= set(first.header):
        cause = f"the columns {table.listing()} do not fit those written so far, {first.listing()}"
        raise SyntagmaError(f"{table.name}: {cause}. Take each file by itself, or use --format jsonl.")
    columns = [cells.get(name, [ABSENT] * len(table)) for name in first.header]
    return replace(table, header=first.header, columns=columns)


def _sheet_rows(tables: Iterable[Table]) -> Iterator[Sequence[Any]]:
    for table, headed in _parts(tables, "table.xlsx"):
        yield from [table.header] * headed
        yield from _typed(map(as_texts, table.columns))


def _typed(columns: Iterable[Sequence[str]]) -> Iterator[Sequence[Any]]:
    return zip(*map(typed, columns), strict=True)
