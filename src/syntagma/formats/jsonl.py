"""Sentences as JSON Lines, one object each. It holds all that CoNLL-U does, plus offsets and confidences.

A sentence has `document`, `sent_id`, `text`, `comments`, `words`, `multiword_tokens`, `empty_nodes`
and `entities`. A word has CoNLL-U's ten fields, with null for `_`, then `start`, `end` and its confidences.
"""

import json
import re
from functools import cache
from typing import Any

import numpy as np

from syntagma.core.arrays import Floats, Ints, group_of, offsets_of, position_in_group
from syntagma.core.corpus import CONFIDENCES, FIELDS, Row
from syntagma.core.document import Document
from syntagma.core.errors import FormatError
from syntagma.core.strings import Strings
from syntagma.formats.conllu import parse_conllu

_LISTS = {"words": (Row.WORD, Row.PART), "multiword_tokens": (Row.MULTIWORD,), "empty_nodes": (Row.EMPTY,)}
_SEPARATOR = re.compile("[\x85\u2028\u2029]")  # some readers end a line at these


def format_objects(document: Document, documents: Strings, sentences: Strings, shifts: Ints) -> Strings:
    """Return each sentence's line, given its document id, its own, and what to add to its offsets."""
    corpus, cells = document.corpus, _cells(document, shifts)
    tokens, ends = corpus.span[corpus.is_token], corpus.offsets_among(corpus.is_token)
    texts = map(document.text.__getitem__, map(slice, tokens[ends[:-1], 0], tokens[ends[1:] - 1, 1]))
    fields = {
        "document": documents.map(dump),
        "sent_id": sentences.map(dump),
        "text": Strings.of(map(dump, texts)),
        "comments": Strings.of(dump(lines.split("\n")[:-1]) for lines in corpus.comments),
    }
    for name, kinds in _LISTS.items():
        rows = np.isin(corpus.kind, kinds)
        offsets = corpus.offsets_among(rows)
        commas = Strings.repeat(", ", offsets[-1]).where(position_in_group(offsets) > 0)
        items = Strings.join(commas, *_object({key: column[rows] for key, column in cells.items()}))
        fields[name] = Strings.join("[", items.grouped(offsets), "]")
    fields["entities"] = _entities(document, shifts)
    return Strings.join(*_object(fields), "\n")


def _cells(document: Document, shifts: Ints) -> dict[str, Strings]:
    """Return each row's values, written as JSON."""
    corpus = document.corpus
    writers = {"id": _number, "form": dump, "head": _number}
    cells = {field: corpus.column(field).map(writers.get(field, _value)) for field in FIELDS}
    cells["start"], cells["end"] = map(Strings.numbers, corpus.span.T + shifts[group_of(corpus.offsets)])
    return cells | {name: _probabilities(corpus.confidence[:, i]) for i, name in enumerate(CONFIDENCES)}


def _object(fields: dict[str, Strings]) -> list[Strings | str]:
    keys = [f'{", " if i else "{"}"{key}": ' for i, key in enumerate(fields)]
    return [*(part for pair in zip(keys, fields.values(), strict=True) for part in pair), "}"]


def _entities(document: Document, shifts: Ints) -> Strings:
    corpus, sentences = document.corpus, document.sentences
    marked = np.unique(group_of(corpus.offsets)[corpus.misc.apply(lambda cell: "NER=" in cell, bool)])
    lists = (
        [
            {"text": e.text, "label": e.label, "start": e.start + shift, "end": e.end + shift}
            | {"words": [word.id for word in e.words], "confidence": e.confidence and round(e.confidence, 3)}
            for e in sentences[i].entities
        ]
        for i, shift in zip(marked.tolist(), shifts[marked].tolist(), strict=True)
    )
    return Strings.repeat("[]", len(corpus)).replace(marked, Strings.of(map(dump, lists)))


_encode = json.JSONEncoder(ensure_ascii=False).encode


def dump(value: Any) -> str:
    """Return a value as JSON."""
    return on_one_line(_encode(value))


def on_one_line(text: str) -> str:
    """Escape the characters of some JSON at which a reader might end a line."""
    return text if text.isascii() else _SEPARATOR.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _value(cell: str) -> str:
    return "null" if cell == "_" else dump(cell)


def _number(cell: str) -> str:
    return cell if cell.isdigit() else _value(cell)


@cache
def _thousandths() -> Strings:
    return Strings.of([*(str(i / 1000) for i in range(1001)), "null"])


def _probabilities(values: Floats) -> Strings:
    return _thousandths()[np.nan_to_num(np.rint(values * 1000), nan=-1).astype(np.int64)]


def parse_json(text: str, name: str = "<string>") -> Document:
    """Read JSON Lines back as far as CoNLL-U goes: offsets are made anew, and confidences are left out."""
    blocks, numbers = [], []
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if line.strip():
            try:
                blocks.append(_as_conllu(json.loads(line)))
            except (ValueError, KeyError, TypeError) as error:
                cause = f"this is not a sentence ({type(error).__name__}: {error})"
                raise FormatError(name, number, cause, "Give lines as `--format jsonl` writes them") from None
            numbers.append(number)
    try:
        return parse_conllu("".join(blocks), name)
    except FormatError as error:
        block = offsets_of([block.count("\n") for block in blocks]).searchsorted(error.line) - 1
        raise FormatError(name, numbers[block], *error.args[2:]) from None


def _as_conllu(sentence: dict[str, Any]) -> str:
    def place(row: dict[str, Any]) -> tuple[int, int]:  # 2-3 comes before 2, and 2.1 after it
        word, _, empty = str(row["id"]).partition(".")
        return int(word.partition("-")[0]), -1 if "-" in word else int(empty or 0)

    rows = sorted((row for name in _LISTS for row in sentence[name]), key=place)
    lines = ("\t".join("_" if row[field] is None else str(row[field]) for field in FIELDS) for row in rows)
    return "\n".join([*sentence["comments"], *lines]) + "\n\n"
