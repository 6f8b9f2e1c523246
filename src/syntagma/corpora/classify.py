"""The job of `syntagma classify`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from syntagma.classify.costs import Costs, cost_matrix
from syntagma.classify.output import Amounts, Labels
from syntagma.core.arrays import Doubles, offsets_of
from syntagma.core.errors import FormatError, OptionError, SyntagmaError, warn
from syntagma.core.files import PathLike, plain_name
from syntagma.corpora.job import Batch, Job, Outcome
from syntagma.corpora.lines import Lines, cut, extended, read_numbered, write_answers
from syntagma.corpora.sources import Source, holds_records
from syntagma.formats.examples import Columns, Wanted, listed
from syntagma.formats.lines import saved_lines
from syntagma.formats.objects import Records, read_records, take_lines
from syntagma.formats.output import write_table
from syntagma.formats.records import SEPARATORS, Table, is_table, read_tables, without_header
from syntagma.text.rows import Rows

_ROWS = 4096  # of a table at a time
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__\S+ ?")  # left in a line, it would give the answer away
_LABELS, _AS_READ, _AS_FIRST = "labels", "as read", "as the first"  # the styles that are no format's name


class _Cells(NamedTuple):
    table: Table
    columns: Columns


class _Records(NamedTuple):
    records: Records
    columns: Columns


@dataclass(frozen=True, eq=False)
class ClassifyJob(Job):
    """Labels lines, or adds answers to a table's rows or to records. The settings are the command's."""

    model: Any
    _: KW_ONLY
    text: Wanted = None
    best: int | None = None
    threshold: float | None = None
    costs: Costs | Doubles | None = None
    input: Literal["lines", "table"] | None = None
    format: Literal["tsv", "csv", "jsonl", "xlsx"] | None = None

    def __post_init__(self) -> None:
        if self.input == "lines" and self.text:
            raise OptionError("--text does not apply to lines.")
        for name in () if hasattr(self.model, "labels") else ("best", "threshold", "costs"):
            if getattr(self, name) is not None:
                raise OptionError(f"--{name} does not apply to a regressor.")

    @cached_property
    def _answers(self) -> Labels | Amounts:
        if not hasattr(self.model, "labels"):
            return Amounts(self.model)
        costs = self.costs
        matrix = (
            costs if costs is None or isinstance(costs, np.ndarray) else cost_matrix(costs, self.model.labels)
        )
        return Labels(self.model, self.best or 1, self.threshold, matrix)

    @property
    def batch_size(self) -> int:
        return int(self.model.batch_size * 3 // 4)

    @property
    def has_threads(self) -> bool:
        return bool(self.model.has_patterns)  # so it is given none of the pool's, where nothing can stop `re`

    def style_for(self, paths: list[PathLike], output: PathLike) -> str:
        named = plain_name(output).suffix.lower()
        if self.format:
            return self.format
        if SEPARATORS.get(named, "\t") == "\t" and named != ".xlsx" and not any(map(self._is_table, paths)):
            return _LABELS
        if holds_records(output) or (
            not is_table(output) and holds_records(paths[0]) and self._is_table(paths[0])
        ):
            return "jsonl"
        return _AS_READ if len(paths) == 1 and not is_table(output) else _AS_FIRST

    def suffix_for(self, source: Source) -> str:
        return plain_name(source.path).suffix if source.style == _AS_READ else f".{source.style}"

    def _is_table(self, path: PathLike) -> bool:
        return self.input == "table" if self.input else bool(self.text) or is_table(path)

    def read(self, source: Source) -> Iterator[tuple[Lines | _Cells | _Records, int]]:
        path, lines = source.path, None
        if not self._is_table(path):
            parts = read_numbered(path, self.batch_size, as_saved=self.input == "lines")
            return ((part, len(part.text)) for part in parts)
        if source.style in ("jsonl", _AS_READ) and (holds_records(path) or not is_table(path)):
            lines = saved_lines(path)
            opening = take_lines(lines, 1)
            lines = chain(opening, lines)
            if re.match(r'\s*\{\s*["}]', "".join(opening)):
                return self._records(path, lines)
        return self._tables(path, lines)

    def _records(self, path: PathLike, lines: Iterator[str]) -> Iterator[tuple[_Records, int]]:
        chosen = []

        def choose(opening: Table) -> Sequence[str]:
            chosen.append(self._columns(opening))
            return [opening.header[opening.find(name)] for name in chosen[0].text]

        for records in read_records(path, self.batch_size, choose, lines=lines):
            yield _Records(records, chosen[0]), records.size

    def _tables(self, path: PathLike, lines: Iterator[str] | None) -> Iterator[tuple[_Cells, int]]:
        names = list(map(str, [*listed(self.text), *self.model.columns.text, *self.model.numbers]))
        tables = read_tables(path, _ROWS, names, lines=lines)
        first = next(tables)
        if first.separator and len(first.header) == 1 and _is_text(first.header[0], names):
            first = without_header(first)
            tables = (replace(table, header=["1"]) for table in tables)
        if len(first) or (first.header and first.has_header):
            columns = self._columns(first) if len(first) else Columns((), (), None)
            for table in chain([first], tables):
                yield _Cells(table, columns), len(table) * self.batch_size // _ROWS

    def _columns(self, first: Table) -> Columns:
        columns = Columns.choose(first, self.text, labelled=False, usual=self.model.columns)
        guessed = not self.text and _folded(columns.text) != _folded(self.model.columns.text)
        if guessed and first.header != ["1"]:
            listing = " and ".join(map(repr, columns.text))
            warn(f"{first.name}: reading texts from column {listing}.")
        return columns

    def work(self, batch: Batch) -> list[Outcome]:
        holders, parts = zip(*map(self._opened, batch.parts), strict=True)
        rows, edges = self._joined(parts), offsets_of(list(map(len, parts))).tolist()
        if batch.style == _LABELS:
            return list(
                map(Outcome, cut("".join(self.model.in_batches(self._answers.lines, rows, 1)), edges))
            )
        found = list(self.model.in_batches(self._answers.columns, rows, 1)) or [self._answers.columns(rows)]
        columns = {name: [cell for each in found for cell in each[name]] for name in found[0]}
        outcomes = []
        for holder, (start, stop) in zip(holders, pairwise(edges), strict=True):
            added = {name: column[start:stop] for name, column in columns.items()}
            if not isinstance(holder, Table):
                outcomes.append(Outcome(extended(holder, added, need_text=not self.model.numbers)))
            else:
                table = holder.with_columns(**added)
                outcomes.append(Outcome(table.format("a.jsonl") if batch.style == "jsonl" else table))
        return outcomes

    def _opened(self, part: Lines | _Cells | _Records) -> tuple[Any, Rows]:
        """Return what the answers will be added to, and its rows."""
        if isinstance(part, _Cells):
            return part.table, part.columns.rows(part.table)
        if isinstance(part, _Records):
            parsed = part.records.parse()
            keys = {key: None for record in parsed.objects for key in record} if part.columns.numbers else ()
            return parsed, replace(
                part.columns._replace(text=()).rows(parsed.table(keys)), texts=parsed.texts()
            )
        texts = (_FASTTEXT_LABEL.sub("", part.text) if "__label__" in part.text else part.text)[:-1].split(
            "\n"
        )
        return Table(part.name, ["text"], [texts], part.numbers), self._rows_of_lines(part, texts)

    def _rows_of_lines(self, lines: Lines, texts: list[str]) -> Rows:
        model = self.model
        if model.numbers and model.reads_text:
            cause = f"this model needs the columns {', '.join([*model.columns.text, *model.numbers])}"
            raise SyntagmaError(
                f"{lines.name}: {cause}. Give a table, with --input table if it is not so named."
            )
        if not model.numbers:
            return Rows.of(texts)
        numbers = []
        for line, text in zip(lines.numbers, texts, strict=True):
            try:
                numbers.append(model.numbers_in(text))
            except SyntagmaError as error:
                cause, _, mend = str(error).rstrip(".").rpartition(". ")
                raise FormatError(lines.name, line, cause, mend) from None
        return Rows.of(numbers)

    def _joined(self, parts: Sequence[Rows]) -> Rows:
        filled = [self.model.rows_of(rows) for rows in parts if len(rows)] or [Rows.of([])]
        texts = list(chain.from_iterable(rows.texts for rows in filled))
        return Rows(texts, np.concatenate([rows.numbers for rows in filled]), filled[0].names)

    def write(self, results: Iterator[Any], output: PathLike, style: str) -> None:
        if style == _AS_READ:  # a pipe shows only now whether it held records
            first = next(results, "")
            results, style = chain([first], results), "jsonl" if isinstance(first, str) else style
        if style in (_LABELS, "jsonl"):
            write_answers(results, output, style)
        else:
            write_table(results, output, self.format)


def _is_text(heading: str, names: list[str]) -> bool:
    """Over a table's only column, several words may be its first text, which must not go unanswered."""
    return " " in heading and heading.casefold() not in _folded(names)


def _folded(names: Sequence[str]) -> list[str]:
    return [name.casefold() for name in names]
