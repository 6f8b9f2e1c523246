"""Write annotated documents as CoNLL-U, JSON Lines, a table or a page.

Sentences are numbered through a whole file, so whoever formats one block cannot know their numbers. A draft
has a mark in their place, which is random, like a MIME boundary, and the writer fills them in as it goes.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import chain, count, islice, pairwise, repeat
from typing import Literal, NamedTuple

import numpy as np

from syntagma.core.arrays import Ints, group_of, position_in_group, runs
from syntagma.core.document import Document
from syntagma.core.errors import OptionError
from syntagma.core.files import PathLike, plain_name, writing
from syntagma.core.strings import Strings, decode
from syntagma.formats.conllu import DocumentIds, conllu_sentences, with_ids

Format = Literal["conllu", "jsonl", "table", "html"]

_MARK = f"n{os.urandom(6).hex()}"
_TABLES = ("tsv", "csv", "xlsx")
# These begin a line, but a pattern that opens with ^ is searched for far more slowly.
_DOCUMENT_ID = re.compile(r"#(?<![^\n]#)\s*newdoc[ _]id *= *(.*)")
_SENTENCE_ID = re.compile(r"#(?<![^\n]#)\s*sent_id *= *(.*)")
_RUN = 8000  # rows that are formatted at once, so that their text stays in the cache


class Head(NamedTuple):
    """What is known of the text that some sentences come from."""

    id: str
    opens: bool  # they are its first
    shift: int  # from their spans to places in that text
    title: str = ""  # on a page
    comments: str = ""  # to follow `newdoc`


class Draft(NamedTuple):
    """Formatted sentences, with a mark wherever one's number belongs."""

    sentences: list[bytes]
    mark: bytes = _MARK.encode()

    def numbered(self, first: int = 1) -> Iterator[bytes]:
        """Yield the finished sentences."""
        return map(bytes.replace, self.sentences, repeat(self.mark), map(b"%d".__mod__, count(first)))


def write_documents(
    documents: Document | Iterable[Document], path: PathLike = "-", format: Format | None = None
) -> None:
    """Write documents as they come, with sentence ids that are unique among them.

    By default the format is CoNLL-U, unless the name ends in `.jsonl`, `.html`, or for a table `.tsv`, `.csv`
    or `.xlsx`. An earlier file is replaced only when all is written.
    """
    style = style_of(path, format)
    pairs = with_heads([documents] if isinstance(documents, Document) else documents)
    write_drafts((draft_whole(document, head, style) for document, head in pairs), path, style)


def format_json(document: Document) -> str:
    """Return a document as JSON Lines."""
    return b"".join(draft_whole(*next(with_heads([document])), "jsonl").numbered()).decode()


def style_of(path: PathLike, format: Format | None, usual: str = "conllu") -> str:
    """Return the suffix of the format to write, which for a table also says how its cells are parted."""
    named = plain_name(path).suffix.lower()[1:]
    if format not in (None, "conllu", "jsonl", "table", "html"):
        raise OptionError(f"format must be conllu, jsonl, table or html, not {format!r}")
    if named == "xlsx" and format not in (None, "table"):
        raise OptionError(f"{path}: only a table can be a workbook. Give another name, or another format.")
    if format == "table":
        return named if named in _TABLES else "tsv"
    return format or (named if named in ("conllu", "jsonl", "html", *_TABLES) else usual)


def with_heads(documents: Iterable[Document]) -> Iterator[tuple[Document, Head]]:
    """Follow documents that may be parts of longer ones. One that has no name is known by its number."""
    id_of, texts, owner, opens = DocumentIds(), count(1), "", False
    for document in documents:
        if document.offset == 0:
            number, opens = str(next(texts)), True
            owner = (id_of(document.name) or number) if document.from_text else document.name
        yield document, Head(owner, opens, document.offset, document.name)
        opens &= not len(document.corpus)
        if not document.from_text:
            owner = (_DOCUMENT_ID.findall(document.corpus.comments.text()) or [owner])[-1]


def draft_whole(document: Document, head: Head, style: str) -> Draft:
    """Format a document that comes from one text."""
    return draft(document, np.array([0, len(document.corpus)]), [head], style)


def draft(document: Document, edges: Ints, heads: Sequence[Head], style: str) -> Draft:
    """Format a document whose sentences `edges[i]` to `edges[i + 1]` come from the text of `heads[i]`."""
    if not len(document.corpus):
        return Draft([])
    text = group_of(edges)
    opens = np.array([head.opens for head in heads])[text] & (position_in_group(edges) == 0)
    if document.from_text:
        openings = Strings.of(f"# newdoc id = {head.id}\n{head.comments}" for head in heads)
        document = with_ids(document, openings[text].where(opens), _MARK)
    sentences: Iterable[str]
    if style == "conllu":
        sentences = chain.from_iterable(_rows(conllu_sentences(run.corpus)) for run, _ in _runs(document))
    elif style == "html":
        titles = Strings.of(head.title for head in heads)[text].where(opens)
        drawn = (sentence for run, _ in _runs(document) for sentence in run.sentences)
        sentences = map(import_module("syntagma.working.html").page_sentence, drawn, titles)
    else:
        shifts = np.array([head.shift for head in heads])[text]
        sentences = _in_runs(document, *_ids(document, edges, heads), shifts, style)
    return Draft([sentence.encode(errors="backslashreplace") for sentence in sentences])


def _ids(document: Document, edges: Ints, heads: Sequence[Head]) -> tuple[Strings, Strings]:
    """Return each sentence's document id and its own, from its comments if they give them."""
    comments, owners = list(document.corpus.comments), []
    for head, (start, stop) in zip(heads, pairwise(edges.tolist()), strict=True):
        owner = head.id
        for lines in comments[start:stop]:
            owners.append(owner := found[1] if (found := _DOCUMENT_ID.search(lines)) else owner)
    ids = (found[1] if found else _MARK for found in map(_SENTENCE_ID.search, comments))
    return Strings.of(owners), Strings.of(ids)


def _in_runs(document: Document, owners: Strings, ids: Strings, shifts: Ints, style: str) -> Iterator[str]:
    from syntagma.formats.jsonl import format_objects
    from syntagma.formats.table import format_rows

    for run, at in _runs(document):
        if style == "jsonl":
            yield from _rows(format_objects(run, owners[at], ids[at], shifts[at]))
        else:
            yield from _rows(format_rows(run, owners[at], ids[at], style))


def _runs(document: Document) -> Iterator[tuple[Document, slice]]:
    for start, stop in runs(document.corpus.offsets, _RUN):
        yield replace(document, corpus=document.corpus.sentences(start, stop)), slice(start, stop)


def _rows(packed: Strings) -> Iterator[str]:
    """Iterating over long rows would first copy them."""
    return map(decode(packed.codes).__getitem__, map(slice, packed.starts.tolist(), packed.ends.tolist()))


def write_drafts(drafts: Iterable[Draft], path: PathLike, style: str) -> None:
    """Number the sentences, and write them inside whatever the format puts round them."""
    blocks, before, after = _numbered(drafts), "", ""
    if style == "xlsx":
        return import_module("syntagma.formats.table").write_workbook(blocks, path)  # type: ignore[no-any-return]
    if style in _TABLES:
        before = import_module("syntagma.formats.table").header(style)
    elif style == "html":
        before, after = import_module("syntagma.working.html").page_ends()
    with writing(path) as file:
        file.write(before.encode())
        for block in blocks:
            file.write(block)
        file.write(after.encode())


def _numbered(drafts: Iterable[Draft]) -> Iterator[bytes]:
    first = 1
    for each in drafts:
        sentences = each.numbered(first)
        while run := list(islice(sentences, 500)):
            yield b"".join(run)
        first += len(each.sentences)
