"""Tagged sentences, from CoNLL-U, from CoNLL columns, or from `word/TAG` text.

Columns are one word a line, with a blank line between sentences. They may be parted by tabs,
spaces, commas or semicolons, and may have a header, `#` comments and `-DOCSTART-` lines.
"""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, tee
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import grouped
from syntagma.core.corpus import FIELDS, Corpus, attribute
from syntagma.core.entities import is_entity_tag
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, can_reread, name_of, plain_name
from syntagma.core.strings import Strings
from syntagma.formats.cells import unmarked
from syntagma.formats.conllu import stream_corpora
from syntagma.formats.lines import lines_in, read_lines, text_blocks
from syntagma.formats.records import is_table
from syntagma.text.accents import composed, is_composed

Sentences = list[list[str]]
_Column = str | int | None
_Row = tuple[int, list[str]]  # a line's number and its cells; no cells for a blank line

_SAMPLE = 2000  # lines from which the layout is worked out
_KNOWN = 100_000  # distinct lines whose reading is remembered
_WORD_NAMES = {"word", "words", "token", "tokens", "form", "text"}
_TAG_NAMES = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity", "upos", "pos", "xpos")
_SENTENCE_NAME = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|number)?")
_GIVE_TAGS = "Give a word and its tag on each line, or a sentence a line as word/TAG"
_NO_TAG = re.compile(r"[-_]?|-?\d*\.\d+(e-?\d+)?")
_SPACED, _QUOTED = re.compile(r"[^ \t]+"), re.compile(r'"(""|[^"\t|])+"[\t|]')
_DOUBLED = re.compile(r'"[^"\t]*(""[^"\t]*)+"\t')  # a word with a quote in it, as a spreadsheet writes that


def read_tagged(
    path: PathLike, column: str | int | None = None, *, usual: str | int | None = None
) -> tuple[Sentences, Sentences]:
    """Return a file's sentences as lists of words, and their tags, whose accents are composed.

    In CoNLL-U, `column` is a field (`upos` by default), a key of MISC or FEATS in any case, or
    several joined by `+`. A word that lacks the key gets `_`, or for the key `NER`, `O`. In other files it
    is a number from 1 or a name in the header, and is needed only if several columns could be meant.
    Without `column`, the `usual` one is taken if this file's layout has it.
    """
    name, blocks, sample = name_of(path), text_blocks(path), list[str]()
    while len(sample) < _SAMPLE and (block := next(blocks, "")):
        sample += lines_in([block])
    body = [line for line in sample[:_SAMPLE] if line.strip() and (line[0] != "#" or "\t" in line)]
    lines = chain(sample, lines_in(blocks))
    if is_conllu(path, body):
        corpora = stream_corpora(path, chain(["\n".join([*sample, ""])], blocks))
        words, tags = _from_conllu(corpora, str(column or usual or "upos"), name)
    elif _is_slashed(body):
        words, tags = _from_slashed(lines, name)
    else:
        words, tags = _from_columns(lines, _Splitter(body, name), column, usual)
        if is_table(path):
            words, tags = list(map(unmarked, words)), list(map(unmarked, tags))
    if not words:
        raise SyntagmaError(f"{name}: there are no tagged words in it. Give a word and its tag on each line.")
    spelt = {tag: composed(tag) for tag in set(chain.from_iterable(tags)) if not is_composed(tag)}
    return words, [list(map(spelt.get, row, row)) for row in tags] if spelt else tags


def is_conllu(path: PathLike, lines: Iterable[str] | None = None) -> bool:
    """Say whether a file is CoNLL-U, by its name or else by its first line of ten columns.

    Without its `lines`, a pipe cannot be looked into, and is taken to be CoNLL-U.
    """
    if plain_name(path).suffix.lower() == ".conllu" or (lines is None and not can_reread(path)):
        return True
    lines = read_lines(path) if lines is None else lines
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    return first.count("\t") == 9 and first[0].isdigit()


def _from_conllu(corpora: Iterable[Corpus], column: str, name: str) -> tuple[Sentences, Sentences]:
    words: Sentences = []
    tags: Sentences = []
    keys = [
        FIELDS[int(key) - 1] if key.isdigit() and 0 < int(key) <= 10 else key for key in column.split("+")
    ]
    unseen = set(keys)
    for corpus in map(Corpus.words, corpora):
        parts = [_field(corpus, key) for key in keys]
        unseen -= {
            key for key, part in zip(keys, parts, strict=True) if key in unseen and any(map("_".__ne__, part))
        }
        joined = Strings.join(*[piece for part in parts for piece in ("|", part)][1:])
        if column.upper() == "NER":
            joined = joined.map(lambda tag: "O" if tag == "_" else tag)
        words += grouped(corpus.form.apply(sys.intern, object).tolist(), corpus.offsets)
        tags += grouped(joined.apply(sys.intern, object).tolist(), corpus.offsets)
    if words and len(unseen) == len(keys) and column.upper() != "NER":
        mend = "Choose a column that is filled in, such as upos, xpos, feats or a key of MISC"
        raise SyntagmaError(f"{name}: no word has a value for {column!r}. {mend}.")
    return words, tags


def _field(corpus: Corpus, key: str) -> Strings:
    if key.lower() in FIELDS:
        return corpus.column(key.lower())
    any_case = re.compile(rf"(?:^|\|){re.escape(key)}=([^|]+)", re.IGNORECASE)

    def value(cell: str) -> str:
        return attribute(cell, key) or (found[1] if (found := any_case.search(cell)) else "_")

    return Strings.join(corpus.misc, "|", corpus.feats).map(value)


def _is_slashed(lines: list[str]) -> bool:
    tokens = " ".join(lines).split()
    return 3 * sum("/" in token for token in tokens) > 2 * len(tokens)


def _from_slashed(lines: Iterable[str], name: str) -> tuple[Sentences, Sentences]:
    words, tags = [], []
    for number, line in enumerate(lines, 1):
        if parts := [token.rpartition("/") for token in line.split()]:
            for part in parts:
                if not all(part):
                    cause = f"{''.join(part)[:40]!r} is not a word with a tag"
                    raise FormatError(name, number, cause, "Write each word as word/TAG")
            words.append([sys.intern(part[0]) for part in parts])
            tags.append([sys.intern(part[2]) for part in parts])
    return words, tags


class _Splitter:
    """Splits a file's lines into cells, as a sample of them shows that it was saved."""

    def __init__(self, sample: list[str], name: str) -> None:
        found = (
            mark for mark in "\t;,| " if 2 * sum(mark in line.strip(" ") for line in sample) > len(sample)
        )
        self.name, self.mark = name, (mark := next(found, "\t"))
        # In a table parted by tabs or spaces a quote is a word, unless a spreadsheet has quoted the cells.
        self.quoted = mark in ";," or any(map(_QUOTED.match, sample))
        self.lone = mark not in ";," and any(line.startswith(f'"{mark}') for line in sample)
        widths = Counter(len(self._split(line)) for line in sample)
        self.usual = {width for width, count in widths.items() if width > 1 and 20 * count > len(sample)}

    def _split(self, line: str) -> list[str]:
        if self.mark == " ":
            return _SPACED.findall(line)
        if '"' in line and not self.lone and (self.quoted or _DOUBLED.match(line)):
            return next(csv.reader([line], delimiter=self.mark))
        return line.split(self.mark)

    def cells(self, line: str) -> list[str]:
        """Return no cells for a line that parts sentences."""
        cells = list(map(str.strip, self._split(line)))
        return cells if any(cells) and cells[0].upper() != "-DOCSTART-" else []

    def is_comment(self, line: str) -> bool:
        """Say whether a line above a sentence begins with `#`, and is not shaped like a row."""
        return line.startswith("#") and (" = " in line or len(self._split(line)) not in self.usual)

    def rows(self, lines: Iterable[str]) -> Iterator[_Row]:
        """Yield all but the comments."""
        cells: list[str] = []
        for number, line in enumerate(lines, 1):
            if cells or not self.is_comment(line):
                yield number, (cells := self.cells(line))


class _RowError(Exception):
    """The cause and the mend of a fault in a row, whose line only the caller knows."""


class _Layout(NamedTuple):
    """Which column holds what, counted from 0."""

    word: int
    tag: int
    sentence: int | None  # a column whose value changes with the sentence
    widest: int  # a wider row has a separator inside a word

    def entry(self, cells: list[str]) -> tuple[str, str, str]:
        """Return a row's word, tag and sentence."""
        word, tag, sentence, widest = self
        if len(cells) <= max(word, tag) or not cells[tag]:
            cause = f"{' '.join(cells).strip()[:40]!r} has no tag in column {tag + 1}"
            raise _RowError(cause, "Tag it as the other words are, or remove the line")
        if len(cells) > widest and any(cells[widest:]):
            cause = f"this row has {len(cells)} columns, and the others have {widest}"
            raise _RowError(cause, "If a word holds the separator, part the columns by tabs")
        if not cells[word] and cells[tag] != "O":  # a blank outside any entity is just no word
            raise _RowError(f"the tag {cells[tag]!r} has no word", "Add it, or remove the line")
        named = cells[sentence] if sentence is not None and sentence < len(cells) else ""
        return sys.intern(cells[word]), sys.intern(cells[tag]), named


def _from_columns(
    lines: Iterator[str], splitter: _Splitter, column: _Column, usual: _Column
) -> tuple[Sentences, Sentences]:
    lines, ahead = tee(lines)
    sample, header, skip = list(islice(splitter.rows(ahead), _SAMPLE)), list[str](), 0
    del ahead  # or it would keep every line
    for at, (number, cells) in enumerate(sample[:10]):  # what stands above a header is a title
        names = [cell.lower() for cell in cells]
        if _WORD_NAMES & {*names} and {*_TAG_NAMES, str(column or usual).lower()} & {*names}:
            header, sample, skip = names, sample[at + 1 :], number
            break
    if not any(cells for _, cells in sample):
        return [], []
    layout = _layout(sample, header, column, usual, splitter.name)
    known: dict[str, tuple[str, str, str]] = {}  # most lines have come before
    words, tags, offsets = list[str](), list[str](), [0]
    found, current, number = None, "", skip
    try:
        for number, line in enumerate(islice(lines, skip, None), skip + 1):  # noqa: B007
            if found is None and splitter.is_comment(line):
                continue
            if not (found := known.get(line)) and (cells := splitter.cells(line)):
                found = layout.entry(cells)
                if len(known) < _KNOWN:
                    known[line] = found
            if found:
                word, tag, sentence = found
                if sentence and sentence != current:
                    current = sentence
                    offsets.append(len(words))
                if word:
                    words.append(word)
                    tags.append(tag)
            elif layout.sentence is None:
                offsets.append(len(words))
    except _RowError as error:
        raise FormatError(splitter.name, number, *error.args) from None
    edges = np.array(list(dict.fromkeys([*offsets, len(words)])))
    return grouped(words, edges), grouped(tags, edges)


def _is_prose(table: list[list[str]]) -> bool:
    """Say whether rows are sentences: they vary in width, and no column holds a small set of tags."""
    width, rows = Counter(map(len, table)).most_common(1)[0]
    if 2 * rows > len(table) or max(map(len, table)) <= 2:
        return False
    columns = ([cells[at] for cells in table if at < len(cells)] for at in range(1, min(width, 3)))
    return not any(
        5 * len(set(column)) < len(column) or all(map(is_entity_tag, column)) for column in columns
    )


def _layout(sample: list[_Row], header: list[str], column: _Column, usual: _Column, name: str) -> _Layout:
    table = [cells for _, cells in sample if cells]
    first_line = next(number for number, cells in sample if cells)
    width = Counter(map(len, table)).most_common(1)[0][0]
    if not header and _is_prose(table):
        cause = "this looks like plain text: it is not CoNLL-U, and its words have no tags"
        raise FormatError(name, first_line, cause, _GIVE_TAGS)
    values = [[cells[at] for cells in table if at < len(cells)] for at in range(width)]
    runs = [
        [cells[0] for _, cells in run] for filled, run in groupby(sample, lambda row: bool(row[1])) if filled
    ]
    numbered = width > 2 and 2 * sum(run[0].isdigit() and run[-1].isdigit() for run in runs) > len(runs)
    word = next((at for at, cell in enumerate(header) if cell in _WORD_NAMES), int(numbered))
    sentence = next((at for at, cell in enumerate(header) if _SENTENCE_NAME.fullmatch(cell)), None)
    filled = [at for at in range(word + 1, width) if not all(map(_NO_TAG.fullmatch, values[at]))]
    entities = [at for at in filled if 10 * sum(map(is_entity_tag, values[at])) > 9 * len(values[at])]
    named = [header.index(cell) for cell in _TAG_NAMES if cell in header]
    if column is None and str(usual).lower() in (*header, *(str(at + 1) for at in filled)):
        column = usual
    wanted = str(column).lower()
    if wanted.isdigit() and int(wanted) > 0:
        tag = int(wanted) - 1
    elif column is not None and wanted in header:
        tag = header.index(wanted)
    elif column is None and named:
        tag = named[0]
    elif entities and (column is None or wanted == "ner"):
        tag = entities[-1]
    elif len(filled) == 1:
        tag = filled[0]
    elif not filled:
        raise FormatError(name, first_line, "the words have no tags", _GIVE_TAGS)
    else:
        choices = ", ".join(f"{at + 1} ({values[at][0][:20]})" for at in filled[:8])
        cause = "either the words have no tags, or several columns could hold them"
        cause = cause if column is None else f"no column is named {column!r}"
        raise FormatError(name, first_line, cause, f"Choose one with --column: {choices}")
    if tag == word or tag >= max(map(len, table)):
        cause = f"column {tag + 1} holds the words" if tag == word else f"there is no column {tag + 1}"
        raise FormatError(name, first_line, cause, "Choose the column of tags, counting from 1")
    if not header and column is None and len(set(values[tag])) > max(20, 3 * len(set(values[word]))):
        cause = f"column {word + 1} looks like tags, and column {tag + 1} like words"
        raise FormatError(name, first_line, cause, "Put the words first, or add a header such as: tag, word")
    # Where wider rows are common, and their tags stand where the others' do, they end in remarks.
    wider = [cells[tag] for cells in table if any(cells[width:]) and tag < width]
    common = {cells[tag] for cells in table if len(cells) == width > tag}
    remarks = len(wider) > 1 and 2 * sum(cell in common or is_entity_tag(cell) for cell in wider) > len(wider)
    return _Layout(word, tag, sentence, sys.maxsize if remarks else max(width, tag + 1, len(header)))
