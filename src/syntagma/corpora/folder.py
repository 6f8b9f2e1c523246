"""A folder of outputs that knows what each was made from.

Its hidden folder `.syntagma` holds a ledger, with a line of JSON for each output: its name, a digest of
its recipe (input, model, settings and version), and its checksum. An output is drafted in there, entered
in the ledger, and only then renamed into place. So whenever a run is killed, each file that is in place
is whole and is known to be ours; a file that the ledger does not name is the user's, and is left alone.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from zlib_ng.zlib_ng import crc32

import syntagma
from syntagma.core.errors import OptionError, SyntagmaError, warn
from syntagma.core.files import PathLike, Scratch, is_compressed, name_of, plain_name, writing
from syntagma.core.model import Model
from syntagma.corpora.job import Job
from syntagma.corpora.overwriting import identity_of, refuse_replacing
from syntagma.corpora.sources import Source, files_in, find_sources

_LEDGER = "ledger.jsonl"
# Only these suffixes give way to the output's, since others may be all that tells files apart: wsj.0001
_REPLACED = (".txt", ".text", ".conllu", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".xlsx")


class _Entry(NamedTuple):
    output: str
    recipe: str
    checksum: str


class Folder:
    """The outputs of a job's sources. Making one checks the whole plan, and writes nothing."""

    def __init__(self, path: Path, job: Job, inputs: list[PathLike]) -> None:
        self._path, self._own = path, path / ".syntagma"
        self._check(inputs)
        found = find_sources(inputs, skipped=identity_of(path))
        self.sources = [source._replace(style=job.style_for([source.path], "")) for source in found]
        self._outputs = _output_names(self.sources, job)
        refuse_replacing((source.path for source in found), (path / name for name in self._outputs.values()))
        self._settings = _digest([syntagma.__version__, job])
        self._recipes: dict[Source, str] = {}  # of the outputs that are being made
        self._entries: dict[str, _Entry] = {}  # of earlier runs, until this one confirms or replaces them
        self._ledger: IO[bytes]

    def _check(self, inputs: list[PathLike]) -> None:
        """The folder may lie among the inputs only if it holds nothing but outputs."""
        for given in inputs:
            if given == "-" or (Path(given).exists() and not (Path(given).is_file() or Path(given).is_dir())):
                raise OptionError(
                    f"{name_of(given)} is not a file, so it has no place in a folder. Give -o FILE."
                )
        inside = any(self._path.resolve().is_relative_to(Path(given).resolve()) for given in inputs)
        if inside and (others := files_in(self._path) - self._earlier().keys()):
            cause = f"this folder holds inputs, such as {min(others)}"
            raise SyntagmaError(f"{self._path}: {cause}. Give a new one for the outputs.")

    def _earlier(self) -> dict[str, _Entry]:
        entries, ledger = {}, self._own / _LEDGER
        for line in ledger.read_bytes().splitlines() if ledger.exists() else ():
            with suppress(ValueError, TypeError):  # a kill may have cut the last line
                entry = _Entry(**json.loads(line))
                entries[entry.output] = entry
        return entries

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Lock out other runs and read the ledger. At the end, clear away drafts, also a killed run's."""
        self._own.mkdir(parents=True, exist_ok=True)
        ledger, drafts = self._own / _LEDGER, self._own / "drafts"
        try:
            lock = FileLock(self._own / "lock").acquire(blocking=False)
        except Timeout:
            raise SyntagmaError(f"{self._path}: another run is writing here. Wait for it to end.") from None
        with lock:
            self._entries = self._earlier()
            with writing(ledger) as file:
                file.writelines(map(_line, self._entries.values()))
            drafts.mkdir(exist_ok=True)
            try:
                with ledger.open("ab") as self._ledger:
                    yield
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
        if left := [path for name in self._entries if (path := self._path / name).exists()]:
            files = f"{left[0]} and {len(left) - 1:,} more are" if left[1:] else f"{left[0]} is"
            warn(f"{files} left from an earlier run.")

    def is_current(self, source: Source) -> bool:
        """Say whether the output is there, unchanged, and made from this very input in this very way."""
        name, file = self._outputs[source], source.path
        target, entry = self._path / name, self._entries.get(name)
        if os.path.lexists(target) and not (entry and target.is_file()):
            cause = f"its output would replace {target}, which no earlier run wrote"
            raise SyntagmaError(f"{source.name}: {cause}. Move that file, or give another folder.")
        recipe = _digest([self._settings, Path(file).name, _checksum(file), file.encoding, file.sheet])
        if entry and entry.recipe == recipe and target.exists() and entry.checksum == _checksum(target):
            del self._entries[name]
            return True
        self._recipes[source] = recipe
        return False

    def draft_for(self, source: Source) -> Scratch:
        """Return where to write a source's output."""
        return Scratch(self._own / "drafts" / "".join(["output", *Path(self._outputs[source]).suffixes[-2:]]))

    def publish(self, source: Source, sound: bool) -> None:
        """Put a draft in its place. One that is not `sound` will be made again by the next run."""
        name, draft = self._outputs[source], Path(self.draft_for(source))
        target = self._path / name
        earlier = self._entries.pop(name, None)
        if target.exists():
            self._clear(name, earlier)
        entry = _Entry(name, self._recipes.pop(source) if sound else "", _checksum(draft))
        self._ledger.write(_line(entry))
        self._ledger.flush()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)

    def _clear(self, name: str, entry: _Entry | None) -> None:
        """Remove an earlier output. One that has changed may hold somebody's corrections, so it is kept."""
        target = self._path / name
        checksum = _checksum(target)
        if entry and entry.checksum == checksum:
            return target.unlink()
        kept = self._own / "changed" / checksum / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        target.replace(kept)
        warn(f"{target} had been changed or cut, and is made again. What it held is now in {kept}.")


def _output_names(sources: list[Source], job: Job) -> dict[Source, str]:
    owners: dict[str, Source] = {}
    for source in sources:
        plain, suffix = plain_name(source.place), job.suffix_for(source)
        stem = plain.with_suffix("") if plain.suffix.lower() in (*_REPLACED, suffix.lower()) else plain
        name = f"{stem.as_posix()}{suffix}{'.gz' * (is_compressed(source.place) and suffix != '.xlsx')}"
        if (other := owners.setdefault(name, source)) is not source:
            cause = f"{other.name} and {source.name} would both be written to {name}"
            raise SyntagmaError(f"{cause}. Rename one, or give the folder that holds them both.")
    return {source: name for name, source in owners.items()}


def _line(entry: _Entry) -> bytes:
    return f"{json.dumps(entry._asdict())}\n".encode()


def _checksum(path: PathLike) -> str:
    """Return a file's size and CRC-32. Times are no guide: copying changes them, or keeps them."""
    size = crc = 0
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while data := file.read(1 << 18):
            size, crc = size + len(data), crc32(data, crc)
    return f"{size}-{crc:08x}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_described).encode()).hexdigest()[:32]


def _described(value: Any) -> Any:
    """Return all that a job, a model or a setting consists of, in terms that are nearer to JSON."""
    if isinstance(value, Job):
        settings = fields(value)  # type: ignore[arg-type]
        return type(value).__name__, {field.name: getattr(value, field.name) for field in settings}
    if isinstance(value, Model):
        file = value.to_file()
        return file.kind, file.format, file.settings, file.provenance, sorted(file.arrays.items())
    if isinstance(value, np.ndarray):
        return (
            value.dtype.str,
            value.shape,
            crc32(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data),
        )
    if getattr(value, "kind", None) == "causal":  # it is known by its folder, or by its name on the hub
        _, (name,) = value.__reduce__()
        return [_checksum(file) for file in sorted(Path(name).glob("*")) if file.is_file()] or name
    if isinstance(value, Mapping):
        return dict(value)
    return sorted(value) if isinstance(value, set | frozenset) else repr(value)
