"""Sentences as a document, before and after parsing."""

from dataclasses import replace

import numpy as np

from syntagma.core.arrays import Ints, position_in_group
from syntagma.core.corpus import Corpus, Row, Sure
from syntagma.core.document import Document
from syntagma.core.strings import Strings, decode
from syntagma.text.words import Words


def document_of(words: Words) -> Document:
    """Return a document of the sentences that have words, a line for each, with nothing filled in."""
    forms, offsets, n = words.column(), np.unique(words.offsets), len(words.ids)
    ends_line = np.zeros(n, np.int64)
    ends_line[offsets[1:] - 1] = 1
    pieces, blank = Strings.join(forms, Strings.of(" \n")[ends_line]), Strings.repeat("_", n)
    corpus = Corpus(
        offsets,
        Strings.join("# text = ", pieces.grouped(offsets)),
        kind=np.full(n, Row.WORD.value),
        id=Strings.numbers(position_in_group(offsets) + 1),
        form=forms,
        head=np.full(n, -1),
        span=np.stack([pieces.starts, pieces.ends - 1], axis=1),
        confidence=np.full((n, len(Sure)), np.nan, np.float32),
        **dict.fromkeys(("lemma", "upos", "xpos", "feats", "deprel", "deps", "misc"), blank),
    )
    return Document(decode(pieces.codes[:-1]), corpus, from_text=True)


def with_trees(document: Document, upos: Strings | None, heads: Ints, relations: Strings) -> Document:
    """Replace these columns for each word, and forget how sure another model was of them."""
    corpus, words = document.corpus, document.corpus.is_word.nonzero()[0]

    def filled(column: Strings, values: Strings) -> Strings:
        return values if len(values) == len(column) else column.replace(words, values)

    head, confidence = corpus.head.copy(), corpus.confidence.copy()
    head[words], confidence[:, : Sure.ENTITY] = heads, np.nan
    tags, deprel = (
        corpus.upos if upos is None else filled(corpus.upos, upos),
        filled(corpus.deprel, relations),
    )
    return replace(
        document, corpus=replace(corpus, upos=tags, head=head, deprel=deprel, confidence=confidence)
    )
