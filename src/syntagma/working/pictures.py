"""What a step may draw beside its table, as plain data. A trellis is drawn from the table itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from syntagma.formats.brackets import Tree

if TYPE_CHECKING:
    from syntagma.core.document import Sentence

LONGEST = 400  # words that a working draws


@dataclass(frozen=True)
class Arcs:
    """A sentence with its dependency tree. All but the words may be left out."""

    words: Sequence[str]
    heads: Sequence[int | None] = ()  # counted from 1; 0 is the root, and None is unknown
    relations: Sequence[str] = ()
    tags: Sequence[str] = ()
    entities: Sequence[tuple[int, int, str]] = ()  # each a slice of the words, and its label

    @classmethod
    def of(cls, sentence: "Sentence") -> "Arcs":
        """Take whatever annotation a sentence has."""
        words = sentence.words
        return cls(
            [word.form for word in words],
            [word.head for word in words],
            [word.deprel or "" for word in words],
            [word.upos or "" for word in words],
            [(entity.words[0].id - 1, entity.words[-1].id, entity.label) for entity in sentence.entities],
        )


@dataclass(frozen=True)
class Phrases:
    """Phrase trees over the same words."""

    words: Sequence[str]
    trees: Sequence[Tree] = ()


@dataclass(frozen=True)
class Spans:
    """The entries of a chart: each a slice of the words, its label, and whether the answer uses it."""

    words: Sequence[str]
    spans: Sequence[tuple[int, int, str, bool]] = ()


@dataclass(frozen=True)
class Evidence:
    """Words, each with how strongly it speaks for one answer (above 0) or for its rival (below 0)."""

    words: Sequence[str]
    weights: Sequence[float] = ()
    favoured: str = ""
    rival: str = ""


Picture = Arcs | Phrases | Spans | Evidence
