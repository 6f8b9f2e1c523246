"""Read Excel's workbooks. A cell gives the text that a CSV file would hold."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import File, PathLike, name_of, plain_name, reading

MOST_CELLS, MOST_BYTES = 50_000_000, 2 << 30  # of a sheet that is read, and of its workbook unpacked
FREE_CELLS, FOR_EACH_FILLED = 5_000_000, 50  # a sheet may span the first, and the second for each filled cell

_NOTES = 20  # the most lines on a sheet of notes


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
        row[:] = [cell if type(cell) is str else cell_text(cell) for cell in row]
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


def cell_text(cell: object) -> str:
    """Spell a value. An error, such as #N/A, has its text as `value`.

    >>> from datetime import datetime
    >>> [cell_text(cell) for cell in (7.0, 0.25, True, datetime(2024, 3, 1))]
    ['7', '0.25', 'TRUE', '2024-03-01']
    """
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(getattr(cell, "value", cell)).removesuffix(".0" if isinstance(cell, float) else " 00:00:00")
