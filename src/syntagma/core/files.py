"""The one way to open a file.

`-` is standard input or output. Names that end in `.gz`, `.bz2` or `.xz` are compressed. Text is written
as UTF-8, and read as UTF-8 unless a `File` or the command line says otherwise.
"""

import bz2
import io
import lzma
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Self

from zlib_ng import zlib_ng

from syntagma.core.decoding import UTF_8, decoded, encoding_named
from syntagma.core.drafts import in_place, replacing
from syntagma.core.errors import SyntagmaError
from syntagma.core.progress import watched

PathLike = str | os.PathLike[str]
Choices = Mapping[Path | None, str]  # for a file or folder, as `place_of` gives it; under None, for the rest

_COMPRESSORS: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": lambda file, mode: import_module("zlib_ng.gzip_ng").GzipNGFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_declared: list[tuple[Choices, Choices]] = [({}, {})]  # the encodings and sheets of the running command


class File(str):
    """A path with its text's encoding, or a workbook's sheet. It serves wherever a path is read.

    >>> File("letters.txt", encoding="Windows-1252").encoding
    'cp1252'
    """

    encoding: str
    sheet: str | None

    def __new__(cls, path: PathLike, encoding: str = UTF_8, sheet: str | None = None) -> Self:
        file = super().__new__(cls, os.fspath(path))
        file.encoding, file.sheet = encoding_named(encoding), sheet
        return file

    def __fspath__(self) -> str:
        return self

    @staticmethod
    def of(path: PathLike) -> "File":
        """Return a path with the settings that it will be read by."""
        if isinstance(path, File):
            return path
        encoding, sheet = (_chosen(choices, path) for choices in _declared[-1])
        return File(path, encoding or UTF_8, sheet)

    def like(self, path: PathLike) -> "File":
        """Return another path, such as one inside this folder, with these settings unless it has its own."""
        encoding, sheet = (choices.get(place_of(path)) if choices else None for choices in _declared[-1])
        return File(path, encoding or self.encoding, sheet or self.sheet)


class Scratch(str):
    """A path that is written in place, and not waited for, since its owner checks it and then moves it."""


class _Held(File):
    data: bytes


def place_of(path: PathLike) -> Path:
    """Return the same for every way of naming a file."""
    return Path(os.path.realpath(path))


def _chosen(choices: Choices, path: PathLike) -> str | None:
    places = [place := place_of(path), *place.parents] if any(choices) else []
    return next((choices[each] for each in (*places, None) if each in choices), None)


@contextmanager
def declaring(encodings: Choices, sheets: Choices) -> Iterator[None]:
    """Read plain paths so throughout the process. This is for the command line; programs give a `File`."""
    _declared.append((encodings, sheets))
    try:
        yield
    finally:
        _declared.pop()


def name_of(path: PathLike) -> str:
    """Return what messages call this input."""
    return "standard input" if path == "-" else str(os.fspath(path))


def each_path(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Return a list, whether one path or several were given."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def is_compressed(path: PathLike) -> bool:
    """Say whether the name ends in the suffix of a compressor."""
    return Path(path).suffix.lower() in _COMPRESSORS


def plain_name(path: PathLike) -> Path:
    """Return the path without its compression suffix, so that `.suffix` names the format."""
    return Path(path).with_suffix("") if is_compressed(path) else Path(path)


def can_reread(path: PathLike) -> bool:
    """Say whether this can be read from its start again, as a pipe cannot."""
    return isinstance(path, _Held) or (path != "-" and Path(path).is_file())


def held(path: PathLike) -> File:
    """Return a path that can be read again and again. For a pipe, it holds the bytes in memory."""
    file = File.of(path)
    if can_reread(file):
        return file
    kept = _Held(file, file.encoding, file.sheet)
    with reading(path) as pipe:
        kept.data = pipe.read()
    return kept


@contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes."""
    if isinstance(path, _Held) or path == "-":
        yield io.BytesIO(path.data) if isinstance(path, _Held) else sys.stdin.buffer
        return
    with Path(path).open("rb") as file, watched(name_of(path), file):
        if not is_compressed(path):
            yield file
            return
        try:
            with _COMPRESSORS[Path(path).suffix.lower()](file, "rb") as unpacked:
                yield unpacked
        except (OSError, EOFError, lzma.LZMAError, zlib_ng.error) as error:  # type: ignore[misc]
            raise SyntagmaError(
                f"{path}: it cannot be unpacked ({error}). Fetch it again, or rename it if it is plain text."
            ) from error


def read_chunks(path: PathLike, size: int = 1 << 18) -> Iterator[str]:
    """Yield a file's text in pieces of about `size` bytes, cut anywhere. Every line ending becomes LF."""
    with reading(path) as file:
        yield from decoded(iter(lambda: file.read(size), b""), File.of(path).encoding, name_of(path))


def read_text(path: PathLike) -> str:
    """Return a file's whole text."""
    return "".join(read_chunks(path))


@contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for writing bytes. An earlier file is replaced only if the block ends without error."""
    if path in ("-", "/dev/stdout"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with in_place(Path(path)) if isinstance(path, Scratch) else replacing(Path(path)) as file:
        if is_compressed(path):
            with _COMPRESSORS[Path(path).suffix.lower()](file, "wb") as packed:
                yield packed
        else:
            yield file
