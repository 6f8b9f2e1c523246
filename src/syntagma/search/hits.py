"""What a search finds.

>>> snippet_of("At night the owls hunt over the fields.", [(13, 17, "owl")], width=20)
'… the **owls** hunt …'
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from syntagma.search.passages import NUMBER, START
from syntagma.search.searcher import Searcher

WIDTH = 200  # characters in a snippet

Match = tuple[int, int, str]  # start, end and term

_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


@dataclass(slots=True, repr=False, unsafe_hash=True)
class Hit:
    """A passage that a query found. It is a view: its text is read when asked for, and outlasts updates."""

    _searcher: Searcher = field(compare=False)
    query: str
    row: int
    score: float

    @property
    def id(self) -> str:
        """The id of its document."""
        return self._searcher.segment.passages.ids[self.row]

    @property
    def title(self) -> str:
        """The title of its document, which may be empty."""
        return self._searcher.segment.passages.title(self.row)

    @property
    def text(self) -> str:
        """The passage, which is the whole document unless documents were split."""
        return self._searcher.segment.passages.text(self.row)

    @property
    def passage(self) -> int:
        """Its number in its document, from 1."""
        return self._place(NUMBER)

    @property
    def start(self) -> int:
        """Where it begins in its document's text, in code points."""
        return self._place(START)

    @property
    def metadata(self) -> dict[str, Any]:
        """The other fields of its document."""
        return dict(json.loads(self._searcher.segment.passages.metadata[self.row] or "{}"))

    @property
    def matches(self) -> list[tuple[int, int]]:
        """The start and end in `text` of each word that gives one of the query's terms."""
        return [(start, end) for start, end, _ in self._matches()]

    @property
    def snippet(self) -> str:
        """One line from where most of the query's terms are, with each match between `**`."""
        return snippet_of(self.text, self._matches())

    def to_dict(self) -> dict[str, Any]:
        """Return the hit as JSON values."""
        names = ("id", "score", "title", "text", "snippet", "passage", "start", "metadata")
        return {name: getattr(self, name) for name in names}

    def __reduce__(self) -> tuple[Any, ...]:
        """Only its attributes go to another process, and not the index behind them."""
        return partial(SimpleNamespace, **self.to_dict(), query=self.query, matches=self.matches), ()

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f}, snippet={self.snippet!r})"

    def _place(self, column: int) -> int:
        return int(self._searcher.segment.passages.places[self.row, column])

    def _matches(self) -> list[Match]:
        chain = self._searcher.chain
        wanted = set(chain.terms(list(chain.counted(self.query)), query=True)) - {""}
        words, spans = chain.located(self.text)
        terms = chain.terms(words.types)
        found = np.array([term in wanted for term in terms], np.bool_)[words.ids]
        pairs = zip(spans[found].tolist(), words.ids[found].tolist(), strict=True)
        return [(start, end, terms[word]) for (start, end), word in pairs]


def one_line(text: str) -> str:
    """Turn runs of white space, and of characters that would steer a terminal, into one space."""
    return _BLANK.sub(" ", text).strip()


def snippet_of(text: str, matches: list[Match], width: int = WIDTH) -> str:
    """Cut out about `width` characters round the most distinct matches, and mark those in it."""
    held: Counter[str] = Counter()
    first, most, low, high = 0, 0, 0, 0
    for _, end, term in matches:
        held[term] += 1
        while end - matches[first][0] > width and held.total() > 1:
            held -= Counter([matches[first][2]])
            first += 1
        if len(held) > most:
            most, low, high = len(held), matches[first][0], end
    start = max(min(low - max(width - (high - low), 0) // 2, len(text) - width), 0)
    stop = min(max(start + width, high), len(text))
    if start and (space := re.search(r"\s", text[start - 1 : low])):
        start += space.start()
    if stop < len(text) and (space := re.search(r"\s\S*\Z", text[high : stop + 1])):
        stop = high + space.start()
    edges = [start]
    for begin, end, _ in matches:
        if start <= begin and end <= stop:
            joins = len(edges) > 1 and begin <= edges[-1]  # as characters and their pairs do
            edges[-1:] = [max(end, edges[-1])] if joins else [edges[-1], begin, end]
    marked = "**".join(text[a:b] for a, b in zip(edges, [*edges[1:], stop], strict=True))
    return one_line("… " * bool(start) + marked + " …" * (stop < len(text)))
