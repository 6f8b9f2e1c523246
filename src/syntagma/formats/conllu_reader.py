"""Find the cells of CoNLL-U in its text, and check them. The columns point into the text's code points."""

from typing import NoReturn

import numpy as np

from syntagma.core.arrays import Bools, Codes, Ints, group_of, lengths_of, offsets_of, position_in_group
from syntagma.core.corpus import FIELDS, Corpus, Row, Sure
from syntagma.core.errors import FormatError
from syntagma.core.jit import inline, kernel
from syntagma.core.strings import Strings, encode

_TAB, _LF, _BLANK, _HASH, _DASH, _POINT, _ZERO, _NONE = b"\t\n #-.0_"
_SPACES = (*range(9, 14), *range(28, 33), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B))  # as `str.isspace`
_SPACES += (0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
_WORD, _PART, _MULTIWORD, _EMPTY = map(int, Row)
_HEAD = FIELDS.index("head")
_SHORTEST = 20  # characters of a row, with its line break

# What a kernel may find: its cause, which may name a `field` or the row's `id` or `head`, and its mend.
_ORDER = "Number each sentence's words from 1, and put a blank line between sentences"
_FAULTS = (
    ("a CoNLL-U word has 10 columns, but this has {count}", "Keep exactly ten, with _ for no value"),
    ("{field} is empty", "Write _ for no value"),
    (
        "a comment follows a word",
        "Put comments before a sentence's first word, and a blank line between sentences",
    ),
    ("no sentence follows this comment", "Remove it"),
    ("the ID {id!r} is malformed", "Write a number, a range like 2-3, or 2.1"),
    ("the ID {id!r} is out of order", _ORDER),
    ("the sentence has no word, only {id!r}", "Add its words, or remove it"),
    ("the range {id!r} runs past the sentence, or overlaps the one before", "Correct the range"),
    ("HEAD is {head!r}, which is no word of this sentence", "Give a word's id, 0 for the root, or _"),
)
_COLUMNS, _NO_VALUE, _LATE, _ALONE, _MALFORMED, _UNORDERED, _WORDLESS, _RANGE, _NO_HEAD = range(len(_FAULTS))


class Reader:
    """Reads a text into `corpus`, whose spans are not yet set. Errors call it `name`."""

    def __init__(self, text: str, name: str, first_line: int) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self.text, self.name, self.first_line = text.removeprefix("\ufeff"), name, first_line
        codes, room = encode(self.text), len(text) // _SHORTEST + 2  # what is not filled takes no memory
        cuts, places = np.empty((2, len(FIELDS), room), np.int64), np.empty((3, room), np.int64)
        remarks = np.empty(len(codes), np.uint32)
        fault, line, sentences = _split(codes, cuts[0], cuts[1], places, remarks)
        if fault >= 0:
            self._refuse_line(fault, line)
        offsets, noted = places[1:, : sentences + 1].copy()
        rows = offsets[-1]
        self.line_of, (starts, ends) = places[0, :rows], cuts[:, :, :rows]
        kind, head = np.empty((2, rows), np.int64)
        fault, row = _number(codes, cuts[0], cuts[1], offsets, kind, head)
        if fault >= 0:
            self._refuse_line(fault, self.line_of[row])
        cells = {name: Strings(codes, starts[at], ends[at]) for at, name in enumerate(FIELDS) if at != _HEAD}
        comments = Strings.packed(remarks[: noted[-1]].copy(), noted)
        span, confidence = np.zeros((rows, 2), np.int64), np.full((rows, len(Sure)), np.nan, np.float32)
        self.corpus = Corpus(offsets, comments, kind, head=head, span=span, confidence=confidence, **cells)

    def _refuse_line(self, fault: int, line: int) -> NoReturn:
        (cause, mend), text = _FAULTS[fault], self.text.split("\n", line + 1)[line].rstrip(" \t")
        cells = text.split("\t")
        if fault == _COLUMNS and len(cells) < len(FIELDS) == len(text.split()):
            mend = "Separate them with tabs, not spaces"
        values = {field: cell[:40] for field, cell in zip(FIELDS, cells, strict=False)}
        empty = next((field.upper() for field, cell in values.items() if not cell), "")
        cause = cause.format(count=len(cells), field=empty, **values)
        raise FormatError(self.name, int(line) + self.first_line, cause, mend)

    def _refuse(self, words: Corpus, faulty: Bools, cause: str, mend: str) -> None:
        """Raise an error at the first faulty word, with its form in place of `{}`."""
        if faulty.any():
            word = int(faulty.argmax())
            line = int(self.line_of[self.corpus.is_word][word]) + self.first_line
            raise FormatError(self.name, line, cause.format(repr(words.form[word][:40])), mend)

    def check_length(self, longest: int) -> None:
        """Refuse a sentence of more words."""
        if lengths_of(self.corpus.offsets).max(initial=0) > longest:
            words, cause = self.corpus.words(), f"the sentence has more than {longest:,} words"
            self._refuse(
                words, position_in_group(words.offsets) >= longest, cause, "Split it into shorter sentences"
            )

    def check_trees(self) -> None:
        """Refuse a sentence whose heads do not make a tree with one root."""
        words = self.corpus.words()
        self._refuse(words, words.head < 0, "the word {} has no HEAD", "Give every word a head")
        sentence, is_root = group_of(words.offsets), words.head == 0
        roots = offsets_of(is_root)
        later = roots[:-1] > roots[words.offsets[sentence]]
        self._refuse(words, is_root & later, "{} is a second root", "Give just one word the HEAD 0")
        above = np.where(is_root, np.arange(len(is_root)), words.offsets[sentence] + words.head - 1)
        for _ in range(int(lengths_of(words.offsets).max(initial=0)).bit_length()):
            above = above[above]  # each pass doubles the distance climbed
        cause = "the heads above {} form a cycle"
        self._refuse(words, ~is_root[above], cause, "Make every word lead to the one with HEAD 0")


@kernel
def _split(codes: Codes, starts: Ints, ends: Ints, places: Ints, remarks: Codes) -> tuple[int, int, int]:
    """Return the first fault or -1, its line, and the number of sentences.

    starts, ends  (10, room)  of each row's cells
    places        (3, room)   each row's line; each sentence's first row; and where its `remarks` start
    remarks                   all the comments, with their line breaks
    """
    at = line = rows = sentences = noted = places[1, 0] = places[2, 0] = 0
    waiting = -1  # the line of the first comment that no row has followed
    while at <= len(codes):
        end, tabs = at, 0
        while end < len(codes) and codes[np.uint64(end)] != _LF:
            if codes[np.uint64(end)] == _TAB:
                ends[min(tabs, 9), rows] = end
                tabs += 1
            end += 1
        first, last, inside = at, end, rows > places[1, sentences]
        while first < end and not _BLANK < codes[first] < 0x85 and codes[first] in _SPACES:
            first += 1
        if first < end and codes[at] == _HASH:
            if inside:
                return _LATE, line, 0
            waiting = line if waiting < 0 else waiting
            for i in range(at, min(end + 1, len(codes))):
                remarks[np.uint64(noted + i - at)] = codes[np.uint64(i)]
            noted += end + 1 - at
        elif first < end:
            while codes[last - 1] == _BLANK or codes[last - 1] == _TAB:
                last, tabs = last - 1, tabs - (codes[last - 1] == _TAB)
            if tabs != 9:
                return _COLUMNS, line, 0
            ends[9, rows], places[0, rows], waiting = last, line, -1
            for field in range(10):
                starts[field, rows] = ends[field - 1, rows] + 1 if field else at
                if starts[field, rows] == ends[field, rows]:
                    return _NO_VALUE, line, 0
            rows += 1
        if (first == end or end == len(codes)) and rows > places[1, sentences]:
            sentences += 1
            places[1, sentences], places[2, sentences] = rows, noted
        at, line = end + 1, line + 1
    return (_ALONE if waiting >= 0 else -1), waiting, sentences


@inline
def _digits(codes: Codes, at: int, end: int) -> tuple[int, int]:
    """Return the number that begins here, or -1 if it is missing, padded or too long; and where it ends."""
    value, stop = np.int64(0), at
    while stop < min(end, at + 10) and _ZERO <= codes[stop] <= _ZERO + 9:
        value, stop = 10 * value + np.int64(codes[stop]) - _ZERO, stop + 1
    return (int(value) if 0 < stop - at < 10 and (stop - at == 1 or codes[at] != _ZERO) else -1), stop


@kernel
def _number(codes: Codes, starts: Ints, ends: Ints, offsets: Ints, kind: Ints, head: Ints) -> tuple[int, int]:
    """Read each row's kind and head. Return the first fault or -1, and its row.

    A fault in the ids comes before any other, since a stray blank line also cuts off heads and ranges.
    """
    fault, faulty = -1, 0
    for sentence in range(len(offsets) - 1):
        words = reach = ranged = 0  # so far; the last word of the latest range; and that range's row
        for row in range(offsets[sentence], offsets[sentence + 1]):
            first, at = _digits(codes, starts[0, row], ends[0, row])
            last, mark = first, codes[at]
            if mark in (_DASH, _POINT):
                last, at = _digits(codes, at + 1, ends[0, row])
            if at < ends[0, row] or first < (mark != _POINT) or last <= (first if mark == _DASH else 0):
                return _MALFORMED, row
            if first != words + (mark != _POINT):
                return _UNORDERED, row
            if mark == _POINT:
                kind[row] = _EMPTY
            elif mark != _DASH:
                kind[row], words = _PART if words < reach else _WORD, words + 1
            elif words < reach:
                return _RANGE, row
            else:
                kind[row], reach, ranged = _MULTIWORD, last, row
        if not words:
            return _WORDLESS, offsets[sentence]
        if reach > words and fault < 0:
            fault, faulty = _RANGE, ranged
        for row in range(offsets[sentence], offsets[sentence + 1]):
            start, end = starts[_HEAD, row], ends[_HEAD, row]
            head[row], at = _digits(codes, start, end)
            fits = (at == end and 0 <= head[row] <= words) or (codes[start] == _NONE and end == start + 1)
            if not fits and fault < 0:
                fault, faulty = _NO_HEAD, row
    return fault, faulty
