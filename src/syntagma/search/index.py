"""An index of documents, which can be searched and updated.

>>> index = Index.build({"kite": "The red kite", "fox": "A red, red fox"})
>>> [(hit.id, hit.snippet) for hit in index.search("Red foxes?")]
[('fox', 'A **red**, **red** **fox**'), ('kite', 'The **red** kite')]
>>> index.delete("fox")
>>> [hit.id for hit in index.search("Red foxes?")]
['kite']
"""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain as joined
from itertools import islice, repeat
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self

from syntagma.core.annotator import Annotator, pack_annotator, unpack_annotator
from syntagma.core.arrays import Array, Bools
from syntagma.core.errors import OptionError, SyntagmaError, several
from syntagma.core.files import PathLike
from syntagma.core.model import Model, require
from syntagma.core.modelfile import ModelFile, stamp_of
from syntagma.core.threads import map_in_order
from syntagma.formats.collections import Columns, Source, read_documents, read_queries
from syntagma.formats.judgements import queries_beside
from syntagma.formats.records import Table
from syntagma.metrics.ranking import CUTOFFS
from syntagma.search.encoder import Encoder
from syntagma.search.evaluation import evaluate, judgements_for
from syntagma.search.filters import NAMES, Chain, Filter, tally
from syntagma.search.hits import Hit
from syntagma.search.metadata import Where
from syntagma.search.searcher import Distinct, Searcher, Settings
from syntagma.search.segment import Segment
from syntagma.search.shelf import Shelf, locked
from syntagma.working.model import Working

_BATCH = 1 << 13  # hits found at a time


class Index(Model):
    """Documents, and the terms that lead to them. Any number of threads may search and update one."""

    kind = "index"

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._seen: dict[Path, Any] = {}  # the files that it was read from or written to, as they were then
        self._saving = threading.Lock()

    @classmethod
    def build(
        cls,
        documents: Source = (),
        *,
        filters: str | Sequence[str] | None = None,
        language: str = "english",
        pipeline: Annotator | None = None,
        passages: int | None = None,
        method: str | None = None,
        k1: float = 1.5,
        b: float = 0.75,
        title_weight: int = 3,
        encoder: PathLike | None = None,
        text: Columns = None,
        input: Literal["text", "lines"] = "text",
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Index a file or folder, or paths, texts, records, (id, text) pairs or a mapping by id.

        `passages` splits documents into runs of at most that many words. With an `encoder`, the name or
        folder of a sentence-transformers model, passages get vectors too and the method is `fusion`.
        """
        chain, method = Chain.of(filters, language, pipeline), method or ("fusion" if encoder else "bm25")
        model = Encoder(os.fspath(encoder)) if encoder else None
        index = cls(Shelf.empty(Settings(chain, method, float(k1), float(b), title_weight, passages, model)))
        index.add(documents, text=text, input=input, threads=threads, progress=progress)
        return index

    train = build  # what every other kind of model calls it

    def add(
        self,
        documents: Source,
        *,
        replace: bool = False,
        text: Columns = None,
        input: Literal["text", "lines"] = "text",
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """Add all of these documents or, on an error, none. With `replace`, their ids may be in use."""
        self._shelf.add(read_documents(documents, text, lines=input == "lines"), replace, threads, progress)

    def delete(self, ids: str | int | Iterable[str | int]) -> None:
        """Remove all of these documents or, if one is not there, none."""
        self._shelf.delete(
            list(map(str, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]))
        )

    def __len__(self) -> int:
        return self._shelf.searcher().segment.passages.documents

    def __contains__(self, document: object) -> bool:
        return str(document) in self._shelf

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        method: str | None = None,
        where: Where | None = None,
        distinct: Distinct = None,
    ) -> list[Hit]:
        """Return the k best passages, best first. The query is only text: no sign in it is an operator.

        `where` holds conditions on metadata. With `distinct`, no two hits have the same `id`, or `text`.
        """
        searcher = self._shelf.searcher()
        return _hits(searcher, [query], k, method, searcher.allowed(where), distinct, None)[0]

    def search_many(
        self,
        queries: Iterable[str],
        k: int = 10,
        *,
        method: str | None = None,
        where: Where | None = None,
        distinct: Distinct = None,
        threads: int | None = None,
    ) -> list[list[Hit]]:
        """Return the hits of each query. This is faster than calling `search` for each."""
        searcher, rest = self._shelf.searcher(), iter(several(queries, "queries"))
        allowed, size = searcher.allowed(where), 1 + _BATCH // max(k, 1)
        batches = iter(lambda: list(islice(rest, size)), [])
        found = map_in_order(
            lambda batch: _hits(searcher, batch, k, method, allowed, distinct, threads), batches, threads
        )
        return list(joined.from_iterable(found))

    def answer(
        self,
        questions: Source,
        k: int = 10,
        *,
        method: str | None = None,
        where: Where | None = None,
        text: Columns = None,
        threads: int | None = None,
    ) -> Table:
        """Return a table with up to k different passages for each question, and the source of each.

        A question that finds nothing has one row, without a passage.
        """
        asked = read_queries(questions, text, distinct=True)
        found = self.search_many(
            asked.values(), k, method=method, where=where, distinct="text", threads=threads
        )
        rows: list[tuple[Any, ...]] = []
        for (name, question), hits in zip(asked.items(), found, strict=True):
            cells: list[tuple[Any, ...]] = [
                (rank, round(hit.score, 4), hit.text, hit.id, hit.title) for rank, hit in enumerate(hits, 1)
            ]
            rows += [(name, question, *rest) for rest in cells or [(None,) * 5]]
        header = ["id", "question", "rank", "score", "passage", "source"] + ["title"] * any(
            row[6] for row in rows
        )
        columns = [[row[at] for row in rows] for at in range(len(header))]
        return Table("answers", header, columns, range(2, len(rows) + 2), "\t")

    def evaluate(
        self,
        gold: PathLike | Mapping[str, Mapping[str, int]],
        queries: Source | None = None,
        *,
        method: str | None = None,
        cutoffs: Sequence[int] = CUTOFFS,
        text: Columns = None,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Score the ranking of documents, each by its best passage, on those queries that have judgements.

        Without `queries`, they are looked for where BEIR keeps them.
        """
        queries = queries_beside(gold) if queries is None else queries
        searcher, judged = self._shelf.searcher(), judgements_for(self, gold)
        asked, chosen = read_queries(queries, text), searcher.settings.checked(method)
        return evaluate(searcher, judged, asked, chosen, cutoffs, threads)

    def explain(self, query: str, *, document: str | int | None = None, method: str | None = None) -> Working:
        """Show each term's share of the best hit's score, or of one document's, and what each filter did."""
        from syntagma.search.working import explain

        searcher, name = self._shelf.searcher(), None if document is None else str(document)
        return explain(searcher, query, searcher.settings.checked(method), name)

    def terms(self, text: str) -> Counter[str]:
        """Count the terms that the filters make of a text, as they would of a document."""
        chain = self._shelf.searcher().chain
        words = chain.counted(text)
        return tally(chain.terms(list(words)), words.values())

    @classmethod
    @contextmanager
    def updating(cls, path: PathLike) -> Iterator[Self]:
        """Open a saved index, and save it if the block ends without error. Other writers wait their turn."""
        Path(path).stat()
        with locked(path):
            index = resolve_name("syntagma.loading:load")(Path(path))
            if not isinstance(index, cls):
                raise SyntagmaError(f"{path}: this model is of kind {index.kind}. Give an index.")
            yield index
            index.save(path)

    def save(self, path: PathLike) -> None:
        """Write the index, unless this would undo what another writer has saved there since it was read."""
        with locked(path), self._saving:
            target, now = Path(path).resolve(), stamp_of(path)
            if now and self._seen.get(target, now) != now:
                raise SyntagmaError(
                    f"{path}: another writer has changed this index since it was read, so it is not saved. "
                    "Make changes inside `with Index.updating(path) as index:`, or save under another name."
                )
            super().save(path)
            self._seen[target] = stamp_of(path)

    def describe(self) -> dict[str, Any]:
        searcher = self._shelf.searcher()
        settings, passages = searcher.settings, searcher.segment.passages
        return {
            "documents": passages.documents,
            "passages": len(passages),
            "passage_words": settings.passages,
            "terms": len(searcher.postings.terms),
            "filters": list(map(str, settings.chain.filters)),
            "method": settings.method,
            "k1": settings.k1,
            "b": settings.b,
            "title_weight": settings.title_weight,
            "encoder": settings.encoder and settings.encoder.name,
        }

    def to_file(self) -> ModelFile:
        return replace(super().to_file(), read_from=dict(self._seen))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        index = super().from_file(file)
        index._seen = dict(file.read_from)
        return index

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        searcher = self._shelf.searcher()
        settings, encoder = searcher.settings, searcher.settings.encoder
        pipeline, arrays = pack_annotator(settings.chain.annotator)
        return {
            **{name: getattr(settings, name) for name in ("method", "k1", "b", "title_weight", "passages")},
            "filters": [[each.name, *each.values] for each in settings.chain.filters],
            "pipeline": pipeline,
            "encoder": encoder and {"name": encoder.name, "probe": encoder.probe},
            "added": self._shelf.added,
        }, searcher.segment.pack() | arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        filters = tuple(Filter(name, tuple(values)) for name, *values in settings["filters"])
        require(all(each.name in NAMES for each in filters), "filters that this version knows")
        chain = Chain(filters, unpack_annotator(settings["pipeline"], arrays))
        encoder = settings["encoder"] and Encoder(**settings["encoder"])
        numbers = float(settings["k1"]), float(settings["b"]), int(settings["title_weight"])
        made = Settings(chain, settings["method"], *numbers, settings["passages"], encoder)
        return cls(Shelf(made, Segment.unpack(arrays), int(settings["added"])))


def _hits(
    searcher: Searcher,
    queries: list[str],
    k: int,
    method: str | None,
    allowed: Bools,
    distinct: Distinct,
    threads: int | None,
) -> list[list[Hit]]:
    if k < 0 or distinct not in (None, "id", "text"):
        raise OptionError(f"k must be 0 or more and distinct 'id', 'text' or None, not {k} and {distinct!r}.")
    rankings = searcher.rank_distinct(
        queries, k, searcher.settings.checked(method), allowed, distinct, threads
    )
    return [
        list(map(Hit, repeat(searcher), repeat(query), *ranking))
        for query, ranking in zip(queries, rankings, strict=True)
    ]
