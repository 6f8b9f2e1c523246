"""Sample from an n-gram model without working out a whole distribution.

P(word | context) is the sum, over the orders, of the word's own share there times the weights of the longer
contexts. So a draw picks an order by its mass, and then one of that context's children. A token that may not
be written is drawn again, as is one that ARPA lists after a longer context, which keeps the rest exact.
"""

import math

import numpy as np

from syntagma.core.arrays import Doubles, Ints
from syntagma.core.jit import inline, kernel, plain_kernel
from syntagma.lm.lookup import (
    BACKED_OFF,
    END,
    FIRST_WORD,
    GAP,
    ORIGIN,
    SIZE,
    VALUE,
    WIDTH,
    Nodes,
    Tables,
    raised,
    real,
)
from syntagma.lm.walking import children, follow, position_after
from syntagma.text.numbering import SEED, Ids, mixed

_STRIDE = 16  # nodes from one running total to the next
_LN_10 = math.log(10)


@inline
def _plain(p: float, mode: int) -> float:
    return math.exp(p * _LN_10) if mode == BACKED_OFF else p


@inline
def _chance(key: np.uint64, number: int) -> float:
    return float(mixed(key, np.uint64(number)) >> np.uint64(11)) * 2.0**-53


@inline
def _mass(nodes: Nodes, rule: Doubles, mode: int, n: int, at: int) -> float:
    value = nodes[at + VALUE]
    return _plain(real(value) if mode == BACKED_OFF else value - rule[n, min(value, 3)], mode)


@kernel
def running_totals(tables: Tables) -> Doubles:
    """Return the mass before every few nodes of each order. Order n's begin at its origin // stride + n."""
    nodes, layout, rule, mode = tables
    totals = np.empty(len(nodes) // _STRIDE + len(layout))
    for n in range(1, len(layout)):
        origin, total = layout[n, ORIGIN], 0.0
        for place in range(layout[n, SIZE]):
            if place % _STRIDE == 0:
                totals[origin // _STRIDE + n + place // _STRIDE] = total
            total += _mass(nodes, rule, mode, n, origin + layout[n, WIDTH] * place)
    return totals


@plain_kernel
def _pass(tables: Tables, totals: Doubles, n: int, context: int, goal: float) -> tuple[int, float]:
    """Return the word at which the mass of a context's children passes a goal, or GAP; and that mass."""
    nodes, layout, rule, mode = tables
    (place, stop), start, mass = children(nodes, layout, n, context), layout[n, ORIGIN] // _STRIDE + n, 0.0
    while place < stop:
        if place % _STRIDE == 0 and place + _STRIDE < stop:  # bisect for the last total within the goal
            low, high = place // _STRIDE, (stop - 1) // _STRIDE
            base = mass - totals[start + low]
            low = high if goal == np.inf else low
            while low < high:
                middle = (low + high + 1) // 2
                low, high = (middle, high) if base + totals[start + middle] <= goal else (low, middle - 1)
            place, mass = low * _STRIDE, base + totals[start + low]
        at = layout[n, ORIGIN] + layout[n, WIDTH] * place
        mass, place = mass + _mass(nodes, rule, mode, n, at), place + 1
        if mass > goal:
            return int(np.int64(nodes[at])), mass
    return GAP, mass


@plain_kernel
def _weigh(tables: Tables, totals: Doubles, position: Ints, masses: Doubles) -> float:
    """Write each order's mass at a position, and at 0 that of the uniform shares. Return their sum."""
    nodes, layout, rule, mode = tables
    order, scale, whole = len(layout) - 1, 1.0, 0.0
    for n in range(order, 0, -1):
        context, masses[n] = position[n - 1] if n > 1 else 0, 0.0
        if scale and (context or n == 1):
            certain, reach = 0.0 if mode == BACKED_OFF else 1.0, min(position[0] + 1, order)
            weight = _plain(raised(certain, nodes, rule, mode, n, reach, context, 0), mode)
            own = _pass(tables, totals, n, context, np.inf)[1] if mode == BACKED_OFF else 1 - weight
            masses[n], scale, whole = scale * own, scale * weight, whole + scale * own
    masses[0] = scale * layout[1, SIZE] * rule[0, FIRST_WORD]
    return float(whole + masses[0])


@plain_kernel
def _draw(
    tables: Tables, totals: Doubles, position: Ints, least: int, key: np.uint64, masses: Doubles, after: Ints
) -> tuple[int, float]:
    """Draw a word whose id is at least `least`, and `follow` it. At a dead end, the word is GAP."""
    size, mode, whole = tables[1][1, SIZE], tables[3], _weigh(tables, totals, position, masses)
    for attempt in range(size // 4 + 1):
        goal, n = _chance(key, attempt) * whole, len(masses) - 1
        while n and not goal < masses[n]:
            goal, n = goal - masses[n], n - 1
        word = int(goal / masses[0] * size) if goal < masses[0] else GAP
        if n:
            context = position[n - 1] if n > 1 else 0
            own = _pass(tables, totals, n, context, np.inf)[1]
            word = _pass(tables, totals, n, context, goal / masses[n] * own)[0]
        if least <= word < size:
            p, matched = follow(tables, position, word, after)
            if (matched == n) if mode == BACKED_OFF else (p > 0):
                return word, p
    word, whole = GAP, 0.0
    for other in range(least, size):  # little or none of the mass may be written, so look at every word
        p = _plain(follow(tables, position, other, after)[0], mode)
        whole += p
        word = other if _chance(key, size + other) * whole < p else word
    return word, follow(tables, position, word, after)[0]


@kernel
def draw_texts(
    tables: Tables, totals: Doubles, history: Ids, seed: int, first: int, count: int, lengths: tuple[int, int]
) -> tuple[Doubles, Ints, Ints]:
    """Continue a history. Return each text's natural log probability, and the texts' tokens and offsets.

    A text depends only on the seed and its number, from `first`. `lengths` are the fewest tokens before END,
    and the most.
    """
    start = position_after(tables, history)
    position, after, masses = start.copy(), start.copy(), np.empty(len(start))
    logs, offsets = np.empty(count), np.empty(count + 1, np.int64)
    tokens, made, offsets[0] = np.empty(count * lengths[1], np.int64), 0, 0
    for text in range(count):
        key, logs[text] = mixed(mixed(SEED, np.uint64(seed)), np.uint64(first + text)), 0.0
        for n in range(len(start)):
            position[n] = start[n]
        for length in range(lengths[1]):
            key, least = mixed(key, SEED), FIRST_WORD if length < lengths[0] else END
            word, p = _draw(tables, totals, position, least, key, masses, after)
            tokens[made], made, position, after = word, made + 1, after, position
            if word != GAP:
                logs[text] += p * _LN_10 if tables[3] == BACKED_OFF else math.log(p)
            if word < FIRST_WORD:
                break
        offsets[text + 1] = made
    return logs, tokens[:made], offsets
