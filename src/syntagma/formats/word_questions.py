"""Questions for word vectors: pairs with judged similarities, or analogies.

A pair is two words and then a score, as in WordSim-353; a header may name the columns. An analogy is four
words, and a line such as `: capitals` opens a section. Lines that begin with `#` are comments.
"""

import re
from statistics import mode
from typing import NamedTuple

from syntagma.core.arrays import Doubles
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.formats.dialect import is_number, row_reader
from syntagma.formats.lines import read_lines
from syntagma.formats.records import Table
from syntagma.text.words import split_words

_SCORE = re.compile("score|sim|mean|rating|gold", re.IGNORECASE).search  # in the name of a column of scores


class Pairs(NamedTuple):
    """Two words for each score."""

    words: list[list[str]]
    scores: Doubles


class Analogies(NamedTuple):
    """Words a, b, c and d, where a is to b as c is to d; and the section of each four."""

    words: list[list[str]]
    sections: list[str]


def read_questions(path: PathLike) -> Pairs | Analogies:
    """Read a file of either kind. Cells are parted by tabs, semicolons, commas or spaces."""
    name = name_of(path)
    lines = {
        number: line for number, line in enumerate(read_lines(path), 1) if not line.lstrip().startswith("#")
    }
    separator = max("\t;, ", key=lambda each: sum(line.count(each) > 1 for line in lines.values()))
    rows = {number: row for number, line in lines.items() if (row := _cells(line, separator))}
    shapes = {
        number: tuple(bool(is_number(cell)) for cell in row[2:]) for number, row in rows.items() if row[2:]
    }
    if shapes and any(usual := mode(reversed(shapes.values()))):  # titles and headers have other shapes
        return _pairs(name, rows, next(number for number in shapes if shapes[number] == usual), separator)
    analogies, section = Analogies([], []), ""
    for number, row in rows.items():
        if row[0].startswith(":"):
            section = " ".join(row)[1:].strip()
        elif len(row) == 4:
            analogies.words.append(row)
            analogies.sections.append(section)
        else:
            mend = "Give four words for an analogy, or two words and a score; start a comment with #"
            raise FormatError(name, number, f"this line has {len(row)} fields and no score", mend)
    if not analogies.words:
        raise SyntagmaError(f"{name}: there are no questions. Give word pairs with scores, or analogies.")
    return analogies


def _cells(line: str, separator: str) -> list[str]:
    if separator == " " or separator not in line:
        return split_words(line)
    cells = [cell.strip() for cell in next(row_reader([line], separator, quoted=True, strict=False))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _pairs(name: str, rows: dict[int, list[str]], start: int, separator: str) -> Pairs:
    """The score is the first number after two words, unless a header points to another."""
    first, header = rows[start], next((row for number, row in reversed(rows.items()) if number < start), [])
    numeric = [at for at, cell in enumerate(first) if is_number(cell)]
    skip = int(numeric[0] == 0 and len(first) > 3)  # a column of row numbers
    places = [at for at in numeric if at >= skip + 2] or numeric[-1:]
    column = next((at for at in places if len(header) == len(first) and _SCORE(header[at])), places[0])
    body = {number: row for number, row in rows.items() if number >= start and row != header}
    for number, row in body.items():
        if len(row) != len(first):
            cause = f"this line has {len(row)} fields, and line {start} has {len(first)}"
            raise FormatError(name, number, cause, "Give two words and then a score")
    scores = Table(name, ["score"], [[row[column] for row in body.values()]], list(body), separator)
    return Pairs([row[skip : skip + 2] for row in body.values()], scores.numbers("score"))
