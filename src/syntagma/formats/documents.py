"""Write a run of annotated documents to one file."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Literal

from syntagma.core.document import Document
from syntagma.core.files import PathLike, plain_name, writing
from syntagma.formats.conllu import format_conllu, sentence_ids, with_ids
from syntagma.formats.jsonl import format_objects
from syntagma.formats.table import HEADER, format_rows

_BY_SUFFIX = {".jsonl": "jsonl", ".tsv": "table", ".csv": "table", ".html": "html"}


def write_documents(
    documents: Document | Iterable[Document],
    path: PathLike = "-",
    format: Literal["conllu", "jsonl", "table", "html"] | None = None,
) -> None:
    """Write documents as they come, with sentence ids that are unique among them.

    By default the format is CoNLL-U, unless the name ends in `.jsonl`, `.tsv`, `.csv` or `.html`. A table
    has tabs between its columns, or for `.csv` commas. An earlier file is replaced only when all is written.
    """
    suffix = plain_name(path).suffix.lower()
    documents = with_ids([documents] if isinstance(documents, Document) else documents)
    with writing(path) as file:
        for text in _texts(
            documents, format or _BY_SUFFIX.get(suffix, "conllu"), "," if suffix == ".csv" else "\t"
        ):
            file.write(text.encode(errors="backslashreplace"))


def _texts(documents: Iterable[Document], format: str, separator: str) -> Iterator[str]:
    if format == "conllu":
        yield from map(format_conllu, documents)
    elif format == "jsonl":
        yield from (format_objects(*identified) for identified in sentence_ids(documents))
    elif format == "table":
        yield separator.join(HEADER) + "\n"
        yield from (format_rows(*identified, separator) for identified in sentence_ids(documents))
    elif format == "html":
        yield from import_module("syntagma.working.html").document_page(documents)
    else:
        raise ValueError(f"format must be conllu, jsonl, table or html, not {format!r}")
