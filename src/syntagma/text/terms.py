"""Split raw texts into terms, with each distinct term held once.

A term is a run of letters and digits, with their marks. Where a script has no spaces, each character is
a term, and so is each pair of neighbours; emoji count as such a script. Punctuation and other signs
only part terms, unless they are asked for. Saved models depend on these rules.

>>> terms = Terms.of(["The owl's café, the CAFE\\u0301!", "", "東京 2020"])
>>> terms.types
['the', 'owl', 's', 'café', '東', '東京', '京', '2020']
>>> terms.ids.tolist(), terms.offsets.tolist()
([0, 1, 2, 3, 0, 3, 4, 5, 6, 7], [0, 6, 6, 10])
>>> term_spans("né à Oslo").tolist()
[[0, 2], [3, 4], [5, 9]]
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Bools, Ints, offsets_of
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import eight_bytes
from syntagma.core.normal_forms import normalize
from syntagma.text.spellings import distinct
from syntagma.text.utf8 import Bytes, Utf8

Ids = NDArray[np.int32]

_GAP, _WORD, _MARK, _ALONE, _SIGN, _UNKNOWN = range(6)
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KA", "THAI", "LAO", "KHMER", "MYANMAR")
INVISIBLE = re.compile("[\xad\u200c\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # hyphens, joiners
_PAGE = 128  # code points whose kinds are looked up together, when the first of them is met
KINDS = np.full(0x110000, _UNKNOWN, np.uint8)


@dataclass(frozen=True, eq=False)
class Terms:
    """Term t is `types[ids[t]]`. Types are numbered as they first occur."""

    types: list[str]
    ids: Ids
    offsets: Ints  # text s has terms offsets[s] to offsets[s + 1]

    @staticmethod
    def of(texts: Iterable[str], *, keep_case: bool = False, signs: bool = False) -> "Terms":
        """Split texts, and spell the terms as `folded` does, or with `keep_case` as `normalised` does."""
        encoded = Utf8.of(texts)
        if not keep_case:  # ASCII capitals are folded all at once
            encoded = Utf8(np.frombuffer(bytearray(encoded.data).lower(), np.uint8), encoded.offsets)
        terms, spell = Terms.split(encoded, signs=signs), normalised if keep_case else folded
        if "".join(terms.types).isascii():
            return terms
        respelt = iter(spell([name for name in terms.types if not name.isascii()]))
        names = [name if name.isascii() else next(respelt) for name in terms.types]
        return terms if names == terms.types else terms.renamed(names)

    @staticmethod
    def split(texts: Utf8, *, signs: bool = False) -> "Terms":
        """Split texts into terms that are spelled just as written. With `signs`, each sign is a term too."""
        size = len(texts.data)
        ids, offsets = np.empty(size, np.int32), np.zeros(len(texts) + 1, np.int64)
        slots = 2 << min(size, 64 * math.isqrt(size)).bit_length()  # ample, by Heaps' law
        while True:
            met = np.zeros(len(KINDS) // _PAGE, np.bool_)
            spelling, full, unsure = number_terms(
                texts.data, texts.offsets, KINDS, signs, met, slots, ids, offsets
            )
            if not (full or unsure):
                types = str(spelling.data, "utf-8").split("\n")[:-1]
                return Terms(types, ids[: offsets[-1]], offsets)
            _learn(met)
            slots *= 4 if full else 1

    def renamed(self, names: list[str]) -> "Terms":
        """Give each type a new spelling. Types that get the same one become one type."""
        types, merged = distinct(names)
        return Terms(types, self.ids if types == names else merged.astype(np.int32)[self.ids], self.offsets)


def normalised(words: list[str]) -> list[str]:
    """Spell words in normal form KC, without soft hyphens and joiners."""
    return [word if word.isascii() else _normal(word) for word in words]


def folded(words: list[str]) -> list[str]:
    """Like `normalised`, and without case.

    >>> folded(["Straße", "İzmir", "ﬁn", "ΟΔΟΣ", "οδος"])
    ['strasse', 'izmir', 'fin', 'οδοσ', 'οδοσ']
    """
    return [
        word.lower() if word.isascii() else _normal(_normal(word).casefold().replace("i\u0307", "i"))
        for word in words
    ]


def term_spans(text: str, *, signs: bool = False) -> Ints:
    """Return the start and end of each of a text's terms, in code points, as an array of shape (terms, 2)."""
    encoded = Utf8.of([text])
    size, met = int(encoded.offsets[1]), np.zeros(len(KINDS) // _PAGE, np.bool_)
    edges = np.empty(2 * size + 2, np.int64)
    while (found := _edges(encoded.data, 0, size, KINDS, signs, met, edges)) < 0:
        _learn(met)
    spans = edges[:found].reshape(-1, 2)
    return spans if text.isascii() else offsets_of(encoded.data & 0xC0 != 0x80)[spans]


def _normal(word: str) -> str:
    return normalize("NFKC", INVISIBLE.sub("", word))


def _learn(pages: Bools) -> None:
    """Fill in pages of the table of kinds. All of Unicode would take a second."""
    for start in (np.flatnonzero(pages) * _PAGE).tolist():
        KINDS[start : start + _PAGE] = [_kind_of(chr(code)) for code in range(start, start + _PAGE)]


def _kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M" or INVISIBLE.match(character):
        return _MARK
    if category[0] == "L":
        return _ALONE if unicodedata.name(character, "").startswith(_UNSPACED) else _WORD
    if category == "So" and ("\u2600" <= character <= "\u27bf" or character >= "\U0001f300"):
        return _ALONE
    return _WORD if category in ("Nd", "Nl") else _SIGN if category[0] in "NPS" else _GAP


_learn(np.array([True]))  # the kernel takes ASCII as known


@kernel
def _edges(data: Bytes, start: int, end: int, kinds: Bytes, signs: bool, met: Bools, edges: Ints) -> np.int64:
    """Write the first byte and the end of each term in `data[start:end]` to `edges`, and count those.

    If the kind of some character is unknown, note its page in `met` and return -1.
    """
    at, stop, found, inside, sure = np.uint64(start), np.uint64(end), np.uint64(0), np.uint64(0), True
    alone, pairs = np.int64(-1), False  # where the last one-character term ends, and if it may open a pair
    while at < stop:
        while at < stop and data[at] < 0x80 and not (signs and kinds[data[at]] == _SIGN):
            word = np.uint64(kinds[data[at]] == _WORD)  # no branch depends on where words end
            edges[found] = at
            found += word ^ inside
            inside = word
            at += np.uint64(1)
        if at == stop:
            break
        here, n, code = np.int64(at), np.int64(found), np.int64(data[at])
        after = here + 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
        code &= 0xFF >> after - here
        for i in range(here + 1, after):
            code = code << 6 | data[i] & 0x3F
        kind = kinds[code]
        if kind == _UNKNOWN:
            met[code // _PAGE], sure = True, False
        elif kind != _MARK:
            word = np.uint64(kind == _WORD)
            edges[n] = here
            n += np.int64(word ^ inside)
            inside = word
            if kind == _ALONE and alone == here and pairs:
                edges[n], edges[n + 1] = edges[n - 2], after
                n += 2
            if kind == _ALONE or (kind == _SIGN and signs):
                edges[n], edges[n + 1], alone, pairs = here, after, after, kind == _ALONE
                n += 2
        elif alone == here:  # the mark lengthens that character, and any pair that ends with it
            if n > 2 and edges[n - 3] == here:
                edges[n - 3] = after
            edges[n - 1] = alone = after
        at, found = np.uint64(after), np.uint64(n)
    edges[found] = end
    return np.int64(found + inside) if sure else np.int64(-1)


@inline
def _hash(data: Bytes, start: int, end: int) -> np.uint64:
    """Hash the bytes from `start` to `end`, eight at a time. Equal hashes count as equal terms."""
    state = np.uint64(0)
    while start < end:
        eight = eight_bytes(data, start)
        state = (state ^ eight << np.uint64(8 * max(start + 8 - end, 0))) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        state ^= state >> np.uint64(32)
        start += 8
    return state


@kernel
def number_terms(
    data: Bytes, texts: Ints, kinds: Bytes, signs: bool, met: Bools, slots: int, ids: Ids, offsets: Ints
) -> tuple[Bytes, bool, bool]:
    """Fill in `ids` and `offsets` by linear probing, and return the types, each with a line break after it.

    Also say whether the table filled up, and whether a kind was unknown; either spoils the result.
    """
    longest = 0
    for text in range(len(texts) - 1):
        longest = max(longest, texts[text + 1] - texts[text])
    edges = np.empty(2 * longest + 2, np.int64)
    table = np.zeros((slots, 2), np.uint64)  # a hash, and 1 + its type
    firsts = np.empty((slots // 2, 2), np.int64)
    mask, types, letters, terms, unsure = np.uint64(slots - 1), 0, 0, 0, False
    for text in range(len(texts) - 1):
        found = _edges(data, texts[text], texts[text + 1], kinds, signs, met, edges)
        unsure |= bool(found < 0)
        for edge in range(0, found, 2):
            start, end = edges[edge], edges[edge + 1]
            key = _hash(data, start, end)
            slot = key & mask
            while table[slot, 0] != key and table[slot, 1]:
                slot = (slot + np.uint64(1)) & mask
            if not table[slot, 1]:
                if types == len(firsts):
                    return np.empty(0, np.uint8), True, unsure
                firsts[types, 0], firsts[types, 1] = start, end
                types, letters = types + 1, letters + end - start
                table[slot, 0], table[slot, 1] = key, types
            ids[np.uint64(terms)] = table[slot, 1] - np.uint64(1)
            terms += 1
        offsets[text + 1] = terms
    spelling, at = np.empty(letters + types, np.uint8), 0
    for number in range(types):
        for i in range(firsts[number, 0], firsts[number, 1]):
            spelling[at] = data[i]
            at += 1
        spelling[at] = 10
        at += 1
    return spelling, False, unsure
