"""Replace a file whole or not at all, even if the process is killed or the power fails."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a draft, which takes the place of `path` if the block ends without error."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with in_place(path) as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        with blaming(path):
            nameless = _nameless(target.parent)
            raw = _Draft(draft if nameless is None else nameless, path)
        with io.BufferedWriter(raw) as file:
            with suppress(OSError):  # there may be no earlier file, or no modes on this disk
                shutil.copymode(target, draft if nameless is None else _link_to(nameless))
            yield file
            with blaming(path):
                file.flush()
                os.fsync(file)
                if nameless is not None:  # with a `dir_fd`, this is linkat, which follows the link
                    os.link(_link_to(nameless), draft, src_dir_fd=nameless)
        with blaming(path):
            draft.replace(target)
        _sync(target.parent)
    finally:
        with suppress(OSError):
            draft.unlink()


def in_place(path: Path) -> IO[bytes]:
    """Open the file itself."""
    return io.BufferedWriter(_Draft(path, path))


@contextmanager
def blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a fault of the disk under the name that the user gave."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


class _Draft(io.FileIO):
    def __init__(self, file: Path | int, path: Path) -> None:
        super().__init__(file, "w")
        self.path = path

    def write(self, data: Any, /) -> int:
        with blaming(self.path):
            return super().write(data)


def _nameless(folder: Path) -> int | None:
    """Open a file that vanishes with the process until it is linked. Linux has them, on most disks."""
    with suppress(AttributeError, OSError):
        if _link_to(0).parent.is_dir():
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _link_to(descriptor: int) -> Path:
    return Path("/proc/self/fd", str(descriptor))


def _sync(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
