"""Documents to index, and queries: from tables, folders, text files, SMART files or Python values.

>>> (batch,) = read_documents([{"_id": 7, "Title": "Owls", "text": "They hunt.", "year": 2020}])
>>> batch.ids, batch.titles, batch.texts, batch.metadata
(['7'], ['Owls'], ['They hunt.'], ['{"year": 2020}'])
>>> read_queries(["Who hunts?", "When?", "Who hunts?"], distinct=True)
{'1': 'Who hunts?', '2': 'When?'}
"""

import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of, plain_name, read_chunks, read_text
from syntagma.formats.lines import read_lines
from syntagma.formats.records import ABSENT, TEXT_NAMES, Column, Table, is_table, read_tables

Source = PathLike | Table | Mapping[Any, Any] | Iterable[Any]
Columns = Column | Sequence[Column] | None

BATCH = 100_000  # documents read at a time
TEXT_FILES = (".txt", ".text", ".md", ".markdown", ".rst", ".tex")

_IDS = ("id", "_id", "docid", "doc_id", "docno", "pid")
_TEXTS = ("text", "contents", "passage", "body", "abstract", *TEXT_NAMES)
_QUERY_IDS = ("id", "_id", "qid", "query_id", "query-id", "question_id")
_QUERY_TEXTS = ("question", "query", "text", "questions", "queries", "claim", "body")
_SMART = re.compile(r"^\.(?:I[ \t]+(\S+)|([A-Z]))[ \t]*$", re.MULTILINE)
_to_json = json.JSONEncoder(
    ensure_ascii=False, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
).encode


@dataclass(frozen=True)
class Documents:
    """A batch of documents, as columns. Any column but the texts may be missing."""

    texts: list[str]
    ids: list[str] | None = None
    titles: list[str] | None = None
    metadata: list[str] | None = None  # a JSON object each, or nothing
    place: Callable[[int], str] = lambda row: ""  # what a message about a row begins with


def read_documents(source: Source, text: Columns = None, *, lines: bool = False) -> Iterator[Documents]:
    """Yield batches from a path, or from paths, texts, records, (id, text) pairs or a mapping by id.

    A text file is one document, or with `lines` one for each line. `text` chooses a table's columns.
    """
    return _Reader(_IDS, _TEXTS, text, lines).read(source)


def read_queries(source: Source, text: Columns = None, *, distinct: bool = False) -> dict[str, str]:
    """Return each query by its id. They come as documents do, but a text file has one on each line.

    Queries without ids are numbered from 1; with `distinct`, repeats among those are left out.
    """
    queries: dict[str, str] = {}
    seen: set[str] = set()
    number = 0
    for batch in _Reader(_QUERY_IDS, _QUERY_TEXTS, text, lines=True, by_position=True).read(source):
        for row, body in enumerate(batch.texts):
            number += 1
            name = batch.ids[row] if batch.ids else str(number)
            query = f"{batch.titles[row] if batch.titles else ''}\n{body}".strip()
            if name in queries:
                raise SyntagmaError(f"{batch.place(row)}two queries have the id {name!r}. Give each its own.")
            if batch.ids or not (distinct and query in seen):
                queries[name] = query
                seen.add(query)
    return queries


@dataclass(frozen=True)
class _Reader:
    id_names: Sequence[str]
    text_names: Sequence[str]
    text: Columns
    lines: bool
    by_position: bool = False  # judgements count the queries of a SMART file, and ignore their `.I`

    @property
    def chosen(self) -> Sequence[Column]:
        return [self.text] if isinstance(self.text, str | int) else self.text or ()

    def read(self, source: Any) -> Iterator[Documents]:
        if isinstance(source, str | os.PathLike):
            yield from self._path(source)
            return
        if isinstance(source, Table):
            yield self._table(source)
            return
        if hasattr(source, "columns"):  # a data frame, which would yield its columns' names
            source = source.to_dict("records")
        if isinstance(source, Mapping):
            source = [source] if "text" in source else source.items()
        items, done = iter(source), 0
        while batch := list(islice(items, BATCH)):
            if all(issubclass(kind, str) for kind in set(map(type, batch))):
                yield Documents(batch)
            elif all(isinstance(item, os.PathLike) for item in batch):
                yield from chain.from_iterable(map(self._path, batch))
            else:
                yield self._records("item", list(map(_as_record, batch)), range(done, done + len(batch)))
            done += len(batch)

    def _path(self, path: PathLike) -> Iterator[Documents]:
        path = os.fspath(path)
        if path != "-" and Path(path).is_dir():
            yield from _folder(Path(path))
        elif is_table(path) or self.chosen or _begins(path, r'\{\s*"'):
            names = [*self.id_names, *self.text_names, "title", *map(str, self.chosen)]
            yield from map(self._table, filter(len, read_tables(path, BATCH, names)))
        elif _begins(path, r"\.I[ \t]+\S+[ \t]*\r?\n"):
            batch = self._records(name_of(path), *_smart(read_text(path)))
            yield replace(batch, ids=None) if self.by_position else batch
        elif self.lines or path == "-":
            yield from self._lines(path)
        else:
            yield Documents([read_text(path)], [Path(path).as_posix()])

    def _lines(self, path: PathLike) -> Iterator[Documents]:
        lines = list(filter(str.strip, read_lines(path)))
        if lines and all(re.match(r"\S+\t", line) for line in lines):  # an id, a tab and a text
            lines = [tuple(line.split("\t", 1)) for line in lines]  # type: ignore[misc]
        return self.read(lines)

    def _records(self, name: str, records: list[Mapping[Any, Any]], lines: Sequence[int]) -> Documents:
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        columns = [[record.get(key, ABSENT) for record in records] for key in keys]
        return self._table(Table(name, list(map(str, keys)), columns, lines, None))

    def _table(self, table: Table) -> Documents:
        ids, title, texts = self._roles(table)
        cells = [_strings(table.columns[at]) for at in texts]
        bodies = cells[0] if len(cells) == 1 else list(map("\n".join, zip(*cells, strict=True)))
        titles = None if title is None else _strings(table.columns[title])
        names = None if ids is None else [name.strip() for name in _strings(table.columns[ids])]
        if names and "" in names:
            raise table.error(names.index(""), "this record has no id", "Give one to each, or to none")
        for row, cell in enumerate(table.columns[texts[0]]):
            if cell is ABSENT and not bodies[row].strip() and not (titles and titles[row]):
                raise table.error(row, f"this record has no {table.header[texts[0]]!r}", "Add it")
        others = [at for at in range(len(table.header)) if at not in (ids, title, *texts)]
        keys, rows = (
            [table.header[at] for at in others],
            zip(*(table.columns[at] for at in others), strict=True),
        )
        metadata = [_metadata(keys, row) for row in rows] or None
        name, lines = table.name, table.lines
        return Documents(bodies, names, titles, metadata, lambda row: f"{name}:{lines[row]}: ")

    def _roles(self, table: Table) -> tuple[int | None, int | None, list[int]]:
        """Return the places of the id, the title and the texts."""
        ids, title = table.first_of(self.id_names), table.first_of(["title"])
        usual = table.first_of(self.text_names) or (title if len(table.header) == 1 + bool(ids) else None)
        texts = self.chosen or ([usual] if usual else [])
        if not table.has_header and len(table.header) <= 2 and not texts:
            ids = "1" if len(table.header) == 2 else None
            if not (ids and any(" " in cell.strip() for cell in table.strings(ids))):  # or texts hold commas
                texts = [len(table.header)]
        if not texts:
            raise SyntagmaError(
                f"{table.name}: no column is called {self.text_names[0]!r}. Begin the file with a header "
                f"such as id,{self.text_names[0]}, or give --text one of: {table.listing()}."
            )
        places = list(map(table.find, texts))
        heading = table.find(title) if title and table.find(title) not in places else None
        return table.find(ids) if ids else None, heading, places


def _begins(path: PathLike, pattern: str) -> bool:
    """Look at the start of a file, or of standard input, without using it up."""
    if path == "-":
        start = sys.stdin.buffer.peek(200).decode("utf-8-sig", "replace")  # type: ignore[union-attr]
    else:
        start = next(read_chunks(path, 200), "") if Path(path).is_file() else ""
    return bool(re.match(rf"\s*{pattern}", start))


def _folder(folder: Path) -> Iterator[Documents]:
    """Each text file is a document, whose id is its path within the folder."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    shown = [name for name in names if not name.startswith(".") and "/." not in name]
    texts = [name for name in shown if plain_name(name).suffix.lower() in (*TEXT_FILES, "")]
    if not texts:
        raise SyntagmaError(f"{folder}: no file in it ends in {', '.join(TEXT_FILES)}. Name the files.")
    if others := sorted(set(shown) - set(texts)):
        message = "syntagma: %s: passing over %d files that are not named as text, such as %s."
        logging.getLogger("syntagma").warning(message, folder, len(others), others[0])
    for start in range(0, len(texts), BATCH):
        ids = texts[start : start + BATCH]
        yield Documents([read_text(folder / name) for name in ids], ids, place=lambda row: f"{folder}: ")


def _smart(text: str) -> tuple[list[Mapping[Any, Any]], list[int]]:
    """Return the records of a file like Cranfield's, and their lines. `.I` opens one, and `.W` its text."""
    fields = {"T": "title", "W": "text", "A": "author", "B": "source"}
    records: list[Any] = []
    lines, (before, *pieces) = [], _SMART.split(text.lstrip(" \t"))
    line = 1 + before.count("\n")
    for name, letter, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if name:
            records.append({"id": name, "text": ""})
            lines.append(line)
        elif records:
            field = fields.get(letter, letter)
            records[-1][field] = " ".join([records[-1].get(field, ""), *body.split()]).strip()
        line += body.count("\n")
    return records, lines


def _as_record(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, tuple | list) and len(item) == 2:
        return {**_as_record(item[1]), "id": item[0]}
    raise SyntagmaError(f"{item!r:.40} is not a text. Give a string, a dictionary or an (id, text) pair.")


def _is_missing(cell: Any) -> bool:
    return cell is None or cell is ABSENT or (isinstance(cell, float | str) and (cell != cell or cell == ""))


def _strings(cells: list[Any]) -> list[str]:
    if set(map(type, cells)) <= {str}:
        return cells
    return [
        "" if _is_missing(cell) else " ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
        for cell in cells
    ]


def _metadata(keys: list[str], cells: Sequence[Any]) -> str:
    fields = {key: cell for key, cell in zip(keys, cells, strict=True) if not _is_missing(cell)}
    if isinstance(fields.get("metadata"), dict):  # as in BEIR
        fields = fields.pop("metadata") | fields
    return _to_json(fields) if fields else ""
