"""The texts of an index. Each row is a passage, which is a whole document unless documents are split.

>>> text = "Owls hunt at night. They hear well.\\n\\nMice hide."
>>> [text[start:end] for start, end in split_text(text, 6)]
['Owls hunt at night.', 'They hear well.\\n\\nMice hide.']
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools
from syntagma.core.model import nest, part_of, require
from syntagma.formats.collections import Documents
from syntagma.text.terms import term_spans
from syntagma.text.utf8 import Utf8

NUMBER, START = range(2)  # the columns of `Passages.places`

_COLUMNS = ("ids", "texts", "metadata")
# Each finds the last break of its kind: of a paragraph, a sentence, a line, a word.
_BREAKS = [
    re.compile(rf"(?s).*(?:{end})")
    for end in (r"\n[^\S\n]*\n", r"""[.!?]["'”’)\]]*\s|[。！？।]""", r"\n", r"\s")
]


@dataclass(frozen=True, eq=False)
class Passages:
    """A document's passages follow each other, and each repeats its id, title and metadata."""

    ids: Utf8
    texts: Utf8  # two rows for each passage: its title, and its text
    metadata: Utf8  # a JSON object, or nothing
    places: NDArray[np.int32]  # its number from 1, and its start in the document's text

    @staticmethod
    def of(documents: Documents, ids: list[str], length: int | None) -> "Passages":
        """Take documents whole, or split into passages of at most `length` words."""
        texts, titles, metadata = documents.texts, documents.titles, documents.metadata
        places = np.tile(np.array([1, 0], np.int32), (len(texts), 1))
        if length:
            cuts = [
                (row, number, start, end)
                for row, text in enumerate(texts)
                for number, (start, end) in enumerate(split_text(text, length), 1)
            ]
            places = np.array([(number, start) for _, number, start, _ in cuts], np.int32).reshape(-1, 2)
            texts, rows = [texts[row][start:end] for row, _, start, end in cuts], [cut[0] for cut in cuts]
            ids = [ids[row] for row in rows]
            titles, metadata = (column and [column[row] for row in rows] for column in (titles, metadata))
        if titles:
            both = Utf8.of(chain.from_iterable(zip(titles, texts, strict=True)))
        else:
            both = Utf8.of(texts)
            both = Utf8(both.data, both.offsets.repeat(2)[:-1])
        return Passages(Utf8.of(ids), both, Utf8.of(metadata or repeat("", len(ids))), places)

    @staticmethod
    def concatenate(parts: Sequence["Passages"]) -> "Passages":
        """Put the rows of several after each other."""
        ids, texts, metadata = (
            Utf8.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS
        )
        return Passages(ids, texts, metadata, np.concatenate([part.places for part in parts]))

    def select(self, keep: Bools) -> "Passages":
        """Return the rows that are kept."""
        texts = self.texts.select(keep.repeat(2))
        return Passages(self.ids.select(keep), texts, self.metadata.select(keep), self.places[keep])

    def title(self, row: int) -> str:
        """Return the title of a passage's document, which may be empty."""
        return self.texts[2 * row]

    def text(self, row: int) -> str:
        """Return a passage."""
        return self.texts[2 * row + 1]

    def __len__(self) -> int:
        return len(self.places)

    @property
    def documents(self) -> int:
        """How many documents the passages come from."""
        return int((self.places[:, NUMBER] == 1).sum())

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file."""
        return nest(**{name: getattr(self, name).pack() for name in _COLUMNS}) | {"places": self.places}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Passages":
        """Undo `pack`."""
        ids, texts, metadata = (Utf8.unpack(part_of(arrays, name)) for name in _COLUMNS)
        places = arrays["places"]
        require(
            places.shape == (len(ids), 2) and len(ids) == len(texts) / 2 == len(metadata), "whole passages"
        )
        return Passages(ids, texts, metadata, places)


def split_text(text: str, length: int) -> Iterator[tuple[int, int]]:
    """Yield the spans of passages that have at most `length` words, and together all but some white space.

    Each ends at the strongest break in its second half. In scripts without spaces, characters are counted.
    """
    starts = np.unique(term_spans(text)[:, 0]) if len(text) > length else np.empty(0, np.int64)
    cuts, word = [0], 0
    while word + length < len(starts):
        low, high = int(starts[word + (length - 1) // 2]) + 1, int(starts[word + length])
        cuts.append(next((found.end() for each in _BREAKS if (found := each.match(text, low, high))), high))
        word = int(starts.searchsorted(cuts[-1]))
    for start, end in pairwise([*cuts, len(text)]):
        piece = text[start:end].lstrip()
        yield end - len(piece), end - len(piece) + len(piece.rstrip())
