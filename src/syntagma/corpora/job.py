"""A job reads files in parts, works on batches of them, and writes the results in order.

Reading and writing stay in the calling thread. Only `work` is spread, over threads or over a cluster,
and batches are cut in the same places either way, so the output is the same.
"""

import errno
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from syntagma.core.errors import OptionError, SyntagmaError, warn
from syntagma.core.files import PathLike, each_path
from syntagma.core.progress import track
from syntagma.core.threads import map_in_order
from syntagma.corpora.overwriting import refuse_replacing
from syntagma.corpora.sources import Source, find_sources, holds_records

_MANY = 20  # files, from which progress is counted in them; with fewer, each one's is of more use


class Batch(NamedTuple):
    """Parts of one type, from one file or several, that are worked on together."""

    parts: list[Any]
    style: str
    first: bool  # of its run
    threads: int | None  # for a model that has threads of its own


class Outcome(NamedTuple):
    """What came of a part. One that has both a result and a fault is written, and also reported."""

    result: Any = None
    fault: SyntagmaError | None = None


class Report(NamedTuple):
    """How many files were done and how many were up to date, and what went wrong with the others."""

    done: int
    skipped: int
    faults: dict[str, SyntagmaError]


class Job(ABC):
    """A model and its settings, as the fields of a dataclass."""

    def run(
        self,
        inputs: PathLike | Iterable[PathLike] = "-",
        output: PathLike = "-",
        *,
        threads: int | None = None,
        scheduler: Any = None,
        progress: bool = False,
    ) -> Report:
        """Read files and folders in constant memory, and write one file, or a folder with a file for each.

        Into one file, a fault is raised and nothing is replaced. Into a folder, it is logged and reported
        and the rest is done; outputs that are up to date are skipped. `scheduler` is the address of a
        Dask scheduler, or a `Client`.
        """
        paths, run = each_path(inputs), _Run(self, threads, scheduler, progress)
        return (run.into_folder if _is_folder(output, paths) else run.into_file)(paths, output)

    @property
    @abstractmethod
    def batch_size(self) -> int:
        """How many characters to work on at a time."""

    @property
    def has_threads(self) -> bool:
        """Whether the model spreads one batch over threads by itself."""
        return False

    @abstractmethod
    def style_for(self, paths: list[PathLike], output: PathLike) -> str:
        """Name the format in which these files go to this output."""

    def suffix_for(self, source: Source) -> str:
        """Return how the name of a source's output ends, in a folder."""
        return f".{source.style}"

    @abstractmethod
    def read(self, source: Source) -> Iterator[tuple[Any, int]]:
        """Yield a file's parts, each with its size in characters."""

    @abstractmethod
    def work(self, batch: Batch) -> list[Outcome]:
        """Return an outcome for each part, or raise if any part is at fault."""

    @abstractmethod
    def write(self, results: Iterator[Any], output: PathLike, style: str) -> None:
        """Write the parts' results to one file, whole or not at all."""


def _is_folder(output: PathLike, inputs: list[PathLike]) -> bool:
    """A folder exists, or ends in a slash, or has no suffix and is to mirror another."""
    path, slash = Path(output), str(output).endswith(("/", os.sep))
    if output in ("-", ""):  # an empty name, as from an unset variable, is not this folder
        return False
    if path.is_dir():
        return True
    if slash and path.exists():
        raise SyntagmaError(f"{path}: this is a file, not a folder. Move it, or give another name.")
    return slash or (not path.exists() and not path.suffix and any(Path(each).is_dir() for each in inputs))


def attempt(job: Job, batch: Batch) -> list[Outcome]:
    """Work on a batch; if that fails, on each part alone, to find which files are at fault."""
    try:
        return job.work(batch) if batch.parts else []
    except OptionError:
        raise
    except SyntagmaError as error:
        if len(batch.parts) == 1:
            return [Outcome(fault=_bare(error))]
        outcomes = [attempt(job, batch._replace(parts=[part]))[0] for part in batch.parts]
        if not any(outcome.fault for outcome in outcomes):  # as when short texts are foreign only together
            raise
        return outcomes


class _Item(NamedTuple):
    """A part; or with none, the end of a file, and any fault that ended it."""

    source: Source
    part: Any = None
    size: int = 0
    fault: SyntagmaError | None = None


class _Run:
    def __init__(self, job: Job, threads: int | None, scheduler: Any, progress: bool) -> None:
        self.job, self.threads, self.scheduler, self.progress = job, threads, scheduler, progress
        self.faults: dict[str, SyntagmaError] = {}
        self.abandoned: Source | None = None  # a file that need not be read any further
        self.broken = False  # by something that is no one file's fault

    def into_file(self, paths: list[PathLike], output: PathLike) -> Report:
        sources = find_sources(paths)
        refuse_replacing((source.path for source in sources), [output])
        style = self.job.style_for([source.path for source in sources], output)
        sources = [source._replace(style=style) for source in sources]
        with closing(self._outcomes(self._tracked(sources, output))) as outcomes:
            self.job.write(self._results(outcomes), output, style)
        return Report(len(sources) - len(self.faults), 0, self.faults)

    def into_folder(self, paths: list[PathLike], output: PathLike) -> Report:
        from syntagma.corpora.folder import Folder

        folder, current = Folder(Path(output), self.job, paths), []
        sources = sorted(folder.sources, key=lambda source: (source.style, holds_records(source.path)))

        def needed() -> Iterator[Source]:
            for source in self._tracked(sources, output):
                with self._apart(source):
                    if folder.is_current(source):
                        current.append(source)
                    else:
                        yield source

        with folder.opened(), closing(self._outcomes(needed())) as outcomes:
            for source, own in groupby(outcomes, lambda pair: pair[0]):
                with self._apart(source):
                    self.job.write(self._results(own), folder.draft_for(source), source.style)
                    folder.publish(source, sound=source.name not in self.faults)
        return Report(len(sources) - len(current) - len(self.faults), len(current), self.faults)

    def _tracked(self, sources: list[Source], output: PathLike) -> Iterator[Source]:
        return track(sources, "Files", self.progress and len(sources) >= _MANY and output != "-")

    @contextmanager
    def _apart(self, source: Source) -> Iterator[None]:
        """Report a fault of this one file, and go on."""
        try:
            yield
        except (SyntagmaError, OSError) as error:
            if self.broken or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            self.abandoned = source
            self._report(source, _named(error, source))

    def _results(self, outcomes: Iterable[tuple[Source, Outcome]]) -> Iterator[Any]:
        for source, (result, fault) in outcomes:
            if result is not None:
                yield result
                if fault:
                    self._report(source, fault)
            elif fault:
                raise _named(fault, source)

    def _outcomes(self, sources: Iterable[Source]) -> Generator[tuple[Source, Outcome]]:
        """Yield each part's outcome, and one for the end of each file, so that an empty one has an output."""
        waiting: deque[list[_Item]] = deque()

        def batches() -> Iterator[Batch]:
            for count, items in enumerate(_gathered(self._items(sources), self.job.batch_size)):
                waiting.append(items)
                parts = [item.part for item in items if item.part is not None]
                yield Batch(parts, items[0].source.style, count == 0, 1 if self.scheduler else self.threads)

        try:
            with closing(self._map(partial(attempt, self.job), batches())) as worked:
                for outcomes in map(iter, worked):
                    for source, part, _, fault in waiting.popleft():
                        yield source, Outcome(fault=fault) if part is None else next(outcomes)
        except Exception:
            self.broken = True
            raise

    def _map(self, function: Callable[[Batch], list[Outcome]], batches: Iterator[Batch]) -> Any:
        if self.scheduler is None:
            return map_in_order(function, batches, 1 if self.job.has_threads else self.threads)
        from syntagma.corpora.cluster import map_on_cluster

        return map_on_cluster(function, batches, self.scheduler)

    def _items(self, sources: Iterable[Source]) -> Iterator[_Item]:
        for source in sources:
            fault = None
            try:
                for part, size in self.job.read(source):
                    yield _Item(source, part, size)
                    if source is self.abandoned:
                        break
            except OptionError:
                raise
            except (SyntagmaError, OSError) as error:
                fault = _named(error, source)
            yield _Item(source, fault=fault)

    def _report(self, source: Source, fault: SyntagmaError) -> None:
        self.faults.setdefault(source.name, fault)
        warn(str(fault))


def _gathered(items: Iterable[_Item], most: int) -> Iterator[list[_Item]]:
    """Gather parts of one type and style, up to `most` characters, so that small files make full batches."""
    group: list[_Item] = []
    size, kind = 0, None
    for item in items:
        overflows = item.part is not None and (size + item.size > most or kind not in (None, type(item.part)))
        if group and (overflows or size > most or item.source.style != group[0].source.style):
            yield group
            group, size, kind = [], 0, None
        group.append(item)
        size += item.size + 16  # so that a run of empty files also fills a batch
        kind = kind if item.part is None else type(item.part)
    if group:
        yield group


def _bare(error: SyntagmaError) -> SyntagmaError:
    """Return a copy with no traceback, whose frames hold the file's text. Under Dask a copy keeps it."""
    bare = copy(error).with_traceback(None)
    bare.__cause__ = bare.__context__ = None
    return bare


def _named(error: SyntagmaError | OSError, source: Source) -> SyntagmaError:
    """Return an error that names the source."""
    if isinstance(error, OSError):
        file = error.filename2 or error.filename or source.name
        error = SyntagmaError(f"{file}: {error.strerror or error}.")
    return _bare(error) if str(error).startswith(source.name) else SyntagmaError(f"{source.name}: {error}")
