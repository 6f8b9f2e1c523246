"""The first stage of training: text becomes word ids, and the vocabulary is settled."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import name_of
from syntagma.formats.sentences import sentence_blocks
from syntagma.lm.lookup import END, FIRST_WORD, GAP, START, UNKNOWN, frame
from syntagma.lm.recipe import Recipe
from syntagma.lm.shelf import Shelf
from syntagma.lm.tokens import SPACE, SYMBOLS, Source, Tokens, inverse, lines_of, parted, shuffled
from syntagma.lm.trie import MOST_COUNT
from syntagma.text.numbering import BREAK, Ids, Numbering

_CHUNK = 1 << 16  # ids


class Block(NamedTuple):
    """Some UTF-8 text, and what messages call its source."""

    name: str
    data: bytes


def blocks_of(source: Source, whole_lines: bool = True) -> Iterator[Block]:
    """Yield the text of a file, of several `Path`s or of sentences, a sentence on each line."""
    if isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        raise SyntagmaError(
            f"{source[0]!r} names a file, and a list of strings holds sentences. Give `Path`s."
        )
    items = iter([source] if isinstance(source, str | os.PathLike) else source)
    while batch := list(islice(items, 1024)):
        if isinstance(source, str) or all(isinstance(item, os.PathLike) for item in batch):
            for path in map(os.fspath, batch):  # type: ignore[arg-type]
                for text in sentence_blocks(path, cut_at="\n" if whole_lines else "\n \t"):
                    yield Block(name_of(path), text.encode("utf-8", "surrogatepass"))
        else:
            yield Block("the sentences", lines_of(batch))  # type: ignore[arg-type]


def _names_a_file(item: object) -> bool:
    return type(item) is str and "." in item and os.path.isfile(item)  # noqa: PTH113 (it takes any text)


class Text:
    """A training text. Ids at or past `len(tokens)` are of words that are counted and then pruned."""

    def __init__(self, source: Source, recipe: Recipe, room: int) -> None:
        self.recipe, self._stream = recipe, Shelf(np.int32, room)
        self.sentences = self.empty_lines = 0
        self.has_unknown = self.has_known = False  # among the tokens that `chunks` has yielded
        numbering = Numbering(SYMBOLS)
        if recipe.vocabulary is not None:
            for block in blocks_of(recipe.vocabulary):
                numbering.add(parted(block.data, recipe.characters))
            numbering.add(SPACE * recipe.characters)
        self._read(source, numbering)
        self.words = len(self._stream) - self.sentences
        if not self.words:
            raise SyntagmaError("there are no words to train on. Give text with a sentence on each line.")
        self.first_ids, kept = self._settle(shuffled(numbering))
        self._new_ids = np.append(inverse(self.first_ids, len(numbering)), [BREAK, UNKNOWN]).astype(np.int32)
        self.tokens = Tokens(numbering.select(self.first_ids[:kept]), recipe.characters, composes=True)

    def __len__(self) -> int:
        """The most n-grams that the text can have."""
        return self.words + self.sentences * (self.recipe.start + self.recipe.end) + self.recipe.start

    @property
    def memory(self) -> int:
        """The bytes that this holds, and that counting will hold for each word."""
        return self._stream.memory + len(self.tokens.numbering.spelling) + 64 * len(self.first_ids)

    @property
    def starts(self) -> range:
        """Where each chunk begins."""
        return range(0, len(self._stream), _CHUNK)

    def chunks(self, starts: Iterable[int]) -> Iterator[Ids]:
        """Yield the tokens. Each chunk repeats the last `order` of the one before, and gaps pad the ends."""
        order = self.recipe.order
        held = np.array([GAP] * (order - 1) + [START if self.recipe.start else GAP], np.int32)
        for start in starts:
            stream = self._new_ids[self._stream.get(start, start + _CHUNK)]
            self.has_unknown |= UNKNOWN in stream or int(stream.max()) >= len(self.tokens)
            self.has_known |= bool(((stream >= FIRST_WORD) & (stream < len(self.tokens))).any())
            yield (chunk := np.append(held, frame(stream, self.recipe.start, self.recipe.end)[1:]))
            held = chunk[-order:]
        self._stream = Shelf(np.int32, 0)  # it is read only once
        yield np.append(held, np.full(order, GAP, np.int32))

    def _read(self, source: Source, numbering: Numbering) -> None:
        recipe, name, line, last = self.recipe, "", 1, BREAK
        for block in blocks_of(source, whole_lines=recipe.characters):
            name, line = block.name, line if block.name == name else 1
            data = parted(block.data, recipe.characters)
            stream = numbering.add(data) if recipe.vocabulary is None else numbering.find(data)
            if recipe.closed and (unknown := (stream <= UNKNOWN) & (stream != BREAK)).any():
                breaks = int(np.count_nonzero(stream[: unknown.argmax()] == BREAK))
                word = data.split()[unknown.argmax() - breaks].decode(errors="replace")
                cause = f"{word[:40]!r} is outside the closed vocabulary"
                raise FormatError(name, line + breaks, cause, "List it, or leave the vocabulary open")
            stream = stream[(stream != START) & (stream != END)]
            ends = np.flatnonzero(stream == BREAK)
            self.sentences, line = self.sentences + len(ends), line + len(ends)
            self.empty_lines += int(np.count_nonzero(np.diff(ends, prepend=-1 if last == BREAK else -2) == 1))
            self._stream.append(stream)
            last = stream[-1] if len(stream) else last
            if len(self._stream) + self.sentences >= MOST_COUNT:
                raise SyntagmaError(
                    f"{name}: the text has over 4 billion tokens. Train on parts, and mix them."
                )

    def _settle(self, ids: Ints) -> tuple[Ints, int]:
        """Drop the words that become <unk>, put pruned ones last, and count those before them."""
        least, pruned_at = self.recipe.min_count, self.recipe.thresholds[1]
        if least <= 1 and not pruned_at:
            return ids, len(ids)
        counts = np.zeros(len(ids) + 2, np.int64)  # BREAK and UNSEEN wrap round to the last two
        for start in self.starts:
            np.add.at(counts, self._stream.get(start, start + _CHUNK), 1)
        counts[:FIRST_WORD] = max(least, pruned_at + 1)
        ids = ids[counts[ids] >= least]
        kept = counts[ids] > pruned_at
        return np.append(ids[kept], ids[~kept]), int(kept.sum())
