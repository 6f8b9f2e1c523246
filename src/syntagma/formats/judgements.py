"""Relevance judgements, in TREC's or BEIR's format, and runs in TREC's.

>>> print(format_run("q1", [("notes/to do.txt", 2.5), ("d7", 0.125)], "bm25"), end="")
q1 Q0 notes/to%20do.txt 1 2.5 bm25
q1 Q0 d7 2 0.125 bm25
"""

import math
import os
import re
from collections.abc import Iterable, Iterator
from itertools import product
from operator import itemgetter
from pathlib import Path
from urllib.parse import quote

from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, can_reread, name_of, plain_name
from syntagma.formats.cells import number_of
from syntagma.formats.dialect import is_number
from syntagma.formats.lines import read_lines
from syntagma.formats.records import is_table, read_table
from syntagma.text.accents import composed

Judgements = dict[str, dict[str, int]]  # by query, then by document: a grade, which is relevant from 1 up
Run = dict[str, dict[str, float]]  # likewise: a score

_COLUMNS = (
    ("query-id", "query_id", "qid", "query", "topic"),
    ("corpus-id", "corpus_id", "doc_id", "doc-id", "docid", "docno", "document"),
    ("score", "relevance", "rel", "grade", "label"),
)
_SPACE = re.compile(r"\s")


def trec_id(name: str) -> str:
    """Spell an id with its accents composed, and without white space, which would end a field."""
    return _field(composed(name))


def _field(name: str) -> str:
    return name if name.isalnum() else _SPACE.sub(lambda space: quote(space[0]), name)


def format_run(query: str, hits: Iterable[tuple[str, float]], tag: str) -> str:
    """Write one query's documents and scores, which come best first. Ids keep their accents as given."""
    query = _field(query)
    return "".join(
        f"{query} Q0 {_field(name)} {rank} {score!r} {tag}\n" for rank, (name, score) in enumerate(hits, 1)
    )


def is_run(path: PathLike) -> bool:
    """Say whether a file begins as a run does. A pipe cannot be looked into, and is taken not to."""
    first = next(_fields(path), (0, []))[1] if can_reread(path) else []
    return len(first) == 6 and first[1].upper() in ("Q0", "0") and all(map(is_number, first[3:5]))


def read_run(path: PathLike) -> Run:
    """Read lines of query, Q0, document, rank, score and tag. As in trec_eval, the rank is not used."""
    run: Run = {}
    last, scores = "", dict[str, float]()
    for line, fields in _fields(path):
        try:
            query, _, document, _, cell, _ = fields
            score = float(cell)
        except ValueError:
            score = number_of(fields[4]) if len(fields) == 6 else math.nan
        if not math.isfinite(score):
            mend = "Write query, Q0, document, rank, score and a name, parted by spaces"
            raise FormatError(name_of(path), line, "this is not a line of a run", mend)
        if query != last:
            last, scores = query, run.setdefault(query, {})
        if document in scores:
            cause = f"query {query!r} has document {document!r} twice"
            raise FormatError(name_of(path), line, cause, "Keep its best score")
        scores[document] = score
    return run


def read_judgements(path: PathLike) -> Judgements:
    """Read rows of query, document and grade. TREC's have one more field, after the query."""
    judgements: Judgements = {}
    widths: tuple[int, ...] = (3, 4)
    for line, fields in _judgement_rows(path):
        if len(fields) not in widths or not all(fields) or not (grade := number_of(fields[-1])).is_integer():
            mend = "Write the query's id, the document's id and a whole number, alike on every line"
            raise FormatError(name_of(path), line, "this is not a judgement", mend)
        query, document, widths = trec_id(fields[0]), trec_id(fields[-2]), (len(fields),)
        if judgements.setdefault(query, {}).setdefault(document, int(grade)) != grade:
            cause = f"document {document!r} has had another grade for query {query!r}"
            raise FormatError(name_of(path), line, cause, "Keep one")
    if not judgements:
        raise SyntagmaError(f"{name_of(path)}: there are no judgements in it. Give a file of them.")
    return judgements


def queries_beside(gold: object) -> Path:
    """Find `queries-dev.jsonl` for `qrels-dev.tsv`, or `queries.jsonl` for `qrels/dev.tsv`, as in BEIR."""
    if isinstance(gold, str | os.PathLike) and gold != "-":
        path = Path(gold).absolute()
        folder = path.parent.parent if path.parent.name == "qrels" else path.parent
        ending = plain_name(path).stem.partition("qrels")[2]
        for name, packed in product((f"queries{ending}", "queries"), ("", ".gz", ".bz2", ".xz")):
            if (found := folder / f"{name}.jsonl{packed}").is_file():
                return found
    raise SyntagmaError("judgements name queries only by id. Give their texts with --queries FILE.")


def _judgement_rows(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    names = [name for column in _COLUMNS for name in column]
    table = read_table(path, names) if is_table(path) else None
    if table is None or len(table.header) < 3:
        return (row for row in _fields(path) if not (row[1][0].lower() in names and row[1][-1].isalpha()))
    named = [name for name in map(table.first_of, _COLUMNS) if name]
    columns = map(table.strings, named if len(named) == 3 else table.header)
    rows = ([cell.strip() for cell in row] for row in zip(*columns, strict=True))
    return zip(table.lines, rows, strict=True)


def _fields(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    return filter(itemgetter(1), enumerate(map(str.split, read_lines(path)), 1))
