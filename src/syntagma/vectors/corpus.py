"""Training text as word ids, with rare words left out.

>>> corpus = Corpus.read(["or not to be", ["to", "be"]], min_count=2)
>>> corpus.words, corpus.ids.tolist(), corpus.offsets.tolist()
(['to', 'be'], [-1, -1, 0, 1, 0, 1], [0, 4, 6])
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import File, PathLike
from syntagma.formats.sentences import sentence_blocks
from syntagma.text.accents import composed, respellings
from syntagma.text.numbering import BREAK, Numbering, gaps_of

Source = PathLike | Iterable[str | Sequence[str] | Path]

MIN_COUNT, TINY = 5, 10_000  # by default, a text of fewer than TINY words keeps them all


class Corpus(NamedTuple):
    """Sentence s is `ids[offsets[s]:offsets[s + 1]]`, where -1 is a word that gets no vector."""

    words: list[str]
    counts: Ints
    ids: Array  # int32
    offsets: Ints
    min_count: int

    @staticmethod
    def read(source: Source, min_count: int | None, known: Sequence[str] = ()) -> "Corpus":
        """The `known` words keep their places, however rare they are. New ones follow, commonest first."""
        numbering = Numbering()
        streams = list(_streams(source, numbering))
        if not (found := numbering.words()):
            raise SyntagmaError("there are no words to train on. Give text, with a sentence on each line.")
        counts = np.zeros(len(found), np.int64)
        for stream in streams:
            np.add.at(counts, stream[stream != BREAK], 1)
        min_count = min_count or (MIN_COUNT if counts.sum() >= TINY else 1)
        rows, apart = {word: row for row, word in enumerate(known)}, respellings(known)
        if spelt := {new: old for old, new in apart.items()}:
            found = list(map(spelt.get, found, found))
        kept = np.flatnonzero((counts >= min_count) | np.array([word in rows for word in found]))
        if not len(kept):
            cause = f"no word occurs {min_count} times, so none would get a vector"
            raise SyntagmaError(f"{cause}. Give more text, or lower min_count (--min-count).")
        kept = kept[np.argsort(-counts[kept], kind="stable")]
        renamed = np.full(len(found), -1, np.int32)
        renamed[kept] = [rows.setdefault(found[number], len(rows)) for number in kept.tolist()]
        by_row = np.zeros(len(rows), np.int64)
        by_row[renamed[kept]] = counts[kept]
        return Corpus(list(rows), by_row, *_joined(streams, renamed, counts.sum()), min_count)


def _streams(source: Source, numbering: Numbering) -> Iterator[Array]:
    items: Iterable[Any] = [File.of(source)] if isinstance(source, str | os.PathLike) else source
    for kind, run in groupby(items, type):
        while batch := list(islice(run, 4096)):
            if issubclass(kind, os.PathLike):
                for path in batch:
                    blocks = sentence_blocks("-" if path == Path("-") else path, cut_at="\n \t")
                    yield from map(numbering.add, map(composed, blocks))
            elif issubclass(kind, str):
                yield numbering.add(composed("\n".join([*batch, ""])))
            else:  # listed words may hold spaces
                yield numbering.add(composed("\n".join([*map("\0".join, batch), ""])), gaps_of("\0\n"))


def _joined(streams: list[Array], renamed: Array, size: int) -> tuple[Array, Ints]:
    """Return the ids and the offsets. Each stream is freed as it is copied."""
    ids, ends, done = np.empty(size, np.int32), [np.zeros(1, np.int64)], 0
    streams.reverse()
    while streams:
        stream = streams.pop()
        breaks, words = np.flatnonzero(stream == BREAK), stream[stream != BREAK]
        ids[done : done + len(words)] = renamed[words]
        ends.append(done + breaks - np.arange(len(breaks)))
        done += len(words)
    return ids, np.concatenate(ends)
