"""What a model takes for its tokens: words parted by white space, or characters.

A character model sees its text spelled out, with `<sp>` between words, and is then like any other.

>>> spell_out("né  là\\n".encode()).decode()
'n é <sp> l à\\n'
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from operator import contains

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.core.files import PathLike
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.lm.lookup import FIRST_WORD, UNKNOWN
from syntagma.text.accents import composed, composed_bytes, has_marks, is_composed
from syntagma.text.numbering import LINES, Bytes, Ids, Numbering

Sentence = str | bytes | Sequence[str]
Source = PathLike | Iterable[Sentence | os.PathLike[str]]  # a file, or sentences, or `Path`s

SYMBOLS = ("<unk>", "<s>", "</s>")  # the words of UNKNOWN, START and END
SPACE = "<sp>"
_SPACED = np.frombuffer(f" {SPACE}".encode(), np.uint8)


class Tokens:
    """A model's vocabulary, which begins with the `SYMBOLS`.

    It `composes` the accents of a text, unless it was made from text that had them apart.
    """

    def __init__(self, numbering: Numbering, characters: bool, composes: bool | None = None) -> None:
        self.numbering, self.characters = numbering, characters
        if composes is None:
            text = str(numbering.spelling.data, "utf-8", "replace")
            composes = not has_marks(text) if characters else is_composed(text)
        self.composes = bool(composes)

    @staticmethod
    def unpack(spelling: Bytes, characters: bool, composes: bool | None) -> "Tokens":
        """Take a vocabulary from a file."""
        require(spelling.dtype == np.uint8 and spelling.ndim == 1, "the bytes of the words")
        numbering = Numbering.spelled(spelling)
        require(len(numbering.spelling) == len(spelling), "distinct words")
        require(tuple(map(numbering.word, range(FIRST_WORD))) == SYMBOLS, "the reserved symbols")
        return Tokens(numbering, bool(characters), composes)

    def __len__(self) -> int:
        return len(self.numbering)

    @cached_property
    def names(self) -> list[str]:
        """The tokens as users write them."""
        words = self.numbering.words()
        return [" " if word == SPACE else word for word in words] if self.characters else words

    def id_of(self, name: str) -> int:
        """Return the id of one token, or UNKNOWN."""
        name = composed(name) if self.composes else name
        ids = self.numbering.find(SPACE if self.characters and name == " " else name, LINES)
        return max(int(ids[0]), UNKNOWN) if len(ids) == 1 else UNKNOWN

    def parted(self, data: bytes, trim: bool = True) -> bytes:
        """Return UTF-8 text as this vocabulary spells it."""
        return parted(data, self.characters, self.composes, trim)

    def stream(self, data: bytes, trim: bool = True) -> Ids:
        """Return the `Numbering`'s stream for UTF-8 text."""
        return self.numbering.find(self.parted(data, trim))


def parted(data: bytes, characters: bool, composes: bool = True, trim: bool = True) -> bytes:
    """Return UTF-8 text with white space between its tokens."""
    data = composed_bytes(data) if composes else data
    return spell_out(data, trim) if characters else data


def shuffled(numbering: Numbering) -> Ints:
    """Return the ids with the `SYMBOLS` first and the rest in the order of their hashes, as a trie needs."""
    return np.append(np.arange(FIRST_WORD), FIRST_WORD + np.argsort(numbering.hashes[FIRST_WORD:]))


def inverse(order: Array, size: int) -> Ids:
    """Return the place of each of `size` ids in `order`, or UNKNOWN."""
    places = np.full(size, UNKNOWN, np.int32)
    places[order] = np.arange(len(order))
    return places


def line_of(sentence: Sentence) -> bytes:
    """Return a sentence as one line of UTF-8."""
    if not isinstance(sentence, bytes):
        text = sentence if isinstance(sentence, str) else " ".join(sentence)
        sentence = text.encode("utf-8", "surrogatepass")
    return sentence.replace(b"\n", b" ") + b"\n"


def lines_of(sentences: Sequence[Sentence]) -> bytes:
    """Return a line of UTF-8 for each sentence."""
    with suppress(TypeError, UnicodeEncodeError):  # they are seldom anything but plain lines
        if not any(map(contains, sentences, repeat("\n"))):
            return "\n".join([*sentences, ""]).encode()  # type: ignore[list-item]
    return b"".join(map(line_of, sentences))


def spell_out(data: bytes, trim: bool = True) -> bytes:
    """Part the characters of UTF-8 text. White space counts once, and with `trim` not at a line's edges."""
    return _spell_out(data, trim).tobytes()


@kernel
def _spell_out(data: bytes, trim: bool) -> Bytes:
    out, n = np.empty(len(_SPACED) * len(data) + 1, np.uint8), 0
    begun = parted = False
    for byte in data:
        if byte == 32 or (9 <= byte <= 13 and byte != 10):
            parted = begun or not trim
            continue
        if parted and not (trim and byte == 10):
            for letter in _SPACED:
                out[n], n = letter, n + 1
            begun = True
        if begun and byte != 10 and byte & 0xC0 != 0x80:  # a character's first byte
            out[n], n = 32, n + 1
        out[n], n, begun, parted = byte, n + 1, byte != 10, False
    return out[:n]
