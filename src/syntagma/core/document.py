"""The document owns the columns; sentences, tokens and words are views, made on request."""

from dataclasses import dataclass

from syntagma.core.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Document:
    """A text and its annotation."""

    text: str
    corpus: Corpus
