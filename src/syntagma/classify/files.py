"""Classify whole files, a part at a time, so that memory does not grow with them."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from syntagma.classify.output import Amounts, Labels
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, name_of, plain_name
from syntagma.core.threads import map_in_order
from syntagma.formats.examples import Columns, Wanted, listed, without_header
from syntagma.formats.lines import read_blocks
from syntagma.formats.records import ABSENT, SEPARATORS, Table, read_tables
from syntagma.text.rows import Rows

Answers = Labels | Amounts

_ROWS = 4096  # of a table at a time
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__\S+ ?")  # left in a line, it would give the answer away


def answer_lines(answers: Answers, paths: Iterable[PathLike], threads: int | None) -> Iterator[str]:
    """Yield a line of answers for each line of the files."""

    def job(table: Table) -> str:
        return "".join(answers.model.in_batches(answers.lines, _rows_of_lines(answers, table), 1))

    return map_in_order(job, (table for path in paths for table in _lines(answers, path)), threads)


def answer_tables(
    answers: Answers,
    inputs: Iterable[tuple[PathLike, bool]],
    text: Wanted,
    output: PathLike,
    threads: int | None,
) -> Iterator[str]:
    """Yield one table, with the answers after each row's cells, in the format that `output` is named for.

    Each input is a path, and whether it is a table. If not, its lines are a column called `text`.
    """
    model = answers.model

    def parts() -> Iterator[tuple[Table, Rows]]:
        for path, tabular in inputs:
            if not tabular:
                yield from ((table, _rows_of_lines(answers, table)) for table in _lines(answers, path))
                continue
            names = list(map(str, [*listed(text), *model.columns.text, *model.numbers]))
            tables = read_tables(path, _ROWS, names)
            first = next(tables)
            if first.separator and len(first.header) == 1 and _is_text(first.header[0], names):
                first = without_header(first)
                tables = (replace(table, header=["1"]) for table in tables)
            if not len(first):
                yield from [(first, Rows.of([]))] * (bool(first.header) and first.has_header)
                continue
            columns = Columns.choose(first, text, labelled=False, usual=model.columns)
            guessed = not text and _folded(columns.text) != _folded(model.columns.text)
            if guessed and first.header != ["1"]:
                listing = " and ".join(map(repr, columns.text))
                logging.getLogger("syntagma").warning(f"{first.name}: reading texts from column {listing}.")
            yield from ((table, columns.rows(table)) for table in chain([first], tables))

    def job(part: tuple[Table, Rows]) -> tuple[Table, dict[str, list[object]]]:
        batches = list(model.in_batches(answers.columns, part[1], 1)) or [answers.columns(part[1])]
        return part[0], {name: [cell for batch in batches for cell in batch[name]] for name in batches[0]}

    first = None
    for table, added in map_in_order(job, parts(), threads):
        opening, first = first is None, table if first is None else first
        if SEPARATORS.get(plain_name(output).suffix.lower(), first.separator) is not None:
            table = _like(first, table)
        table = replace(table, separator=first.separator)
        yield table.with_columns(**added).format(output, header=opening and table.has_header)


def _lines(answers: Answers, path: PathLike) -> Iterator[Table]:
    line = 1
    for block in read_blocks(path, answers.model.batch_size * 3 // 4):
        texts = (_FASTTEXT_LABEL.sub("", block) if "__label__" in block else block)[:-1].split("\n")
        yield Table(name_of(path), ["text"], [texts], range(line, line + len(texts)))
        line += len(texts)


def _rows_of_lines(answers: Answers, table: Table) -> Rows:
    model, (texts,) = answers.model, table.columns
    if model.numbers and model.reads_text:
        cause = f"this model needs the columns {', '.join([*model.columns.text, *model.numbers])}"
        raise SyntagmaError(f"{table.name}: {cause}. Give a table, with --input table if it is not so named.")
    if not model.numbers:
        return Rows.of(texts)
    numbers = []
    for line, text in zip(table.lines, texts, strict=True):
        try:
            numbers.append(model.numbers_in(text))
        except SyntagmaError as error:
            cause, _, mend = str(error).rstrip(".").rpartition(". ")
            raise FormatError(table.name, line, cause, mend) from None
    return Rows.of(numbers)


def _like(first: Table, table: Table) -> Table:
    """Lay a later part out as the first was, since the header has been written."""
    if table.header == first.header:
        return table
    cells = dict(zip(table.header, table.columns, strict=True))
    if len(cells) < len(table.header) or not set(cells) <= set(first.header):
        cause = f"the columns {table.listing()} do not fit those written so far, {first.listing()}"
        raise SyntagmaError(f"{table.name}: {cause}. Classify each file by itself, or use --format jsonl.")
    return replace(
        table, header=first.header, columns=[cells.get(name, [ABSENT] * len(table)) for name in first.header]
    )


def _is_text(heading: str, names: list[str]) -> bool:
    """Over a table's only column, several words may be its first text, which must not go unanswered."""
    return " " in heading and heading.casefold() not in _folded(names)


def _folded(names: Iterable[str]) -> list[str]:
    return [name.casefold() for name in names]
