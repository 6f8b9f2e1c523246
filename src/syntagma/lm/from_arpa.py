"""Build a trie from an ARPA file."""

import numpy as np

from syntagma.core.arrays import Array, Ints, group_of, offsets_of
from syntagma.core.files import PathLike
from syntagma.core.vocabulary import Vocabulary
from syntagma.formats.arpa import CHARACTERS, NO_END, NO_START, ArpaReader, Entries
from syntagma.lm.lookup import (
    BACKED_OFF,
    END,
    FIRST,
    GAP,
    ORIGIN,
    PRIOR,
    SPARE,
    START,
    UNKNOWN,
    VALUE,
    WIDTH,
    WORD,
    extend,
    predict,
    room_for,
)
from syntagma.lm.sorting import sort_in_place
from syntagma.lm.tokens import SYMBOLS, Tokens, inverse, shuffled
from syntagma.lm.trie import MOST_COUNT, MOST_ORDER, Trie, layout_of, reals
from syntagma.text.accents import is_composed, respellings
from syntagma.text.numbering import LINES, Numbering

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
        self.file = file
        if len(file.sizes) > MOST_ORDER or max(file.sizes) > _MOST_LISTED:
            cause = f"the limits are order {MOST_ORDER} and {_MOST_LISTED:,} n-grams of each order"
            raise file.fault(cause, "Prune the model, or mend its header")
        if not (parts := list(file.entries(1))):
            raise file.fault("the model has no 1-grams", "List its words")
        lines, written, numbers, words = zip(*parts, strict=True)
        numbering = Numbering(SYMBOLS)
        ids = numbering.add(_composed(b"".join(words).decode()), LINES)[::2]
        order, capitals = shuffled(numbering), numbering.find("<UNK>")
        order = order if UNKNOWN in ids else order[order != capitals[0]]  # then `inverse` makes it UNKNOWN
        new_ids = inverse(order, len(numbering)).astype(np.int64)[ids]
        self._sorted(new_ids, np.concatenate(lines))
        self.tokens = Tokens(numbering.select(order), CHARACTERS in file.comments)
        hashes = numbering.hashes[order]
        hashes[new_ids] = np.hstack(written)[0]
        self.written = Vocabulary(hashes)  # of the words as the file spells them
        layout, length = layout_of([len(order), *file.sizes[1:]], counted=False)
        try:
            self.trie = Trie(np.zeros(length, np.uint32), layout)
        except MemoryError:
            raise file.fault("the header counts more n-grams than memory holds", "Check it", 1) from None
        self.trie.levels[0][1, FIRST] = len(order)
        unigrams = self.trie.levels[1][:-1]
        unigrams[:, WORD] = np.arange(len(order))
        reals(unigrams)[[UNKNOWN, START, END], VALUE] = _UNLISTED, -np.inf, -np.inf
        self._set(1, new_ids, np.vstack(numbers))
        self.start = START in ids and NO_START not in file.comments
        self.end = END in ids and NO_END not in file.comments

    def read_order(self, n: int) -> None:
        parts, orphans = [], []
        for part in self.file.entries(n):
            keys = self._keys(columns := self._columns(part))
            parts.append((keys, part.lines, part.numbers))
            orphans.append(columns[:, keys < 0])
        if not parts:
            return
        keys, lines, numbers = map(np.concatenate, zip(*parts, strict=True))
        del parts
        if (columns := np.hstack(orphans)).size:
            for length in range(2, n):
                places = self._fill_in(columns[:length, self._places(columns[:length]) < 0])
            keys += places.searchsorted(keys >> 32, "right") << 32
            keys[keys < 0] = self._keys(columns)
        keys, order = self._sorted(keys, lines)
        self.trie.levels[n][:-1, WORD], contexts = keys & MOST_COUNT, self.trie.levels[n - 1]
        self._set(n, slice(-1), numbers.take(order, axis=0))
        contexts[:, FIRST] = offsets_of(np.bincount(keys >> 32, minlength=len(contexts) - 1))

    def _set(self, n: int, places: Ints | slice, numbers: Array) -> None:
        reals(self.trie.levels[n])[places, VALUE] = numbers[:, 0]
        if n < self.trie.order:
            reals(self.trie.levels[n])[places, SPARE] = numbers[:, 1]

    def _columns(self, part: Entries) -> Ints:
        """Return a column of word ids for each n-gram."""
        columns = self.written.find(part.hashes)
        if columns.min() < 0:
            row, place = np.argwhere(columns.T < 0)[0]
            cause = f"{self.file.fields(part.lines[row])[1 + place][:40]!r} is not among the 1-grams"
            raise self.file.fault(cause, "Add it to them, or mend this line", part.lines[row])
        return columns

    def _places(self, columns: Ints) -> Ints:
        """Return where each n-gram stands in its order, or -1."""
        found, layout = np.zeros(columns.shape[1], np.int64), self.trie.layout
        listed = np.ones(len(found), np.bool_)
        for n, words in enumerate(np.ascontiguousarray(columns), 1):
            contexts = np.maximum(found, layout[n - 1, ORIGIN])  # any node will do for one that is not listed
            extend(self.trie.nodes, layout, n, contexts, words, found, room_for(len(words)))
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
        logs = predict((trie.nodes, trie.layout, rule, BACKED_OFF), tokens)[0][n :: n + 1]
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


def _composed(lines: str) -> str:
    """Compose the accents of a word on each line, unless that would make two words one."""
    words = lines.split("\n")
    respelt = "\n".join(map(respellings(words).get, words, words))
    return respelt if is_composed(respelt) else lines
