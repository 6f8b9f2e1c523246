"""Excel's workbooks. Cells are read as the text that a CSV file would hold, and written with their types."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from syntagma.core.drafts import blaming
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import File, PathLike, name_of, plain_name, reading, writing

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767  # Excel's own limits
MOST_CELLS, MOST_BYTES = 50_000_000, 2 << 30  # of a sheet that is read, and of its workbook unpacked
FREE_CELLS, FOR_EACH_FILLED = 5_000_000, 50  # a sheet may span the first, and the second for each filled cell

_NOTES = 20  # the most lines on a sheet of notes
_is_number = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?(e[-+][0-9][0-9])?").fullmatch
_is_date = re.compile(r"(19[1-9]|2[0-9][0-9])[0-9]-\d\d-\d\d( \d\d:\d\d:\d\d)?", re.ASCII).fullmatch


class Sheet(NamedTuple):
    """The smallest block of cells that holds all that is filled."""

    name: str
    first: int  # the number of its first row
    rows: list[list[str]]


def is_workbook(path: PathLike) -> bool:
    """Say whether the file's name is that of a workbook."""
    return plain_name(path).suffix.lower() == ".xlsx"


def read_sheet(path: PathLike, names: Collection[str] = ()) -> Sheet:
    """Read the sheet that was named, or else the only one that is neither hidden, empty nor just notes.

    One that begins with any of the lower-case `names` holds no notes.
    """
    from zipfile import BadZipFile, ZipFile

    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    name, wanted = name_of(path), File.of(path).sheet
    with reading(path) as file:
        data = io.BytesIO(file.read())
    with _damage(name):
        archive = ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
            raise SyntagmaError(f"{name}: it unpacks to over {MOST_BYTES >> 30} GiB. Save the table as CSV.")
        if damaged := archive.testzip():  # calamine may stop short of a checksum
            raise BadZipFile(f"{damaged} is damaged")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            titles = [each.name for each in listed if each.visible == SheetVisibleEnum.Visible]
        else:
            titles = [each.name for each in listed if each.name.strip().lower() == wanted.strip().lower()]
        for title in titles:
            _check_extent(name, archive, title)
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
        sheets = _tables(sheets, names) if wanted is None else sheets
        if len(sheets) > 1 or not (sheets or wanted is None):
            cause = "several sheets hold tables" if sheets else f"no sheet is called {wanted!r}"
            choices = ", ".join(repr(each.name) for each in (sheets or listed)[:30])
            raise SyntagmaError(f"{name}: {cause}. Give --sheet one of: {choices}.")
        if not (sheets and sheets[0].start):
            return Sheet("", 1, [])
        rows: list[list[Any]] = sheets[0].to_python(preserve_errors=True)
    for row in rows:
        row[:] = [cell if type(cell) is str else _as_text(cell) for cell in row]
    return Sheet(sheets[0].name, sheets[0].start[0] + 1, rows)


def _check_extent(name: str, archive: Any, title: str) -> None:
    from syntagma.formats.extents import extent_of

    extent = extent_of(archive, title, min(FREE_CELLS, MOST_CELLS))
    if extent and extent.span > min(FREE_CELLS + FOR_EACH_FILLED * extent.filled, MOST_CELLS):
        cause = f"sheet {title!r} spans {extent.span:,} cells, as far as {extent.corner}"
        mend = "Clear any stray cell, or save the table as CSV"
        raise SyntagmaError(f"{name}: {cause}, and {extent.filled:,} of them are filled. {mend}.")


def _tables(sheets: list[Any], names: Collection[str]) -> list[Any]:
    """Leave out empty sheets, and those with only a few lines of notes beside a longer one."""
    least = min(_NOTES, max((sheet.height for sheet in sheets), default=0))

    def is_notes(sheet: Any) -> bool:
        short = sheet.width == 1 and sheet.height < least
        return short and str(sheet.to_python(nrows=1)[0][0]).strip().casefold() not in names

    return [sheet for sheet in sheets if sheet.width and not is_notes(sheet)]


@contextmanager
def _damage(name: str) -> Iterator[None]:
    try:
        yield
    except (SyntagmaError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # zipfile and calamine have many, and Rust's panic is no Exception
        cause = f"this is not a sound .xlsx workbook ({str(error)[:80]})"
        raise SyntagmaError(f"{name}: {cause}. Save it again as one, with no password.") from error


def _as_text(cell: object) -> str:
    """An error, such as #N/A, has its text as `value`.

    >>> [_as_text(cell) for cell in (7.0, 0.25, True, datetime(2024, 3, 1))]
    ['7', '0.25', 'TRUE', '2024-03-01']
    """
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(getattr(cell, "value", cell)).removesuffix(".0" if isinstance(cell, float) else " 00:00:00")


def typed(cells: Sequence[str]) -> list[Any]:
    """Make numbers, dates and truth values of the texts in a column that would read back the same.

    A workbook keeps 16 digits. If the column is all numbers and they stay distinct, one that ends in zeros
    is a `Decimal`, and is shown with them.

    >>> typed(["7", "007", "1.10", "1.1", "TRUE"]), typed(["1.10", "", "2.25"])
    ([7.0, '007', '1.10', 1.1, True], [Decimal('1.10'), '', 2.25])
    """
    texts = set(cells) - {""}
    numbers = {text: float(text) for text in texts if _is_number(text)}
    if len(set(numbers.values())) < len(texts):
        numbers = {text: number for text, number in numbers.items() if _as_text(number) == text}
    values: dict[str, Any] = {"TRUE": True, "FALSE": False, **numbers}
    values |= {text: Decimal(text) for text in numbers if text[-1] == "0" and "." in text and "e" not in text}
    for text in filter(_is_date, texts):
        with suppress(ValueError):
            values[text] = datetime.fromisoformat(text)
    return list(map(values.get, cells, cells))


def write_sheet(path: PathLike, rows: Iterable[Sequence[Any]]) -> None:
    """Write rows as they come. Text is never a formula or a link, and the same rows give the same bytes."""
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory() as folder, writing(path) as file:
        draft = Path(folder, "draft.xlsx")
        book = Workbook(draft, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        try:
            _fill(book, sheet, rows, path)
            with blaming(path):
                try:
                    book.close()
                except FileCreateError as error:
                    raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
        with draft.open("rb") as packed:
            copyfileobj(packed, file)


def _fill(book: Any, sheet: Any, rows: Iterable[Sequence[Any]], path: PathLike) -> None:
    shown = cache(lambda pattern: book.add_format({"num_format": pattern}))

    def refuse(cause: str) -> SyntagmaError:
        return SyntagmaError(f"{path}: {cause}, which is more than a workbook holds. Name the output .csv.")

    for row, cells in enumerate(rows):
        if row == MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise refuse(f"the table has over {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns")
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                if len(cell) > LONGEST_CELL:
                    raise refuse(f"a cell in row {row + 1:,} has over {LONGEST_CELL:,} characters")
                if cell.startswith("<r>"):  # which XlsxWriter would take for XML of its own
                    sheet.write_rich_string(row, column, "<", "r", cell[2:])
                elif cell:
                    sheet.write_string(row, column, cell if cell.isascii() else _whole(cell))
            elif isinstance(cell, datetime):
                pattern = "yyyy-mm-dd" + " hh:mm:ss" * (" " in _as_text(cell))
                sheet.write_datetime(row, column, cell, shown(pattern))
            elif isinstance(cell, Decimal):
                pattern = "0." + "0" * len(f"{cell:f}".partition(".")[2])
                sheet.write_number(row, column, float(cell), shown(pattern))
            else:
                (sheet.write_boolean if isinstance(cell, bool) else sheet.write_number)(row, column, cell)


def _whole(text: str) -> str:
    """JSON can hold half of a surrogate pair, and XML cannot."""
    return text.encode(errors="backslashreplace").decode()
