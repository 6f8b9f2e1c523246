"""An array that moves to a temporary file when it outgrows its share of memory.

>>> shelf = Shelf(np.int32, room=8)
>>> shelf.append(np.array([1, 2])), shelf.spilled, shelf.append(np.array([3])), shelf.spilled
(None, False, None, True)
>>> shelf.get(1, 9).tolist()
[2, 3]
"""

import tempfile
import weakref
from typing import IO, Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.core.errors import SyntagmaError


class Shelf:
    """Flat items of one type. The file has no name, so it goes when the process does, however that ends."""

    def __init__(self, dtype: Any, room: int, expected: int = 0) -> None:
        self._dtype, self._length = np.dtype(dtype), 0
        self._room = room // self._dtype.itemsize if expected * self._dtype.itemsize <= room else 0
        self._held = np.empty(min(expected, self._room), dtype)
        self._file: IO[bytes] | None = None

    @staticmethod
    def holding(items: Array) -> "Shelf":
        """Take an array as it is."""
        shelf = Shelf(items.dtype, items.nbytes)
        shelf._held, shelf._length = items.reshape(-1), items.size
        return shelf

    def __len__(self) -> int:
        return self._length

    @property
    def spilled(self) -> bool:
        """Whether the items are in a file."""
        return self._file is not None

    @property
    def memory(self) -> int:
        """The bytes that are not."""
        return self._held.nbytes

    def append(self, items: Array) -> None:
        """Put items after all the others."""
        self.put(self._length, items)

    def put(self, at: int, items: Array) -> None:
        """Put items at any place."""
        stop = at + items.size
        if stop > self._room:
            self._spill()
        if self._file:
            self._write(self._file, at, np.ascontiguousarray(items, self._dtype))
        else:
            if stop > len(self._held):
                held, self._held = self.array(), np.empty(min(2 * stop, self._room), self._dtype)
                self._held[: len(held)] = held
            self._held[at:stop].reshape(items.shape)[:] = items
        self._length = max(self._length, stop)

    def get(self, start: int, stop: int) -> Array:
        """Return a slice, which must not be changed."""
        if not self._file:
            return self.array()[start:stop]
        items = np.empty(min(stop, self._length) - start, self._dtype)
        self._file.seek(start * self._dtype.itemsize)
        self._file.readinto(items.data)  # type: ignore[attr-defined]
        return items

    def array(self) -> Array:
        """Return all the items, mapped if they are in a file."""
        if self._file:
            return np.asarray(np.memmap(self._file, self._dtype, "r+"))
        return self._held[: self._length]

    def _spill(self) -> None:
        if not self._file:
            held, self._held = self.array(), np.empty(0, self._dtype)
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.raw.close)
            self._write(self._file, 0, held)

    def _write(self, file: IO[bytes], at: int, items: Array) -> None:
        try:
            file.seek(at * self._dtype.itemsize)
            file.write(items.reshape(-1).data)
            file.flush()
        except OSError as error:
            cause = f"{tempfile.gettempdir()}: temporary work cannot be kept here ({error.strerror})"
            raise SyntagmaError(f"{cause}. Name another folder in TMPDIR, or allow more memory.") from None
