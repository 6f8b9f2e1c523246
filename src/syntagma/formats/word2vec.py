"""word2vec's two formats. Both begin with a line that holds the number of words and of dimensions.

In the text format, each further line holds a word and its numbers; GloVe's is the same without the first
line. In the binary format, each word is followed by a space, its little-endian float32s, and perhaps a line
break. Only ASCII white space parts anything, so a word may hold a no-break space.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from syntagma.core.arrays import Floats
from syntagma.core.errors import FormatError, ModelError, SyntagmaError, warn
from syntagma.core.files import PathLike, name_of, plain_name, reading, writing
from syntagma.formats.lines import saved_lines

_HEADER = re.compile(r"\s*(\d{1,12})\s+(\d{1,9})\s*", re.ASCII).fullmatch
_ENTRY = re.compile(r"\s*(\S+)(.*)", re.ASCII).match
_WRITABLE = re.compile("[^ \t-\r\0\ud800-\udfff]+").fullmatch
_FASTTEXT = (793712314).to_bytes(4, "little")
_ROWS = 4096  # read or written at once

Entry = tuple[int, str, str]  # a line's number, its word and the rest


def is_named(path: PathLike) -> bool:
    """Say whether an output's name asks for one of these formats."""
    return path == "-" or plain_name(path).suffix.lower() in (".vec", ".bin", ".txt")


def write(path: PathLike, words: list[str], matrix: Floats, *, binary: bool) -> None:
    """Write either format. A word that would not read back is refused before anything is written."""
    if wrong := [word for word in words if not _WRITABLE(word)]:
        named = ", ".join(repr(word[:40]) for word in wrong[:5])
        named += f" and {len(wrong) - 5:,} more" * (len(wrong) > 5)
        cause = f"word2vec's formats cannot hold an empty word, or one with white space or a NUL: {named}"
        raise SyntagmaError(f"{cause}. Rename such words, or save the vectors as a .model file.")
    layout = "%s" + " %.9g" * matrix.shape[1] + "\n"  # nine figures single out a float32
    with writing(path) as file:
        file.write(b"%d %d\n" % matrix.shape)
        for first in range(0, len(words), _ROWS):
            rows = zip(words[first : first + _ROWS], matrix[first : first + _ROWS].astype("<f4"), strict=True)
            if binary:
                file.write(b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows))
            else:
                file.write("".join(layout % (word, *row.tolist()) for word, row in rows).encode())


def read_text(path: PathLike) -> tuple[list[str], Floats]:
    """Read the text format, with or without its first line."""
    name = name_of(path)
    entries: Iterator[Entry] = (
        (number, found[1], found[2])
        for number, line in enumerate(saved_lines(path), 1)
        if (found := _ENTRY(line))
    )
    if (first := next(entries, None)) is None:
        raise ModelError(name, "the file is empty, so it holds no vectors", "Give another")
    if header := _HEADER(first[1] + first[2]):
        dimensions = int(header[2])
    else:
        dimensions, entries = len(first[2].split()), chain([first], entries)
    words, parts = [], []
    while part := list(islice(entries, _ROWS)):
        words += [word for _, word, _ in part]
        parts.append(_numbers(name, part, dimensions))
    if header and (len(words) != int(header[1]) or not words):
        cause = f"it promises {int(header[1]):,} words, and the file has {len(words):,}"
        raise FormatError(name, first[0], cause, "Copy the whole file again, or mend or delete this line")
    return _distinct(name, words, np.concatenate(parts))


def _numbers(name: str, entries: list[Entry], dimensions: int) -> Floats:
    """Parse the lines at once. If that fails, halve them until the one at fault is found."""
    texts = [text for *_, text in entries]
    try:
        matrix = np.loadtxt(texts, np.float32, comments=None, ndmin=2) if all(map(str.strip, texts)) else None
        if matrix is not None and matrix.shape == (len(texts), dimensions) and np.isfinite(matrix).all():
            return matrix
    except ValueError:
        pass
    if half := len(entries) // 2:
        return np.concatenate([_numbers(name, part, dimensions) for part in (entries[:half], entries[half:])])
    line, word, text = entries[0]
    if (count := len(text.split())) != dimensions or not count:
        cause = f"{word[:40]!r} is followed by {count:,} fields, and needs {dimensions or 'its'} numbers"
        raise FormatError(name, line, cause, "Give one word on each line, and then its vector")
    cause = f"the vector of {word[:40]!r} holds something other than finite numbers"
    raise FormatError(name, line, cause, "Write them like -0.25")


def read_binary(path: PathLike) -> tuple[list[str], Floats]:
    """Read the binary format."""
    name = name_of(path)
    with reading(path) as file:
        line = file.readline(64)
        if line.startswith(_FASTTEXT):
            raise ModelError(name, "this is a whole fastText model", "Give the .vec file that goes with it")
        if not ((header := _HEADER(line.decode("latin-1"))) and int(header[1]) and int(header[2])):
            cause = (
                "it does not begin as word2vec's binary format does, with the numbers of words and dimensions"
            )
            raise ModelError(name, cause, "If it is text, name it .vec")
        count, size = int(header[1]), 4 * int(header[2])
        spellings, numbers, data = [], bytearray(), b""
        while more := file.read(max(1 << 20, len(data))):
            data, at = data + more, 0
            while 0 <= (gap := data.find(b" ", at)) < len(data) - size:
                spellings.append(data[at:gap].lstrip(b"\n"))
                at = gap + 1 + size
                numbers += data[gap + 1 : at]
            data = data[at:]
    mend = "If it is text, name it .vec; or else copy it again"
    if len(spellings) != count or data.strip():
        raise ModelError(
            name, f"it does not hold just the {count:,} words that its first line promises", mend
        )
    # Text whose numbers have 3 characters is as long as binary.
    if len(numbers) >= 16 and re.fullmatch(rb"[-+.\deE\s]+", numbers[:1024]):
        raise ModelError(name, "its numbers are not binary", mend)
    try:
        words = [spelling.decode() for spelling in spellings]
    except UnicodeDecodeError as error:
        raise ModelError(
            name, f"the word {error.object[:40]!r} is not UTF-8", "Train on UTF-8 text"
        ) from None
    return _distinct(name, words, np.frombuffer(numbers, "<f4").reshape(count, -1))


def _distinct(name: str, words: list[str], matrix: Floats) -> tuple[list[str], Floats]:
    """Some published files list a word twice. As in gensim, the first vector counts."""
    firsts = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
    if len(firsts) == len(words):
        return words, matrix
    twice = next(word for row, word in enumerate(words) if firsts[word] != row)
    warn(f"{name}: {len(words) - len(firsts):,} vectors repeat a word, such as {twice!r}, and are left out.")
    rows = sorted(firsts.values())
    return [words[row] for row in rows], matrix[rows]
