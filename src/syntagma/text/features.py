"""Features of words as 64-bit hashes: the folded form, its affixes and its shape.

Saved models depend on the exact values.

>>> ing, shape = describe(Strings.of(["Going", "coming", "Came"]), [suffix(3), SHAPE], Characters.current()).T
>>> bool(ing[0] == ing[1] != ing[2]), bool(shape[0] == shape[2] != shape[1])
(True, True)
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syntagma.core.arrays import Codes, Hashes, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.strings import Strings
from syntagma.text.characters import DIGIT, MARK, UNSPACED, Characters, Kinds

# A template is (front, back): that many folded characters from each end of the word. Words that
# have nothing left between the two share one value. These two templates are special:
FORM = (-1, 0)  # the whole folded form
SHAPE = (-2, 0)  # kinds of character, such as Xxx-dddd: runs are cut to 2 letters or 4 digits


def prefix(length: int) -> tuple[int, int]:
    """Return the template of a word's first characters."""
    return length, 0


def suffix(length: int) -> tuple[int, int]:
    """Return the template of a word's last characters."""
    return 0, length


def describe(words: Strings, templates: ArrayLike, characters: Characters) -> Hashes:
    """Return the hash of each word under each template, as (words, templates)."""
    templates = np.asarray(templates, np.int64).reshape(-1, 2)
    hashes = np.empty((len(words), len(templates)), np.uint64)
    _describe(words.codes, words.starts, words.ends, templates, characters.kind, characters.fold, hashes)
    return hashes


def combine(first: Any, second: Any) -> Any:
    """Return the hashes of pairs: each of `first` with a hash or a number. Shapes broadcast."""
    mixed = (first * np.uint64(0xD1342543DE82EF95) + np.uint64(second)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


pair = inline(combine)  # of two single values, inside a kernel


@inline
def _mix(state: np.uint64, value: int | np.integer[Any]) -> np.uint64:
    state = (state ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(32))


@inline
def _seed(front: int, back: int) -> np.uint64:
    return _mix(np.uint64(0x243F6A8885A308D3), (front + 3) * 65536 + back)


@inline
def through(table: Codes, code: np.uint32) -> np.uint32:
    """Look a character up in one of the case tables of `Characters`."""
    return np.uint32(table[code] if code < len(table) else code)


@kernel
def _extend(state: np.uint64, codes: Codes, start: int, end: int, fold: Codes) -> np.uint64:
    for i in range(start, end):
        state = _mix(state, through(fold, codes[np.uint64(i)]))
    return state


@inline
def form_of(codes: Codes, start: int, end: int, fold: Codes) -> np.uint64:
    """Return the hash of `codes[start:end]` under FORM."""
    return _extend(_seed(FORM[0], FORM[1]), codes, start, end, fold)


@kernel
def shape_of(codes: Codes, start: int, end: int, kind: Kinds, fold: Codes) -> np.uint64:
    """Return the hash of `codes[start:end]` under SHAPE."""
    state, last, run = _seed(SHAPE[0], SHAPE[1]), np.int64(-1), 0
    for i in range(start, end):
        code = codes[np.uint64(i)]
        plain = kind[code] % UNSPACED
        value = np.int64(kind[code] if plain <= DIGIT else through(fold, code))  # a sign stands for itself
        last, run = value, run + 1 if value == last else 1
        if plain != MARK and run <= (4 if plain == DIGIT else 2):
            state = _mix(state, value)
    return state


@kernel
def _describe(
    codes: Codes, starts: Ints, ends: Ints, templates: Ints, kind: Kinds, fold: Codes, out: Hashes
) -> None:
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        for t in range(len(templates)):
            front, back = templates[t, 0], templates[t, 1]
            if front == SHAPE[0]:
                out[word, t] = shape_of(codes, start, end, kind, fold)
            elif front == FORM[0]:
                out[word, t] = form_of(codes, start, end, fold)
            elif front + back < end - start:
                opening = _extend(_seed(front, back), codes, start, start + front, fold)
                out[word, t] = _extend(opening, codes, end - back, end, fold)
            else:
                out[word, t] = _seed(front, back)
