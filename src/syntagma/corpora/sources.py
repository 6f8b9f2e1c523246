"""Which files a run reads: those that are named, and those inside the folders that are named."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import File, PathLike, name_of, plain_name
from syntagma.corpora.overwriting import Identity, identity_of
from syntagma.formats.conllu import DocumentIds


class Source(NamedTuple):
    """One input file."""

    path: File
    place: str  # its path inside the folder that was given, which a folder of outputs mirrors
    id: str  # no other source of the run has this one
    style: str = ""  # the format of its output

    @property
    def name(self) -> str:
        """What messages call it."""
        return name_of(self.path)


def find_sources(paths: list[PathLike], skipped: Identity | None = None) -> list[Source]:
    """List files in the order given, and each folder's by name. The `skipped` folder is left out.

    A lone folder's files are placed relative to it. Among several paths, a folder keeps its own name.
    """
    sources, id_of = [], DocumentIds()
    for given in map(File.of, paths):
        if given in ("-", "") or not Path(given).is_dir():
            sources.append(Source(given, Path(given).name, id_of(name_of(given))))
            continue
        top = "" if len(paths) == 1 else Path(os.path.abspath(given)).name  # noqa: PTH100, as links must stay
        for place in _walk(Path(given), Path(), {skipped}):
            path = given.like(Path(given, place))
            sources.append(Source(path, str(top / place), id_of(path)))
    if not sources:
        raise SyntagmaError(f"{', '.join(map(name_of, paths))}: there is no file to read. Give at least one.")
    return sources


def files_in(folder: Path) -> set[str]:
    """Return the places of the files that a run would read in this folder."""
    return {place.as_posix() for place in _walk(folder, Path(), set())} if folder.is_dir() else set()


def _walk(top: Path, place: Path, closed: set[Identity | None]) -> Iterator[Path]:
    """Follow links, but never round a loop. What cannot be opened is listed, so that it is reported."""
    if (identity := identity_of(top / place)) in closed:
        return
    try:
        entries = sorted(os.scandir(top / place), key=lambda entry: entry.name)
    except PermissionError:
        yield place
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if os.path.isdir(entry):  # noqa: PTH112, which unlike the entry's own method never raises
            yield from _walk(top, place / entry.name, closed | {identity})
        elif os.path.isfile(entry) or not os.path.exists(entry):  # noqa: PTH110, PTH113, and no pipe
            yield place / entry.name


def holds_records(path: PathLike, text: object = None) -> bool:
    """Say whether a file is JSON Lines: by its name, or because a field of `text` was asked for."""
    return bool(text) or plain_name(path).suffix.lower() in (".jsonl", ".ndjson", ".json")
