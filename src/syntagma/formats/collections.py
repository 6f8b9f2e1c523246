"""Documents to index, and queries: from tables, folders, text files, SMART files or Python values.

>>> (batch,) = read_documents([{"_id": 7, "Title": "Owls", "text": "They hunt.", "year": 2020}])
>>> batch.ids, batch.titles, batch.texts, batch.metadata
(['7'], ['Owls'], ['They hunt.'], ['{"year": 2020}'])
>>> read_queries(["Who hunts?", "When?", "Who hunts?"], distinct=True)
{'1': 'Who hunts?', '2': 'When?'}
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syntagma.core.errors import SyntagmaError, warn
from syntagma.core.files import File, PathLike, name_of, plain_name, read_text
from syntagma.formats.json_records import is_json
from syntagma.formats.lines import saved_lines
from syntagma.formats.records import ABSENT, TEXT_NAMES, Column, Table, is_table, read_tables, without_header

Source = PathLike | Table | Mapping[Any, Any] | Iterable[Any]
Columns = Column | Sequence[Column] | None

BATCH = 100_000  # documents read at a time
_TOP = 20  # lines in which a file must show its format
TEXT_FILES = (".txt", ".text", ".md", ".markdown", ".rst", ".tex")

# Names of columns, the likeliest first. Spaces, hyphens and underscores in a header are ignored.
_IDS = ("id", "docid", "documentid", "passageid", "docno", "pid")
_TEXTS = ("text", "contents", "content", "passage", "body", "abstract", "description", *TEXT_NAMES)
_QUERY_IDS = ("id", "qid", "queryid", "questionid")
_QUERY_TEXTS = (
    "question",
    "query",
    "text",
    "questions",
    "queries",
    "questiontext",
    "querytext",
    "claim",
    "body",
)
_NUMBER = re.compile(r"<num>\s*+(?:Number:)?\s*+0*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)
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
    for batch in _Reader(_QUERY_IDS, _QUERY_TEXTS, text, lines=True, queries=True).read(source):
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
    queries: bool = False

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
            if all(isinstance(item, os.PathLike) for item in batch):
                yield from chain.from_iterable(map(self._path, batch))
            elif all(issubclass(kind, str) for kind in set(map(type, batch))):
                yield Documents(batch)
            else:
                yield self._records("item", list(map(_as_record, batch)), range(done, done + len(batch)))
            done += len(batch)

    def _path(self, path: PathLike) -> Iterator[Documents]:
        path = os.fspath(path)
        if path != "-" and Path(path).is_dir():
            yield from _folder(File.of(path))
            return
        piped, rest = path == "-" or not Path(path).is_file(), saved_lines(path)
        top = [] if is_table(path) else list(islice(rest, _TOP))  # a pipe can be read only once
        lines, start = chain(top, rest), "".join(line[:1000] for line in top).lstrip()
        first = start.partition("\n")[0].strip()
        if is_table(path) or self.chosen or is_json(start) or self._has_header(start, piped):
            names = [*self.id_names, *self.text_names, "_id", "title", *map(str, self.chosen)]
            yield from map(
                self._table, filter(len, self._headed(read_tables(path, BATCH, names, lines=lines)))
            )
        elif re.fullmatch(r"\.I[ \t]+\S+", first):
            batch = self._records(name_of(path), *_smart("".join(lines)))
            yield replace(batch, ids=None) if self.queries else batch  # judgements count queries from 1
        elif self.queries and first.lower().startswith("<top>"):
            yield from self.read(_topics(name_of(path), "".join(lines)))
        elif self.lines or piped:
            yield from self._lines(name_of(path), lines)
        else:
            yield Documents(["".join(lines)], [Path(path).as_posix()])

    def _has_header(self, start: str, piped: bool) -> bool:
        """Say whether some first lines name the column of texts, and not in a heading or a sentence."""
        rows = [set(map(_plain, re.split("[,;\t]", line))) for line in start.split("\n")]
        if any(row & {*self.id_names} and row & {*self.text_names} for row in rows[: None if piped else 1]):
            return True
        if len(first := rows[0]) == 1:
            return piped and first < {"text", "question", "query"}
        prose = ", " in start.partition("\n")[0] or max(map(len, first)) > 30
        return not (prose or first.isdisjoint(self.text_names))

    def _headed(self, parts: Iterator[Table]) -> Iterator[Table]:
        """Give back a first row, such as `q1 TAB red kite`, that was taken for the header."""
        first = next(parts)
        cells = first.header
        named = self.chosen or _named(first, [*self.id_names, *self.text_names, "title"]) is not None
        plain = first.has_header and first.separator and len(cells) in (1, 2) and not named
        if not (plain and (re.search(r"\d", cells[0]) or len(cells[-1].split()) > 2)):
            return chain([first], parts)
        first = without_header(first)
        return chain([first], (replace(part, header=first.header) for part in parts))

    def _lines(self, name: str, lines: Iterable[str]) -> Iterator[Documents]:
        filled = {number: line[:-1] for number, line in enumerate(lines, 1) if line.strip()}
        if filled and all(re.match(r"\S+\t", line) for line in filled.values()):  # an id, a tab and a text
            columns = list(map(list, zip(*(line.split("\t", 1) for line in filled.values()), strict=True)))
            return iter([self._table(Table(name, ["id", "text"], columns, list(filled)))])
        return self.read(filled.values())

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
        others.sort(key=lambda at: table.header[at] != "metadata")  # so that the record's own fields prevail
        members = zip(*(_members(table.header[at], table.columns[at]) for at in others), strict=True)
        metadata = [(inside := ", ".join(filter(None, row))) and f"{{{inside}}}" for row in members] or None
        name, lines = table.name, table.lines
        return Documents(bodies, names, titles, metadata, lambda row: f"{name}:{lines[row]}: ")

    def _roles(self, table: Table) -> tuple[int | None, int | None, list[int]]:
        """Return the places of the id, the title and the texts."""
        ids, title = _named(table, self.id_names), _named(table, ["title"])
        usual = _named(table, self.text_names)
        if usual is None and len(table.header) == 1 + (ids is not None):
            usual = title
        if not table.has_header and len(table.header) <= 2:
            keyed = len(table.header) == 2 and not any(
                " " in cell.strip() or cell.casefold() == self.text_names[0] for cell in table.strings(1)
            )
            if keyed or len(table.header) == 1:  # or else texts hold commas
                ids, usual = 0 if keyed else None, len(table.header) - 1
        texts = list(map(table.find, self.chosen)) or ([] if usual is None else [usual])
        if not texts:
            raise SyntagmaError(
                f"{table.name}: no column is called {self.text_names[0]!r}. Begin the file with a header "
                f"such as id,{self.text_names[0]}, or give --text one of: {table.listing()}."
            )
        return (
            None if ids in texts and not table.has_header else ids,
            None if title in texts else title,
            texts,
        )


def _plain(name: str) -> str:
    return re.sub(r'[\s_"-]', "", name.casefold())


def _named(table: Table, names: Sequence[str]) -> int | None:
    """Return the place of the column that has the first of these names."""
    found = (each for name in names for each in sorted(table.header, key=len) if _plain(each) == name)
    return next(map(table.find, found), None)


def _topics(name: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the number and the title of each of TREC's topics."""
    for place, topic in enumerate(re.split("(?i)<top>", text)[1:], 1):
        if not ((number := _NUMBER.search(topic)) and (title := _TITLE.search(topic))):
            raise SyntagmaError(f"{name}: topic {place} lacks <num> or <title>. Give each topic both.")
        yield number[1], " ".join(title[1].split())


def _folder(given: File) -> Iterator[Documents]:
    """Each text file is a document, whose id is its path within the folder."""
    folder = Path(given)
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    shown = [name for name in names if not name.startswith(".") and "/." not in name]
    texts = [name for name in shown if plain_name(name).suffix.lower() in (*TEXT_FILES, "")]
    if not texts:
        raise SyntagmaError(f"{folder}: no file in it ends in {', '.join(TEXT_FILES)}. Name the files.")
    if others := sorted(set(shown) - set(texts)):
        warn(f"{folder}: passing over {len(others)} files that are not named as text, such as {others[0]}.")
    for start in range(0, len(texts), BATCH):
        ids = texts[start : start + BATCH]
        yield Documents(
            [read_text(given.like(folder / name)) for name in ids], ids, place=lambda row: f"{folder}: "
        )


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


def _members(key: str, cells: list[Any]) -> Iterator[str]:
    """Write each cell as it stands within a JSON object. As in BEIR, `metadata` may hold more fields."""
    name = f"{_to_json(key)}: "
    for cell in cells:
        if key == "metadata" and isinstance(cell, dict):
            yield _to_json(cell)[1:-1]
        else:
            yield "" if _is_missing(cell) else name + (str(cell) if type(cell) is int else _to_json(cell))
