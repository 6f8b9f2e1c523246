"""Make text regular before it is segmented, and remember where each character came from.

Tidy text is in normal form C. Each run of white space has become a space, or a line feed if it ends
a paragraph, or nothing if it is a line break inside a script without spaces. A line feed stands at
each end.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Codes, Ints
from syntagma.core.jit import kernel
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import decode, encode
from syntagma.text.characters import DIGIT, KINDS, MARK, SPACE, UNSPACED, Characters, Kinds

# The joint before a character is (1 if a space precedes it, kind before, its kind), as one number; or:
NEVER = 2 * KINDS * KINDS  # white space, or part of the character before: no token starts here
ALWAYS = NEVER + 1  # the first character of a paragraph
JOINTS = ALWAYS + 1

_LF, _CR, _BLANK, _JOINER = 10, 13, 32, 0x200D


class Tidy(NamedTuple):
    """Its first three arrays have an item for each character of the tidy text."""

    codes: Codes
    joints: Ints
    sources: Ints  # the character's place in the composed text
    origins: Ints | None  # of each place there in the original text, if the two differ

    def starts(self, places: Ints | slice) -> Ints:
        """Return where these characters start in the original text."""
        return self._original(self.sources[places])

    def ends(self, places: Ints) -> Ints:
        """Return where these characters end in the original text."""
        return self._original(self.sources[places] + 1)

    def _original(self, places: Ints) -> Ints:
        return places if self.origins is None else self.origins.take(places, mode="clip")


def tidy(text: str, characters: Characters, lines: bool = False) -> Tidy:
    """Tidy a text. A blank line ends a paragraph; with `lines`, any line break does."""
    codes, origins = encode(text), None
    if not unicodedata.is_normalized("NFC", text):
        codes, origins = _compose(codes, characters)
    room = len(codes) + 2
    out, joints, starts = np.empty(room, np.uint32), np.empty(room, np.int64), np.empty(room, np.int64)
    n = _tidy(codes, characters.kind, characters.fold, 1 if lines else 2, out, joints, starts)
    return Tidy(out[:n], joints[:n], starts[:n], origins)


def _compose(codes: Codes, characters: Characters) -> tuple[Codes, Ints]:
    """Return the text in normal form C, and for each place in it the place in the original.

    A character composes only with the marks after it, so tabs set between such clusters change
    nothing, and show afterwards where each cluster went.
    """
    kinds = characters.kind[codes] % UNSPACED
    opens: Bools = (kinds != MARK) | np.append(True, kinds[:-1] == SPACE)
    clusters = opens.nonzero()[0]
    spaced = np.insert(np.where(codes == ord("\t"), np.uint32(_BLANK), codes), clusters, ord("\t"))
    composed = encode(normalize("NFC", decode(spaced)))
    is_tab = composed == ord("\t")
    return composed[~is_tab], np.append(clusters[is_tab.cumsum()[~is_tab] - 1], len(codes))


@kernel
def _tidy(
    codes: Codes, kind: Kinds, fold: Codes, paragraph: int, out: Codes, joints: Ints, starts: Ints
) -> int:
    """Fill the three arrays and return their length. `paragraph` line breaks end a paragraph."""
    n, spaces, breaks, before = 0, 1, paragraph, np.int64(0)
    for i in range(len(codes) + 1):
        code = np.int64(codes[i]) if i < len(codes) else _LF
        here = np.int64(kind[fold[code] if code < len(fold) and kind[code] % UNSPACED > DIGIT else code])
        if i == len(codes):
            breaks = paragraph
        elif here == SPACE:
            spaces += 1
            if code == _CR or (code == _LF and (i == 0 or codes[i - 1] != _CR)):
                breaks += 1
            continue
        clings = here % UNSPACED == MARK or (n > 0 and out[n - 1] == _JOINER)
        joint = NEVER if clings else before * KINDS + here
        unbroken = breaks and before & here & UNSPACED and not clings
        if breaks >= paragraph or (spaces and not unbroken):
            out[n], joints[n], starts[n] = _LF if breaks >= paragraph else _BLANK, NEVER, i - spaces
            joint = ALWAYS if breaks >= paragraph else (KINDS + before) * KINDS + here
            n += 1
        if i < len(codes):
            out[n], joints[n], starts[n] = code, joint, i
            n += 1
        if spaces or here % UNSPACED != MARK:
            before = here
        spaces = breaks = 0
    return n
