"""The chart: one recurrence, read as a maximum, a sum or a count, and the derivations that it holds.

    chart[i, j, pair] = Σ over i < k < j of chart[i, k, left half] × chart[k, j, right half]
    chart[i, j, slot] += Σ over its lifts of weight × chart[i, j, source]

Cells are sparse, and a product is formed only if both halves exist. Time is O(n³ × pairs) at worst.
The kernel's own Python runs on exact numbers.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from syntagma.core.arrays import Array, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import kernel
from syntagma.decode.exact import over
from syntagma.grammar.network import Network, Ways

PLAIN_SUM, MODULAR_SUM, LOG_SUM, LOG_MAX = range(4)
MOST_ENTRIES = 1 << 26
_BLOCK = 16  # slots that share a mark, so that a pass skips the parts of a cell that nothing reached


class SentenceTooLong(SyntagmaError):
    """A sentence has more words than the parser takes, or its chart outgrew the limit."""


class Chart(NamedTuple):
    """Cell c has the entries from `offsets[2c]`, in the order of their slots.

    From `offsets[2c + 1]`, those that are right halves follow again, with their columns in place of slots.
    """

    length: int
    offsets: Ints
    slots: Array
    values: Array

    def cell(self, start: int, end: int) -> tuple[Array, Array]:
        """Return the slots and values over some words. Pairs that nothing can continue are left out."""
        first, last = self.offsets[2 * _cell(self.length, start, end) :][:2]
        return self.slots[first:last], self.values[first:last]

    def value(self, slot: int, start: int, end: int) -> Any:
        """Return a slot's value over some words, or None."""
        at = _find(self, slot, start, end)
        return self.values.item(at) if at >= 0 else None


def fill(network: Network, words: Ints, reading: int, modulus: int = 0) -> Chart:
    """Fill the chart of some terminals' slots, where 0 is a word that the grammar lacks.

    A modulus must be below 2²⁵, so that doubles hold every product exactly.
    """
    zero, one = (-np.inf, 0.0) if reading >= LOG_SUM else (0.0, 1.0)
    if network.weights.dtype == object:
        zero, one = 0, 1
    run = over(network.weights, _fill)
    chart = Chart(len(words), *run(network, words, reading, float(modulus), zero, one, MOST_ENTRIES))
    if not chart.offsets[-1]:
        cause = f"with this grammar, the chart of {len(words)} words has over {MOST_ENTRIES:,} entries"
        raise SentenceTooLong(f"{cause}. Split the sentence.")
    return chart


@register_jitable  # type: ignore[untyped-decorator]
def _cell(n: int, start: int, end: int) -> int:
    """Number cells in the order of filling: the empty one, then rows from the last word to the first."""
    return 0 if start == end else (n - start - 1) * (n - start) // 2 + end - start


@register_jitable  # type: ignore[untyped-decorator]
def _add(total: Any, a: Any, b: Any, reading: int, modulus: float) -> Any:
    """Return total + a × b."""
    if reading == LOG_MAX:
        return max(total, a + b)
    if reading == LOG_SUM:
        return np.logaddexp(total, a + b)
    total += a * b
    return total if reading == PLAIN_SUM else total - np.floor(total / modulus) * modulus


@register_jitable  # type: ignore[untyped-decorator]
def _grown(array: Array, used: int, size: int) -> Array:
    larger = np.empty(size, array.dtype)
    for at in range(used):
        larger[at] = array[at]
    return larger


@kernel
def _fill(
    net: Network, words: Ints, reading: int, modulus: float, zero: Any, one: Any, most: int
) -> tuple[Ints, Array, Array]:
    """Return a `Chart`'s arrays; the last offset is 0 if there would be over `most` entries.

    While row i is filled, each entry over [i, k] waits at k, in the room of each column that would
    continue it. Later rows are complete, so it waits only for columns that do begin at k.
    """
    n, size, kind = len(words), len(net.columns), net.weights.dtype
    lifts, targets, weights, columns, rooms = net.lifts, net.targets, net.weights, net.columns, net.rooms
    blocks = size // _BLOCK + 1
    sums, marked = np.full(blocks * _BLOCK, zero, kind), np.zeros(blocks, np.bool_)
    begins, ends = np.zeros((n + 1, len(rooms)), np.bool_), np.empty((n + 1, len(rooms)), np.uint32)
    goals, lefts = np.empty((n + 1, len(net.made)), np.uint32), np.empty((n + 1, len(net.made)), kind)
    offsets, used = np.zeros(n * (n + 1) + 3, np.int64), len(net.empty_slots)
    slots, values = _grown(net.empty_slots, used, 8 * size), _grown(net.empty_values, used, 8 * size)
    offsets[1] = offsets[2] = used
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n + 1):
            if used > most:
                return offsets, slots, values
            if used + 2 * size > len(slots):
                room = min(4 * len(slots), most) + 2 * size
                slots, values = _grown(slots, used, room), _grown(values, used, room)
            lowest = net.first_symbol
            if j == i + 1 and words[i]:
                lowest = words[i]
                sums[lowest], marked[lowest // _BLOCK] = one, True

            for k in range(i + 1, j):  # pairs
                right = 2 * _cell(n, k, j) + 1
                for at in range(offsets[right], offsets[right + 1]):
                    column, value = slots[at], values[at]
                    for waiting in range(rooms[column], ends[k, column]):
                        goal = goals[k, waiting]
                        sums[goal] = _add(sums[goal], lefts[k, waiting], value, reading, modulus)
                        marked[goal // _BLOCK] = True

            here = 2 * _cell(n, i, j)
            for column in range(len(rooms)):
                ends[j, column] = rooms[column]
            for block in range(lowest // _BLOCK, blocks):  # lifts
                if not marked[block]:
                    continue
                for slot in range(block * _BLOCK, (block + 1) * _BLOCK):
                    value = sums[slot]
                    if value == zero:
                        continue
                    sums[slot], needed = zero, columns[slot] >= 0
                    for lift in range(lifts[slot], lifts[slot + 1]):
                        goal, needed = targets[lift], True
                        sums[goal] = _add(sums[goal], weights[lift], value, reading, modulus)
                        marked[goal // _BLOCK] = True
                    for pair in range(net.pairs[slot], net.pairs[slot + 1]):
                        column = net.wanted[pair]
                        if begins[j, column]:
                            waiting, needed = ends[j, column], True
                            goals[j, waiting], lefts[j, waiting] = net.made[pair], value
                            ends[j, column] = waiting + 1
                    slots[used], values[used] = slot, value
                    used += 1 if needed else 0
                marked[block] = False

            offsets[here + 1] = used
            for at in range(offsets[here], offsets[here + 1]):  # right halves
                half = columns[slots[at]]
                if half >= 0 and rooms[half] < rooms[half + 1]:
                    slots[used], values[used], begins[i, half] = half, values[at], True
                    used += 1
            offsets[here + 2] = used
    return offsets, slots, values


# One step of a derivation: a symbol's rule, or -1 for a pair; where that pair's right half begins; which
# of the options this is; the next best of them, or -1; and what taking that one would cost.
Choice = tuple[int, int, int, int, float]


def derivations(
    ways: Ways, chart: Chart, slot: int, start: int, end: int, *, shallow: bool = False
) -> Iterator[list[Choice]]:
    """Yield the derivations of an entry of a LOG_MAX chart, best first, each as its choices.

    A rule comes first, then its splits from the right, then its symbols' derivations from the left.
    If `shallow`, only the first rule and its splits vary. Every rule must cost something, so that
    cycles give an endless list and not an endless tree.

    Each is an earlier one up to some choice, the runner-up there, and the best after it (Lawler, 1972).
    """
    queue: list[tuple[float, int, list[int], int, int]] = []
    given: list[int] = []
    latest_first, lost = count(0, -1), 0.0
    while True:
        choices = _derive(ways, chart, slot, start, end, np.array(given, np.int64))
        yield choices
        taken = [choice[2] for choice in choices]
        for at, (rule, _, _, runner_up, loss) in enumerate(choices):
            if shallow and at and rule >= 0:
                break
            if runner_up >= 0 and at + 1 >= len(given):
                heappush(queue, (lost + loss, next(latest_first), taken, at, runner_up))
        if not queue:
            return
        lost, _, taken, at, runner_up = heappop(queue)
        given = [*taken[:at], runner_up]


@register_jitable  # type: ignore[untyped-decorator]
def _find(chart: Chart, slot: int, start: int, end: int) -> int:
    """Return where an entry is, or -1."""
    cell = 2 * _cell(chart.length, start, end)
    low, high = chart.offsets[cell], chart.offsets[cell + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if chart.slots[middle] <= slot else (low, middle)
    return low if low < high and chart.slots[low] == slot else -1


@kernel
def _derive(ways: Ways, chart: Chart, root: int, start: int, end: int, given: Ints) -> list[Choice]:
    """Make the `given` choices and then the best ones, from the top down. Ties go to the first option."""
    room = max(len(ways.rules), chart.length + 1)
    options, bodies, scores = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    choices, waiting = [(0, 0, 0, 0, 0.0)][:0], [(root, start, end)]
    while waiting:
        slot, i, j = waiting.pop()
        if slot < ways.first_symbol:
            continue
        left, right, found = ways.lefts[slot], ways.rights[slot], 0
        if left >= 0:
            for k in range(i, j + 1):
                first, second = _find(chart, left, i, k), _find(chart, right, k, j)
                if first >= 0 and second >= 0:
                    options[found], scores[found] = k, chart.values[first] + chart.values[second]
                    found += 1
        else:
            cell = 2 * _cell(chart.length, i, j)
            for at in range(chart.offsets[cell], chart.offsets[cell + 1]):
                body = chart.slots[at]
                for use in range(ways.uses[body], ways.uses[body + 1]):
                    if ways.heads[use] == slot:
                        options[found], bodies[found] = ways.rules[use], body
                        scores[found] = ways.weights[use] + chart.values[at]
                        found += 1

        taken, runner_up = 0, -1
        for option in range(found):
            taken = option if scores[option] > scores[taken] else taken
        taken = given[len(choices)] if len(choices) < len(given) else taken
        for option in range(found):
            after = scores[option] < scores[taken] or (scores[option] == scores[taken] and option > taken)
            if after and (runner_up < 0 or scores[option] > scores[runner_up]):
                runner_up = option
        loss = scores[taken] - scores[runner_up] if runner_up >= 0 else 0.0
        if left >= 0:
            choices.append((-1, options[taken], taken, runner_up, loss))
            waiting.append((right, options[taken], j))
            waiting.append((left, i, options[taken]))
        else:
            choices.append((options[taken], i, taken, runner_up, loss))
            waiting.append((bodies[taken], i, j))
    return choices
