"""The kernels that read a trie of n-grams, whose layout `trie.py` describes.

A lookup is a chain of cache misses, so no token is followed to its end alone. A block of tokens goes
through each order together, and through each probe of its searches together, so that many
misses are served at once.

A stream of *tokens* holds word ids. Each sentence opens with START, or with GAP if it has no start
symbol, and one more such mark closes the stream. Marks are never predicted.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Doubles, Hashes, Ints
from syntagma.core.jit import inline, kernel, plain_kernel
from syntagma.core.machine import prefetch
from syntagma.text.numbering import BREAK, WHITE_SPACE, Ids, find_words

Nodes = NDArray[np.uint32]
Lengths = NDArray[np.int8]
Tables = tuple[Nodes, Ints, Doubles, int]  # a trie's nodes and layout, a rule and a mode

GAP, UNKNOWN, START, END, FIRST_WORD = range(-1, 4)
WORD, VALUE, FIRST, SPARE, TOTAL = range(5)  # the fields of a node
ORIGIN, WIDTH, SIZE = range(3)  # the columns of a layout, which has a row for each order from 0
PRIOR = 4  # row n of a rule has the discounts of counts 0 to 3, then this; row 0 has the uniform shares
INTERPOLATED, FLAT, BACKED_OFF = range(3)  # every order counts; only the longest does; as in ARPA

_GUESS, _LOW, _HIGH, _WANTED, _DENSITY, _NUMBER, _SEEN, _UNFINISHED = range(8)  # the fields of a search
_BLOCK = 512  # tokens
_u = np.uint64  # an unsigned index needs no test for wrapping round


def shares(count: Any, discount: Any, spare: Any, total: Any, prior: Any) -> tuple[Any, Any]:
    """Return `own` and `weight`, where P(word | context) = own + weight × P(word | less context).

    This is every method's formula, for numbers, arrays and exact fractions alike.
    """
    scale = 1 / (total + prior)
    return (count - discount) * scale, (spare + prior) * scale


_shares = inline(shares)


@inline
def real(bits: np.uint32) -> float:
    """Read a field that holds a float."""
    return np.float64(np.uint32(bits).view(np.float32))


@inline
def raised(
    p: float, nodes: Nodes, rule: Doubles, mode: int, n: int, reach: Any, context: Any, at: Any
) -> float:
    """Return a word's probability (its log10 if BACKED_OFF) in a context, from `p` in the next shorter one.

    The n-gram is `at` an address, or 0 if it is not listed. `reach` is the longest that the text allows.
    """
    value, spare = nodes[_u(at) + _u(VALUE)], real(nodes[_u(context) + _u(SPARE)])  # the root's value is 0
    if mode == BACKED_OFF:
        p = real(value) if at else p + spare
    elif mode == INTERPOLATED or n == reach:
        total = nodes[_u(context) + _u(TOTAL)]
        if total:
            own, weight = _shares(value, rule[_u(n), _u(min(value, 3))], spare, total, rule[_u(n), PRIOR])
            p = own + weight * p
    return p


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


@kernel
def room_for(searches: int) -> Doubles:
    """Return the table that `extend` works in. Its spare columns keep the rows off one cache set."""
    return np.empty((_UNFINISHED + 1, min(searches, _BLOCK) + 24))


@plain_kernel
def extend(
    nodes: Nodes, layout: Ints, n: int, contexts: Ints, words: Ints, found: Ints, table: Doubles
) -> None:
    """Find the address of each context's child for a word, or 0. The children are n-grams.

    Word ids are as good as random, so how far a probe's word is from the one wanted tells how far to
    jump. That takes about log log (children) probes. A search's fields are floats, to suit SIMD.
    """
    origin, width = layout[n, ORIGIN], layout[n, WIDTH]
    if n == 1:
        for i in range(len(words)):
            found[i] = origin + width * words[i] if words[i] != GAP else 0
        return
    step, unit = layout[n - 1, WIDTH], 1 / layout[1, SIZE]
    for base in range(0, len(words), _BLOCK):
        size = _u(min(len(words) - base, _BLOCK))
        for s in range(size):
            first = contexts[_u(base) + s] + FIRST
            table[_LOW, s], table[_HIGH, s] = nodes[_u(first)], np.int64(nodes[_u(first + step)]) - 1
            table[_WANTED, s], table[_NUMBER, s] = words[_u(base) + s], base + np.int64(s)
        for s in range(size):
            table[_DENSITY, s] = (table[_HIGH, s] - table[_LOW, s] + 1) * unit  # children for each word id
            table[_GUESS, s] = table[_LOW, s] + np.floor(table[_WANTED, s] * table[_DENSITY, s])
        while size:
            for s in range(size):  # nothing here waits for anything else, so the cache misses overlap
                table[_SEEN, s] = nodes[_u(origin + width * np.int64(table[_GUESS, s]))]
            live = 0
            for s in range(size):  # a finished search stays where it is
                guess, low, high = table[_GUESS, s], table[_LOW, s], table[_HIGH, s]
                gap = table[_WANTED, s] - table[_SEEN, s] if low <= high else 0.0
                low, high = guess + 1 if gap > 0 else low, guess - 1 if gap < 0 else high
                aim = np.rint(guess + gap * table[_DENSITY, s])
                aim = low if aim < low else aim
                aim = high if aim > high else aim
                table[_GUESS, s], table[_LOW, s], table[_HIGH, s] = aim if low <= high else guess, low, high
                live += (gap != 0) & (low <= high)
            if 2 * live <= size:
                left = _u(0)
                for s in range(size):
                    at, fits = origin + width * np.int64(table[_GUESS, s]), table[_LOW, s] <= table[_HIGH, s]
                    hit = table[_WANTED, s] == table[_SEEN, s]
                    prefetch(nodes, at + (width + FIRST) * hit)  # the far end of what the next order reads
                    found[_u(np.int64(table[_NUMBER, s]))] = at * (hit & fits)
                    table[_UNFINISHED, left] = np.int64(s)
                    left += _u(fits > hit)
                for s in range(left):
                    source = _u(np.int64(table[_UNFINISHED, s]))
                    for field in range(_SEEN):
                        table[field, s] = table[field, source]
                size = left


@kernel
def predict(tables: Tables, tokens: Ids) -> tuple[Doubles, Lengths]:
    """Return each token's probability (its log10 if BACKED_OFF), and the length of its longest listed n-gram.

    A mark is certain, and of length 0.
    """
    values, lengths, room = np.empty(len(tokens)), np.empty(len(tokens), np.int8), min(len(tokens), _BLOCK)
    _predict(
        tables, tokens, values, lengths, np.empty(room), np.empty((7, room + 1), np.int64), room_for(room)
    )
    return values, lengths


@plain_kernel
def _predict(
    tables: Tables, tokens: Ids, values: Doubles, lengths: Lengths, p: Doubles, work: Ints, table: Doubles
) -> None:
    nodes, layout, rule, mode = tables
    order, room = len(layout) - 1, len(p)
    block, reach, matched = work[0], work[1], work[2]  # for each token of a block
    places, contexts, words, found = work[3], work[4], work[5], work[6]  # for each whose context is listed
    done = 0
    while done < len(tokens):
        base = max(done - order + 1, 0)  # blocks overlap by a context
        size = live = min(len(tokens) - base, room)
        length = 0
        for t in range(size):
            word = tokens[_u(base + t)]
            is_word = (word != GAP) & (word != START)
            length = min(length + 1, order) if is_word else word == START
            block[t], reach[t] = word if is_word else GAP, length
            p[t] = rule[0, _u(min(max(word, 0), FIRST_WORD))]
            places[t], contexts[t], words[t], matched[t] = t, 0, word, 0
            prefetch(nodes, layout[1, ORIGIN] + layout[1, WIDTH] * word + FIRST)
        block[size] = GAP
        for n in range(1, order + 1):
            extend(nodes, layout, n, contexts[:live], words[:live], found, table)
            left = _u(0)
            for i in range(live):
                place, at = _u(places[i]), _u(found[i])
                p[place] = raised(p[place], nodes, rule, mode, n, reach[place], contexts[i], at)
                matched[place] = max(matched[place], n * (at != 0))
                word = block[place + _u(1)]
                places[left], contexts[left], words[left] = place + _u(1), at, word
                left += _u((at != 0) & (word != GAP))
            live = int(np.int64(left))
            if not live:
                break
        for t in range(_u(done - base), _u(size)):
            values[_u(base) + t] = p[t] if block[t] != GAP else mode != BACKED_OFF
            lengths[_u(base) + t] = matched[t] * (block[t] != GAP)
        done = base + size


@kernel
def add_up(tokens: Ids, values: Doubles, are_logs: bool) -> Doubles:
    """Return each sentence's log10 probability, from its tokens' probabilities or their logs."""
    totals, n, total, product = np.empty(len(tokens)), 0, 0.0, 1.0
    for t in range(1, len(tokens)):
        if are_logs:
            total += values[t]
        else:
            product *= values[t]
        ends = tokens[t] == GAP or tokens[t] == START
        if ends or product < 1e-50:
            total, product = total + math.log10(product), 1.0
        if ends:
            totals[n], n, total = total, n + 1, 0.0
    return totals[:n].copy()


@kernel
def score_lines(tables: Tables, words: tuple[Ids, Hashes], data: bytes, start: bool, end: bool) -> Doubles:
    """Return the log10 probability of each line of a text. `words` is a `Numbering`'s table."""
    tokens = frame(find_words(data, WHITE_SPACE, words), start, end)
    return add_up(tokens, predict(tables, tokens)[0], tables[3] == BACKED_OFF)


@kernel
def score_line(tables: Tables, words: tuple[Ids, Hashes], data: bytes, start: bool, end: bool) -> float:
    """The same for one line, since handing an array back to Python takes as long as scoring a few words."""
    return float(score_lines(tables, words, data, start, end)[0])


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
