"""Kernels that go through a trie a word at a time, for callers that choose each word from the last.

A *position* is an array with an item for each order from 0. Item n is the address of the n-gram that ends
the history, or 0 if it is not listed. Item 0 counts the tokens since the sentence began, up to the order.
"""

import math

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.jit import inline, kernel, plain_kernel
from syntagma.lm.lookup import (
    BACKED_OFF,
    FIRST,
    FIRST_WORD,
    FLAT,
    GAP,
    ORIGIN,
    SIZE,
    SPARE,
    START,
    WIDTH,
    Nodes,
    Tables,
    raised,
    real,
)
from syntagma.text.numbering import Ids


@inline
def children(nodes: Nodes, layout: Ints, n: int, context: int) -> tuple[int, int]:
    """Return where a context's n-grams begin and end among those of their order."""
    first, stop = nodes[context + FIRST], nodes[context + layout[n - 1, WIDTH] + FIRST]
    return int(np.int64(first)), int(np.int64(stop))


@plain_kernel
def follow(tables: Tables, before: Ints, word: int, after: Ints) -> tuple[float, int]:
    """Return what `predict` does for one word, and write the next position. That may be `before` itself."""
    nodes, layout, rule, mode = tables
    order, is_word = len(layout) - 1, word != GAP and word != START
    after[0] = min(before[0] + 1, order) if is_word else word == START
    p, context, matched = rule[0, min(max(word, 0), FIRST_WORD)], 0, 0
    for n in range(1, order + 1):
        at = layout[1, ORIGIN] + layout[1, WIDTH] * word if n == 1 and word != GAP else 0
        if context and is_word:  # one search, which guesses as `extend` does
            low, high = children(nodes, layout, n, context)
            density = (high - low) / layout[1, SIZE]
            guess = low + int(word * density)
            while low < high and not at:
                probe = layout[n, ORIGIN] + layout[n, WIDTH] * guess
                gap = word - np.int64(nodes[probe])
                low, high, at = guess + 1 if gap > 0 else low, guess if gap < 0 else high, probe * (gap == 0)
                guess = min(max(guess + int(gap * density), low), high - 1)
        if context or n == 1:
            p = raised(p, nodes, rule, mode, n, after[0], context, at)
        matched, context, after[n] = n if at else matched, before[n], at
    return p, matched


@kernel
def position_after(tables: Tables, tokens: Ids) -> Ints:
    """Return the position after some tokens, which may come from another model's state."""
    layout = tables[1]
    position = np.empty(len(layout), np.int64)
    position[:] = 0
    for token in tokens:
        follow(tables, position, min(max(token, GAP), layout[1, SIZE] - 1), position)
    return position


@kernel
def step(tables: Tables, packed: bytes) -> tuple[float, int, int]:
    """Return the last token's log10 probability and length, and the first byte that matters to the next."""
    (nodes, layout, _, mode), tokens = tables, np.frombuffer(packed, np.int32)
    position, word = position_after(tables, tokens[:-1]), int(np.int64(tokens[-1]))
    p, matched = follow(tables, position, word, position)
    n = len(layout) - 2
    while n and mode != FLAT:
        if position[n]:
            first, stop = children(nodes, layout, n + 1, position[n])
            if first < stop or real(nodes[position[n] + SPARE]):
                break
        n -= 1
    log = 0.0 if word == START else p if mode == BACKED_OFF else math.log10(p)
    return log, matched * (word != START), 4 * max(len(tokens) - n, 0)
