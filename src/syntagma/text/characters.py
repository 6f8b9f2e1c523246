"""What kind of character each code point is, and how to fold its case.

A model saves these tables, so that its results do not change with Python's version of Unicode.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Codes, offsets_at
from syntagma.core.model import require

Kinds = NDArray[np.uint8]

# A kind is one of these numbers, plus UNSPACED for scripts that are written without spaces.
# Saved models hold the numbers and kernels compile them in, so they never change.
SPACE, MARK, LOWER, UPPER, LETTER, HAN, HIRAGANA, KATAKANA, DIGIT = range(9)
SIGNS = ("Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk", "So", "Nl", "No")  # kinds 9 to 21
CONNECTOR, OTHER, UNSPACED, KINDS = 9, 22, 32, 64

_CODE_POINTS, _CASED = 0x110000, 0x20000
# Han and Hangul are too many to look up one by one. What neither list has is private, or unassigned.
_UNIFORM = ((0x3400, 0x4DC0), (0x4E00, 0xA000), (0xAC00, 0xD7A4), (_CASED, 0x40000))
_VARIED = ((0, 0x3400), (0x4DC0, 0x4E00), (0xA000, 0xAC00), (0xD7A4, 0xD800), (0xF900, _CASED))
_BY_CATEGORY = {"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Lo": LETTER, "Lm": LETTER, "Nd": DIGIT}
_BY_CATEGORY |= dict.fromkeys(("Mn", "Mc", "Me"), MARK) | {name: 9 + i for i, name in enumerate(SIGNS)}
_BY_SCRIPT = {"CJK": HAN, "HIRAGANA": HIRAGANA, "KATAKANA": KATAKANA}
_UNSPACED_SCRIPTS = {*_BY_SCRIPT, "IDEOGRAPHIC", "FULLWIDTH", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"}
# Not marks by category, yet part of the character before: soft hyphen, joiners, Hangul vowels and
# finals, skin tones, emoji tags.
_CLINGING = ((0xAD, 0xAE), (0x200C, 0x200E), (0x1160, 0x1200), (0x1F3FB, 0x1F400), (0xE0020, 0xE0080))
_PLAIN = {"'": "‘’‚‛′", '"': "“”„‟«»″", "-": "‐‑‒−"}


@dataclass(frozen=True, eq=False)
class Characters:
    """Tables indexed by code point. Code points past the end of a case table stay as they are.

    >>> table = Characters.current()
    >>> int(table.kind[ord("É")]) == UPPER, chr(table.fold[ord("É")]), chr(table.fold[ord("’")])
    (True, 'é', "'")
    """

    kind: Kinds
    fold: Codes  # lower case, with typographic quotes and hyphens made plain
    upper: Codes

    @staticmethod
    @cache
    def current() -> "Characters":
        """Build the tables from this Python's Unicode data."""
        kind = np.full(_CODE_POINTS, OTHER, np.uint8)
        for start, end in _VARIED:
            kind[start:end] = [_kind_of(chr(code)) for code in range(start, end)]
        for start, end in _UNIFORM:
            kind[start:end] = _kind_of(chr(start))
        for start, end in (*_CLINGING, (0xE0100, 0xE01F0)):
            kind[start:end] = MARK
        fold, upper = np.arange(_CASED, dtype=np.uint32), np.arange(_CASED, dtype=np.uint32)
        for code in np.flatnonzero((kind == LOWER) | (kind == UPPER)).tolist():
            capital = chr(code).upper()
            fold[code], upper[code] = ord(chr(code).lower()[0]), ord(capital) if len(capital) == 1 else code
        for plain, typographic in _PLAIN.items():
            fold[[ord(character) for character in typographic]] = ord(plain)
        return Characters(kind, fold, upper)

    def pack(self) -> dict[str, Array]:
        """Return small arrays for a model file: the runs of equal kinds, and the code points with case."""
        runs = offsets_at(np.append(True, self.kind[1:] != self.kind[:-1]))
        cased = np.flatnonzero((self.fold != np.arange(_CASED)) | (self.upper != np.arange(_CASED)))
        case = np.stack([cased.astype(np.uint32), self.fold[cased], self.upper[cased]])
        return {"runs": runs, "kinds": self.kind[runs[:-1]], "case": case}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Characters":
        """Undo `pack`."""
        runs, kinds, case = arrays["runs"], arrays["kinds"].astype(np.uint8), arrays["case"]
        require(
            runs[0] == 0 and runs[-1] == _CODE_POINTS and kinds.max() < KINDS, "a kind for each character"
        )
        require(case.max() < _CASED, "a case table of characters")
        fold, upper = np.arange(_CASED, dtype=np.uint32), np.arange(_CASED, dtype=np.uint32)
        fold[case[0]], upper[case[0]] = case[1:]
        return Characters(kinds.repeat(np.diff(runs)), fold, upper)

    def folded(self, text: str) -> str:
        """Fold a string as the kernels do. Its length stays the same."""
        return "".join(chr(self.fold[ord(c)]) if ord(c) < _CASED else c for c in text)


def _kind_of(character: str) -> int:
    if (category := unicodedata.category(character)) == "Cn":
        return OTHER
    if character.isspace() or character == "\ufeff":
        return SPACE
    script = unicodedata.name(character, "").replace("-", " ").partition(" ")[0]
    kind = _BY_SCRIPT.get(script, LETTER) if category in ("Lo", "Lm") else _BY_CATEGORY.get(category, OTHER)
    wide_punctuation = category[0] == "P" and unicodedata.east_asian_width(character) == "W"
    return kind + UNSPACED * (script in _UNSPACED_SCRIPTS or wide_punctuation)
