"""A column of strings, held as spans of one array of code points.

Selecting rows copies no text, so a column of tags is a selection from the tag set, and a column
read from a file points into the file's text. Readers and writers are built from whole columns.

>>> tags = Strings.of(["NOUN", "VERB"])[np.array([0, 1, 0])]
>>> Strings.join(Strings.of(["Owls", "hunt", "mice"]), "/", tags, " ").text()
'Owls/NOUN hunt/VERB mice/NOUN '
"""

import codecs
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, overload

import numpy as np

from syntagma.core.arrays import Array, Bools, Codes, Hashes, Ints, offsets_of
from syntagma.core.jit import kernel
from syntagma.core.normal_forms import normalize
from syntagma.core.vocabulary import distinct


def encode(text: str) -> Codes:
    """Return the code points of a string."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode(codes: Codes) -> str:
    """Return the string of some code points."""
    return codecs.utf_32_le_decode(codes, "surrogatepass", True)[0]  # type: ignore[arg-type]


@dataclass(slots=True, eq=False)  # never changed, but a frozen one takes three times as long to make
class Strings:
    """Row `i` is `codes[starts[i]:ends[i]]`. Rows may overlap and come in any order."""

    codes: Codes
    starts: Ints
    ends: Ints

    @staticmethod
    def of(strings: Iterable[str]) -> "Strings":
        """Make a column from Python strings."""
        strings = list(strings)
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return Strings.packed(encode("".join(strings)), offsets_of(lengths))

    @staticmethod
    def packed(codes: Codes, offsets: Ints) -> "Strings":
        """Make a column whose rows follow each other."""
        return Strings(codes, offsets[:-1], offsets[1:])

    @staticmethod
    def numbers(values: Ints) -> "Strings":
        """Write whole numbers in decimal; -1 is written `_`."""
        return _small_numbers()[values] if values.max(initial=0) < _SMALL else _decimal(values)

    @staticmethod
    def repeat(text: str, rows: int) -> "Strings":
        """Make a column that holds one string in every row."""
        starts = np.zeros(rows, np.int64)
        return Strings(_literal(text), starts, starts + len(text))

    @staticmethod
    def join(*parts: "Strings | str") -> "Strings":
        """Join columns, and strings that are the same for all rows, row by row. The result is packed."""
        rows = next(len(part) for part in parts if isinstance(part, Strings))
        columns: list[Strings] = []
        suffixes: list[str] = []  # a string is copied together with the column before it
        for part in parts:
            if isinstance(part, str) and columns:
                suffixes[-1] += part
            else:
                columns.append(Strings.repeat(part, rows) if isinstance(part, str) else part)
                suffixes.append("")
        lengths = columns[0].lengths + len("".join(suffixes))
        for column in columns[1:]:
            lengths += column.lengths
        offsets = offsets_of(lengths)
        codes, cursors = np.empty(offsets[-1], np.uint32), offsets[:-1].copy()
        for column, suffix in zip(columns, suffixes, strict=True):
            _append(column.codes, column.starts, column.ends, _literal(suffix), codes, cursors)
        return Strings.packed(codes, offsets)

    @staticmethod
    def concatenate(columns: Sequence["Strings"]) -> "Strings":
        """Put the rows of several columns after each other."""
        packs = [Strings.join(column) for column in columns]
        lengths = np.concatenate([pack.lengths for pack in packs])
        return Strings.packed(np.concatenate([pack.codes for pack in packs]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: Array | slice) -> "Strings": ...
    def __getitem__(self, rows: int | Array | slice) -> "str | Strings":
        if isinstance(rows, _SEVERAL):
            return Strings(self.codes, self.starts[rows], self.ends[rows])
        return decode(self.codes[self.starts[rows] : self.ends[rows]])

    def __iter__(self) -> Iterator[str]:
        if len(self) > _SMALL:
            *rows, _ = decode(Strings.join(self, "\0").codes).split("\0")
            if len(rows) == len(self):  # no row holds the separator
                return iter(rows)
        near = self._compact()
        return map(decode(near.codes).__getitem__, map(slice, near.starts.tolist(), near.ends.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Strings.of, (list(self),)

    @property
    def lengths(self) -> Ints:
        """The number of code points in each row."""
        return self.ends - self.starts

    def text(self) -> str:
        """Return all the rows as one string."""
        return decode(Strings.join(self).codes)

    def grouped(self, offsets: Ints) -> "Strings":
        """Join each group of rows into one row. The rows must be packed, as those from `join` are."""
        return Strings.packed(self.codes, np.append(self.starts, len(self.codes))[offsets])

    def composed(self) -> "Strings":
        """Return the rows in Unicode's normal form C."""
        if unicodedata.is_normalized("NFC", decode(self._compact().codes)):  # then so is any stretch of it
            return self
        return self.map(lambda row: normalize("NFC", row))

    def where(self, keep: Bools) -> "Strings":
        """Empty the rows that are not kept."""
        return Strings(self.codes, self.starts, np.where(keep, self.ends, self.starts))

    def extended(self, more: "Strings") -> "Strings":
        """Return these rows and then some more. Unlike `concatenate`, it need not pack them."""
        first, second = self._compact(), more._compact()
        return Strings(
            np.concatenate((first.codes, second.codes)),
            np.concatenate((first.starts, second.starts + len(first.codes))),
            np.concatenate((first.ends, second.ends + len(first.codes))),
        )

    def replace(self, rows: Ints, values: "Strings") -> "Strings":
        """Return a column in which `rows` hold `values`."""
        order = np.arange(len(self))
        order[rows] = np.arange(len(self), len(self) + len(values))
        return self.extended(values)[order]

    def _compact(self) -> "Strings":
        """Return the same rows, copied out if they are a small part of their `codes`."""
        return self if len(self.codes) < _SMALL + 8 * len(self.starts) else Strings.join(self)

    def hashes(self) -> Hashes:
        """Return a 64-bit hash of each row, the same in every process. Equal hashes count as equal rows."""
        hashes = np.empty(len(self), np.uint64)
        hash_spans(self.codes, self.starts, self.ends, hashes)
        return hashes

    def types(self) -> tuple[list[str], Ints]:
        """Return the distinct strings in sorted order, and each row's place among them.

        >>> Strings.of(["to", "be", "to"]).types()
        (['be', 'to'], array([1, 0, 1]))
        """
        firsts, ids = distinct(self.hashes())
        names = list(self[firsts])
        order = sorted(range(len(names)), key=names.__getitem__)
        return [names[i] for i in order], np.argsort(order)[ids]

    def map(self, function: Callable[[str], str]) -> "Strings":
        """Apply a function once to each distinct string."""
        firsts, ids = distinct(self.hashes())
        return Strings.of(map(function, self[firsts]))[ids]

    def apply(self, function: Callable[[str], Any], dtype: type) -> Array:
        """Apply a function that gives a number or a truth value once to each distinct string."""
        firsts, ids = distinct(self.hashes())
        return np.array(list(map(function, self[firsts])), dtype)[ids]


_SMALL = 1 << 12
_SEVERAL = np.ndarray, slice
_literal = lru_cache(256)(encode)


@cache
def _small_numbers() -> Strings:
    return _decimal(np.append(np.arange(_SMALL), -1))


def _decimal(values: Ints) -> Strings:
    powers = 10 ** np.arange(len(str(values.max())))
    codes = (values[:, None] // powers[::-1] % 10 + ord("0")).astype(np.uint32)
    codes[values < 0, -1] = ord("_")
    ends = np.arange(1, len(values) + 1) * len(powers)
    return Strings(codes.ravel(), ends - powers[1:].searchsorted(values, "right") - 1, ends)


@kernel
def _append(codes: Codes, starts: Ints, ends: Ints, suffix: Codes, out: Codes, cursors: Ints) -> None:
    """Copy each row and the suffix to `out` at that row's cursor, and move the cursor past them."""
    for row in range(len(starts)):
        source, target = np.uint64(starts[row]), np.uint64(cursors[row])  # unsigned: no wrap-round test
        size = np.uint64(ends[row]) - source
        for i in range(size):
            out[target + i] = codes[source + i]
        for i in range(np.uint64(len(suffix))):
            out[target + size + i] = suffix[i]
        cursors[row] = target + size + np.uint64(len(suffix))


@kernel
def hash_spans(codes: Codes, starts: Ints, ends: Ints, out: Hashes) -> None:
    """Multiply and shift, once for each code point. Saved models depend on these exact values."""
    for row in range(len(starts)):
        state = np.uint64(0x243F6A8885A308D3)
        for i in range(starts[row], ends[row]):
            state = (state ^ np.uint64(codes[np.uint64(i)])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(32)
        out[row] = state
