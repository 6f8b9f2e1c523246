"""How alike two texts are.

>>> similarity("owl mouse mouse barn barn", "Owl owl mouse barn barn") == 8 / 9
True
>>> similarity([1, 2, 2], [2, 4, 4], "euclidean"), similarity("tide", "diet", "ratcliff-obershelp")
(3.0, 0.25)
"""

import math
from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Codes, Doubles
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.jit import kernel
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import encode
from syntagma.text.terms import Terms

METHODS = ("cosine", "euclidean", "ratcliff-obershelp")
LONGEST = 100_000  # characters in a text for Ratcliff/Obershelp, whose time grows with the square

Comparable = str | Sequence[float]


def similarity(first: Comparable, second: Comparable, method: str = "cosine") -> float:
    """Compare two texts, or two vectors.

    For `cosine` and `euclidean`, a text is the counts of its terms; the latter is a distance, so 0 is alike.
    `ratcliff-obershelp` is the share of characters that lie in common substrings, and heeds case.
    """
    if method not in METHODS:
        raise OptionError(f"there is no method {method!r}. Take one of: {', '.join(METHODS)}.")
    if method == "ratcliff-obershelp":
        a, b = _characters(first), _characters(second)
        return 2 * _matched(a, b) / (len(a) + len(b)) if len(a) + len(b) else 1.0
    u, v = _vectors(first, second)
    if method == "euclidean":
        return math.sqrt((u - v) @ (u - v))
    return float(u @ v) / (math.sqrt((u @ u) * (v @ v)) or 1)


def _vectors(first: Comparable, second: Comparable) -> list[Doubles]:
    if isinstance(first, str) and isinstance(second, str):
        terms = Terms.of([first, second])
        halves = np.split(terms.ids, terms.offsets[1:2])
        return [np.bincount(ids, minlength=len(terms.types)).astype(float) for ids in halves]
    if isinstance(first, str) or isinstance(second, str) or len(first) != len(second):
        raise SyntagmaError("these cannot be compared. Give two texts, or two vectors of one length.")
    return [np.array(first, float), np.array(second, float)]


def _characters(text: Comparable) -> Codes:
    if not isinstance(text, str) or len(text) > LONGEST:
        raise SyntagmaError(
            f"Ratcliff/Obershelp takes texts of up to {LONGEST:,} characters. Use the cosine."
        )
    return encode(normalize("NFC", text))


@kernel
def _matched(a: Codes, b: Codes) -> int:
    """Match the longest common substring, then what lies on either side of it, and count the characters.

    Of equally long substrings the earliest in `a` wins, and then the earliest in `b`.
    """
    runs = np.empty((2, len(b) + 1), np.int32)  # the lengths of matches that end at a[i - 1], and at a[i]
    total, waiting = 0, [(0, len(a), 0, len(b), min(len(a), len(b)))]
    while waiting:
        a_start, a_end, b_start, b_end, most = waiting.pop()
        part, longest, a_stop, b_stop = b[b_start:b_end], 0, 0, 0
        runs[:, : len(part) + 1] = 0
        for i in range(a_start, a_end):
            before, now, letter, top = runs[i & 1], runs[~i & 1][1:], a[i], np.int32(0)
            for j in range(len(part)):
                now[j] = run = np.int32(before[j] + 1 if part[j] == letter else 0)
                top = max(top, run)
            if top > longest:
                longest, a_stop, b_stop = int(top), i + 1, b_start + 1
                while now[b_stop - b_start - 1] != top:
                    b_stop += 1
                if longest == most:  # a part holds no longer match than the whole did
                    break
        if longest:
            total += longest
            waiting.append((a_start, a_stop - longest, b_start, b_stop - longest, longest - 1))
            waiting.append((a_stop, a_end, b_stop, b_end, longest))
    return total
