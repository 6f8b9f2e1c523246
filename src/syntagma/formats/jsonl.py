"""Sentences as JSON Lines, one object each. It holds all that CoNLL-U does, plus offsets and confidences.

A sentence has `document`, `sent_id`, `text`, `comments`, `words`, `multiword_tokens`, `empty_nodes`
and `entities`. A word has CoNLL-U's ten fields, with null for `_`, then `start`, `end` and its confidences.
"""

import json
from dataclasses import replace
from functools import cache
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from syntagma.core.arrays import Floats, Ints, group_of, offsets_of
from syntagma.core.corpus import CONFIDENCES, FIELDS, Corpus
from syntagma.core.document import Document
from syntagma.core.errors import FormatError
from syntagma.core.strings import Strings
from syntagma.formats.conllu import edges_of, parse_conllu
from syntagma.formats.json_records import parse_lines

_LISTS = ("words", "multiword_tokens", "empty_nodes")
_LIST_OF = np.array([0, 0, 1, 2])  # each kind of Row
_OPEN = [f'], "{name}": [' for name in (*_LISTS[1:], "entities")]
# What leads from an item of one list to an item of the same list or a later one.
_BETWEEN = Strings.of("".join(_OPEN[before:after]) or ", " for before in range(3) for after in range(4))


def format_objects(document: Document, documents: Strings, sentences: Strings, shifts: Ints) -> Strings:
    """Return each sentence's line, given its document id, its own, and what to add to its offsets."""
    corpus = document.corpus
    tokens, ends = corpus.span[corpus.is_token], corpus.offsets_among(corpus.is_token)
    texts = map(
        document.text.__getitem__, map(slice, tokens[ends[:-1], 0].tolist(), tokens[ends[1:] - 1, 1].tolist())
    )
    comments = (", ".join(map(encode_basestring, lines.split("\n")[:-1])) for lines in corpus.comments)
    openings = Strings.of(
        on_one_line(
            f'{{"document": {owner}, "sent_id": {id}, "text": {text}, "comments": [{lines}], "words": ['
        )
        for owner, id, text, lines in zip(
            *(map(encode_basestring, each) for each in (documents, sentences, texts)), comments, strict=True
        )
    )
    sentence, opens, closes = edges_of(corpus.offsets)
    order = np.argsort(len(_LISTS) * sentence + _LIST_OF[corpus.kind], stable=True)
    lists, cells = _LIST_OF[corpus.kind[order]], _cells(corpus, shifts[sentence])
    members = [part for key, column in cells.items() for part in (f', "{key}": ', column[order])]
    between = _BETWEEN[4 * lists + np.where(closes, len(_LISTS), np.roll(lists, -1))]
    endings = _endings(document, shifts)[sentence].where(closes)
    rows = Strings.join(openings[sentence].where(opens), '{"id": ', *members[1:], "}", between, endings)
    return rows.grouped(corpus.offsets)


def _cells(corpus: Corpus, shifts: Ints) -> dict[str, Strings]:
    """Return each row's values, written as JSON."""
    writers = {"id": _number, "form": _string, "head": _number}
    cells = {field: corpus.column(field).map(writers.get(field, _value)) for field in FIELDS}
    cells["start"], cells["end"] = map(Strings.numbers, corpus.span.T + shifts)
    return cells | {name: _probabilities(corpus.confidence[:, i]) for i, name in enumerate(CONFIDENCES)}


def _endings(document: Document, shifts: Ints) -> Strings:
    """Return each sentence's entities, and the rest of its line."""
    corpus = document.corpus
    marked = np.unique(group_of(corpus.offsets)[corpus.misc.apply(lambda cell: "NER=" in cell, bool)])
    lists = (
        [
            {"text": e.text, "label": e.label, "start": e.start + shift, "end": e.end + shift}
            | {"words": [word.id for word in e.words], "confidence": e.confidence and round(e.confidence, 3)}
            for e in sentence.entities
        ]
        for sentence, shift in zip(
            replace(document, corpus=corpus.take(marked)).sentences, shifts[marked].tolist(), strict=True
        )
    )
    return Strings.repeat("]}\n", len(corpus)).replace(
        marked, Strings.of(f"{dump(each)[1:]}}}\n" for each in lists)
    )


_encode = json.JSONEncoder(ensure_ascii=False).encode


def dump(value: Any) -> str:
    """Return a value as JSON."""
    return on_one_line(_encode(value))


def on_one_line(text: str) -> str:
    """Escape the characters of some JSON at which a reader might end a line."""
    if "\x85" in text or "\u2028" in text or "\u2029" in text:
        return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    return text


def _string(cell: str) -> str:
    return on_one_line(encode_basestring(cell))


def _value(cell: str) -> str:
    return "null" if cell == "_" else _string(cell)


def _number(cell: str) -> str:
    return cell if cell.isdigit() else _value(cell)


@cache
def _thousandths() -> Strings:
    return Strings.of([*(str(i / 1000) for i in range(1001)), "null"])


def _probabilities(values: Floats) -> Strings:
    return _thousandths()[np.nan_to_num(np.rint(values * 1000), nan=-1).astype(np.int64)]


def parse_json(text: str, name: str = "<string>") -> Document:
    """Read JSON Lines back as far as CoNLL-U goes: offsets are made anew, and confidences are left out."""
    (numbers, _, sentences), blocks = parse_lines(name, 1, text.removeprefix("\ufeff").split("\n")), []
    for number, sentence in zip(numbers, sentences, strict=True):
        try:
            blocks.append(_as_conllu(sentence))
        except (ValueError, KeyError, TypeError) as error:
            cause = f"this is not a sentence ({type(error).__name__}: {error})"
            raise FormatError(name, number, cause, "Give lines as `--format jsonl` writes them") from None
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
