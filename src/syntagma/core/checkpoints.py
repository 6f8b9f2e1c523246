"""Files from which long training goes on after an interruption.

A file's name holds a digest of all that its stage depends on. So a run with other data or settings
never picks it up, and one that differs only in a later stage still uses the earlier ones.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from syntagma import __version__
from syntagma.core.arrays import Array
from syntagma.core.errors import ModelError, SyntagmaError
from syntagma.core.files import PathLike, writing
from syntagma.core.modelfile import ModelFile

INTERVAL = 60.0  # the fewest seconds of work between two saves of a stage
_SHARE = 0.02  # the most of its time that a stage spends on saving


@dataclass(frozen=True)
class Checkpoints:
    """The checkpoints in a folder; with no folder, nothing is kept."""

    folder: PathLike | None = None
    digest: bytes = __version__.encode()  # another version may train in another way

    def __post_init__(self) -> None:
        if self.folder:  # it is made at the first save, which may be a long way off
            folder = Path(self.folder).absolute()
            nearest = next(path for path in (folder, *folder.parents) if path.exists())
            if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                cause = f"{nearest} is not a folder that can be written to"
                raise SyntagmaError(f"{self.folder}: {cause}. Keep the checkpoints in another.")

    def given(self, *inputs: object) -> "Checkpoints":
        """Return the checkpoints of work that also depends on these arrays, or values with a full `repr`."""
        if self.folder is None:
            return self
        digest = hashlib.sha256(self.digest)
        for item in inputs:
            data = item.ravel().view(np.uint8).data if isinstance(item, np.ndarray) else repr(item).encode()
            digest.update(hashlib.sha256(data).digest())
        return Checkpoints(self.folder, digest.digest())

    def stage(self, name: str) -> "Stage":
        return Stage(self.folder and Path(self.folder, f"{name}-{self.digest.hex()[:16]}.checkpoint"))


class Stage:
    """One file, replaced whole as a piece of work goes on."""

    def __init__(self, path: PathLike | None) -> None:
        self.path, self._next = Path(path) if path else None, time.monotonic() + INTERVAL

    @property
    def saved(self) -> Path | None:
        """The file, if it exists."""
        return self.path if self.path and self.path.is_file() else None

    @property
    def is_due(self) -> bool:
        """Whether enough work has been done since the last save."""
        return self.path is not None and time.monotonic() >= self._next

    @contextmanager
    def saving(self) -> Iterator[IO[bytes]]:
        assert self.path is not None
        start = time.monotonic()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with writing(self.path) as file:
            yield file
        self._next = start + max(INTERVAL, (time.monotonic() - start) / _SHARE)

    @contextmanager
    def loading(self) -> Iterator[Path]:
        """Yield the file, and blame it for what goes wrong in the block."""
        assert self.path is not None
        try:
            yield self.path
        except (MemoryError, PermissionError):
            raise
        except Exception as error:  # each kind of file, and what is in it, has errors of its own
            mend = "Delete it, and run the same again"
            raise ModelError(self.path, "this checkpoint is damaged", mend) from error

    def save(self, arrays: dict[str, Array]) -> None:
        """Keep some arrays, if there is a folder to keep them in."""
        if self.path:
            with self.saving() as file:
                file.writelines(ModelFile("checkpoint", 1, {}, {}, arrays).pieces())

    def load(self) -> dict[str, Array] | None:
        """Return what `save` kept. The file stays open for as long as these arrays live."""
        if not self.saved:
            return None
        with self.loading() as path:
            return ModelFile.read(path).arrays
