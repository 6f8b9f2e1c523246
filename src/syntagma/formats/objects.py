"""JSON Lines whose records each hold a text, and go out again with fields added.

A record is never written anew: our fields are put before the last brace of its own line. So numbers of
any size, the order of keys, escapes and spacing all stay as they were.

>>> (records,) = read_records("-", 1000, lines=['{"n": 1e999, "Text": "Hi", "label": 0}\\n'])
>>> parsed = records.parse()
>>> parsed.texts(), parsed.extended({"label": ['"greeting"']})
(['Hi'], '{"n": 1e999, "Text": "Hi", "label": 0, "label_2": "greeting"}\\n')
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.formats.json_records import parse_lines
from syntagma.formats.lines import saved_lines
from syntagma.formats.records import TEXT_NAMES, Table
from syntagma.formats.table_text import free_name

_OPENING = 1 << 18  # characters that show which fields a file has
_SPACE = " \t\n\r"
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")  # JSON can spell NUL and half a character; a text file cannot
# Numbers stay as they are spelled, and NaN, which Python writes for a missing value, is null.
_decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


class Records(NamedTuple):
    """Some of a file's lines, not yet parsed, with what its opening has shown."""

    name: str
    line: int  # the number of the first
    lines: list[str]
    fields: tuple[str, ...] = ()  # that hold the text
    taken: frozenset[str] = frozenset()  # the names of all fields, in lower case

    @property
    def size(self) -> int:
        """The number of characters."""
        return sum(map(len, self.lines))

    def parse(self) -> "Parsed":
        """Read each line that is not blank."""
        if self.line == 1 and "".join(self.lines[:1]).lstrip().startswith("["):
            mend = "Put one object on each line, as `jq -c '.[]'` does"
            raise FormatError(self.name, 1, "this is a JSON array, not JSON Lines", mend)
        return Parsed(self, *parse_lines(self.name, self.line, self.lines, _decoder))


class Parsed(NamedTuple):
    """Records, each as its line's number, its line, and an object whose numbers are strings."""

    source: Records
    numbers: list[int]
    lines: list[str]
    objects: list[dict[str, Any]]

    def table(self, header: Iterable[str] | None = None) -> Table:
        """Return these fields, or all, as columns."""
        keys = list(dict.fromkeys(chain.from_iterable(self.objects)) if header is None else header)
        columns = [[record.get(key) for record in self.objects] for key in keys]
        return Table(self.source.name, keys, columns, self.numbers, None)

    def texts(self) -> list[str]:
        """Return each record's text, which is empty if null or absent. Several fields are joined as lines."""
        columns = [self._column(field) for field in self.source.fields] or [[""] * len(self.lines)]
        texts = map("\n".join, zip(*columns, strict=True))
        return [
            text if text.isascii() and "\0" not in text else _UNWRITABLE.sub("\ufffd", text) for text in texts
        ]

    def _column(self, field: str) -> list[str]:
        cells = [record.get(field) for record in self.objects]
        for number, cell in zip(self.numbers, cells, strict=True):
            if not (cell is None or isinstance(cell, str)):
                found = {"list": "a list", "dict": "an object", "bool": "true or false"}[type(cell).__name__]
                mend = "Make it a string, or give another with --text"
                raise FormatError(self.source.name, number, f"the field {field!r} holds {found}", mend)
        return [cell or "" for cell in cells]

    def extended(self, added: Mapping[str, Sequence[str]], *, need_text: bool = True) -> str:
        """Return the lines with these columns of JSON added; to a record that has no text, with nulls.

        A name that the file's opening has taken gets a number, so that it means one thing in all records.
        """
        fields, names = self.source.fields, [free_name(name, self.source.taken) for name in added]
        template = "%s%s" + ", ".join(f'"{name}": %s' for name in names) + "}\n"
        lines, ours, nulls = [], set(names), ("null",) * len(names)
        rows = zip(*added.values(), strict=True)
        for number, line, record, row in zip(self.numbers, self.lines, self.objects, rows, strict=True):
            if not ours.isdisjoint(record):
                cause = f"this record has a field {min(ours & {*record})!r}, where earlier ones got an answer"
                raise FormatError(self.source.name, number, cause, "Rename it, or move the record to the top")
            blank = need_text and all(record.get(field) is None for field in fields)
            lines.append(template % (line[:-1], ", " if record else "", *(nulls if blank else row)))
        return "".join(lines)


def read_records(
    path: PathLike,
    size: int,
    choose: "str | Callable[[Table], Sequence[str]] | None" = None,
    *,
    lines: Iterable[str] | None = None,
) -> Iterator[Records]:
    """Yield runs of about `size` characters. `choose` names the field of texts, or picks it from the opening.

    `lines` are the file's lines, if reading has begun.
    """
    name, rest = name_of(path), iter(saved_lines(path) if lines is None else lines)
    opening = Records(name, 1, take_lines(rest, _OPENING))
    table = opening.parse().table()
    if not len(table):
        return
    fields = tuple(choose(table)) if callable(choose) else (_text_field(table, choose),)
    taken, rest, line = frozenset(key.casefold() for key in table.header), chain(opening.lines, rest), 1
    while run := take_lines(rest, size):
        yield Records(name, line, run, fields, taken)
        line += len(run)


def take_lines(lines: Iterator[str], size: int) -> list[str]:
    """Take about `size` characters of lines, ending with one that is not blank if there is one."""
    taken = []
    for line in lines:
        taken.append(line)
        if (size := size - len(line)) <= 0 and not line.isspace():
            break
    return taken


def _text_field(table: Table, wanted: str | None) -> str:
    usual = [key for key in table.header if key.casefold() in TEXT_NAMES]
    wanted = wanted or table.first_of(["text"]) or (usual[0] if len(usual) == 1 else None)
    if wanted is None or not table.first_of([wanted.casefold()]):
        cause = f"no field is called {wanted!r}" if wanted else "it is not clear which field holds the texts"
        raise SyntagmaError(f"{table.name}: {cause}. Give --text and one of: {table.listing()}.")
    return wanted if wanted in table.header else table.header[table.find(wanted)]


def members(line: str) -> Iterator[tuple[str, str]]:
    """Yield each key of a sound record, with its value as the line spells it.

    >>> list(members('{"a" :1.50, "b": {"c": ["}"]}}'))
    [('a', '1.50'), ('b', '{"c": ["}"]}')]
    """
    end = 0
    while (start := line.find('"', end)) >= 0:
        key, end = _decoder.raw_decode(line, start)
        start = line.index(":", end) + 1
        while line[start] in _SPACE:
            start += 1
        _, end = _decoder.raw_decode(line, start)
        yield key, line[start:end]
