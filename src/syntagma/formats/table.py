"""A table with a row for each word, for pandas, R or a spreadsheet."""

import numpy as np

from syntagma.core.arrays import group_of
from syntagma.core.corpus import attribute
from syntagma.core.document import Document
from syntagma.core.strings import Strings
from syntagma.formats.cells import as_cell

HEADER = (
    "document",
    "sentence",
    "id",
    "form",
    "lemma",
    "upos",
    "xpos",
    "feats",
    "head",
    "head_lemma",
    "deprel",
    "entity",
)


def format_rows(document: Document, documents: Strings, sentences: Strings, separator: str) -> str:
    """Return a document's rows, given each sentence's document id and its own."""
    words = document.corpus.words()
    sentence = group_of(words.offsets)

    def cells(column: Strings) -> Strings:
        return column.map(lambda text: as_cell(text, separator))

    lemmas, has_head = cells(words.lemma), words.head > 0
    head_lemmas = lemmas[np.where(has_head, words.offsets[sentence] + words.head - 1, 0)].where(has_head)
    columns = (
        *(cells(documents)[sentence], cells(sentences)[sentence], words.id, cells(words.form), lemmas),
        *(cells(words.upos), cells(words.xpos), cells(words.feats), words.column("head"), head_lemmas),
        *(
            cells(words.deprel),
            words.misc.map(lambda misc: as_cell(attribute(misc, "NER") or "O", separator)),
        ),
    )
    return Strings.join(*[part for column in columns for part in (separator, column)][1:], "\n").text()
