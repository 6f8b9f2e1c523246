"""The longest run of words that a text copied from a model's training data.

Words here are runs of letters and digits, so punctuation, spacing and line breaks cannot hide a copy.
Each Chinese or Japanese character is a word.

>>> longest_copies(["we saw the tide turn , then left"], ["Dawn came.", "At six the tide turn, then ebb"])
[Copy(words=4, text='the tide turn , then', source='<texts>', line=2)]
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Hashes, Ints, offsets_of
from syntagma.core.files import PathLike, name_of
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import Strings, encode
from syntagma.core.vocabulary import Vocabulary
from syntagma.formats.lines import read_blocks
from syntagma.formats.records import is_table, read_tables
from syntagma.text.features import combine

_BLOCK, _ROWS = 1 << 22, 20_000  # the bytes, or the rows, of training data that are held at a time
_GAP, _LETTER, _ALONE = range(3)


class Copy(NamedTuple):
    """A run that stands in both texts. If they share no word, it is empty and has no source."""

    words: int
    text: str
    source: str | None
    line: int | None  # where the run begins in the source


class _Block(NamedTuple):
    source: str
    text: str
    lines: Sequence[int]  # where each line of the text stands in the source


def longest_copies(texts: Iterable[str], training: PathLike | Iterable[str | os.PathLike[str]]) -> list[Copy]:
    """Return each text's longest run of words that is also in the training data.

    That is a file of text or a table, or a list in which a string is a text and a `Path` is a file.
    """
    texts = [texts] if isinstance(texts, str) else list(map(str, texts))
    words, owners = _words("".join([_one_line(text) for text in texts]))
    ends = offsets_of(np.bincount(owners, minlength=len(texts)))[1:][owners]
    hashes, longest = words.hashes(), int((ends - np.arange(len(ends))).max(initial=0))
    copies, lengths = [Copy(0, "", None, None)] * len(texts), np.zeros(len(texts), np.int64)
    for source, blocks in groupby(_blocks(training), lambda block: block.source):
        seen, lines = hashes[:0], owners[:0]
        for block in blocks:  # each goes on from the end of the last, as a run may cross between them
            new, rows = _words(block.text)
            carried = slice(max(len(seen) - longest, 0), None)
            seen = np.concatenate((seen[carried], new.hashes()))
            lines = np.concatenate((lines[carried], np.array(block.lines, np.int64)[rows]))
            runs, places = _runs(hashes, ends, seen)
            for start in np.flatnonzero(runs > lengths[owners]).tolist():
                if (n := int(runs[start])) > lengths[owners[start]]:
                    run = Strings(words.codes, words.starts[start:], words.ends[start + n - 1 :])[0]
                    copies[owners[start]] = Copy(n, run, source, int(lines[places[start]]))
                    lengths[owners[start]] = n
    return copies


def _runs(words: Hashes, ends: Ints, source: Hashes) -> tuple[Ints, Ints]:
    """Return the length of the longest run from each word that is in the source, and where it first is.

    Runs grow a word at a time, and on both sides only those that have a match go on, which few do.
    """
    lengths, places = np.zeros(len(words), np.int64), np.zeros(len(words), np.int64)
    ours, theirs, our_keys, their_keys = np.arange(len(words)), np.arange(len(source)), words, source
    n = 0
    while len(ours) and len(theirs):
        n += 1
        keys, own = np.unique(our_keys, return_inverse=True)
        found = Vocabulary(keys).find(their_keys)
        theirs, found = theirs[found >= 0], found[found >= 0]
        first = np.full(len(keys), len(source))
        np.minimum.at(first, found, theirs)
        matched = first[own] < len(source)
        ours, own = ours[matched], own[matched]
        lengths[ours], places[ours] = n, first[own]
        goes_on, fits = ours + n < ends[ours], theirs + n < len(source)
        ours, theirs = ours[goes_on], theirs[fits]
        our_keys = combine(keys[own[goes_on]], words[ours + n])
        their_keys = combine(keys[found[fits]], source[theirs + n])
    return lengths, places


def _words(text: str) -> tuple[Strings, Ints]:
    """Return the words of some lines, and the line of each."""
    codes = encode(normalize("NFC", text))
    kinds = np.zeros(int(codes.max(initial=0)) + 1, np.uint8)
    kinds[codes] = 1
    for code in np.flatnonzero(kinds).tolist():
        category, wide = unicodedata.category(chr(code)), unicodedata.east_asian_width(chr(code)) == "W"
        alone = category == "Lo" and wide and not "가" <= chr(code) <= "힣"  # Korean has spaces
        kinds[code] = _ALONE if alone else _LETTER if category[0] in "LMN" else _GAP
    kind = np.pad(kinds[codes], 1)
    parted = (kind[:-1] != _LETTER) | (kind[1:] != _LETTER)
    starts, ends = (np.flatnonzero(parted & (side != _GAP)) for side in (kind[1:], kind[:-1]))
    return Strings(codes, starts, ends), np.flatnonzero(codes == ord("\n")).searchsorted(starts)


def _one_line(text: str) -> str:
    return text.replace("\n", " ") + "\n"


def _blocks(training: PathLike | Iterable[str | os.PathLike[str]]) -> Iterator[_Block]:
    if isinstance(training, str | os.PathLike):
        yield from _file_blocks(training)
        return
    line = 1
    for are_texts, group in groupby(training, lambda each: isinstance(each, str)):
        while part := list(islice(group, _ROWS if are_texts else 1)):
            if are_texts:
                yield _Block(
                    "<texts>", "".join(map(_one_line, map(str, part))), range(line, line + len(part))
                )
            else:
                yield from _file_blocks(part[0])
            line += len(part)


def _file_blocks(path: PathLike) -> Iterator[_Block]:
    if is_table(path):
        for table in read_tables(path, _ROWS):
            rows = zip(*table.columns, strict=True)
            texts = (" ".join(cell for cell in row if isinstance(cell, str)) for row in rows)
            yield _Block(table.name, "".join(map(_one_line, texts)), table.lines)
        return
    line = 1
    for text in read_blocks(path, _BLOCK):
        yield _Block(name_of(path), text, range(line, line + text.count("\n")))
        line += text.count("\n")
