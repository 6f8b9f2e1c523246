"""Models that a person typed as TOML. Numbers are read exactly, as decimals or as `"2/3"`."""

import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

from syntagma.core.errors import FormatError, ModelError, SyntagmaError
from syntagma.core.files import PathLike, name_of, read_text
from syntagma.text.accents import composed

Key = str | int  # of a table, or a place in a list

LONGEST_TEXT, LARGEST_SCORE = 20_000, 10**7

_NUMBER = re.compile(
    r"[-+]?(\d{1,100}/0*[1-9]\d{0,99}|(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][-+]?0*\d\d?)?)"
)
_PASTED = re.compile("[\\xa0\\u202f\\u200b“”‘]|^```")
_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", re.DOTALL)


@dataclass(frozen=True)
class Typed:
    """A TOML file's tables. An entry is named by its keys, and a fault is reported at the entry's line."""

    name: str
    text: str
    data: dict[str, Any]

    @staticmethod
    def read(path: PathLike) -> "Typed":
        """Read a file."""
        return Typed.parse(read_text(path), name_of(path))

    @staticmethod
    def parse(text: str, name: str = "<string>") -> "Typed":
        """Read TOML from a string; errors call it `name`."""
        text = composed(text)
        try:
            return Typed(name, text, tomllib.loads(text, parse_float=Decimal))
        except (ValueError, RecursionError) as error:
            found = _PLACE.fullmatch(str(error))
            line = int(found[2]) if found and found[2] else text.count("\n") + 1
            cause = f"this is not TOML ({found[1] if found else 'it cannot be read'})"
            mend = (
                'Write 0.5 with its 0, and put quotes round fractions ("2/3") and round keys such as "don\'t"'
            )
            if pasted := _PASTED.search(text.split("\n")[line - 1]):
                cause = f"this is not TOML, and the line has {pasted[0]!r}, as pasted text may"
                mend = "Type plain spaces and straight quotes, and leave out any code fence"
            raise FormatError(name, line, cause, mend) from None

    @property
    def kind(self) -> str:
        """The kind of model or problem that the file names, or "" if it names none."""
        return str(self.data.get("kind", "")).lower().replace("_", "-")

    def error(self, entry: Sequence[Key], cause: str, mend: str) -> SyntagmaError:
        """Return an error that names an entry and the line on which it stands."""
        name = "".join(f".{key}" if isinstance(key, str) else f"[{key + 1}]" for key in entry)[1:]
        return FormatError(self.name, self._line(entry), f"{name} {cause}", mend)

    @contextmanager
    def blame(self, *entry: Key) -> Iterator[None]:
        """Give a model's complaint inside the block this file's name, and the line of any entry."""
        try:
            yield
        except (FormatError, ModelError):
            raise
        except SyntagmaError as error:
            cause, _, mend = str(error).rstrip(".").rpartition(". ")
            said = (cause, mend) if cause else (mend, "Change it")
            raise (
                FormatError(self.name, self._line(entry), *said) if entry else ModelError(self.name, *said)
            ) from None

    def _line(self, entry: Sequence[Key]) -> int:
        at, name = 0, ""
        for key in entry:
            if isinstance(key, int):  # each table of a list has a [[header]]
                headers = re.finditer(
                    rf"^[ \t]*\[\[[ \t]*{re.escape(name)}[ \t]*\]\]", self.text, re.MULTILINE
                )
                at = next((found.end() for found in islice(headers, key, None)), at)
                continue
            name = key
            # After `key =` the next key is inside the braces; otherwise it opens a line or follows a dot.
            before = "[{,]" if self.text.startswith("=", at) else r"^\[{0,2}|\."
            pattern = rf"""(?:{before})[ \t]*["']?{re.escape(key)}["']?[ \t]*(?=[=.\]])"""
            found = re.compile(pattern, re.MULTILINE).search(self.text, at)
            at = found.end() if found else at
        return self.text.count("\n", 0, at) + 1

    def expect(self, *required: str, optional: Sequence[str] = ()) -> None:
        """Check the top-level keys, so that a misspelt one is not passed over."""
        for key in self.data:
            if key not in ("kind", *required, *optional):
                raise self.error(
                    (key,), "is no part of this model", f"Use {', '.join([*required, *optional])}"
                )
        for key in required:
            if key not in self.data:
                raise ModelError(
                    self.name, f"`{key}` is missing", "Add it; plain keys go above the first [table]"
                )

    def _get(self, entry: Sequence[Key]) -> Any:
        value: Any = self.data
        for key in entry:
            value = value[key]
        return value

    def table(self, *entry: Key) -> dict[str, Any]:
        """Return an entry that must be a table."""
        if not isinstance(table := self._get(entry), dict):
            raise self.error(entry, "is not a table", "Write it as { name = 0.5, other = 0.25 }")
        return table

    def _list(self, entry: Sequence[Key], example: str) -> list[Any]:
        if not isinstance(values := self._get(entry), list) or not values:
            raise self.error(entry, "is not a list, or is empty", f"Write it as {example}")
        return values

    def string(self, *entry: Key) -> str:
        """Return an entry that must be a string."""
        if not isinstance(value := self._get(entry), str):
            raise self.error(entry, "is not text", "Put it in quotes")
        return value

    def words(self, *entry: Key) -> list[str]:
        """Return a list of names, or a string of them parted by spaces."""
        value = self._get(entry)
        return value.split() if isinstance(value, str) else list(map(str, self._list(entry, '"a b c"')))

    def text_of(self, *entry: Key, most: int = LONGEST_TEXT) -> str:
        """Return a string of at most so many characters."""
        if len(text := self.string(*entry)) > most:
            raise self.error(entry, f"has {len(text):,} characters", f"Give up to {most:,}")
        return text

    def passage(self, key: str) -> str:
        """Return a string after enough blank lines that its lines are numbered as in the file."""
        line = self._line((key,))
        opens_below = self.text.split("\n")[line - 1].rstrip().endswith(("'''", '"""'))
        return "\n" * (line - 1 + opens_below) + self.text_of(key)

    def sentence(self, *entry: Key, most: int) -> list[str]:
        """Return from one to so many `words`."""
        if not 1 <= len(words := self.words(*entry)) <= most:
            raise self.error(entry, f"has {len(words):,} words", f"Give 1 to {most:,}")
        return words

    def texts(self, key: str, *, most: int) -> list[str]:
        """Return a list of strings, or the lines of one that are not blank."""
        if isinstance(value := self.data[key], str):
            texts = list(filter(str.strip, value.splitlines()))
        else:
            texts = [self.string(key, at) for at in range(len(self._list((key,), '["one", "another"]')))]
        if not 1 <= len(texts) <= most:
            raise self.error((key,), f"has {len(texts):,} items", f"Give 1 to {most:,}")
        return texts

    def choice(self, key: str, *choices: str) -> str:
        """Return which of the choices a top-level key names; by default, the first."""
        value = str(self.data.get(key, choices[0])).lower()
        if value not in choices:
            raise self.error((key,), f"is {value[:40]!r}", f"Use {' or '.join(choices)}")
        return value

    def flag(self, key: str, default: bool) -> bool:
        """Return a top-level key that must be true or false."""
        return self.choice(key, *map(str.lower, (str(default), str(not default)))) == "true"

    def whole(self, *entry: Key, least: int = 0, most: int = 10**18) -> int:
        """Return an entry that must be a whole number within bounds."""
        value = self.number(*entry)
        if value.denominator != 1 or not least <= value <= most:
            raise self.error(entry, f"is {value}", f"Give a whole number from {least:,} to {most:,}")
        return int(value)

    def numbers(self, *entry: Key, length: int | None = None) -> list[Fraction]:
        """Return a list of numbers."""
        count = len(self._list(entry, "[1, 0.5]"))
        if length not in (None, count):
            raise self.error(entry, f"has {count} numbers", f"Give {length}")
        return [self.number(*entry, at) for at in range(count)]

    def matrix(self, *entry: Key) -> list[list[Fraction]]:
        """Return a list of rows of equal length. A plain list of numbers is one column."""
        rows = self._list(entry, "[[1, 0], [0, 1]]")
        if not isinstance(rows[0], list):
            return [[value] for value in self.numbers(*entry)]
        return [self.numbers(*entry, at, length=len(rows[0])) for at in range(len(rows))]

    def number(self, *entry: Key) -> Fraction:
        """Return an entry that must be a number."""
        value = self._get(entry)
        if isinstance(value, dict):
            raise self.error(
                entry, "is a table, not a number", 'If a key holds a full stop, put it in quotes: "a.m."'
            )
        if not _NUMBER.fullmatch(text := str(value).replace(" ", "")):
            raise self.error(
                entry, f"is {text[:40]}, which is not a usable number", 'Write it as 0.25 or as "1/4"'
            )
        return Fraction(text)

    def score(self, *entry: Key) -> Fraction | float:
        """Return a number of moderate size, or -inf."""
        if str(self._get(entry)).lower() in ("-inf", "-infinity"):
            return -math.inf
        if abs(value := self.number(*entry)) > LARGEST_SCORE:
            raise self.error(entry, "is too large", f"Keep within ±{LARGEST_SCORE:,}; -inf forbids a choice")
        return value

    def probability(self, *entry: Key) -> Fraction:
        """Return an entry that must be a number from 0 to 1."""
        value = self.number(*entry)
        if not 0 <= value <= 1:
            cause = f"is {self._get(entry)}, which is {'negative' if value < 0 else 'above 1'}"
            raise self.error(entry, cause, "Give a probability from 0 to 1")
        return value

    def probabilities(self, *entry: Key) -> dict[str, Fraction]:
        """Return a row of probabilities. It may sum to less than 1, as a textbook's excerpt does."""
        row = {key: self.probability(*entry, key) for key in self.table(*entry)}
        if (total := sum(row.values())) > 1:
            mend = 'Lower an entry; if they were rounded, write fractions such as "2/3"'
            raise self.error(entry, f"sums to {float(total):.10g}, which is above 1", mend)
        return row
