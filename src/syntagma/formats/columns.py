"""Tagged sentences, from CoNLL-U, from CoNLL columns, or from `word/TAG` text.

Columns are one word a line, with a blank line between sentences. They may be parted by tabs,
spaces, commas or semicolons, and may have a header, `#` comments and `-DOCSTART-` lines.
"""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from syntagma.core.corpus import FIELDS, Corpus, attribute
from syntagma.core.entities import is_entity_tag
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import PathLike, can_reread, name_of, plain_name
from syntagma.core.strings import Strings
from syntagma.formats.cells import unmarked
from syntagma.formats.conllu import stream_conllu
from syntagma.formats.lines import read_lines
from syntagma.formats.records import is_table
from syntagma.text.accents import composed, is_composed

Sentences = list[list[str]]
_Column = str | int | None
_Row = tuple[int, list[str]]  # a line's number and its cells; no cells for a blank line

_SAMPLE = 2000  # lines from which the layout is worked out
_WORD_NAMES = {"word", "words", "token", "tokens", "form", "text"}
_TAG_NAMES = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity", "upos", "pos", "xpos")
_SENTENCE_NAME = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|number)?")
_GIVE_TAGS = "Give a word and its tag on each line, or a sentence a line as word/TAG"
_NO_TAG = re.compile(r"[-_]?|-?\d*\.\d+(e-?\d+)?")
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
    name, lines = name_of(path), read_lines(path, compose=False)
    sample = list(islice(lines, _SAMPLE))
    body = [line for line in sample if line.strip() and (line[0] != "#" or "\t" in line)]
    lines = chain(sample, lines)
    if is_conllu(path, body):
        documents = stream_conllu(path, chunks=_joined(lines))
        words, tags = _from_conllu(
            (document.corpus for document in documents), str(column or usual or "upos"), name
        )
    elif _is_slashed(body):
        words, tags = _from_slashed(lines, name)
    else:
        words, tags = _from_columns(_rows(lines, body, name), column, usual, name)
        if is_table(path):
            words, tags = list(map(unmarked, words)), list(map(unmarked, tags))
    if not words:
        raise SyntagmaError(f"{name}: there are no tagged words in it. Give a word and its tag on each line.")
    spelt = {tag: composed(tag) for tag in set(chain.from_iterable(tags)) if not is_composed(tag)}
    return words, [list(map(spelt.get, row, row)) for row in tags] if spelt else tags


def _joined(lines: Iterator[str]) -> Iterator[str]:
    while run := list(islice(lines, 20_000)):
        yield "\n".join([*run, ""])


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
        unseen -= {key for key, part in zip(keys, parts, strict=True) if set(part.types()[0]) - {"_"}}
        joined = Strings.join(*[piece for part in parts for piece in ("|", part)][1:])
        if column.upper() == "NER":
            joined = joined.map(lambda tag: "O" if tag == "_" else tag)
        for sentences, values in ((words, corpus.form), (tags, joined)):
            flat = list(map(sys.intern, values))
            sentences += [flat[start:stop] for start, stop in pairwise(corpus.offsets.tolist())]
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


def _rows(lines: Iterable[str], sample: list[str], name: str) -> Iterator[_Row]:
    """Split lines into cells, and drop comments: `#` lines above a sentence that are not shaped like rows."""
    found = (mark for mark in "\t;,| " if 2 * sum(mark in line.strip(" ") for line in sample) > len(sample))
    mark = next(found, "\t")
    # In a table parted by tabs or spaces a quote is a word, unless a spreadsheet has quoted the cells.
    quoted = mark in ";," or any(re.match(r'"(""|[^"\t|])+"[\t|]', line) for line in sample)
    lone = mark not in ";," and any(line.startswith(f'"{mark}') for line in sample)

    def split(line: str) -> list[str]:
        if mark == " ":
            return re.findall(r"[^ \t]+", line)
        if '"' in line and not lone and (quoted or _DOUBLED.match(line)):
            return next(csv.reader([line], delimiter=mark))
        return line.split(mark)

    widths = Counter(len(split(line)) for line in sample)
    usual = {width for width, count in widths.items() if width > 1 and 20 * count > len(sample)}
    inside = False
    for number, line in enumerate(lines, 1):
        try:
            cells = list(map(str.strip, split(line)))
        except csv.Error as error:
            raise FormatError(
                name, number, f"this is not a row ({error})", "Put one word on a line"
            ) from None
        if not inside and line.startswith("#") and (len(cells) not in usual or " = " in line):
            continue
        inside = any(cells) and cells[0].upper() != "-DOCSTART-"
        yield number, cells if inside else []


class _Layout(NamedTuple):
    """Which column holds what, counted from 0."""

    word: int
    tag: int
    sentence: int | None  # a column whose value changes with the sentence
    widest: int  # a wider row has a separator inside a word


def _from_columns(
    rows: Iterator[_Row], column: _Column, usual: _Column, name: str
) -> tuple[Sentences, Sentences]:
    sample = list(islice(rows, _SAMPLE))
    header: list[str] = []
    for at, (_, cells) in enumerate(sample[:10]):  # what stands above a header is a title
        names = [cell.lower() for cell in cells]
        if _WORD_NAMES.intersection(names) and {*_TAG_NAMES, str(column or usual).lower()}.intersection(
            names
        ):
            header, sample = names, sample[at + 1 :]
            break
    if not any(cells for _, cells in sample):
        return [], []
    word, tag, sentence, widest = _layout(sample, header, column, usual, name)
    words: Sentences = [[]]
    tags: Sentences = [[]]
    current = ""
    for number, cells in chain(sample, rows):
        opens = sentence is not None and len(cells) > sentence and cells[sentence] not in ("", current)
        if words[-1] and (opens or (not cells and sentence is None)):
            words.append([])
            tags.append([])
        if not cells:
            continue
        if opens and sentence is not None:
            current = cells[sentence]
        if len(cells) <= max(word, tag) or not cells[tag]:
            cause = f"{' '.join(cells).strip()[:40]!r} has no tag in column {tag + 1}"
            raise FormatError(name, number, cause, "Tag it as the other words are, or remove the line")
        if any(cells[widest:]):
            cause = f"this row has {len(cells)} columns, and the others have {widest}"
            raise FormatError(name, number, cause, "If a word holds the separator, part the columns by tabs")
        if not cells[word] and cells[tag] != "O":  # a blank outside any entity is just no word
            raise FormatError(
                name, number, f"the tag {cells[tag]!r} has no word", "Add it, or remove the line"
            )
        if cells[word]:
            words[-1].append(sys.intern(cells[word]))
            tags[-1].append(sys.intern(cells[tag]))
    return (words, tags) if words[-1] else (words[:-1], tags[:-1])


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
