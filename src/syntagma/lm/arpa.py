"""Build a trie from an ARPA file, and write any model as one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Array, Ints, group_of, offsets_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.formats.arpa import GAPS, ArpaReader, write_arpa
from syntagma.lm import lookup
from syntagma.lm.lookup import (
    BACKED_OFF,
    END,
    FIRST,
    FIRST_WORD,
    FLAT,
    GAP,
    ORIGIN,
    PRIOR,
    SPARE,
    START,
    TOTAL,
    UNKNOWN,
    VALUE,
    WIDTH,
    WORD,
    Nodes,
)
from syntagma.lm.smoothing import Smoothing
from syntagma.lm.sorting import sort_in_place
from syntagma.lm.tokens import SYMBOLS, Tokens, inverse, shuffled
from syntagma.lm.trie import MOST_COUNT, MOST_ORDER, Trie, layout_of, reals
from syntagma.text.numbering import Ids, Numbering

if TYPE_CHECKING:
    from syntagma.lm.model import NgramModel

_CHARACTERS, _NO_START, _NO_END = "# tokens: characters", "# start: no", "# end: no"  # others pass over these
_MOST_LISTED = 2 * 10**9  # in one order, so that a place and a word fit in a signed number
_UNLISTED = -100  # the log10 probability of an unknown word if there is no <unk>, as in KenLM


def read(path: PathLike) -> tuple[Tokens, Trie, bool, bool]:
    """Return a file's vocabulary and n-grams, and whether its sentences have a start and an end."""
    reader = _Reader(ArpaReader(path))
    for n in range(2, reader.trie.order + 1):
        reader.read_order(n)
    return reader.tokens, reader.trie, reader.start, reader.end


class _Reader:
    """Adds one order at a time, finding each n-gram's context among those before."""

    def __init__(self, file: ArpaReader) -> None:
        self.file, self.numbering = file, Numbering(SYMBOLS)
        if len(file.sizes) > MOST_ORDER or max(file.sizes) > _MOST_LISTED:
            cause = f"the limits are order {MOST_ORDER} and {_MOST_LISTED:,} n-grams of each order"
            raise file.fault(cause, "Prune the model, or mend its header")
        parts = [(self.numbering.add(part.words, GAPS), part.lines, *part[2:]) for part in file.entries(1)]
        if not parts:
            raise file.fault("the model has no 1-grams", "List its words")
        ids, lines, logs, back_offs = map(np.concatenate, zip(*parts, strict=True))
        order, capitals = shuffled(self.numbering), self.numbering.find("<UNK>")
        order = order if UNKNOWN in ids else order[order != capitals[0]]  # then `inverse` makes it UNKNOWN
        self.new_ids = inverse(order, len(self.numbering)).astype(np.int64)
        self.tokens = Tokens(self.numbering.select(order), _CHARACTERS in file.comments)
        self._sorted(self.new_ids[ids], lines)
        layout, length = layout_of([len(order), *file.sizes[1:]], counted=False)
        try:
            self.trie = Trie(np.zeros(length, np.uint32), layout)
        except MemoryError:
            raise file.fault("the header counts more n-grams than memory holds", "Check it", 1) from None
        self.trie.levels[0][1, FIRST] = len(order)
        unigrams = self.trie.levels[1][:-1]
        unigrams[:, WORD] = np.arange(len(order))
        reals(unigrams)[[UNKNOWN, START, END], VALUE] = _UNLISTED, -np.inf, -np.inf
        reals(unigrams)[self.new_ids[ids], VALUE] = logs
        if self.trie.order > 1:
            reals(unigrams)[self.new_ids[ids], SPARE] = back_offs
        self.start = START in ids and _NO_START not in file.comments
        self.end = END in ids and _NO_END not in file.comments

    def read_order(self, n: int) -> None:
        parts, orphans = [], []
        for part in self.file.entries(n):
            keys = self._keys(columns := self._columns(n, part.words, part.lines))
            parts.append((keys, part.lines, *part[2:]))
            orphans.append(columns[:, keys < 0])
        if not parts:
            return
        keys, lines, logs, back_offs = map(np.concatenate, zip(*parts, strict=True))
        del parts
        if (columns := np.hstack(orphans)).size:
            for length in range(2, n):
                places = self._fill_in(columns[:length, self._places(columns[:length]) < 0])
            keys += places.searchsorted(keys >> 32, "right") << 32
            keys[keys < 0] = self._keys(columns)
        keys, order = self._sorted(keys, lines)
        nodes, contexts = self.trie.levels[n][:-1], self.trie.levels[n - 1]
        nodes[:, WORD], reals(nodes)[:, VALUE] = keys & MOST_COUNT, logs[order]
        if n < self.trie.order:
            reals(nodes)[:, SPARE] = back_offs[order]
        contexts[:, FIRST] = offsets_of(np.bincount(keys >> 32, minlength=len(contexts) - 1))

    def _columns(self, n: int, words: bytes, lines: Ints) -> Ints:
        """Return a column of word ids for each n-gram."""
        ids = self.numbering.find(words, GAPS)
        if (ids < 0).any():
            word = words.split(b" ")[ids.argmin()].decode()
            mend = "Add it to them, or mend this line"
            raise self.file.fault(f"{word[:40]!r} is not among the 1-grams", mend, lines[ids.argmin() // n])
        return self.new_ids[ids.reshape(-1, n).T.copy()]

    def _places(self, columns: Ints) -> Ints:
        """Return where each n-gram stands in its order, or -1."""
        found, layout = np.zeros(columns.shape[1], np.int64), self.trie.layout
        listed = np.ones(len(found), np.bool_)
        for n, words in enumerate(columns, 1):
            contexts = np.where(listed, found, layout[n - 1, ORIGIN])  # any node will do for the others
            lookup.extend(self.trie.nodes, layout, n, contexts, np.ascontiguousarray(words), found)
            listed &= found != 0
        return np.where(listed, (found - layout[n, ORIGIN]) // layout[n, WIDTH], -1)

    def _keys(self, columns: Ints) -> Ints:
        """Return numbers that sort as the n-grams do, or are negative for want of a context."""
        return np.asarray(self._places(columns[:-1]) << 32 | columns[-1])

    def _fill_in(self, columns: Ints) -> Ints:
        """List contexts that pruning removed, at their backed-off probability. Return where they went in."""
        keys, firsts = np.unique(self._keys(columns), return_index=True)
        if not len(keys):
            return keys
        trie, n, ngrams = self.trie, len(columns), columns[:, firsts].T
        tokens = np.pad(ngrams.astype(np.int32), ((0, 0), (1, 0)), constant_values=GAP).ravel()
        rule = np.zeros((trie.order + 1, PRIOR + 1))
        logs = lookup.predict(trie.nodes, trie.layout, rule, BACKED_OFF, tokens)[0][n :: n + 1]
        levels, sizes = list(trie.levels), trie.sizes
        parents = group_of(levels[n - 1][:, FIRST].astype(np.int64))
        places = (parents << 32 | levels[n][:-1, WORD]).searchsorted(keys)
        nodes = levels[n][places]  # each has the FIRST of the node after it, and so no children
        nodes[:, WORD], reals(nodes)[:, VALUE], nodes[:, SPARE] = ngrams[:, -1], np.minimum(logs, 0), 0
        levels[n], sizes[n - 1] = np.insert(levels[n], places, nodes, axis=0), sizes[n - 1] + len(keys)
        levels[n - 1][:, FIRST] += (keys >> 32).searchsorted(np.arange(len(levels[n - 1]))).astype(np.uint32)
        self.trie = Trie(np.concatenate(levels, axis=None), layout_of(sizes, counted=False)[0])
        return places

    def _sorted(self, keys: Ints, lines: Ints) -> tuple[Ints, Ints]:
        """Return the keys in order, and where each came from."""
        rows = np.column_stack([keys, np.arange(len(keys))])
        sort_in_place(rows.view(np.uint64))
        keys, order = rows.T
        if (twice := keys[1:] == keys[:-1]).any():
            first, second = lines[order[twice.argmax() :][:2]]
            raise self.file.fault(f"this n-gram is also on line {first}", "Remove one of them", second)
        return keys, order


def write(model: "NgramModel", path: PathLike) -> None:
    """Write a model as ARPA, in which it gives every sentence the same probability."""
    if model.mode == FLAT and not model.start and model.order > 1:
        cause = "with pseudocounts and no <s>, a line's first words are scored in a way that ARPA cannot hold"
        raise SyntagmaError(f"{cause}. Train with <s>, or save the model under another suffix.")
    names, sizes = Strings.of(model.tokens.numbering.words()), model.trie.sizes
    orders = [_batches(model, names, n) for n in range(1, model.order + 1)]
    if model.order == 1:  # KenLM loads no model without a section of bigrams
        sizes, orders = [*sizes, 0], [*orders, iter(())]
    comments = {_CHARACTERS: model.characters, _NO_START: not model.start, _NO_END: not model.end}
    write_arpa(path, "".join(f"{line}\n" for line, holds in comments.items() if holds), sizes, orders)


def _batches(model: "NgramModel", names: Strings, n: int) -> Iterator[tuple[list[Strings], Array, Array]]:
    for words, nodes in model.trie.ngrams(n, 1 << 13):
        if model.smoothing:
            logs, back_offs = _smoothed(model, model.smoothing, words, nodes)
        else:
            logs, back_offs = (
                reals(nodes)[:, VALUE],
                reals(nodes)[:, SPARE] if n < model.order else np.zeros(len(nodes)),
            )
        yield [names[column] for column in words.T], logs, back_offs


def _smoothed(model: "NgramModel", smoothing: Smoothing, words: Ids, nodes: Nodes) -> tuple[Array, Array]:
    """Return the log probabilities and back-off weights of some counted n-grams."""
    n, opens = words.shape[1], words[:, 0] == START
    logs = model.predict(np.pad(words, ((0, 0), (1, 0)), constant_values=GAP).ravel())[0][n :: n + 1]
    logs[words[:, -1] == START] = -np.inf
    if n == model.order:
        return logs, np.zeros(len(nodes))
    totals, prior = nodes[:, TOTAL], smoothing.floats[n + 1, PRIOR]
    with np.errstate(all="ignore"):
        back_offs = np.where(
            totals, np.log10(lookup.shares(0, 0, reals(nodes)[:, SPARE], totals, prior)[1]), 0
        )
        uniform = np.log10(np.array(smoothing.uniform(model.end), np.float64))
    if model.mode != FLAT:
        return logs, back_offs
    lowest = uniform[np.minimum(words[:, -1], FIRST_WORD)]  # short n-grams count only at a sentence's start
    return np.where(opens, logs, lowest), np.where(opens | (n == model.order - 1), back_offs, 0)
