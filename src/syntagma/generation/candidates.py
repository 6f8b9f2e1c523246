"""A recogniser's candidates, and the references that they are scored against."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from operator import contains
from typing import Any, Literal

import numpy as np

from syntagma.core.arrays import Doubles, Ints, offsets_at, offsets_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike
from syntagma.decode.exact import log
from syntagma.formats.records import Column, Table, read_table, without_header

Scale = Literal["log", "probability", "cost"]

_SCALES: dict[str, Scale | None] = {  # what the name of a column says about its scores
    "score": None,
    **dict.fromkeys(("logprob", "log_probability", "log probability", "loglikelihood"), "log"),
    **dict.fromkeys(("probability", "prob", "posterior", "confidence", "conf"), "probability"),
    **dict.fromkeys(("cost", "loss", "distance"), "cost"),
}
NAMES = {
    "item": ("item", "id", "utterance", "utterance_id", "utt_id", "utt", "line", "segment"),
    "position": ("position", "pos", "slot"),
    "score": tuple(_SCALES),
    "text": ("text", "candidate", "hypothesis", "alternative", "word", "sentence", "transcript"),
    "reference": ("reference", "ref", "truth", "gold"),
}
_KNOWN = [name for names in NAMES.values() for name in names]
_NO_WORD = ("<eps>", "*DELETE*")  # as Kaldi and SRILM write an empty alternative


@dataclass(frozen=True)
class Candidates:
    """Each item has positions, and each position has texts, from the recogniser's best down.

    An item of whole sentences has one position.
    """

    names: list[Any]
    items: Ints  # offsets into the positions
    positions: Ints  # offsets into the texts
    texts: list[str]
    scores: Doubles  # higher is better, and they add up along a sentence
    scale: Scale  # how the given scores were read
    references: dict[int, str]  # by the item's number
    separator: str | None  # of the table that they came from

    @property
    def whole(self) -> bool:
        """Whether every candidate is a whole sentence."""
        return len(self.items) == len(self.positions)

    @cached_property
    def words(self) -> Ints:
        """How many each text has, parted by ASCII white space."""
        spelled = map(str.encode, self.texts, repeat("utf-8"), repeat("replace"))
        return np.fromiter(map(len, map(bytes.split, spelled)), np.int64, len(self.texts))


def numbered(texts: Sequence[str]) -> tuple[dict[str, int], Ints]:
    """Number texts as they first occur, and return each one's number too."""
    numbers = dict(zip(dict.fromkeys(texts), count()))
    return numbers, np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))


def read_candidates(
    source: PathLike | Table | Iterable[Sequence[Any]],
    references: PathLike | Mapping[Any, str] | None,
    scale: Scale | None,
    columns: Mapping[str, Column | None],
) -> Candidates:
    """Read a table, or rows of (item, score, text) or (item, position, score, text)."""
    if isinstance(source, str | os.PathLike):
        table = read_table(source, [*_KNOWN, *(str(name) for name in columns.values() if name)])
    else:
        table = source if isinstance(source, Table) else _table_of(list(source))
    if not len(table):
        raise SyntagmaError(f"{table.name}: there are no candidates. Give rows of item, score and text.")
    found = _find_columns(table, columns)
    numbers, owners = numbered(labels := list(map(str.strip, table.strings(found["item"]))))
    if "" in numbers:
        raise table.error(labels.index(""), "this candidate has no item", "Name its item in every row")
    places = table.numbers(found["position"]) if "position" in found else np.zeros(len(table))
    scores, scale = _scores(table, found["score"], scale)
    order = np.lexsort((-scores, places, owners))
    opens = np.append(True, (np.diff(owners[order]) != 0) | (np.diff(places[order]) != 0))
    texts = list(map(str.strip, map(table.strings(found["text"]).__getitem__, order.tolist())))
    if any(map(contains, texts, repeat("\n"))) or any(map(texts.__contains__, _NO_WORD)):
        texts = ["" if text in _NO_WORD else text.replace("\n", " ") for text in texts]

    known = _references(table, labels, found["reference"], numbers) if "reference" in found else {}
    if isinstance(references, Mapping):
        pairs = [list(references), list(references.values())]
        other = Table("references", ["item", "text"], pairs, range(1, len(references) + 1))
        known = _reference_table(other, numbers)
    elif references is not None:
        known = _reference_table(read_table(references, _KNOWN), numbers)
    given = table.columns[table.find(found["item"])]
    names = [given[row] for row in np.unique(owners, return_index=True)[1].tolist()]
    return Candidates(
        [name.strip() if isinstance(name, str) else name for name in names],
        offsets_of(np.bincount(owners[order][opens])),
        offsets_at(opens),
        texts,
        scores[order],
        scale,
        known,
        table.separator,
    )


def _table_of(rows: list[Sequence[Any]]) -> Table:
    header = (
        ["item", "position", "score", "text"] if rows and len(rows[0]) == 4 else ["item", "score", "text"]
    )
    if any(isinstance(row, str | Mapping) or len(row) != len(header) for row in rows):
        cause = "the candidates are not all rows of one shape"
        raise SyntagmaError(f"{cause}. Give (item, score, text), or (item, position, score, text).")
    columns = [
        [cell.item() if isinstance(cell, np.generic) else cell for cell in column]
        for column in zip(*rows, strict=True)
    ]
    return Table("candidates", header, columns, range(1, len(rows) + 1), "\t")


def _find_columns(table: Table, given: Mapping[str, Column | None]) -> dict[str, Column]:
    plain = not table.has_header and len(table.header) == 3
    usual: dict[str, Column] = {"item": 1, "score": 2, "text": 3} if plain else {}
    choices = {role: given.get(role) or table.first_of(NAMES[role]) or usual.get(role) for role in NAMES}
    for role in ("item", "score", "text"):
        if choices[role] is None:
            cause = f"it is not plain which column has the {role}"
            raise SyntagmaError(f"{table.name}: {cause}. Give --{role} one of: {table.listing()}.")
    return {role: column for role, column in choices.items() if column is not None}


def _scores(table: Table, column: Column, scale: Scale | None) -> tuple[Doubles, Scale]:
    values, name = table.numbers(column), table.header[table.find(column)]
    if scale not in (None, "log", "probability", "cost"):
        raise OptionError(f"scores cannot be read as {scale!r}. Choose log, probability or cost.")
    fractional = values.min() >= 0 and 0 < values.max() <= 1
    scale = scale or _SCALES.get(name.casefold()) or ("probability" if fractional else "log")
    if scale == "probability" and values.min() < 0:
        cause = f"{name} is {values.min():g}, and a probability cannot be negative"
        raise table.error(int(values.argmin()), cause, "If these are logarithms, add --scale log")
    return log(values) if scale == "probability" else -values if scale == "cost" else values, scale


def _reference_table(table: Table, numbers: Mapping[str, int]) -> dict[int, str]:
    pairs = len(table.header) == 2
    if pairs and table.has_header and table.header[0] in numbers:  # the first row only looked like a header
        table = without_header(table)
    item, text = table.first_of(NAMES["item"]), table.first_of((*NAMES["reference"], *NAMES["text"]))
    if not (len(table) and (pairs or (item and text))):
        cause = "the references are not a table of items and their texts"
        raise SyntagmaError(f"{table.name}: {cause}. Give two columns, called item and text.")
    labels = [label.strip() for label in table.strings(item or 1)]
    silent = {numbers[label]: "" for label in labels if label in numbers}  # here, a blank means no words
    return silent | _references(table, labels, text or 2, numbers)


def _references(
    table: Table, labels: list[str], column: Column, numbers: Mapping[str, int]
) -> dict[int, str]:
    references: dict[int, str] = {}
    for row, (label, text) in enumerate(zip(labels, table.strings(column), strict=True)):
        if label not in numbers:
            raise table.error(row, f"item {label[:40]!r} has no candidates", "Name it as their table does")
        if (text := text.strip()) and references.setdefault(numbers[label], text) != text:
            cause = f"item {label[:40]!r} has two different references"
            raise table.error(row, cause, "Give one, for the whole item")
    return references
