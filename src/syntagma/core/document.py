"""The document owns the columns; sentences, tokens and words are views, made on request."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import pairwise, repeat
from typing import Any, Generic, TypeVar

import numpy as np

from syntagma.core.corpus import CONFIDENCES, Corpus, Row, Sure, attribute
from syntagma.core.entities import spans_of
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import Strings

T = TypeVar("T")

_OPTIONAL = ("lemma", "upos", "xpos", "deprel")


@dataclass(frozen=True, eq=False, repr=False)
class Document:
    """A text and its annotation. All offsets count code points in `text`."""

    text: str
    corpus: Corpus
    name: str = ""  # the file that it came from
    offset: int = 0  # where `text` begins in that file's text, if it is read in parts
    from_text: bool = False  # made from raw text, so its sentences get their ids when it is written

    @property
    def sentences(self) -> list["Sentence"]:
        """The sentences, in order."""
        return [Sentence(self, rows, i) for i, rows in enumerate(self._sentence_rows)]

    @property
    def words(self) -> list["Word"]:
        """The syntactic words: `don't` is two."""
        return [Word(self, row) for row in self.corpus.is_word.nonzero()[0].tolist()]

    @property
    def tokens(self) -> list["Token"]:
        """The surface tokens: `don't` is one. With the white space between them they make up `text`."""
        return [Token(self, row) for row in self.corpus.is_token.nonzero()[0].tolist()]

    @property
    def entities(self) -> list["Entity"]:
        """The named entities, in order."""
        return [entity for sentence in self.sentences for entity in sentence.entities]

    def __repr__(self) -> str:
        return f"Document({self.text[:60] + '…' * (len(self.text) > 60)!r}, sentences={len(self.corpus)})"

    def _repr_html_(self) -> str:
        return _drawn(self.sentences)

    @cached_property
    def _sentence_rows(self) -> list[range]:
        return [range(*pair) for pair in pairwise(self.corpus.offsets.tolist())]

    @cached_property
    def _lists(self) -> "_Lists":
        return _Lists(self.corpus, self.text)


class _Lists(dict[str, list[Any]]):
    """A corpus's columns as Python lists, each converted when first read. A missing value is None."""

    def __init__(self, corpus: Corpus, text: str) -> None:
        self.corpus, self.text = corpus, text

    def __missing__(self, name: str) -> list[Any]:
        corpus = self.corpus
        values: list[Any]
        if name in ("start", "end"):
            values = corpus.span[:, int(name == "end")].tolist()
        elif name == "text":
            values = self._texts()
        elif name in CONFIDENCES:
            column = corpus.confidence[:, CONFIDENCES.index(name)].tolist()
            values = [None if math.isnan(value) else value for value in column]
        elif name == "head":
            values = [None if head < 0 else head for head in corpus.head.tolist()]
        elif name in _OPTIONAL:
            values = list(getattr(corpus, name))
            if "_" in values:  # which is a real lemma only of the form `_`
                forms = self["form"] if name == "lemma" else repeat("")
                values = [
                    None if cell == "_" != form else cell for cell, form in zip(values, forms, strict=False)
                ]
        else:
            whole = getattr(corpus, name)
            values = list(whole) if isinstance(whole, Strings) else whole.tolist()
        self[name] = values
        return values

    def _texts(self) -> list[str]:
        whole = self.text
        texts = [whole[start:end] for start, end in zip(self["start"], self["end"], strict=True)]
        parts = np.equal(self.corpus.kind, Row.PART.value).nonzero()[0]
        if len(parts):
            for row, form in zip(parts.tolist(), self.corpus.form[parts], strict=True):
                if normalize("NFC", texts[row]) != form:
                    texts[row] = form
        return texts


class _Column(Generic[T]):
    """An attribute of a view that is read from the column of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, view: "_RowView", owner: type | None = None) -> T:
        return self if view is None else view.document._lists[self.name][view.row]  # type: ignore[no-any-return]


@dataclass(unsafe_hash=True, slots=True, repr=False)
class _RowView:
    document: Document
    row: int

    text = _Column[str]()  # as in the document, or for a word with no letters there (`de` in `du`) its form
    form = _Column[str]()  # as CoNLL-U has it: in normal form C, with no line break
    start = _Column[int]()
    end = _Column[int]()

    @property
    def misc(self) -> dict[str, str]:
        """The attributes in MISC."""
        return self._pairs("misc")

    def _pairs(self, column: str) -> dict[str, str]:
        cell = self.document._lists[column][self.row]
        return {} if cell == "_" else dict(item.partition("=")[::2] for item in cell.split("|"))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"


class Token(_RowView):
    """A piece of the text, which holds one word or several."""

    __slots__ = ()

    @property
    def words(self) -> list["Word"]:
        """The syntactic words in this token."""
        kinds, words = self.document._lists["kind"], []
        if kinds[self.row] == Row.WORD:
            return [Word(self.document, self.row)]
        for row in range(self.row + 1, len(kinds)):
            if kinds[row] == Row.PART:
                words.append(Word(self.document, row))
            elif kinds[row] != Row.EMPTY:
                break
        return words


class Word(_RowView):
    """A syntactic word. A value that the model or the file does not give is None."""

    __slots__ = ()

    lemma = _Column[str | None]()
    upos = _Column[str | None]()
    xpos = _Column[str | None]()
    head = _Column[int | None]()  # the id of its head in the sentence; 0 for the root
    deprel = _Column[str | None]()
    upos_confidence = _Column[float | None]()
    tag_confidence = _Column[float | None]()  # of UPOS, XPOS and features together
    head_confidence = _Column[float | None]()
    deprel_confidence = _Column[float | None]()  # given the head

    @property
    def id(self) -> int:
        """Its place in the sentence, from 1."""
        return int(self.document._lists["id"][self.row])

    @property
    def feats(self) -> dict[str, str]:
        """Its morphological features."""
        return self._pairs("feats")

    @property
    def sentence(self) -> "Sentence":
        """The sentence that it stands in."""
        index = int(self.document.corpus.offsets.searchsorted(self.row, "right")) - 1
        return Sentence(self.document, self.document._sentence_rows[index], index)

    @property
    def parent(self) -> "Word | None":
        """Its head as a word, or None for the root."""
        return self.sentence.words[self.head - 1] if self.head else None

    @property
    def children(self) -> list["Word"]:
        """The words whose head it is."""
        own = self.id
        return [word for word in self.sentence.words if word.head == own]


@dataclass(frozen=True)
class Entity:
    """A named entity. Its confidence is the product of those of its words' tags."""

    text: str
    label: str
    start: int
    end: int
    confidence: float | None
    words: tuple[Word, ...]

    def __repr__(self) -> str:
        return f"Entity({self.text!r}, {self.label!r}, {self.start}, {self.end})"


@dataclass(frozen=True)
class Sentence:
    """One sentence of a document."""

    document: Document
    rows: range
    index: int

    @property
    def words(self) -> list[Word]:
        """Its syntactic words; the word with id `i` is `words[i - 1]`."""
        return [Word(self.document, row) for row in self._rows_of(Row.WORD, Row.PART)]

    @property
    def tokens(self) -> list[Token]:
        """Its surface tokens."""
        return [Token(self.document, row) for row in self._rows_of(Row.WORD, Row.MULTIWORD)]

    @property
    def empty_nodes(self) -> list[Token]:
        """The empty nodes that a CoNLL-U file gave it. Each has a `form`, but no characters in the text."""
        return [Token(self.document, row) for row in self._rows_of(Row.EMPTY)]

    @property
    def start(self) -> int:
        """Where it starts in the document's text."""
        return self.tokens[0].start

    @property
    def end(self) -> int:
        """Where it ends in the document's text."""
        return self.tokens[-1].end

    @property
    def text(self) -> str:
        """Its characters in the document's text."""
        return self.document.text[self.start : self.end]

    @property
    def metadata(self) -> dict[str, str]:
        """Its CoNLL-U comments, such as `sent_id`; one with no `=` has the value `""`."""
        lines = re.findall(r"#([^=\n]*)=?(.*)", self.document.corpus.comments[self.index])
        return {key.strip(): value.strip() for key, value in lines}

    @property
    def entities(self) -> list[Entity]:
        """Its named entities, from the `NER` attributes in MISC."""
        document, misc = self.document, self.document._lists["misc"]
        if "NER=" not in "".join(misc[self.rows.start : self.rows.stop]):
            return []
        words, entities = self.words, []
        cells = [misc[word.row] for word in words]
        tags = [("NER=" in cell and attribute(cell, "NER")) or "O" for cell in cells]
        for first, stop, label in spans_of(tags):
            inside = tuple(words[first:stop])
            start, end = inside[0].start, inside[-1].end
            product = float(np.prod([document.corpus.confidence[word.row, Sure.ENTITY] for word in inside]))
            confidence = None if math.isnan(product) else product
            entities.append(Entity(document.text[start:end], label, start, end, confidence, inside))
        return entities

    def _rows_of(self, *wanted: Row) -> list[int]:
        kinds = self.document._lists["kind"]
        return [row for row in self.rows if kinds[row] in wanted]

    def __repr__(self) -> str:
        return f"Sentence({self.text!r})"

    def _repr_html_(self) -> str:
        return _drawn([self])


def _drawn(sentences: list[Sentence]) -> str:
    return str(import_module("syntagma.working.html").show_sentences(sentences))
