"""CoNLL-U (https://universaldependencies.org/format.html), read and written without loss.

Comments, multiword tokens, empty nodes, DEPS and MISC all come back as they went in. Only the
layout is made regular: LF line endings, no byte order mark, no blanks at the end of a word's line,
and one blank line after each sentence.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from syntagma.core.arrays import Bools, Ints, group_of, offsets_at
from syntagma.core.corpus import FIELDS, Corpus, Row, attribute, locate_parts
from syntagma.core.document import Document
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, name_of, read_chunks, read_text
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import Strings, decode
from syntagma.formats.conllu_reader import Reader

Treebank = PathLike | Document

_LAST_BREAK = re.compile(r".*\n[^\S\n]*\n", re.DOTALL)
_LONGEST_BLOCK = 4_000_000
_PARAGRAPH = re.compile(r"\n#\s*new(?:par|doc)")
_GAPS, _ENDINGS = Strings.of(["", " ", "\n\n"]), Strings.of(["\n", "\n\n"])


def read_conllu(path: PathLike, *, trees: bool = False) -> Document:
    """Read a whole file. With `trees`, every sentence must have a dependency tree with one root."""
    return parse_conllu(read_text(path), name_of(path), trees=trees)


def read_treebank(treebank: Treebank, longest: int | None = None) -> Document:
    """Return a treebank, having checked that it has sentences, and that each is a tree."""
    if isinstance(treebank, Document):
        text, name = format_conllu(treebank), treebank.name or "the document"
    else:
        text, name = read_text(treebank), name_of(treebank)
    document = parse_conllu(text, name, trees=True, longest=longest)
    if not len(document.corpus):
        raise SyntagmaError(f"{name}: there are no sentences in it. Give a treebank in CoNLL-U.")
    return document


def stream_conllu(
    path: PathLike, *, longest: int | None = None, chunks: Iterable[str] | None = None
) -> Iterator[Document]:
    """Read a file of any size as documents of about a thousand sentences, each with its `offset`.

    `chunks` are the file's text, if reading has begun.
    """
    offset = 0
    for text, line in _whole_sentences(path, read_chunks(path, 1 << 20) if chunks is None else chunks):
        document = parse_conllu(text, name_of(path), first_line=line, longest=longest)
        yield replace(document, offset=offset)
        offset += len(document.text) + 1


def stream_corpora(path: PathLike, chunks: Iterable[str]) -> Iterator[Corpus]:
    """Read a file's text as it comes, for its columns alone."""
    return (Reader(text, name_of(path), line).corpus for text, line in _whole_sentences(path, chunks))


def _whole_sentences(path: PathLike, chunks: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Yield runs of sentences, each with its first line's number."""
    held, line = "", 1
    for chunk in chunks:
        held += chunk
        if found := _LAST_BREAK.match(held):
            yield (text := found[0]), line
            held, line = held[found.end() :], line + text.count("\n")
        elif len(held) > _LONGEST_BLOCK:
            cause = f"the sentence that begins here takes over {_LONGEST_BLOCK:,} characters"
            raise FormatError(
                name_of(path), line, cause, "Give CoNLL-U, with a blank line after each sentence"
            )
    yield held, line


def parse_conllu(
    text: str, name: str = "<string>", *, trees: bool = False, first_line: int = 1, longest: int | None = None
) -> Document:
    """Read CoNLL-U from a string; errors call it `name`. No sentence may have over `longest` words.

    The document's text is rebuilt from the tokens: a space after each unless MISC has
    `SpaceAfter=No`, and a blank line before each `# newpar` or `# newdoc`.
    """
    reader = Reader(text, name, first_line)
    if longest is not None:
        reader.check_length(longest)
    if trees:
        reader.check_trees()
    return lay_out(reader.corpus, gaps_of(reader.corpus), name)


def gaps_of(corpus: Corpus) -> Ints:
    """Return what follows each surface token: 0 for nothing, 1 for a space, 2 for a blank line."""
    is_token = corpus.is_token
    gaps: Ints = corpus.misc[is_token].apply(lambda cell: attribute(cell, "SpaceAfter") != "No", int)
    opens = [at for at, lines in enumerate(corpus.comments) if _PARAGRAPH.search(f"\n{lines}")]
    gaps[corpus.offsets_among(is_token)[opens] - 1] = 2
    gaps[-1:] = 0
    return gaps


def lay_out(corpus: Corpus, gaps: Ints, name: str = "") -> Document:
    """Return the document whose text is the corpus's surface tokens with these gaps after them."""
    is_token, kind = corpus.is_token, corpus.kind
    forms, token = corpus.form[is_token], np.maximum(is_token.cumsum() - 1, 0)
    pieces = Strings.join(forms, _GAPS[gaps])
    tokens, span = (
        Strings(pieces.codes, pieces.starts, pieces.starts + forms.lengths),
        np.empty_like(corpus.span),
    )
    span[:, 1] = tokens.ends[token]
    span[:, 0] = np.where(kind == Row.EMPTY.value, span[:, 1], tokens.starts[token])
    parts = np.flatnonzero(kind == Row.PART.value)
    offsets = offsets_at(np.diff(token[parts], prepend=-1) > 0)
    span[parts] = locate_parts(tokens[token[parts[offsets[:-1]]]], corpus.form[parts], offsets)
    return Document(decode(pieces.codes), replace(corpus, span=span), name)


def format_conllu(document: Document) -> str:
    """Return a document as CoNLL-U."""
    if document.from_text:
        numbers = np.arange(len(document.corpus))
        opening = f"# newdoc id = {document_id(document.name) or 1}\n" * (document.offset == 0)
        openings = Strings.repeat(opening, len(numbers)).where(numbers == 0)
        document = with_ids(document, openings, Strings.numbers(numbers + 1))
    return decode(conllu_sentences(document.corpus).codes)


def conllu_sentences(corpus: Corpus) -> Strings:
    """Return each sentence's lines, and the blank one after them."""
    cells = [part for field in FIELDS for part in (corpus.column(field), "\t")]
    sentence, opens, closes = edges_of(corpus.offsets)
    lines = Strings.join(corpus.comments[sentence].where(opens), *cells[:-1], _ENDINGS[closes.view(np.uint8)])
    return lines.grouped(corpus.offsets)


def edges_of(offsets: Ints) -> tuple[Ints, Bools, Bools]:
    """Return each row's sentence, and whether it is the first and the last there. No sentence is empty.

    What stands round a sentence is then two more columns, so that its text is copied only once.
    """
    opens = np.zeros(offsets[-1] + 1, bool)
    opens[offsets] = True
    return group_of(offsets), opens[:-1], opens[1:]


def with_ids(document: Document, openings: Strings, ids: Strings | str) -> Document:
    """Put each sentence's opening lines, if any, and then its `sent_id`, before its other comments."""
    comments = Strings.join(openings, "# sent_id = ", ids, "\n", document.corpus.comments)
    return replace(document, corpus=Corpus.deferred(_Commented(document.corpus, comments)), from_text=False)


@dataclass
class _Commented:
    """A corpus's columns with other comments. `replace` would make those that have been put off."""

    corpus: Corpus
    comments: Strings

    def __getattr__(self, name: str) -> object:
        return getattr(self.corpus, name)


def document_id(name: str) -> str:
    """Return a name as `newdoc id` can hold it."""
    return normalize("NFC", "_".join(name.encode(errors="replace").decode().split()))


class DocumentIds:
    """Gives each document an id of its own, though names may recur.

    >>> list(map(DocumentIds(), ["my notes.txt", "my notes.txt", "my_notes.txt"]))
    ['my_notes.txt', 'my_notes.txt#2', 'my_notes.txt#3']
    """

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        id = document_id(name)
        self._uses[id] = uses = self._uses.get(id, 0) + 1
        return self(f"{id}#{uses}") if id and uses > 1 else id
