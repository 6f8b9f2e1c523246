"""Annotated sentences as columns, with one row for each line that CoNLL-U would give them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Bools, Floats, Ints, group_of, lengths_of, offsets_of, ranges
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
        return self.kind <= Row.PART.value

    @property
    def is_token(self) -> Bools:
        """Which rows are surface tokens."""
        return np.equal(self.kind, Row.WORD.value) | np.equal(self.kind, Row.MULTIWORD.value)

    def column(self, field: str) -> Strings:
        """Return one of `FIELDS` as CoNLL-U writes it."""
        return Strings.numbers(self.head) if field == "head" else getattr(self, field)

    def offsets_among(self, rows: Bools) -> Ints:
        """Return the sentences' offsets when only these rows are counted."""
        return offsets_of(rows)[self.offsets]

    def words(self) -> "Corpus":
        """Return the same sentences with only their words' rows."""
        return self._select(self.offsets_among(self.is_word), self.comments, self.is_word)

    def sentences(self, start: int, stop: int, origin: int = 0) -> "Corpus":
        """Return a run of sentences, without copying. Its spans count from `origin`."""
        if start == origin == 0 and stop >= len(self):
            return self
        run = object.__new__(_Run)
        vars(run)["_source"] = self, start, min(stop, len(self)), origin
        return run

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


class _Run(Corpus):
    """Some sentences of a corpus. Cutting out every column would cost more than annotating a short text,
    so each is cut when first read."""

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise AttributeError(f"a corpus has no {name!r}")
        whole, start, stop, origin = self._source
        if name == "offsets":
            column = whole.offsets[start : stop + 1] - whole.offsets[start]
        elif name == "comments":
            column = whole.comments[start:stop]
        else:
            column = getattr(whole, name)[whole.offsets[start] : whole.offsets[stop]]
        return vars(self).setdefault(name, column - origin if name == "span" else column)

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, tuple(getattr(self, field.name) for field in fields(self))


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
    spelled, token = Strings.join(parts), group_of(offsets)
    wholes = spelled.grouped(offsets)
    starts = spelled.starts + (tokens.starts - wholes.starts)[token]
    own = (wholes.hashes() == tokens.hashes())[token]
    ends = np.where(own, starts + parts.lengths, tokens.ends[token])
    return np.stack([np.where(own, starts, tokens.starts[token]), ends], axis=1)
