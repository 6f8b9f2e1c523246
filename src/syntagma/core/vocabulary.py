"""A fixed set of 64-bit hashes, each with a number. It never grows during use.

>>> Vocabulary(np.array([70, 50], np.uint64)).find(np.array([50, 60, 70], np.uint64)).tolist()
[1, -1, 0]
"""

import numpy as np

from syntagma.core.arrays import Hashes, Ints
from syntagma.core.jit import kernel


class Vocabulary:
    """Numbers distinct, well-mixed hashes by their place in `keys`, which is all that a model saves."""

    def __init__(self, keys: Hashes) -> None:
        self.keys = keys
        self._slots = np.full(4 << len(keys).bit_length(), -1, np.int64)
        _probe(keys, self._slots, keys, np.empty(len(keys), np.int64), True)

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, hashes: Hashes) -> Ints:
        """Return the number of each hash, or -1, in an array of the same shape."""
        ids = np.empty(hashes.shape, np.int64)
        _probe(self.keys, self._slots, hashes.ravel(), ids.ravel(), False)
        return ids


@kernel
def _probe(keys: Hashes, slots: Ints, hashes: Hashes, ids: Ints, insert: bool) -> None:
    """Find each hash by linear probing; with `insert`, the hashes are the keys and take their slots."""
    mask = len(slots) - 1
    for i in range(len(hashes)):
        slot = np.int64(hashes[i] >> np.uint64(24)) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != hashes[i]:
            slot = (slot + 1) & mask
        if insert:
            slots[slot] = i
        ids[i] = slots[slot]
