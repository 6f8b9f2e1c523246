"""Text with a sentence on each line, and the lexicons that go with it."""

import io
from collections.abc import Iterator

from syntagma.core.errors import FormatError
from syntagma.core.files import PathLike, name_of, read_chunks
from syntagma.text.spaces import split_words


def read_blocks(path: PathLike, size: int = 1 << 18, *, cut_at: str = "\n") -> Iterator[str]:
    """Yield a file in runs of whole lines, of about `size` bytes. Each ends with a line break.

    With white space in `cut_at`, only the last is sure to, and a line of any length comes in pieces.
    """
    held: list[str] = []
    ended = True
    for chunk in read_chunks(path, size):
        if cut := max(map(chunk.rfind, cut_at)) + 1:
            yield "".join([*held, chunk[:cut]])
            held = []
        held.append(chunk[cut:])
        ended = chunk.endswith("\n")
    if not ended:
        yield "".join([*held, "\n"])


def read_lines(path: PathLike, *, keepends: bool = False) -> Iterator[str]:
    """Yield a file's lines. Only LF parts them, not the other breaks that Unicode knows."""
    for block in read_blocks(path):
        yield from io.StringIO(block) if keepends else block[:-1].split("\n")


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
