"""Cut texts of any length into pieces, and gather short ones, so that work comes in blocks of bounded size.

A text is cut between paragraphs where it can be. A longer paragraph is cut between sentences, near
fixed distances from its start, so the result depends neither on other texts nor on threads.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from syntagma.core.arrays import Ints, offsets_of
from syntagma.pipeline.segmenter import Segmenter
from syntagma.pipeline.splitter import TIGHT

BLOCK = 1 << 17  # characters
_WINDOW = 1 << 11  # characters at the end of a block in which a sentence's start is looked for

_LINE = re.compile(r".*(?:\n|\r(?=[^\n]))", re.DOTALL)
_PARAGRAPH = re.compile(r".*(?:\n|\r(?!\n))[^\S\r\n]*(?:\n|\r(?=[^\n]))", re.DOTALL)


class Piece(NamedTuple):
    """All or part of one text."""

    text: str
    file: str = ""  # the file that it comes from; or if none,
    number: int = 0  # the text's place among those given, from 1
    offset: int = 0  # where it begins in the whole text
    continued: bool = False  # it begins inside a paragraph
    tight: bool = False  # the next piece follows with no space
    last: bool = True


class Block(NamedTuple):
    """Pieces that are worked on as one text, a paragraph apart."""

    pieces: list[Piece]
    text: str
    offsets: Ints  # of the pieces in that text
    first: bool  # of its run


def pieces_of(
    chunks: Iterable[str], segmenter: Segmenter, lines: bool, file: str = "", number: int = 0
) -> Iterator[Piece]:
    """Cut a text, which may arrive in chunks, into one or more pieces of at most `BLOCK` characters."""
    held, offset, continued = "", 0, False
    for chunk in chunks:
        held, start = held + chunk, 0
        while len(held) - start > BLOCK:
            text = held[start : start + BLOCK]
            if whole := (_LINE if lines else _PARAGRAPH).match(text):
                size, tight = whole.end(), False
            else:
                size, tight = _cut_inside(text, held[start + BLOCK], segmenter, lines)
            yield Piece(text[:size], file, number, offset, continued, tight, last=False)
            continued = not whole and (continued or not text.isspace())
            start, offset = start + size, offset + size
        held = held[start:]
    yield Piece(held, file, number, offset, continued)


def _cut_inside(block: str, following: str, segmenter: Segmenter, lines: bool) -> tuple[int, bool]:
    """Return where to cut a paragraph, and whether no space stands there."""
    tokens, _, offsets = segmenter(block[-_WINDOW:], lines)
    # The last tokens lack their context, and the very last may be cut short.
    sentences, count = tokens.offsets.searchsorted(offsets[1:-1]), len(tokens.spans)
    places = [token for token in sentences if token < count - 10] or range(1, count)
    if not places:
        return len(block), not (block[-1].isspace() or following.isspace())
    start = int(tokens.text.starts(tokens.spans.starts)[places[-1]])
    return len(block) - _WINDOW + start, bool(tokens.gaps[tokens.offsets[places[-1]] - 1] == TIGHT)


def blocks_of(pieces: Iterable[Piece]) -> Iterator[Block]:
    """Gather pieces until they hold about `BLOCK` characters."""
    return (block_of(group, count == 0) for count, group in enumerate(_gathered(pieces)))


def block_of(pieces: list[Piece], first: bool) -> Block:
    """Make one block of these pieces."""
    texts = [piece.text for piece in pieces]
    return Block(pieces, "\n\n".join(texts), offsets_of([len(text) + 2 for text in texts]), first)


def _gathered(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    size = 0
    for piece in pieces:
        if group and size + len(piece.text) > BLOCK:
            yield group
            group, size = [], 0
        group.append(piece)
        size += len(piece.text) + 16  # so that a run of empty texts also fills a block
    if group:
        yield group
