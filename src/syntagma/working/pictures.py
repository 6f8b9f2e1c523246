"""What a step may draw beside its table, as plain data. A trellis or a chart is drawn from the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Arcs:
    """A sentence with its dependency tree. All but the words may be left out."""

    words: Sequence[str]
    heads: Sequence[int | None] = ()  # counted from 1; 0 is the root, and None is unknown
    relations: Sequence[str] = ()
    tags: Sequence[str] = ()
    entities: Sequence[tuple[int, int, str]] = ()  # each a slice of the words, and its label


@dataclass(frozen=True)
class Phrase:
    """A phrase tree, whose leaves are words."""

    label: str
    children: Sequence["Phrase | str"]

    def leaves(self) -> Iterator[str]:
        """Yield its words in order."""
        waiting: list[Phrase | str] = [self]
        while waiting:
            node = waiting.pop()
            if isinstance(node, str):
                yield node
            else:
                waiting += reversed(node.children)


@dataclass(frozen=True)
class Evidence:
    """Words, each with how strongly it speaks for one answer (above 0) or for its rival (below 0)."""

    words: Sequence[str]
    weights: Sequence[float]
    favoured: str
    rival: str


Picture = Arcs | Phrase | Evidence
