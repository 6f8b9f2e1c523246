r"""ARPA, the text format of back-off n-gram models.

    \data\
    ngram 1=3

    \1-grams:
    -0.5    rain    -0.3        log10 probability, n words, and perhaps a log10 back-off weight
    ...
    \end\

Fields are parted by tabs or spaces. Blank lines, and whatever comes before `\data\`, are passed over.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Floats, Hashes, Ints
from syntagma.core.errors import FormatError
from syntagma.core.files import PathLike, name_of, writing
from syntagma.core.jit import inline, kernel, plain_kernel
from syntagma.core.machine import prefetch
from syntagma.formats.decimals import LARGEST, ROOM, number_at, put_decimal
from syntagma.formats.lines import saved_blocks
from syntagma.text.numbering import Bytes, Ids, Numbering, chunk_at, gaps_of, word_at

LOG_ZERO = -99  # what the format writes for the log of 0
CHARACTERS, NO_START, NO_END = "# tokens: characters", "# start: no", "# end: no"  # others pass over these

_PREAMBLE = 10_000  # the most lines before \data\
_PLACES = 7
_GAPS = gaps_of(" \t")  # so a word may hold a form feed
_SOUND, _NO_NUMBER, _POSITIVE, _FEW_WORDS, _NO_WEIGHT, _LAST_WEIGHT = range(6)
_u = np.uint64


class Entries(NamedTuple):
    """Some n-grams of one order."""

    lines: Ints
    hashes: Hashes  # a column for each, of its words' hashes in a `Numbering`
    numbers: Floats  # a row for each: its log10 probability and back-off weight
    words: bytes  # of 1-grams only, each on a line


class ArpaReader:
    """Reads the header at once. Then call `entries` for each order in turn."""

    def __init__(self, path: PathLike) -> None:
        self.name, self._blocks = name_of(path), map(str.encode, saved_blocks(path))
        self._data, self._at, self._line = b"", 0, 0  # `_line` counts the lines before byte `_at`
        self.comments: list[str] = []
        self.sizes: list[int] = []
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

    def fields(self, line: int) -> list[str]:
        """Return the fields of a line of the last `Entries`."""
        text = self._data[: self._at].split(b"\n")[line - self._line - 2]
        return re.split("[ \t]+", text.strip(b" \t").decode())

    def entries(self, n: int) -> Iterator[Entries]:
        """Yield the n-grams."""
        count, last = 0, n == len(self.sizes)
        while self._has_more():
            room = (len(self._data) - self._at) // (2 * n + 2) + 1
            lines, hashes = np.empty(room, np.int64), np.empty((n, room), np.uint64)
            numbers, words = np.empty((room, 2), np.float32), np.empty(len(self._data) * (n == 1), np.uint8)
            self._at, self._line, rows, filled, fault = _parse(
                self._data, self._at, self._line, last, lines, hashes, numbers, words
            )
            count += rows
            if rows:
                spelled = words[:filled].tobytes()
                yield Entries(lines[:rows].copy(), hashes[:, :rows], numbers[:rows].copy(), spelled)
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
    comments: Iterable[str],
    sizes: Sequence[int],
    numbering: Numbering,
    batches: Iterable[tuple[Ids, Array]],
) -> None:
    """Each batch has a row of word ids for each n-gram, and a row of its log10 probability and any weight."""
    sections = groupby(batches, lambda batch: batch[0].shape[1])
    with writing(path) as file:
        counts = (f"ngram {n}={size}" for n, size in enumerate(sizes, 1))
        file.write("\n".join([*comments, "\\data\\", *counts, ""]).encode())
        for n, size in enumerate(sizes, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            for words, numbers in next(sections)[1] if size else ():
                numbers = np.ascontiguousarray(numbers, np.float64)
                file.write(_lines(numbering.spelling, numbering.offsets, words, numbers).data)
        file.write(b"\n\\end\\\n")


@inline
def _put_log(out: Bytes, at: int, log: float) -> int:
    log = LOG_ZERO if log == -np.inf else min(max(log, 1 - LARGEST), LARGEST - 1)
    return put_decimal(out, at, log, 0) if log == np.floor(log) else put_decimal(out, at, log, _PLACES)


@kernel
def _lines(spelling: Bytes, offsets: Ints, words: Ids, numbers: Doubles) -> Bytes:
    size = (2 * ROOM + 2) * len(words) + 8
    for word in words.ravel():
        size += offsets[_u(word + 1)] - offsets[_u(word)]
        prefetch(spelling, offsets[_u(word)])
    out = np.empty(size, np.uint8)
    return out[: _write(spelling, offsets, words, numbers, out)]


@plain_kernel
def _write(spelling: Bytes, offsets: Ints, words: Ids, numbers: Doubles, out: Bytes) -> int:
    """Write a line for each n-gram, and return where they end."""
    at = 0
    for row in range(len(words)):
        at, gap = _put_log(out, at, numbers[row, 0]), ord("\t")
        for place in range(words.shape[1]):
            start, stop = offsets[_u(words[row, place])], offsets[_u(words[row, place] + 1)]
            out[_u(at)], gap, done = gap, ord(" "), 0
            while done < stop - start - 1:  # eight bytes at a time, of which the next field overwrites some
                chunk, target = chunk_at(spelling, start + done), _u(at + 1 + done)
                for i in range(8):
                    out[target + _u(i)] = chunk >> _u(8 * i)
                done += 8
            at += stop - start
        if numbers.shape[1] > 1:
            out[_u(at)] = ord("\t")
            at = _put_log(out, at + 1, numbers[row, 1])
        out[_u(at)], at = ord("\n"), at + 1
    return at


@inline
def _next_field(data: bytes, at: int) -> int:
    while data[_u(at)] == 32 or data[_u(at)] == 9:
        at += 1
    return at


@plain_kernel
def _parse(
    data: bytes, at: int, line: int, last: bool, lines: Ints, hashes: Hashes, numbers: Floats, words: Bytes
) -> tuple[int, int, int, int, int]:
    """Read whole lines up to a title or a fault. Return its place and line, what is filled, and the fault."""
    rows = filled = 0
    while at < len(data):
        start, at = at, _next_field(data, at)
        if data[at] == ord("\\"):
            return start, line, rows, filled, _SOUND
        if data[at] != 10:
            log, end = number_at(data, at)
            at = _next_field(data, end)
            if not log <= 0 or (at == end and data[at] != 10):
                return start, line, rows, filled, _POSITIVE if log > 0 and at > end else _NO_NUMBER
            for place in range(len(hashes)):
                if data[_u(at)] == 10:
                    return start, line, rows, filled, _FEW_WORDS
                hashes[place, _u(rows)], end = word_at(data, at, _GAPS)
                if len(words):
                    for i in range(at, end + 1):
                        words[filled], filled = data[i] if i < end else 10, filled + 1
                at = _next_field(data, end)
            weight, end = (0.0, at) if data[at] == 10 else number_at(data, at)
            at = _next_field(data, end)
            if not weight < 1e38 or data[at] != 10:
                return start, line, rows, filled, _NO_WEIGHT
            if last and weight:
                return start, line, rows, filled, _LAST_WEIGHT
            lines[rows], numbers[rows, 0], numbers[rows, 1], rows = line + 1, log, weight, rows + 1
        at, line = at + 1, line + 1
    return at, line, rows, filled, _SOUND
