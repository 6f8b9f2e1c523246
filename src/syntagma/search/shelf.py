"""The documents of an index as they change.

An update only indexes what is new and notes what is gone. The next search or save joins the segments into
one, by copying arrays. So scores are always those of an index built afresh, and queries read one list a term.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import count, filterfalse, islice
from pathlib import Path

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.threads import map_in_order
from syntagma.formats.collections import Documents
from syntagma.search.filters import Chain
from syntagma.search.passages import Passages
from syntagma.search.searcher import Searcher, Settings
from syntagma.search.segment import Segment


class Shelf:
    """Segments, and what has been deleted from them. Searches go on while documents are added."""

    def __init__(self, settings: Settings, segment: Segment, added: int) -> None:
        self.settings = settings
        self.added = added  # documents ever; the next one without an id gets this number, if it is free
        self._segments = [segment]
        self._deleted: dict[str, int] = {}  # each id is gone from this many of the first segments
        self._searcher: Searcher | None = None
        self._lock = threading.RLock()

    @staticmethod
    def empty(settings: Settings) -> "Shelf":
        """Start with no documents."""
        return Shelf(settings, Segment.of(Passages.of(Documents([]), [], None), Chain(()), 1, 1), 0)

    def searcher(self) -> Searcher:
        """Return the index as it is now."""
        if searcher := self._searcher:
            return searcher
        with self._lock:
            if self._searcher is None:
                self._segments = [
                    Segment.concatenate(list(self._pruned()) if self._deleted else self._segments)
                ]
                self._deleted, self._searcher = {}, Searcher(self._segments[0], self.settings)
            return self._searcher

    def add(self, batches: Iterable[Documents], replacing: bool, threads: int | None, progress: bool) -> None:
        """Index documents. Nothing changes until all have been read."""
        settings, new = self.settings, set[str]()

        def identified() -> Iterator[tuple[Documents, list[str]]]:
            for batch in filter(lambda batch: batch.texts, batches):
                free = filterfalse(self._ids.__contains__, map(str, count(self.added + len(new))))
                ids = batch.ids or list(islice(filterfalse(new.__contains__, free), len(batch.texts)))
                _claim(ids, new, set() if replacing else self._ids, batch)
                yield batch, ids

        def index(named: tuple[Documents, list[str]]) -> Segment:
            passages = Passages.of(*named, settings.passages)
            segment = Segment.of(passages, settings.chain, settings.title_weight, threads)
            if settings.encoder is None:
                return segment
            texts = [f"{passages.title(row)}\n{passages.text(row)}".strip() for row in range(len(passages))]
            vectors = settings.encoder.embed(texts, query=False, threads=threads, progress=progress)
            return replace(segment, vectors=vectors.astype(np.float16))

        with self._lock:
            segments = list(map_in_order(index, identified(), threads))
            self._deleted |= dict.fromkeys(new & self._ids, len(self._segments))
            self._segments += segments
            self._ids |= new
            self.added, self._searcher = self.added + len(new), None

    def delete(self, ids: list[str]) -> None:
        """Remove documents."""
        with self._lock:
            if missing := [name for name in ids if name not in self._ids]:
                raise SyntagmaError(
                    f"no document has the id {missing[0]!r}, so none was deleted. Check the id."
                )
            self._deleted |= dict.fromkeys(ids, len(self._segments))
            self._ids.difference_update(ids)
            self._searcher = None

    def __contains__(self, name: str) -> bool:
        with self._lock:
            return name in self._ids

    @cached_property
    def _ids(self) -> set[str]:
        """Every update asks for this first, so there is then only one segment."""
        return set(self._segments[0].passages.ids)

    def _pruned(self) -> Iterator[Segment]:
        for number, segment in enumerate(self._segments):
            yield segment.select(
                np.array([self._deleted.get(name, 0) <= number for name in segment.passages.ids], bool)
            )


def locked(path: PathLike) -> AbstractContextManager[object]:
    """Keep other processes and threads from writing this file. A killed process loses its lock."""
    if not Path(path).is_file():  # then nobody can be updating it
        return nullcontext()
    from filelock import FileLock

    target = Path(path).resolve()
    return FileLock(target.with_name(f".{target.name[:100]}.lock"), is_singleton=True)


def _claim(ids: list[str], new: set[str], old: set[str], batch: Documents) -> None:
    """Add ids to the `new` ones, unless one is among those, among the `old` ones, or there twice."""
    own = set(ids)
    if len(own) == len(ids) and new.isdisjoint(own) and old.isdisjoint(own):
        new |= own
        return
    for row, name in enumerate(ids):
        if name in old:
            cause = f"the index already has a document with the id {name!r}. Give --replace, or another id"
            raise SyntagmaError(f"{batch.place(row)}{cause}.")
        if name in new:
            raise SyntagmaError(f"{batch.place(row)}two documents have the id {name!r}. Give each its own.")
        new.add(name)
