"""The kernels that read a trie of n-grams, whose layout `trie.py` describes.

A lookup is a chain of cache misses, so no token is followed to its end alone. A block of tokens goes
through each order together, and through each probe of its searches together: one probe's memory is
fetched while the others are worked on.

A stream of *tokens* holds word ids. Each sentence opens with START, or with GAP if it has no start
symbol, and one more such mark closes the stream. Marks are never predicted.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Doubles, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import prefetch
from syntagma.text.numbering import BREAK, Ids

Nodes = NDArray[np.uint32]

GAP, UNKNOWN, START, END, FIRST_WORD = range(-1, 4)
WORD, VALUE, FIRST, SPARE, TOTAL = range(5)  # the fields of a node
ORIGIN, WIDTH, SIZE = range(3)  # the columns of a layout, which has a row for each order from 0
PRIOR = 4  # row n of a rule has the discounts of counts 0 to 3, then this; row 0 has the uniform shares
INTERPOLATED, FLAT, BACKED_OFF = range(3)  # every order counts; only the longest does; as in ARPA

_BLOCK = 1024
_u = np.uint64  # an unsigned index needs no test for wrapping round


def shares(count: Any, discount: Any, spare: Any, total: Any, prior: Any) -> tuple[Any, Any]:
    """Return `own` and `weight`, where P(word | context) = own + weight × P(word | less context).

    This is every method's formula, for numbers, arrays and exact fractions alike.
    """
    scale = 1 / (total + prior)
    return (count - discount) * scale, (spare + prior) * scale


_shares = inline(shares)


@inline
def _real(bits: np.uint32) -> float:
    return np.float64(np.uint32(bits).view(np.float32))


@kernel
def frame(stream: Ids, start: bool, end: bool) -> Ids:
    """Turn a `Numbering`'s stream into tokens, and leave out marks that the text has spelled itself."""
    tokens, opening = np.empty(2 * len(stream) + 1, np.int32), START if start else GAP
    tokens[0], n = opening, 1
    for word in stream:
        if word == BREAK:
            tokens[n] = END
            n += end
            tokens[n] = opening
            n += 1
        elif word == START:
            if tokens[n - 1] == GAP:
                tokens[n - 1] = START
        elif not (word == END and end):
            tokens[n] = max(word, UNKNOWN)
            n += 1
    return tokens[:n]


@inline
def _guess(word: int, low: int, high: int, least: int, most: int) -> int:
    """Where `word` should be among nodes `low` up to `high`, whose words lie from `least` to `most`."""
    return low + int((word - least + 0.5) / (most - least + 1) * (high - low))


@kernel
def extend(nodes: Nodes, layout: Ints, n: int, contexts: Ints, words: Ints, found: Ints) -> None:
    """Find the address of each context's child for a word, or 0. The children are n-grams.

    Word ids are as good as random, so interpolation search takes about log log (children) probes.
    """
    origin, width, last = layout[n, ORIGIN], layout[n, WIDTH], layout[1, SIZE] - 1
    if n == 1:
        for i in range(len(words)):
            found[i] = origin + width * words[i] if words[i] != GAP else 0
            prefetch(nodes, found[i] + VALUE)
        return
    step, searches = layout[n - 1, WIDTH], np.empty((min(len(words), _BLOCK), 6), np.int64)
    for base in range(0, len(words), _BLOCK):
        live = _u(0)
        for i in range(base, min(base + _BLOCK, len(words))):
            first = contexts[_u(i)] + FIRST
            low, high = np.int64(nodes[_u(first)]), np.int64(nodes[_u(first + step)])
            guess = _guess(words[_u(i)], low, high, 0, last)
            prefetch(nodes, origin + width * guess)
            searches[live, 0], searches[live, 1], searches[live, 2] = i, low, high
            searches[live, 3], searches[live, 4], searches[live, 5] = 0, last, guess
            found[_u(i)] = 0
            live += _u(low < high)
        while live:
            left = _u(0)
            for s in range(live):
                i, low, high = searches[s, 0], searches[s, 1], searches[s, 2]
                least, most, guess = searches[s, 3], searches[s, 4], searches[s, 5]
                word, at = words[_u(i)], origin + width * guess
                seen = np.int64(nodes[_u(at)])
                found[_u(i)] = at * (seen == word)
                later = (seen - word) >> 63  # all ones or all zeros: a branch here could not be predicted
                low, least = low + ((guess + 1 - low) & later), least + ((seen + 1 - least) & later)
                high, most = guess + ((high - guess) & later), seen + ((most - seen) & later)
                guess = _guess(word, low, high, least, most)
                prefetch(nodes, origin + width * guess)
                searches[left, 0], searches[left, 1], searches[left, 2] = i, low, high
                searches[left, 3], searches[left, 4], searches[left, 5] = least, most, guess
                left += _u((seen != word) & (low < high))
            live = left


@kernel
def predict(nodes: Nodes, layout: Ints, rule: Doubles, mode: int, tokens: Ids) -> tuple[Doubles, Ints, Ints]:
    """Return each token's log10 probability, the length of its longest listed n-gram, and `last`.

    `last[n]` is the address of the n-gram that ends the stream, or 0. Marks get 0 for both numbers.
    """
    order, room = len(layout) - 1, min(len(tokens), _BLOCK)
    logs, lengths = np.empty(len(tokens)), np.empty(len(tokens), np.int64)
    last, p, work = np.zeros(order + 1, np.int64), np.empty(room), np.empty((7, room + 1), np.int64)
    block, reach, matched = work[0], work[1], work[2]  # for each token of a block
    places, contexts, words, found = work[3], work[4], work[5], work[6]  # for each whose context is listed
    done = 0
    while done < len(tokens):
        base = max(done - order + 1, 0)  # blocks overlap by a context
        size, live, length = min(len(tokens) - base, room), min(len(tokens) - base, room), 0
        for t in range(size):
            word = tokens[_u(base + t)]
            length = word == START if word in (GAP, START) else min(length + 1, order)
            block[t], reach[t], p[t] = word, length, rule[0, min(max(word, 0), FIRST_WORD)]
            places[t], contexts[t], words[t], matched[t] = t, 0, word, 0
        block[size] = GAP
        last[:] = 0
        for n in range(1, order + 1):
            extend(nodes, layout, n, contexts[:live], words[:live], found)
            left = _u(0)
            for i in range(live):
                place, context, at = _u(places[i]), _u(contexts[i]), _u(found[i])
                value, spare = (
                    nodes[at + _u(VALUE)],
                    _real(nodes[context + _u(SPARE)]),
                )  # the root's value is 0
                if mode == BACKED_OFF:
                    p[place] = _real(value) if at else p[place] + spare
                elif mode == INTERPOLATED or n == reach[place]:
                    total = nodes[context + _u(TOTAL)]
                    if total:
                        own, weight = _shares(value, rule[n, min(value, 3)], spare, total, rule[n, PRIOR])
                        p[place] = own + weight * p[place]
                matched[place] += (n - matched[place]) * (at != 0)
                if places[i] == size - 1:
                    last[n] = found[i]
                word = block[place + _u(1)]
                places[left], contexts[left], words[left] = places[i] + 1, found[i], word
                left += _u((at != 0) & (word != GAP) & (word != START))
            live = np.int64(left)
            if not live:
                break
        for t in range(done - base, size):
            if block[t] in (GAP, START):
                logs[base + t], lengths[base + t] = 0, 0
            else:
                logs[base + t] = p[t] if mode == BACKED_OFF else min(math.log(p[t]), 0) * math.log10(math.e)
                lengths[base + t] = matched[t]
        done = base + size
    return logs, lengths, last


@kernel
def add_up(tokens: Ids, logs: Doubles) -> Doubles:
    """Return the sum over each sentence."""
    totals, n, total = np.empty(len(tokens)), 0, 0.0
    for t in range(1, len(tokens)):
        total += logs[t]
        if tokens[t] in (GAP, START):
            totals[n], n, total = total, n + 1, 0.0
    return totals[:n].copy()


@kernel
def score(
    nodes: Nodes, layout: Ints, rule: Doubles, mode: int, stream: Ids, start: bool, end: bool
) -> Doubles:
    """Return the log10 probability of each line of a stream, in one call from Python."""
    tokens = frame(stream, start, end)
    return add_up(tokens, predict(nodes, layout, rule, mode, tokens)[0])


@kernel
def step(nodes: Nodes, layout: Ints, rule: Doubles, mode: int, packed: bytes) -> tuple[float, int, int]:
    """Return the last token's log10 probability and length, and how many tokens matter to the next."""
    tokens = np.frombuffer(packed, np.int32).copy()
    for t in range(len(tokens)):  # a state may come from another model
        tokens[t] = min(max(tokens[t], GAP), layout[1, SIZE] - 1)
    logs, lengths, last = predict(nodes, layout, rule, mode, tokens)
    n = len(layout) - 2
    while n and mode != FLAT:
        at = last[n]
        if at and (nodes[at + FIRST] < nodes[at + layout[n, WIDTH] + FIRST] or _real(nodes[at + SPARE])):
            break
        n -= 1
    return logs[-1], lengths[-1], n


@kernel
def is_sound(nodes: Nodes, layout: Ints) -> bool:
    """Say whether every word and every range of children lies where the kernels may follow it."""
    order, sound = len(layout) - 1, nodes[VALUE] == 0
    for n in range(order + 1):
        origin, width, size = _u(layout[n, ORIGIN]), _u(layout[n, WIDTH]), _u(layout[n, SIZE])
        for i in range(size):
            at = origin + i * width
            sound &= nodes[at] < layout[1, SIZE]
            if n < order:
                sound &= nodes[at + _u(FIRST)] <= nodes[at + width + _u(FIRST)]
        if n < order:
            sound &= nodes[origin + size * width + _u(FIRST)] == layout[n + 1, SIZE]
    return bool(sound)
