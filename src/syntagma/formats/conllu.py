"""CoNLL-U (https://universaldependencies.org/format.html), read and written without loss.

Comments, multiword tokens, empty nodes, DEPS and MISC all come back as they went in. Only the
layout is made regular: LF line endings, no byte order mark, no blanks at the end of a word's line,
and one blank line after each sentence.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from syntagma.core.arrays import Bools, Ints, group_of, lengths_of, offsets_at, offsets_of, position_in_group
from syntagma.core.corpus import FIELDS, Corpus, Row, Sure, attribute, locate_parts
from syntagma.core.document import Document
from syntagma.core.errors import FormatError
from syntagma.core.files import PathLike, name_of, read_chunks, read_text
from syntagma.core.strings import Strings, decode, encode

_ID = re.compile(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?|(0|[1-9][0-9]{0,8})\.[1-9][0-9]*")
_HEAD = re.compile(r"0|[1-9][0-9]{0,8}")
_BLANK = re.compile(r"\n[^\S\n]+(?=\n)")
_TRAILING = re.compile(r"^([^#\n].*[^ \t\n])[ \t]+$", re.MULTILINE)
_LAST_BREAK = re.compile(r".*\n[^\S\n]*\n", re.DOTALL)
_LONGEST_BLOCK = 4_000_000
_PARAGRAPH = re.compile(r"^#\s*new(?:par|doc)", re.MULTILINE)


def read_conllu(path: PathLike, *, trees: bool = False) -> Document:
    """Read a whole file. With `trees`, every sentence must have a dependency tree with one root."""
    return parse_conllu(read_text(path), name_of(path), trees=trees)


def stream_conllu(
    path: PathLike, *, longest: int | None = None, chunks: Iterable[str] | None = None
) -> Iterator[Document]:
    """Read a file of any size as documents of about a thousand sentences, each with its `offset`.

    `chunks` are the file's text, if reading has begun.
    """
    line, offset = 1, 0
    for text in _whole_sentences(path, read_chunks(path, 1 << 20) if chunks is None else chunks):
        document = parse_conllu(text, name_of(path), first_line=line, longest=longest)
        yield replace(document, offset=offset)
        line += text.count("\n")
        offset += len(document.text) + 1


def _whole_sentences(path: PathLike, chunks: Iterable[str]) -> Iterator[str]:
    held, line = "", 1
    for chunk in chunks:
        held += chunk
        if found := _LAST_BREAK.match(held):
            yield found[0]
            held, line = held[found.end() :], line + found[0].count("\n")
        elif len(held) > _LONGEST_BLOCK:
            cause = f"the sentence that begins here takes over {_LONGEST_BLOCK:,} characters"
            raise FormatError(
                name_of(path), line, cause, "Give CoNLL-U, with a blank line after each sentence"
            )
    yield held


def parse_conllu(
    text: str, name: str = "<string>", *, trees: bool = False, first_line: int = 1, longest: int | None = None
) -> Document:
    """Read CoNLL-U from a string; errors call it `name`. No sentence may have over `longest` words.

    The document's text is rebuilt from the tokens: a space after each unless MISC has
    `SpaceAfter=No`, and a blank line before each `# newpar` or `# newdoc`.
    """
    reader = _Reader(text, name, first_line)
    corpus = reader.corpus()
    if longest is not None:
        reader.check_length(corpus, longest)
    if trees:
        reader.check_trees(corpus)
    return lay_out(corpus, gaps_of(corpus), name)


def gaps_of(corpus: Corpus) -> Ints:
    """Return what follows each surface token: 0 for nothing, 1 for a space, 2 for a blank line."""
    gaps: Ints = corpus.misc[corpus.is_token].apply(lambda cell: attribute(cell, "SpaceAfter") != "No", int)
    opens = corpus.comments.apply(lambda lines: bool(_PARAGRAPH.search(lines)), bool)
    gaps[corpus.offsets_among(corpus.is_token)[:-1][opens] - 1] = 2
    gaps[-1:] = 0
    return gaps


def lay_out(corpus: Corpus, gaps: Ints, name: str = "") -> Document:
    """Return the document whose text is the corpus's surface tokens with these gaps after them."""
    forms, token = corpus.form[corpus.is_token], np.maximum(corpus.is_token.cumsum() - 1, 0)
    pieces = Strings.join(forms, Strings.of(["", " ", "\n\n"])[gaps])
    tokens = Strings(pieces.codes, pieces.starts, pieces.starts + forms.lengths)
    span = np.stack([tokens.starts[token], tokens.ends[token]], axis=1)
    span[corpus.kind == Row.EMPTY, 0] = span[corpus.kind == Row.EMPTY, 1]
    is_part = corpus.kind == Row.PART
    multiwords, sizes = np.unique(token[is_part], return_counts=True)
    span[is_part] = locate_parts(tokens[multiwords], corpus.form[is_part], offsets_of(sizes))
    return Document(pieces.text(), replace(corpus, span=span), name)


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
    return Strings.join(corpus.comments, Strings.join(*cells[:-1], "\n").grouped(corpus.offsets), "\n")


def with_ids(document: Document, openings: Strings, ids: Strings | str) -> Document:
    """Put each sentence's opening lines, if any, and then its `sent_id`, before its other comments."""
    comments = Strings.join(openings, "# sent_id = ", ids, "\n", document.corpus.comments)
    return replace(document, corpus=replace(document.corpus, comments=comments), from_text=False)


def document_id(name: str) -> str:
    """Return a name as `newdoc id` can hold it."""
    return unicodedata.normalize("NFC", "_".join(name.encode(errors="replace").decode().split()))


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


class _Reader:
    """Finds the lines and cells of a text, and checks them a column at a time."""

    def __init__(self, text: str, name: str, first_line: int) -> None:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        text = _BLANK.sub("\n", f"\n{text}\n")[1:]
        codes = encode(_TRAILING.sub(r"\1", text) if " \n" in text or "\t\n" in text else text)
        ends = np.flatnonzero(codes == ord("\n"))
        self.name, self.first_line = name, first_line
        self.lines = Strings(codes, np.append(0, ends[:-1] + 1), ends)
        self.is_comment = codes[self.lines.starts] == ord("#")
        self.is_row = (self.lines.lengths > 0) & ~self.is_comment
        self.line_of = np.flatnonzero(self.is_row)

    def error(self, line: int, cause: str, mend: str) -> FormatError:
        return FormatError(self.name, int(line) + self.first_line, cause, mend)

    def refuse(self, faulty: Bools, values: Strings, cause: str, mend: str) -> None:
        """Raise an error at the first faulty row, with its value in place of `{}`."""
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(self.line_of[row], cause.format(repr(values[row][:40])), mend)

    def corpus(self) -> Corpus:
        cells = self.cells()
        for field, column in cells.items():
            self.refuse(column.lengths == 0, column, f"{field.upper()} is empty", "Write _ for no value")
        offsets, comments = self.sentences()
        kind, size = self.kinds(cells["id"], offsets)
        heads = cells.pop("head")
        head = heads.apply(
            lambda cell: int(cell) if _HEAD.fullmatch(cell) else -1 if cell == "_" else -2, int
        )
        cause, mend = (
            "HEAD is {}, which is no word of this sentence",
            "Give a word's id, 0 for the root, or _",
        )
        self.refuse((head == -2) | (head > size), heads, cause, mend)
        span, confidence = (
            np.zeros((len(kind), 2), np.int64),
            np.full((len(kind), len(Sure)), np.nan, np.float32),
        )
        return Corpus(offsets, comments, kind, head=head, span=span, confidence=confidence, **cells)

    def cells(self) -> dict[str, Strings]:
        codes, rows = self.lines.codes, self.lines[self.line_of]
        tabs = np.flatnonzero(codes == ord("\t"))
        first = tabs.searchsorted(rows.starts)
        columns = tabs.searchsorted(rows.ends) - first + 1
        if (columns != 10).any():
            row = int((columns != 10).argmax())
            spaced = columns[row] < 10 and len(rows[row].split()) == 10
            mend = (
                "Separate them with tabs, not spaces" if spaced else "Keep exactly ten, with _ for no value"
            )
            raise self.error(
                self.line_of[row], f"a CoNLL-U word has 10 columns, but this has {columns[row]}", mend
            )
        edges = [rows.starts - 1, *(tabs[first + i] for i in range(9)), rows.ends]
        return {field: Strings(codes, edges[i] + 1, edges[i + 1]) for i, field in enumerate(FIELDS)}

    def sentences(self) -> tuple[Ints, Strings]:
        follows_row = np.append(False, self.is_row[:-1])
        mend = "Put comments before a sentence's first word, and a blank line between sentences"
        if (self.is_comment & follows_row).any():
            raise self.error((self.is_comment & follows_row).argmax(), "a comment follows a word", mend)
        offsets = offsets_at(~follows_row[self.line_of])
        comment_lines = np.flatnonzero(self.is_comment)
        counts = np.append(0, comment_lines.searchsorted(self.line_of[offsets[:-1]]))
        if counts[-1] < len(comment_lines):
            raise self.error(comment_lines[counts[-1]], "no sentence follows this comment", "Remove it")
        return offsets, Strings.join(self.lines[comment_lines], "\n").grouped(counts)

    def kinds(self, ids: Strings, offsets: Ints) -> tuple[Ints, Ints]:
        """Return each row's kind, and the number of words in its sentence."""
        names, types = ids.types()
        kind, first, last = (
            np.array([_read_id(name) for name in names], np.int64).reshape(-1, 3)[types].T.copy()
        )
        self.refuse(kind < 0, ids, "the ID {} is malformed", "Write a number, a range like 2-3, or 2.1")
        sentence, counted = group_of(offsets), offsets_of(kind == Row.WORD)
        before = counted[:-1] - counted[offsets[sentence]]
        size = lengths_of(counted[offsets])[sentence]
        mend = "Number each sentence's words from 1, and put a blank line between sentences"
        self.refuse(first != before + (kind != Row.EMPTY), ids, "the ID {} is out of order", mend)
        self.refuse(size == 0, ids, "the sentence has no word, only {}", "Add its words, or remove it")
        # reach[r]: how many of the corpus's words the multiword tokens up to row r cover
        ends = np.where(kind == Row.MULTIWORD, counted[offsets[sentence]] + last, 0)
        covered = counted[:-1] < np.append(0, np.maximum.accumulate(ends))[:-1]
        cause = "the range {} runs past the sentence, or overlaps the one before"
        self.refuse((kind == Row.MULTIWORD) & (covered | (last > size)), ids, cause, "Correct the range")
        kind[(kind == Row.WORD) & covered] = Row.PART
        return kind, size

    def check_length(self, corpus: Corpus, longest: int) -> None:
        too_long = corpus.is_word & (position_in_group(corpus.offsets) >= longest)
        if too_long.any():
            too_long &= corpus.id.apply(lambda cell: cell.isdigit() and int(cell) > longest, bool)
            cause = f"the sentence has more than {longest:,} words"
            self.refuse(too_long, corpus.id, cause, "Split it into shorter sentences")

    def check_trees(self, corpus: Corpus) -> None:
        words = corpus.words()
        self.line_of = self.line_of[corpus.is_word]
        self.refuse(words.head < 0, words.form, "the word {} has no HEAD", "Give every word a head")
        sentence, is_root = group_of(words.offsets), words.head == 0
        roots = offsets_of(is_root)
        later = roots[:-1] > roots[words.offsets[sentence]]
        self.refuse(is_root & later, words.form, "{} is a second root", "Give just one word the HEAD 0")
        above = np.where(is_root, np.arange(len(is_root)), words.offsets[sentence] + words.head - 1)
        for _ in range(int(lengths_of(words.offsets).max(initial=0)).bit_length()):
            above = above[above]  # each pass doubles the distance climbed
        cause = "the heads above {} form a cycle"
        self.refuse(~is_root[above], words.form, cause, "Make every word lead to the one with HEAD 0")


def _read_id(cell: str) -> tuple[int, int, int]:
    """Return the kind of an id, or -1, and the first and last word that it names."""
    match = _ID.fullmatch(cell)
    if match is None or (match[2] and int(match[2]) <= int(match[1])):
        return -1, 0, 0
    if match[3]:
        return Row.EMPTY, int(match[3]), int(match[3])
    return Row.MULTIWORD if match[2] else Row.WORD, int(match[1]), int(match[2] or match[1])
