"""A column of long strings, held as UTF-8 in a quarter of the room that `Strings` takes.

>>> texts = Utf8.concatenate([Utf8.of(["naïve", ""]), Utf8.of(["Bayes"])])
>>> texts[2], list(texts.select(np.array([True, False, True]))), texts.offsets.tolist()
('Bayes', ['naïve', 'Bayes'], [0, 6, 6, 11])
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools, Ints, lengths_of, offsets_of
from syntagma.core.model import require

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, slots=True, eq=False)
class Utf8:
    """Row `i` is `data[offsets[i]:offsets[i + 1]]`. Zeros follow, so a kernel may read 8 bytes at a time."""

    data: Bytes
    offsets: Ints

    @staticmethod
    def of(strings: Iterable[str]) -> "Utf8":
        """Make a column from Python strings."""
        rows = list(map(str.encode, strings, repeat("utf-8"), repeat("surrogatepass")))
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        rows.append(_padding(int(offsets[-1])))
        return Utf8(np.frombuffer(bytearray().join(rows), np.uint8), offsets)

    @staticmethod
    def concatenate(columns: Sequence["Utf8"]) -> "Utf8":
        """Put the rows of several columns after each other."""
        lengths = np.concatenate([lengths_of(column.offsets) for column in columns])
        return _joined([column.data[: column.offsets[-1]] for column in columns], lengths)

    def select(self, keep: Bools) -> "Utf8":
        """Return the rows that are kept."""
        runs = self.offsets[np.flatnonzero(np.diff(keep, prepend=False, append=False))].reshape(-1, 2)
        return _joined([self.data[start:end] for start, end in runs.tolist()], lengths_of(self.offsets)[keep])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self.data.data[self.offsets[row] : self.offsets[row + 1]], "utf-8", "surrogatepass")

    def __iter__(self) -> Iterator[str]:
        data = self.data.tobytes()
        return (data[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise(self.offsets.tolist()))

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        return {"data": self.data, "offsets": self.offsets}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Utf8":
        """Undo `pack`."""
        data, offsets = arrays["data"], arrays["offsets"]
        require(data.dtype == np.uint8 and offsets.dtype == np.int64, "bytes and their offsets")
        require(offsets.ndim == 1 and offsets[0] == 0 and (lengths_of(offsets) >= 0).all(), "rows in order")
        require(data.shape == (offsets[-1] + len(_padding(int(offsets[-1]))),), "the bytes of every row")
        return Utf8(data, offsets)


def _padding(size: int) -> bytes:
    return bytes(8 + -size % 8)


def _joined(pieces: list[Bytes], lengths: Ints) -> Utf8:
    offsets = offsets_of(lengths)
    return Utf8(np.concatenate([*pieces, np.frombuffer(_padding(int(offsets[-1])), np.uint8)]), offsets)
