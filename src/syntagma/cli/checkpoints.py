"""Where the commands that train keep their checkpoints."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

CheckpointFolder = Annotated[
    str | None,
    typer.Option(
        metavar="FOLDER",
        help="Keep checkpoints here. By default they go in MODEL.checkpoints until the model is saved.",
    ),
]


@contextmanager
def checkpoint_folder(chosen: str | None, output: str) -> Iterator[str | None]:
    """Yield the folder to train with. One that the user did not choose is cleared if the block succeeds."""
    path = Path(output)
    if chosen or output == "-" or (path.exists() and not (path.is_file() or path.is_dir())):
        yield chosen
        return
    folder = Path(f"{path.resolve()}.checkpoints")
    yield str(folder)
    for file in folder.glob("*.checkpoint"):
        file.unlink(missing_ok=True)
    with suppress(OSError):  # it was never needed, or holds a file of the user's
        folder.rmdir()
