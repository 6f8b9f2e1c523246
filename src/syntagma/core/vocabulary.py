"""A fixed set of 64-bit hashes, each with a number. It never grows during use.

>>> Vocabulary(np.array([70, 50], np.uint64)).find(np.array([50, 60, 70], np.uint64)).tolist()
[1, -1, 0]
"""

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import prefetch

_AHEAD = 8  # hashes whose slots are on their way into the cache


class Vocabulary:
    """Numbers distinct hashes by their place in `keys`, which is all that a model saves."""

    def __init__(self, keys: Hashes) -> None:
        self.keys = keys
        self.slots = _numbered(keys)[0]

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, hashes: Hashes) -> Ints:
        """Return the number of each hash, or -1, in an array of the same shape."""
        ids = np.empty(hashes.shape, np.int64)
        find_in(self.keys, self.slots, hashes.ravel(), ids.ravel())
        return ids


def distinct(keys: Hashes) -> tuple[Ints, Ints]:
    """Return where each distinct key first stands, and each key's number among those.

    >>> distinct(np.array([70, 50, 70, 60], np.uint64))
    (array([0, 1, 3]), array([0, 1, 0, 2]))
    """
    return _numbered(keys)[1:]


def _numbered(keys: Hashes) -> tuple[Array, Ints, Ints]:
    """Return a table whose slots hold 1 + the first place of a key, or 0; then what `distinct` does."""
    slots = np.zeros(4 << len(keys).bit_length(), np.uint32)
    firsts, ids = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    return slots, firsts[: _insert(keys, slots, firsts, ids)], ids


@inline
def _home(slots: Array, key: np.uint64) -> np.uint64:
    return (key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline
def _slot(keys: Hashes, slots: Array, key: np.uint64) -> np.uint64:
    """Return the slot that holds a key, or the empty one that would, by linear probing."""
    slot = _home(slots, key)
    while slots[slot] and keys[slots[slot] - np.uint64(1)] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def _insert(keys: Hashes, slots: Array, firsts: Ints, ids: Ints) -> int:
    count = 0
    for i in range(len(keys)):
        slot = _slot(keys, slots, keys[i])
        if slots[slot]:
            ids[i] = ids[slots[slot] - np.uint64(1)]
        else:
            slots[slot], firsts[count], ids[i] = i + 1, i, count
            count += 1
    return count


@kernel
def find_in(keys: Hashes, slots: Array, hashes: Hashes, ids: Ints) -> None:
    """Do `Vocabulary.find` inside a kernel. Each slot, and then its key, is asked for ahead of time."""
    for i in range(len(hashes) + 2 * _AHEAD):
        near, now = i - _AHEAD, i - 2 * _AHEAD
        if i < len(hashes):
            prefetch(slots, _home(slots, hashes[np.uint64(i)]))
        if 0 <= near < len(hashes):
            prefetch(keys, np.int64(slots[_home(slots, hashes[np.uint64(near)])]) - 1)
        if now >= 0:
            ids[np.uint64(now)] = np.int64(slots[_slot(keys, slots, hashes[np.uint64(now)])]) - 1
