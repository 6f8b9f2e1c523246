"""Write a workbook of one sheet (ECMA-376, part 1), a block of columns at a time.

A library takes ten times as long, since it is called for each cell. Text is stored as a string, so it is
never a formula or a link, and the same rows give the same bytes.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice, product
from shutil import copyfileobj
from string import ascii_uppercase
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from syntagma.core.drafts import blaming
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, writing
from syntagma.formats.cells import interleaved
from syntagma.formats.sheets import cell_text

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767  # Excel's own limits

_is_number = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?(e[-+][0-9][0-9])?").fullmatch
_is_date = re.compile(r"(19[1-9]|2[0-9][0-9])[0-9]-\d\d-\d\d( \d\d:\d\d:\d\d)?", re.ASCII).fullmatch
_UNSPELLABLE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")  # written as _x001F_
_FIXED = {"": "/>", "TRUE": ' t="b"><v>1</v></c>', "FALSE": ' t="b"><v>0</v></c>'}
_RUN = 5000  # rows that are spelled out at once

# Styles 1 to 20 show that many decimal places.
_SHOWN = [*("0." + "0" * places for places in range(1, 21)), "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"]
_DATE, _TIME = 21, 22
_XML, _SCHEMAS = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n',
    "http://schemas.openxmlformats.org",
)
_MAIN, _LINK = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"', f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINKS = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
_PLAIN = 'fontId="0" fillId="0" borderId="0"'
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>',
    "_rels/.rels": f'{_LINKS}<Relationship Id="rId1" Type="{_LINK}/officeDocument" Target="xl/workbook.xml"/>'
    "</Relationships>",
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINK}">'
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'{_LINKS}<Relationship Id="rId1" Type="{_LINK}/worksheet" '
    f'Target="worksheets/sheet1.xml"/><Relationship Id="rId2" Type="{_LINK}/styles" Target="styles.xml"/>'
    "</Relationships>",
    "xl/styles.xml": f'<styleSheet {_MAIN}><numFmts count="{len(_SHOWN)}">'
    + "".join(f'<numFmt numFmtId="{id}" formatCode="{code}"/>' for id, code in enumerate(_SHOWN, 164))
    + '</numFmts><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    f'<cellStyleXfs count="1"><xf numFmtId="0" {_PLAIN}/></cellStyleXfs>'
    f'<cellXfs count="{len(_SHOWN) + 1}"><xf numFmtId="0" {_PLAIN} xfId="0"/>'
    + "".join(f'<xf numFmtId="{id}" {_PLAIN} xfId="0" applyNumberFormat="1"/>' for id in range(164, 186))
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}


def write_sheet(path: PathLike, blocks: Iterable[tuple[Sequence[Sequence[str]], bool]]) -> None:
    """Write columns of texts as they come. Each block says whether it is a header, which stays text."""
    with writing(path) as file, TemporaryFile() as body, TemporaryFile() as packed:
        rows, width = 0, 1
        for columns, is_header in blocks:
            _check(path, columns, rows)
            cells = [list(map(_string, column)) if is_header else _typed(column) for column in columns]
            for start in range(0, len(cells[0]) if cells else 0, _RUN):
                run = [column[start : start + _RUN] for column in cells]
                with blaming(path):
                    body.write(_rows(run, rows + 1).encode(errors="backslashreplace"))
                rows, width = rows + len(run[0]), max(width, len(run))
        with blaming(path):  # a zip archive needs a file that can seek, and the sheet's size comes first
            _pack(body, f"A1:{_letters(width)[-1]}{rows or 1}", packed)
            packed.seek(0)
        copyfileobj(packed, file)


def _check(path: PathLike, columns: Sequence[Sequence[str]], above: int) -> None:
    def refuse(cause: str) -> SyntagmaError:
        return SyntagmaError(f"{path}: {cause}, which is more than a workbook holds. Name the output .csv.")

    for column in columns:
        if above + len(column) > MOST_ROWS or len(columns) > MOST_COLUMNS:
            raise refuse(f"the table has over {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns")
        if len(longest := max(column, key=len, default="")) > LONGEST_CELL:
            raise refuse(
                f"a cell in row {above + column.index(longest) + 1:,} has over {LONGEST_CELL:,} characters"
            )


def _typed(cells: Sequence[str]) -> list[str]:
    """Return each cell's XML from after its place: a number, date or truth value if it would read the same.

    If the column is all numbers and they stay distinct, one that ends in zeros is shown with them.

    >>> _typed(["1.10", "", "2.25"]), "inlineStr" in _typed(["1.10", "1.1"])[0]
    ([' s="2"><v>1.10</v></c>', '/>', '><v>2.25</v></c>'], True)
    """
    texts = set(cells) - {""}
    numbers = list(filter(_is_number, texts))
    if len(set(map(float, numbers))) < len(texts):
        numbers = [text for text in numbers if cell_text(float(text)) == text]
    spelt = _FIXED | {text: f"><v>{text}</v></c>" for text in numbers}
    for text in numbers:
        if text[-1] == "0" and "." in text and "e" not in text:
            spelt[text] = f' s="{len(text.partition(".")[2])}"{spelt[text]}'
    for text in filter(_is_date, texts):
        with suppress(ValueError):
            days = (datetime.fromisoformat(text) - datetime(1899, 12, 30)) / timedelta(1)
            spelt[text] = f' s="{_TIME if days % 1 else _DATE}"><v>{days}</v></c>'
    spelt |= {text: _string(text) for text in texts.difference(spelt)}
    return list(map(spelt.__getitem__, cells))


def _string(text: str) -> str:
    if "_x" in text or not text.isprintable():
        text = _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' if text else "/>"


def _rows(columns: list[list[str]], first: int) -> str:
    numbers = [f'{number}"' for number in range(first, first + len(columns[0]))]
    cells = [
        part
        for at, column in zip(_letters(len(columns)), columns, strict=True)
        for part in (f'<c r="{at}', numbers, column)
    ]
    return interleaved('<row r="', numbers, ">", *cells, "</row>")


def _letters(count: int) -> list[str]:
    names = ("".join(letters) for size in (1, 2, 3) for letters in product(ascii_uppercase, repeat=size))
    return list(islice(names, count))


def _pack(body: IO[bytes], extent: str, file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _PARTS.items():
            with archive.open(name, "w") as part:  # which, unlike `writestr`, records no time
                part.write((_XML + content).encode())
        with archive.open(
            "xl/worksheets/sheet1.xml", "w", force_zip64=body.tell() > 0.9 * ZIP64_LIMIT
        ) as part:
            part.write(f'{_XML}<worksheet {_MAIN}><dimension ref="{extent}"/><sheetData>'.encode())
            body.seek(0)
            copyfileobj(body, part)
            part.write(b"</sheetData></worksheet>")
