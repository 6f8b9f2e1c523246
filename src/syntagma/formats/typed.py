"""Models that a person typed as TOML. Numbers are read exactly, as decimals or as `"2/3"`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from syntagma.core.errors import FormatError, ModelError, SyntagmaError
from syntagma.core.files import PathLike, name_of, read_text

_NUMBER = re.compile(
    r"[-+]?(\d{1,100}/0*[1-9]\d{0,99}|(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][-+]?0*\d\d?)?)"
)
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
        try:
            return Typed(name, text, tomllib.loads(text, parse_float=Decimal))
        except (ValueError, RecursionError) as error:
            found = _PLACE.fullmatch(str(error))
            line = int(found[2]) if found and found[2] else text.count("\n") + 1
            cause = f"this is not TOML ({found[1] if found else 'it cannot be read'})"
            mend = (
                'Write 0.5 with its 0, and put quotes round fractions ("2/3") and round keys such as "don\'t"'
            )
            raise FormatError(name, line, cause, mend) from None

    def error(self, entry: Sequence[str], cause: str, mend: str) -> SyntagmaError:
        """Return an error that names an entry and the line on which it stands."""
        at = 0
        for key in entry:
            # After `key =` the next key is inside the braces; otherwise it opens a line or follows a dot.
            before = "[{,]" if self.text.startswith("=", at) else r"^\[?|\."
            pattern = rf"""(?:{before})[ \t]*["']?{re.escape(key)}["']?[ \t]*(?=[=.\]])"""
            found = re.compile(pattern, re.MULTILINE).search(self.text, at)
            at = found.end() if found else at
        return FormatError(self.name, self.text.count("\n", 0, at) + 1, f"{'.'.join(entry)} {cause}", mend)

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

    def _get(self, entry: Sequence[str]) -> Any:
        value: Any = self.data
        for key in entry:
            value = value[key]
        return value

    def table(self, *entry: str) -> dict[str, Any]:
        """Return an entry that must be a table."""
        if not isinstance(table := self._get(entry), dict):
            raise self.error(entry, "is not a table", "Write it as { name = 0.5, other = 0.25 }")
        return table

    def number(self, *entry: str) -> Fraction:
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

    def probability(self, *entry: str) -> Fraction:
        """Return an entry that must be a number from 0 to 1."""
        value = self.number(*entry)
        if not 0 <= value <= 1:
            cause = f"is {self._get(entry)}, which is {'negative' if value < 0 else 'above 1'}"
            raise self.error(entry, cause, "Give a probability from 0 to 1")
        return value

    def probabilities(self, *entry: str) -> dict[str, Fraction]:
        """Return a row of probabilities. It may sum to less than 1, as a textbook's excerpt does."""
        row = {key: self.probability(*entry, key) for key in self.table(*entry)}
        if (total := sum(row.values())) > 1:
            mend = 'Lower an entry; if they were rounded, write fractions such as "2/3"'
            raise self.error(entry, f"sums to {float(total):.10g}, which is above 1", mend)
        return row
