"""From text whose words are parted by white space to word ids, with a vocabulary that may grow.

A text becomes one stream: each word's id, and `BREAK` for each line break. So a long line can be
given in pieces that are cut at white space.

>>> numbering = Numbering()
>>> stream = numbering.add("to be or\\n\\nnot  to be\\n")
>>> stream.tolist(), numbering.words()
([0, 1, 2, -2, -2, 3, 0, 1, -2], ['to', 'be', 'or', 'not'])
>>> numbering.find("be gone").tolist()
[1, -1]
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import eight_bytes, prefetch, trailing_zeros

Ids = NDArray[np.int32]
Bytes = NDArray[np.uint8]

UNSEEN, BREAK = -1, -2

_u = np.uint64
SEED, ONES = _u(0x243F6A8885A308D3), _u(0x0101010101010101)
_AHEAD = 12  # words between asking for memory and reading it


def gaps_of(characters: str) -> int:
    """Return the line break and these characters, none above the space, as the bits that part words."""
    return sum(1 << ord(character) for character in {*characters, "\n"})


WHITE_SPACE, LINES = gaps_of(" \t\v\f\r"), gaps_of("")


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

    @property
    def table(self) -> tuple[Ids, Hashes]:
        """What `find_words` takes, until a word is added."""
        return self._slots, self._keys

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
        return find_words(data, gaps, self.table)

    def add(self, text: str | bytes, gaps: int = WHITE_SPACE) -> Ids:
        """Return the text's stream, giving each new word the next id."""
        data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        if (needed := self._offsets[self._count] + len(data) + 1) > len(self._spelling):
            self._spelling = _extended(self.spelling, 2 * needed)
        scan = _scan(data, gaps)
        ids, done = np.empty(len(scan[0]), np.int32), 0
        while done < len(ids):
            if self._count == len(self._keys):
                self._grow(self._count + 1)
            tables = self._slots, self._keys, self._spelling, self._offsets
            done, self._count = _add(data, gaps, scan, ids, done, self._count, tables)
        return ids

    def _grow(self, least: int) -> None:
        room = 1 << max(least, 255).bit_length()
        self._keys, self._offsets = _extended(self.hashes, room), _extended(self.offsets, room + 1)
        self._slots = np.full(4 * room, UNSEEN, np.int32)
        _refill(self._slots, self.hashes)


def _extended(array: Array, size: int) -> Array:
    longer = np.empty(size, array.dtype)
    longer[: len(array)] = array
    return longer


@inline
def chunk_at(data: bytes | Bytes, at: int) -> np.uint64:
    """Return the next eight bytes. Past its end, a text is taken to go on with line breaks."""
    chunk = ONES * _u(10)
    if at + 8 <= len(data):
        chunk = eight_bytes(data, at)
    else:
        for i in range(len(data) - 1, at - 1, -1):
            chunk = chunk << _u(8) | _u(data[i])
    return chunk


@inline
def word_at(data: bytes, at: int, gaps: int) -> tuple[np.uint64, int]:
    """Return the hash of the word that begins here, and its end. Saved models depend on these hashes.

    Eight bytes are taken at a time, so that most words cost no branch that depends on their length.
    """
    state = SEED
    while True:
        chunk = chunk_at(data, at)
        low = (chunk - ONES * _u(33)) & ~chunk & ONES * _u(128)  # marks the first byte that is 32 or less
        if not low:
            state, at = mixed(state, chunk), at + 8
            continue
        bits = trailing_zeros(low) - _u(7)
        byte = chunk >> bits & _u(255)
        state, at = mixed(state, chunk & ((_u(1) << bits) - _u(1))), at + int(np.int64(bits >> _u(3)))
        if gaps >> np.int64(byte) & 1:
            return state | _u(1), at
        state, at = mixed(state, byte), at + 1  # a control character inside a word


@kernel
def _scan(data: bytes, gaps: int) -> tuple[Hashes, Ints]:
    """Return the hash and the start of each word. A line break is a word whose hash is 0."""
    hashes, starts = np.empty(len(data) + 1, np.uint64), np.empty(len(data) + 1, np.int64)
    start, count = 0, _u(0)
    while start < len(data):
        hashes[count], end = word_at(data, start, gaps)
        starts[count], count, start = start, count + _u(end > start), end + 1
        if end < len(data) and data[end] == 10:
            hashes[count], count = 0, count + _u(1)
    return hashes[:count], starts[:count]


@inline
def mixed(state: np.uint64, chunk: np.uint64) -> np.uint64:
    """Return a hash that has taken in eight more bytes."""
    state = (state ^ chunk) * _u(0x9E3779B97F4A7C15)
    state = (state ^ state >> _u(32)) * _u(0xD6E8FEB86659FD93)
    return state ^ state >> _u(32)


@inline
def _slot_of(slots: Ids, keys: Hashes, key: np.uint64) -> np.uint64:
    """Probe linearly for the slot that holds this hash, or else is free."""
    mask = _u(len(slots) - 1)
    slot = key >> _u(8) & mask
    while slots[slot] >= 0 and keys[np.uint32(slots[slot])] != key:
        slot = (slot + _u(1)) & mask
    return slot


@inline
def _look_ahead(slots: Ids, keys: Hashes, hashes: Hashes, i: int) -> None:
    if i + 2 * _AHEAD < len(hashes):
        mask = _u(len(slots) - 1)
        prefetch(slots, hashes[_u(i + 2 * _AHEAD)] >> _u(8) & mask)
        prefetch(keys, slots[hashes[_u(i + _AHEAD)] >> _u(8) & mask])


@kernel
def find_words(data: bytes, gaps: int, table: tuple[Ids, Hashes]) -> Ids:
    """`Numbering.find`, for kernels."""
    (slots, keys), (hashes, _) = table, _scan(data, gaps)
    ids = np.empty(len(hashes), np.int32)
    for i in range(len(hashes)):
        _look_ahead(slots, keys, hashes, i)
        ids[i] = slots[_slot_of(slots, keys, hashes[i])] if hashes[i] else BREAK
    return ids


@kernel
def _add(
    data: bytes,
    gaps: int,
    scan: tuple[Hashes, Ints],
    ids: Ids,
    done: int,
    count: int,
    tables: tuple[Ids, Hashes, Bytes, Ints],
) -> tuple[int, int]:
    """Go on from word `done` until the text ends or the tables are full. Return `done` and `count`."""
    (hashes, starts), (slots, keys, spelling, offsets) = scan, tables
    while done < len(hashes) and count < len(keys):
        _look_ahead(slots, keys, hashes, done)
        key = hashes[done]
        slot = _slot_of(slots, keys, key)
        if key and slots[slot] < 0:
            at, end = starts[done], offsets[count]
            while at < len(data) and not (data[at] <= 32 and gaps >> data[at] & 1):
                spelling[end], at, end = data[at], at + 1, end + 1
            slots[slot], keys[count], spelling[end], offsets[count + 1] = count, key, 10, end + 1
            count += 1
        ids[done] = slots[slot] if key else BREAK
        done += 1
    return done, count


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
