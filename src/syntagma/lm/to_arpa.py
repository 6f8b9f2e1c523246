"""Write any n-gram model as ARPA, in which it gives every sentence the same probability."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.jit import plain_kernel
from syntagma.formats.arpa import CHARACTERS, NO_END, NO_START, write_arpa
from syntagma.lm.lookup import (
    FIRST_WORD,
    FLAT,
    ORIGIN,
    SPARE,
    START,
    VALUE,
    WIDTH,
    Tables,
    extend,
    raised,
    room_for,
)
from syntagma.lm.shelf import Shelf
from syntagma.lm.trie import Trie, reals
from syntagma.text.numbering import Ids

if TYPE_CHECKING:
    from syntagma.lm.model import NgramModel

_ROOM = 1 << 25  # bytes, past which what one order hands to the next goes to a temporary file


def write(model: "NgramModel", path: PathLike) -> None:
    """Write the file."""
    if model.mode == FLAT and not model.start and model.order > 1:
        cause = "with pseudocounts and no <s>, a line's first words are scored in a way that ARPA cannot hold"
        raise SyntagmaError(f"{cause}. Train with <s>, or save the model under another suffix.")
    sizes = model.trie.sizes + [0] * (model.order == 1)  # KenLM loads no model without a section of bigrams
    holds = {CHARACTERS: model.characters, NO_START: not model.start, NO_END: not model.end}
    batches = _smoothed(model.trie, model.tables) if model.smoothing else _listed(model.trie)
    write_arpa(path, filter(holds.get, holds), sizes, model.tokens.numbering, batches)


def _listed(trie: Trie) -> Iterator[tuple[Ids, Array]]:
    for n in range(1, trie.order + 1):
        for places, words, _ in trie.ngrams(n):
            yield words, reals(trie.levels[n])[places, [VALUE, SPARE][: 1 + (n < trie.order)]]


def _smoothed(trie: Trie, tables: Tables) -> Iterator[tuple[Ids, Array]]:
    """An n-gram's probability builds on that of its suffix, which is a child of its context's suffix."""
    below = np.zeros(1, np.int64), np.zeros(1)
    for n, size in enumerate(trie.sizes, 1):
        suffixes, probabilities = (Shelf(column.dtype, _ROOM, size) for column in below)
        for places, words, contexts in trie.ngrams(n):
            found, numbers = np.zeros_like(contexts), np.empty((len(words), 1 + (n < trie.order)))
            if n > 1:
                last = words[:, -1].astype(np.int64)
                extend(trie.nodes, trie.layout, n - 1, below[0][contexts], last, found, room_for(len(last)))
            _smooth(tables, places.start, words, contexts, found, below[1], numbers)
            if n < trie.order:
                suffixes.append(found)
                probabilities.append(numbers[:, 0])
            with np.errstate(divide="ignore"):
                np.log10(numbers, out=numbers)
            yield words, numbers
        below = suffixes.array(), probabilities.array()


@plain_kernel
def _smooth(
    tables: Tables, first: int, words: Ids, contexts: Ints, suffixes: Ints, below: Doubles, numbers: Doubles
) -> None:
    """Write the probability of each n-gram from number `first`, and beside it any back-off weight."""
    (nodes, layout, rule, mode), n = tables, words.shape[1]
    origin, width = layout[n - 1, ORIGIN], layout[n - 1, WIDTH]
    for i in range(len(words)):  # apart, so that these cache misses overlap
        lowest = mode == FLAT or not suffixes[i]
        numbers[i, 0] = (
            rule[0, min(words[i, -1], FIRST_WORD)] if lowest else below[(suffixes[i] - origin) // width]
        )
    for i in range(len(words)):
        at, opens = layout[n, ORIGIN] + layout[n, WIDTH] * (first + i), words[i, 0] == START
        reach = n if opens else len(layout) - 1  # a short n-gram is all there is only at a sentence's start
        numbers[i, 0] = raised(numbers[i, 0], nodes, rule, mode, n, reach, origin + width * contexts[i], at)
        if numbers.shape[1] > 1:
            numbers[i, 1] = raised(1.0, nodes, rule, mode, n + 1, reach + opens, at, 0)
