"""Annotated sentences as columns, with one row for each line that CoNLL-U would give them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Bools, Codes, Floats, Ints, lengths_of, offsets_of, ranges
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


class Sure(IntEnum):
    """The columns of `Corpus.confidence`: what the model is that sure of."""

    UPOS, TAG, HEAD, DEPREL, ENTITY = range(5)


CONFIDENCES = [f"{column.name.lower()}_confidence" for column in Sure if column != Sure.ENTITY]  # of a word


class Row(IntEnum):
    """What a row stands for."""

    WORD = 0  # a word that is also a surface token
    PART = 1  # a word inside a multiword token
    MULTIWORD = 2  # the surface token that the following parts make up, with an id such as 2-3
    EMPTY = 3  # an empty node of the enhanced graph, with an id such as 2.1


_WORD, _PART, _MULTIWORD, _ = map(int, Row)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sentences in order. Strings are as CoNLL-U writes them, with `_` for a missing value."""

    offsets: Ints  # sentence s has rows offsets[s] to offsets[s + 1]
    comments: Strings  # for each sentence, its `#` lines, each with its line break
    kind: Ints  # a Row
    id: Strings
    form: Strings
    lemma: Strings
    upos: Strings
    xpos: Strings
    feats: Strings
    head: Ints  # the id of a word in the same sentence, 0 for the root, -1 if missing
    deprel: Strings
    deps: Strings
    misc: Strings
    span: Ints  # (rows, 2): start and end in the document's text
    confidence: Floats  # a column for each of Sure; NaN unless predicted

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def is_word(self) -> Bools:
        """Which rows are syntactic words."""
        return self.kind <= _PART

    @property
    def is_token(self) -> Bools:
        """Which rows are surface tokens."""
        return np.equal(self.kind, _WORD) | np.equal(self.kind, _MULTIWORD)

    def column(self, field: str) -> Strings:
        """Return one of `FIELDS` as CoNLL-U writes it."""
        return Strings.numbers(self.head) if field == "head" else getattr(self, field)

    def offsets_among(self, rows: Bools) -> Ints:
        """Return the sentences' offsets when only these rows are counted."""
        return offsets_of(rows)[self.offsets]

    def words(self) -> "Corpus":
        """Return the same sentences with only their words' rows."""
        return self._select(self.offsets_among(self.is_word), self.comments, self.is_word)

    @staticmethod
    def deferred(source: Any) -> "Corpus":
        """Return a corpus that takes each column from the attribute of that name, when it is first read."""
        corpus = object.__new__(_Deferred)
        vars(corpus)["_source"] = source
        return corpus

    def sentences(self, start: int, stop: int, origin: int = 0) -> "Corpus":
        """Return a run of sentences, without copying. Its spans count from `origin`."""
        return Corpus.deferred(_Run(self, start, stop, origin))

    def take(self, sentences: Ints) -> "Corpus":
        """Return these sentences, in this order."""
        starts, ends = self.offsets[sentences], self.offsets[sentences + 1]
        return self._select(offsets_of(ends - starts), self.comments[sentences], ranges(starts, ends))

    def _select(self, offsets: Ints, comments: Strings, rows: Array) -> "Corpus":
        return Corpus(offsets, comments, *[getattr(self, name)[rows] for name in _ROW_COLUMNS])

    @staticmethod
    def concatenate(corpora: Sequence["Corpus"]) -> "Corpus":
        """Put one or more corpora after each other. Spans stay as they are."""

        def joined(name: str) -> Any:
            columns = [getattr(corpus, name) for corpus in corpora]
            return (Strings if isinstance(columns[0], Strings) else np).concatenate(columns)

        if len(corpora) == 1:
            return corpora[0]
        offsets = offsets_of(np.concatenate([lengths_of(corpus.offsets) for corpus in corpora]))
        return Corpus(offsets, joined("comments"), *map(joined, _ROW_COLUMNS))


_ROW_COLUMNS = [field.name for field in fields(Corpus)][2:]


class _Deferred(Corpus):
    """Making every column would cost as much as annotating a short text, and few callers read them all."""

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise AttributeError(f"a corpus has no {name!r}")
        source, columns = self._source, vars(self)
        if name not in columns:  # or another thread has just made it
            columns.setdefault(name, getattr(source, name))
        if len(columns) > len(self.__dataclass_fields__):
            columns["_source"] = None  # all are made, so its memory can go
        return columns[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, tuple(getattr(self, field.name) for field in fields(self))


@dataclass(slots=True)
class _Run:
    """The columns of some sentences."""

    whole: Corpus
    start: int
    stop: int
    origin: int

    def __getattr__(self, name: str) -> Any:
        offsets, column = self.whole.offsets[self.start : self.stop + 1], getattr(self.whole, name)
        if name == "offsets":
            return offsets - offsets[0]
        if name == "comments":
            return column[self.start : self.stop]
        rows = column[offsets[0] : offsets[-1]]
        return rows - self.origin if name == "span" else rows


def attribute(cell: str, key: str) -> str | None:
    """Return the value of `key` in a FEATS or MISC cell, or None.

    >>> attribute("NER=B-LOC|SpaceAfter=No", "NER")
    'B-LOC'
    """
    return next((item[len(key) + 1 :] for item in cell.split("|") if item.startswith(f"{key}=")), None)


def locate_parts(tokens: Strings, parts: Strings, offsets: Ints) -> Ints:
    """Return the (start, end) in `tokens.codes` of the words of multiword tokens.

    Token `t` has parts `offsets[t]` to `offsets[t + 1]`. If they spell it, each has its own span.
    If not, as when `al` stands for `a el`, each has the whole token's.

    >>> tokens, parts = Strings.of(["can't", "al"]), Strings.of(["ca", "n't", "a", "el"])
    >>> locate_parts(tokens, parts, np.array([0, 2, 4])).tolist()
    [[0, 2], [2, 5], [5, 7], [5, 7]]
    """
    spans = np.empty((len(parts), 2), np.int64)
    _locate(tokens.codes, tokens.starts, tokens.ends, parts.codes, parts.starts, parts.ends, offsets, spans)
    return spans


@kernel
def _locate(
    codes: Codes,
    starts: Ints,
    ends: Ints,
    parts: Codes,
    firsts: Ints,
    stops: Ints,
    offsets: Ints,
    spans: Ints,
) -> None:
    for token in range(len(starts)):
        at, spelled = starts[token], True
        for part in range(offsets[token], offsets[token + 1]):
            spans[part, 0] = at
            for i in range(firsts[part], stops[part]):
                spelled = spelled and at < ends[token] and codes[at] == parts[i]
                at += 1
            spans[part, 1] = at
        if not spelled or at != ends[token]:
            for part in range(offsets[token], offsets[token + 1]):
                spans[part, 0], spans[part, 1] = starts[token], ends[token]
