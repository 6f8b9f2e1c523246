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
from syntagma.text.spaces import split_words

_SCORES = "score|^sim|mean|rating|gold|human"
_is_score = re.compile(_SCORES, re.IGNORECASE).search  # of a column's name
_is_heading = re.compile(rf"{_SCORES}|^(word|term|w)[\W_]?[12ab]$", re.IGNORECASE).search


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
    shapes = [tuple(bool(is_number(cell)) for cell in row) for row in rows.values() if len(row) > 2]
    if shapes and any(numeric := mode(reversed(shapes))):  # titles and headers have other shapes
        return _pairs(name, rows, numeric, separator)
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


def _pairs(name: str, rows: dict[int, list[str]], numeric: tuple[bool, ...], separator: str) -> Pairs:
    """The words are the first two columns that are not `numeric`; the score is so named, or the next."""
    header: list[str] = []
    for number, row in rows.items():
        if len(row) == len(numeric) and tuple(bool(is_number(cell)) for cell in row) == numeric:
            break
        if len(row) == len(numeric) and any(map(_is_heading, row)):
            header, rows = (
                row,
                {below: each for below, each in rows.items() if below > number and each != row},
            )
            break
    worded = [at for at, number in enumerate(numeric) if not number][:2]
    first, second = worded if len(worded) == 2 else (0, 1)
    places = sorted(
        (at for at, number in enumerate(numeric) if number),
        key=lambda at: (not (header and _is_score(header[at])), at <= second),
    )
    for number, row in rows.items():
        if len(row) != len(numeric) or not (row[first] and row[second]):
            cause = f"this line has {sum(map(bool, row))} fields, and most have {len(numeric)}"
            raise FormatError(name, number, cause, "Give two words and a score; start a comment with #")
    scores = Table(name, ["score"], [[row[places[0]] for row in rows.values()]], list(rows), separator)
    return Pairs([[row[first], row[second]] for row in rows.values()], scores.numbers("score"))
