"""Text with a sentence on each line, and the lexicons that go with it."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from syntagma.core.errors import FormatError, OptionError
from syntagma.core.files import PathLike, name_of, read_chunks, writing
from syntagma.formats.sheets import is_workbook, read_sheet
from syntagma.text.accents import composed
from syntagma.text.spaces import split_words

LONGEST_LINE = 100_000_000  # characters

_BREAKS = re.compile("[\t\n\r]")


def saved_blocks(path: PathLike, size: int = 1 << 18, *, cut_at: str = "\n") -> Iterator[str]:
    """Yield a file in runs of whole lines, of about `size` bytes. Each ends with a line break.

    With white space in `cut_at`, only the last is sure to, and a line of any length comes in pieces.
    """
    held: list[str] = []
    ended, line, length = True, 1, 0
    for chunk in read_chunks(path, size):
        if cut := max(map(chunk.rfind, cut_at)) + 1:
            yield "".join([*held, chunk[:cut]])
            held, length = [], 0
        held.append(chunk[cut:])
        line, length = line + chunk.count("\n"), length + len(chunk) - cut
        if length > LONGEST_LINE:
            cause = f"this line has over {LONGEST_LINE:,} characters"
            raise FormatError(name_of(path), line, cause, "Put each sentence or record on a line of its own")
        ended = chunk.endswith("\n")
    if not ended:
        yield "".join([*held, "\n"])


def read_blocks(path: PathLike, size: int = 1 << 18, *, cut_at: str = "\n") -> Iterator[str]:
    """Yield the `saved_blocks` with their accents composed, so that a word has one spelling."""
    return map(composed, saved_blocks(path, size, cut_at=cut_at))


def saved_lines(path: PathLike) -> Iterator[str]:
    """Yield a file's lines as they are, with their ends. A workbook has a line for each row."""
    return chain.from_iterable(map(io.StringIO, text_blocks(path)))


def read_lines(path: PathLike, *, compose: bool = True) -> Iterator[str]:
    """Yield the lines without their ends. Only LF parts them, not Unicode's other breaks.

    Text for a model is not to be composed here: the model knows how it spells, and may repeat the words.
    """
    return lines_in(map(composed, text_blocks(path)) if compose else text_blocks(path))


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the lines of blocks that each end with a line break."""
    return chain.from_iterable(block[:-1].split("\n") for block in blocks)


def text_blocks(path: PathLike) -> Iterator[str]:
    """Yield the `saved_blocks`, or a workbook's rows with tabs between their cells."""
    if is_workbook(path):
        _, first, rows = read_sheet(path)
        yield from repeat("\n", first - 1)
        yield from ("\t".join(_BREAKS.sub(" ", cell) for cell in row) + "\n" for row in rows)
    else:
        yield from saved_blocks(path)


def write_texts(texts: Iterable[str], path: PathLike) -> None:
    """Write text as it comes."""
    if is_workbook(path):
        raise OptionError(
            f"{path}: this result is not a table, so it cannot be a workbook. Give another name."
        )
    with writing(path) as file:
        for text in texts:
            file.write(text.encode(errors="backslashreplace"))


def read_lexicon(path: PathLike) -> dict[str, list[str]]:
    """Read lines that each hold a word and then tags that it may take. A word may have several lines."""
    lexicon: dict[str, list[str]] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, *tags = split_words(line) or [""]
        if word and not tags:
            raise FormatError(
                name_of(path), number, f"{word[:40]!r} has no tags", "Put them after it, with spaces"
            )
        if word:
            lexicon.setdefault(word, []).extend(tags)
    return lexicon
