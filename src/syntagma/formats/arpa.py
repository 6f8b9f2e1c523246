r"""ARPA, the text format of back-off n-gram models.

    \data\
    ngram 1=3

    \1-grams:
    -0.5    rain    -0.3        log10 probability, n words, and perhaps a log10 back-off weight
    ...
    \end\

Fields are parted by tabs or spaces. Blank lines, and whatever comes before `\data\`, are passed over.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints
from syntagma.core.errors import FormatError
from syntagma.core.files import PathLike, name_of, writing
from syntagma.core.jit import inline, kernel
from syntagma.core.strings import Strings, decode
from syntagma.formats.decimals import decimals
from syntagma.formats.lines import saved_blocks
from syntagma.text.accents import is_composed, respellings
from syntagma.text.numbering import Bytes, gaps_of

LOG_ZERO = -99  # what the format writes for the log of 0
GAPS = gaps_of(" ")  # between the words of `Entries`, which may hold a form feed

_PREAMBLE = 10_000  # the most lines before \data\
_PLACES = 7
_POWERS = 10.0 ** np.arange(23)
_SOUND, _NO_NUMBER, _POSITIVE, _FEW_WORDS, _NO_WEIGHT, _LAST_WEIGHT = range(6)


class Entries(NamedTuple):
    """Some n-grams of one order."""

    lines: Ints
    words: bytes  # n for each, each followed by a space
    logs: Floats
    back_offs: Floats


class ArpaReader:
    """Reads the header at once. Then call `entries` for each order in turn."""

    def __init__(self, path: PathLike) -> None:
        self.name, self._blocks = name_of(path), map(str.encode, saved_blocks(path))
        self._data, self._at, self._line = b"", 0, 0  # `_line` counts the lines before byte `_at`
        self.comments: list[str] = []
        self.sizes: list[int] = []
        self._spellings: dict[bytes, bytes] = {}
        while (text := self._next_line()).lower() != "\\data\\":
            if not text or self._line > _PREAMBLE:
                raise FormatError(
                    self.name, 1, "there is no \\data\\ line, so this is not ARPA", "Give an ARPA file"
                )
            if text.startswith(("iARPA", "qARPA")):  # laid out alike, but its numbers mean something else
                cause = f"this is IRSTLM's {text[:5]}, and not ARPA"
                raise self.fault(cause, "Convert it with `compile-lm --text=yes`")
            self.comments.append(text)
        while not (text := self._next_line()).startswith("\\") or not self.sizes:
            expected = f"ngram {len(self.sizes) + 1}"
            if not (counted := re.fullmatch(rf"(?i)ngram\s+{len(self.sizes) + 1}\s*=\s*(\d{{1,10}})", text)):
                raise self._misplaced(text, f"{expected}=COUNT")
            self.sizes.append(int(counted[1]))
        self._expect(text, "\\1-grams:")

    def fault(self, cause: str, mend: str, line: int | None = None) -> FormatError:
        """Return an error at a line, by default the last that was read."""
        return FormatError(self.name, int(line or self._line), cause, mend)

    def entries(self, n: int) -> Iterator[Entries]:
        """Yield the n-grams with their words' accents composed, unless that would make two words one."""
        parts: Iterable[Entries] = self._entries(n)
        if n == 1:
            parts = list(parts)
            words = b"".join(part.words for part in parts).decode().split(" ")
            spellings = respellings(words)
            if is_composed(" ".join(map(spellings.get, words, words))):
                self._spellings = {old.encode(): new.encode() for old, new in spellings.items()}
        return map(self._respelt, parts) if self._spellings else iter(parts)

    def _respelt(self, part: Entries) -> Entries:
        words = part.words.split(b" ")
        return part._replace(words=b" ".join(map(self._spellings.get, words, words)))

    def _entries(self, n: int) -> Iterator[Entries]:
        count, last = 0, n == len(self.sizes)
        while self._has_more():
            room = (len(self._data) - self._at) // (2 * n + 2) + 1
            lines, numbers = np.empty(room, np.int64), np.empty((2, room), np.float32)
            words = np.empty(len(self._data), np.uint8)
            self._at, self._line, rows, filled, fault = _parse(
                self._data, self._at, self._line, n, last, lines, numbers, words
            )
            count += rows
            if rows:
                yield Entries(lines[:rows], words[:filled].tobytes(), *numbers[:, :rows])
            if fault:
                raise self._bad_entry(fault, n)
            if self._at < len(self._data):
                break
        self._expect(self._next_line(), "\\end\\" if last else f"\\{n + 1}-grams:")
        if count != self.sizes[n - 1]:
            cause = f"the header counts {self.sizes[n - 1]:,} {n}-grams, and their section has {count:,}"
            raise self.fault(cause, f"If none is lost or extra, write ngram {n}={count} in the header")
        while last and (text := self._next_line()):  # this also reaches a compressed file's checksum
            if not text.startswith("#"):
                raise self.fault(f"{_shown(text)} follows \\end\\", "Keep one model in a file")

    def _has_more(self) -> bool:
        if self._at == len(self._data):
            self._data, self._at = next(self._blocks, b""), 0
        return bool(self._data)

    def _next_line(self) -> str:
        """Return the next line that is not blank, or nothing at the end of the file."""
        while self._has_more():
            start, self._at, self._line = self._at, self._data.index(b"\n", self._at) + 1, self._line + 1
            if text := self._data[start : self._at].strip():
                return text.decode()
        return ""

    def _expect(self, text: str, title: str) -> None:
        if text.lower() != title:
            raise self._misplaced(text, title)

    def _misplaced(self, text: str, expected: str) -> FormatError:
        if not text:
            return self.fault(f"the file ends before {expected}, so it is cut short", "Copy it again")
        return self.fault(f"this line should be {expected}, and it is {_shown(text)}", "Mend the line")

    def _bad_entry(self, fault: int, n: int) -> FormatError:
        fields = re.split("[ \t]+", self._next_line())
        shape = f"Write a log10 probability, {n} word{'s' * (n > 1)}, and any back-off weight"
        causes = {
            _NO_NUMBER: (f"{_shown(fields[0])} is not a number", shape),
            _POSITIVE: (f"{_shown(fields[0])} is above 0, so it is not a log probability", "Write its log10"),
            _FEW_WORDS: (f"this {n}-gram has {len(fields) - 1} of its words, so it may be cut short", shape),
            _NO_WEIGHT: (
                f"{_shown(' '.join(fields[n + 1 :]))} follows the words, and is not one number",
                shape,
            ),
            _LAST_WEIGHT: (f"{_shown(fields[-1])} is a back-off weight in the highest order", "Remove it"),
        }
        return self.fault(*causes[fault])


def _shown(text: str) -> str:
    return repr(text[:40]).replace("\\\\", "\\")


def write_arpa(
    path: PathLike,
    comment: str,
    sizes: Sequence[int],
    orders: Iterable[Iterable[tuple[list[Strings], Array, Array]]],
) -> None:
    """Write each order from batches of its columns of words, log probabilities and back-off weights."""
    with writing(path) as file:
        counts = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
        file.write(f"{comment}\\data\\\n{counts}".encode())
        for n, batches in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            for words, logs, back_offs in batches:
                ngram: list[str | Strings] = [" "] * (2 * n - 1)
                ngram[::2] = words
                weight: list[str | Strings] = ["\t", _numbers(back_offs)] if n < len(sizes) else []
                lines = Strings.join(_numbers(logs), "\t", *ngram, *weight, "\n")
                file.write(decode(lines.codes).encode("utf-8", "surrogatepass"))
        file.write(b"\n\\end\\\n")


def _numbers(logs: Array) -> Strings:
    column = decimals(np.where(logs == -np.inf, LOG_ZERO, logs), _PLACES)
    return Strings(column.codes, column.starts, column.ends - (_PLACES + 1) * (logs == np.round(logs)))


@inline
def _is_blank(byte: int) -> bool:
    return byte == 32 or byte == 9


@kernel
def _number(data: bytes, at: int) -> tuple[float, int]:
    """Read the field that begins here. Return its value, or NaN, and where the next field begins."""
    sign, value, digits, places = -1.0 if data[at] == ord("-") else 1.0, 0.0, 0, -1
    at += data[at] == ord("-") or data[at] == ord("+")
    while ord("0") <= data[at] <= ord("9") or (data[at] == ord(".") and places < 0):
        if data[at] == ord("."):
            places = 0
        else:
            value, digits, places = 10 * value + (data[at] - ord("0")), digits + 1, places + (places >= 0)
        at += 1
    places = max(places, 0)
    if digits and data[at] | 32 == ord("e"):
        step, exponent = 1 if data[at + 1] == ord("-") else -1, 0
        at += 1 + (data[at + 1] == ord("-") or data[at + 1] == ord("+"))
        digits = 0
        while ord("0") <= data[at] <= ord("9"):
            exponent, digits, at = min(10 * exponent + data[at] - ord("0"), 999), digits + 1, at + 1
        places += step * exponent
    value = value / (_POWERS[places] if 0 <= places < len(_POWERS) else 10.0**places) if digits else math.nan
    if (
        sign < 0
        and data[at] | 32 == ord("i")
        and data[at + 1] | 32 == ord("n")
        and data[at + 2] | 32 == ord("f")
    ):
        value = math.inf
        while data[at] > 32:
            at += 1
    if data[at] != 10 and not _is_blank(data[at]):
        value = math.nan
    while _is_blank(data[at]):
        at += 1
    return sign * value, at


@kernel
def _parse(
    data: bytes, at: int, line: int, n: int, last: bool, lines: Ints, numbers: Floats, words: Bytes
) -> tuple[int, int, int, int, int]:
    """Read whole lines up to a title or a fault. Return its place and line, what is filled, and the fault."""
    rows = filled = 0
    while at < len(data):
        start, written = at, filled
        while _is_blank(data[at]):
            at += 1
        if data[at] == ord("\\"):
            return start, line, rows, filled, _SOUND
        if data[at] != 10:
            log, at = _number(data, at)
            if not log <= 0:
                return start, line, rows, filled, _POSITIVE if log > 0 else _NO_NUMBER
            for _ in range(n):
                if data[at] == 10:
                    return start, line, rows, filled, _FEW_WORDS
                while data[at] != 10 and not _is_blank(data[at]):
                    words[written], written, at = data[at], written + 1, at + 1
                words[written], written = 32, written + 1
                while _is_blank(data[at]):
                    at += 1
            weight, at = (0.0, at) if data[at] == 10 else _number(data, at)
            if not weight < 1e38 or data[at] != 10:
                return start, line, rows, filled, _NO_WEIGHT
            if last and weight:
                return start, line, rows, filled, _LAST_WEIGHT
            lines[rows], numbers[0, rows], numbers[1, rows] = line + 1, log, weight
            rows, filled = rows + 1, written
        at, line = at + 1, line + 1
    return at, line, rows, filled, _SOUND
