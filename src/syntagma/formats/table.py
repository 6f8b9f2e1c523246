"""A table with a row for each word, for pandas, R or a spreadsheet."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from syntagma.core.arrays import group_of
from syntagma.core.corpus import attribute
from syntagma.core.document import Document
from syntagma.core.files import PathLike, name_of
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
_SEPARATORS = {"csv": ",", "tsv": "\t", "xlsx": "\t"}


def header(style: str) -> str:
    """Return the first line of a `csv` or `tsv` file."""
    return _SEPARATORS[style].join(HEADER) + "\n"


def format_rows(document: Document, documents: Strings, sentences: Strings, style: str) -> Strings:
    """Return each sentence's rows, given its document id and its own. For a workbook, cells are bare."""
    words, separator = document.corpus.words(), _SEPARATORS[style]
    sentence = group_of(words.offsets)

    def cell(text: str) -> str:
        if text.isalnum():
            return text
        return text.replace("\t", " ") if style == "xlsx" else as_cell(text, separator)

    outside = "O" if (words.head >= 0).any() else "_"  # where nothing was parsed, no entity was sought
    entities = words.misc.map(lambda misc: cell(attribute(misc, "NER") or outside))
    lemmas, has_head = words.lemma.map(cell), words.head > 0
    head_lemmas = lemmas[np.where(has_head, words.offsets[sentence] + words.head - 1, 0)].where(has_head)
    columns = (
        *(documents.map(cell)[sentence], sentences.map(cell)[sentence], words.id, words.form.map(cell)),
        *(lemmas, words.upos.map(cell), words.xpos.map(cell), words.feats.map(cell), words.column("head")),
        *(head_lemmas, words.deprel.map(cell), entities),
    )
    rows = Strings.join(*[part for column in columns for part in (separator, column)][1:], "\n")
    return rows.grouped(words.offsets)


def write_workbook(blocks: Iterable[bytes], path: PathLike) -> None:
    """Write what `format_rows` gave."""
    from syntagma.formats.output import write_table
    from syntagma.formats.records import Table

    def table(block: bytes) -> Table:
        cells, width = block.decode().replace("\n", "\t").split("\t")[:-1], len(HEADER)
        columns = [cells[at::width] for at in range(width)]
        return Table(name_of(path), list(HEADER), columns, range(len(cells) // width))

    write_table(map(table, chain([b""], blocks)), path)
