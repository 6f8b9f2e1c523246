"""From text whose words are parted by white space to word ids, with a vocabulary that may grow.

A text becomes one stream: each word's id, and `BREAK` for each line break. So a long line can be
given in pieces that are cut at white space.

>>> numbering = Numbering()
>>> stream = numbering.add("to be or\\n\\nnot  to be\\n")
>>> stream.tolist(), numbering.words()
([0, 1, 2, -2, -2, 3, 0, 1, -2], ['to', 'be', 'or', 'not'])
>>> [part.tolist() for part in split_lines(stream)], numbering.find("be gone").tolist()
([[0, 1, 2, 3, 0, 1], [0, 3, 3, 6]], [1, -1])
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.jit import inline, kernel

Ids = NDArray[np.int32]
Bytes = NDArray[np.uint8]

UNSEEN, BREAK = -1, -2


def gaps_of(characters: str) -> int:
    """Return the set of characters that part words, as bits. None of them may be above the space."""
    return sum(1 << ord(character) for character in characters)


WHITE_SPACE, LINES = gaps_of(" \t\n\v\f\r"), gaps_of("\n")


class Numbering:
    """Numbers words as they first occur. Equal 64-bit hashes count as equal words.

    Many threads may `find` at once, while none adds.
    """

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._count = 0
        self._keys, self._offsets = np.empty(0, np.uint64), np.zeros(1, np.int64)
        self._slots, self._spelling = np.full(1, UNSEEN, np.int32), np.empty(0, np.uint8)
        self.add("\n".join(words), LINES)

    @staticmethod
    def spelled(spelling: Bytes) -> "Numbering":
        """Rebuild a numbering from its `spelling`."""
        numbering = Numbering()
        numbering._grow(int(np.count_nonzero(spelling == ord("\n"))))
        numbering.add(spelling.tobytes(), LINES)
        return numbering

    def __len__(self) -> int:
        return self._count

    @property
    def spelling(self) -> Bytes:
        """The words in UTF-8, each followed by a line break."""
        return self._spelling[: self._offsets[self._count]]

    @property
    def offsets(self) -> Ints:
        """Where each word begins in `spelling`, and where the last one's line ends."""
        return self._offsets[: self._count + 1]

    @property
    def hashes(self) -> Hashes:
        """The hash of each word, the same in every process."""
        return self._keys[: self._count]

    def words(self) -> list[str]:
        """Return the words in the order of their ids."""
        return str(self.spelling.data, "utf-8", "surrogatepass").split("\n")[:-1]

    def word(self, number: int) -> str:
        """Return the word that has this id."""
        start, stop = self.offsets[number : number + 2]
        return str(self._spelling[start : stop - 1].data, "utf-8", "surrogatepass")

    def select(self, ids: Array) -> "Numbering":
        """Return a numbering of these distinct words, in this order."""
        spelling = np.empty((self._offsets[ids + 1] - self._offsets[ids]).sum(), np.uint8)
        _gather(self._spelling, self._offsets, ids.astype(np.int64, copy=False), spelling)
        return Numbering.spelled(spelling)

    def find(self, text: str | bytes, gaps: int = WHITE_SPACE) -> Ids:
        """Return the text's stream, with `UNSEEN` for a word that has no id."""
        data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        return _find(data, gaps, self._slots, self._keys)

    def add(self, text: str | bytes, gaps: int = WHITE_SPACE) -> Ids:
        """Return the text's stream, giving each new word the next id."""
        data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        if (needed := self._offsets[self._count] + len(data) + 1) > len(self._spelling):
            self._spelling = _extended(self.spelling, 2 * needed)
        ids, at, done = np.empty(len(data), np.int32), 0, 0
        while at < len(data):
            if self._count == len(self._keys):
                self._grow(self._count + 1)
            tables = self._slots, self._keys, self._spelling, self._offsets
            at, done, self._count = _add(data, gaps, at, ids, done, self._count, *tables)
        return ids[:done].copy()

    def _grow(self, least: int) -> None:
        room = 1 << max(least, 255).bit_length()
        self._keys, self._offsets = _extended(self.hashes, room), _extended(self.offsets, room + 1)
        self._slots = np.full(2 * room, UNSEEN, np.int32)
        _refill(self._slots, self.hashes)


def split_lines(stream: Ids) -> tuple[Ids, Ints]:
    """Return the ids of a stream that ends with a `BREAK`, and the offsets of its lines."""
    breaks = np.flatnonzero(stream == BREAK)
    return stream[stream != BREAK], np.append(0, breaks - np.arange(len(breaks)))


def _extended(array: Array, size: int) -> Array:
    longer = np.empty(size, array.dtype)
    longer[: len(array)] = array
    return longer


@inline
def _is_gap(byte: int, gaps: int) -> bool:
    return byte <= 32 and (gaps >> byte) & 1 == 1


@inline
def _hash_word(data: bytes, gaps: int, at: int) -> tuple[np.uint64, int]:
    """Return the hash of the word that begins here, and where it ends."""
    state = np.uint64(0x243F6A8885A308D3)
    while at < len(data) and not _is_gap(data[np.uint64(at)], gaps):
        turned = (state << np.uint64(29)) | (state >> np.uint64(35))
        state = (turned ^ np.uint64(data[np.uint64(at)])) * np.uint64(0x9E3779B97F4A7C15)
        at += 1
    return state, at


@inline
def _slot_of(slots: Ids, keys: Hashes, key: np.uint64) -> np.uint64:
    """Probe linearly for the slot that holds this hash, or else is free."""
    mask = np.uint64(len(slots) - 1)
    slot = (key >> np.uint64(32)) & mask
    while slots[slot] >= 0 and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _find(data: bytes, gaps: int, slots: Ids, keys: Hashes) -> Ids:
    ids, at, done = np.empty(len(data), np.int32), 0, 0
    while at < len(data):
        if not _is_gap(data[at], gaps):
            key, at = _hash_word(data, gaps, at)
            ids[done] = slots[_slot_of(slots, keys, key)]
            done += 1
        if at < len(data) and data[at] == 10:
            ids[done] = BREAK
            done += 1
        at += 1
    return ids[:done]


@kernel
def _add(
    data: bytes,
    gaps: int,
    at: int,
    ids: Ids,
    done: int,
    count: int,
    slots: Ids,
    keys: Hashes,
    spelling: Bytes,
    offsets: Ints,
) -> tuple[int, int, int]:
    """Go on from byte `at` and id `done` until the text ends or `keys` is full; return all three counters."""
    while at < len(data) and count < len(keys):
        if not _is_gap(data[at], gaps):
            start = at
            key, at = _hash_word(data, gaps, at)
            slot = _slot_of(slots, keys, key)
            if slots[slot] < 0:
                slots[slot], keys[count], offsets[count + 1] = count, key, offsets[count] + at - start + 1
                for i in range(at - start):
                    spelling[offsets[count] + i] = data[start + i]
                count += 1
                spelling[offsets[count] - 1] = 10
            ids[done] = slots[slot]
            done += 1
        if at < len(data) and data[at] == 10:
            ids[done] = BREAK
            done += 1
        at += 1
    return at, done, count


@kernel
def _refill(slots: Ids, keys: Hashes) -> None:
    for number in range(len(keys)):
        slots[_slot_of(slots, keys, keys[number])] = number


@kernel
def _gather(spelling: Bytes, offsets: Ints, ids: Ints, out: Bytes) -> None:
    at = 0
    for number in ids:
        for i in range(offsets[number], offsets[number + 1]):
            out[at] = spelling[i]
            at += 1
