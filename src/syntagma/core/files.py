"""The one way to open a file.

`-` is standard input or output. Names that end in `.gz`, `.bz2` or `.xz` are compressed. Text is
UTF-8; on reading, a byte order mark is dropped and every line ending becomes LF.
"""

import bz2
import codecs
import gzip
import io
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from syntagma.core.errors import FormatError, SyntagmaError

PathLike = str | os.PathLike[str]

_COMPRESSORS: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def name_of(path: PathLike) -> str:
    """Return what messages call this input."""
    return "standard input" if path == "-" else os.fspath(path)


def each_path(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Return a list, whether one path or several were given."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def is_compressed(path: PathLike) -> bool:
    """Say whether the name ends in the suffix of a compressor."""
    return Path(path).suffix.lower() in _COMPRESSORS


def plain_name(path: PathLike) -> Path:
    """Return the path without its compression suffix, so that `.suffix` names the format."""
    return Path(path).with_suffix("") if is_compressed(path) else Path(path)


@contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for reading bytes."""
    if path == "-":
        yield sys.stdin.buffer
        return
    with Path(path).open("rb") as file:
        if not is_compressed(path):
            yield file
            return
        try:
            with _COMPRESSORS[Path(path).suffix.lower()](file, "rb") as unpacked:
                yield unpacked
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise SyntagmaError(
                f"{path}: it cannot be unpacked ({error}). Fetch it again, or rename it if it is plain text."
            ) from error


def read_chunks(path: PathLike, size: int = 1 << 18) -> Iterator[str]:
    """Yield a file's text in pieces of about `size` bytes, cut anywhere."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
    line, data = 1, b"start"
    with reading(path) as file:
        while data:
            data = file.read(size)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                line += error.object.count(b"\n", 0, error.start)
                cause = f"this is not UTF-8 text (byte 0x{error.object[error.start]:02x})"
                raise FormatError(name_of(path), line, cause, "Save the file as UTF-8") from None
            if "\0" in text:  # as in UTF-16, which otherwise passes for UTF-8
                line += text.count("\n", 0, text.index("\0"))
                raise FormatError(
                    name_of(path), line, "this is not UTF-8 text (byte 0x00)", "Save the file as UTF-8"
                )
            line += text.count("\n")
            if text:
                yield text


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
    with _replacing(Path(path)) as file:
        if is_compressed(path):
            with _COMPRESSORS[Path(path).suffix.lower()](file, "wb") as packed:
                yield packed
        else:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
