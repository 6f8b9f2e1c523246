"""The arc-standard transition system (Nivre, 2004), for many sentences at once.

A configuration is a stack, with ROOT at the bottom, and a buffer of the words not yet read. SHIFT moves
a word to the stack. LEFTARC makes the top word, s1, the head of the one below, s2, and RIGHTARC makes s2
the head of s1; the dependent leaves the stack. ROOT takes its one word last, so n words take 2n moves.

A move is a number: its kind, plus 3 times that of its relation.

>>> moves = np.array(oracle([2, 0, 2], [7, 8, 9]))
>>> [KINDS[move % 3] for move in moves]
['SHIFT', 'SHIFT', 'LEFTARC', 'SHIFT', 'RIGHTARC', 'RIGHTARC']
>>> [column.tolist() for column in arcs_of(moves, np.array([0, 3]))]
[[2, 0, 2], [7, 8, 9]]
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Bools, Ints, lengths_of
from syntagma.core.jit import kernel

Views = NDArray[np.int32]  # a row for each configuration, with the columns of VIEW

KINDS = ("SHIFT", "LEFTARC", "RIGHTARC")
SHIFT, LEFT, RIGHT = range(3)

# An item of the stack. Words are numbered through the batch, and -1 is ROOT or nothing. l1 and l2 are the
# item's leftmost two dependents, and r1 and r2 its rightmost. A set of relations has a bit for each.
_WORDS = ("", ".first", ".last", ".l1", ".l2", ".r1", ".r2")
_RELATIONS = (".l1.relation", ".l2.relation", ".r1.relation", ".r2.relation")
_TOTALS = (".lefts", ".rights", ".left_set", ".right_set")
_WORD, _FIRST, _LAST, _L1, _L2, _R1, _R2, _L1_RELATION, _L2_RELATION, _R1_RELATION, _R2_RELATION = range(11)
_LEFTS, _RIGHTS, _LEFT_SET, _RIGHT_SET, _BELOW, _NEXT, _END = range(11, 18)
_ITEM = _BELOW

# What a scorer sees of a configuration: three items, four words of the buffer, and how far s1 is from s2.
VIEW = [item + field for item in ("s1", "s2", "s3") for field in (*_WORDS, *_RELATIONS, *_TOTALS)]
VIEW += ["b1", "b2", "b3", "b4", "distance"]
PLACES = {name for name in VIEW if name[2:] in _WORDS}  # the columns that hold words
_S2, _B1 = VIEW.index("s2"), VIEW.index("b1")


def oracle(heads: Sequence[int], relations: Sequence[int]) -> list[int]:
    """Return the moves that build a projective tree with one root, making each arc as early as it can."""
    missing = [0] * (len(heads) + 1)  # how many dependents each word still waits for
    for head in heads:
        missing[head] += 1
    moves, stack = [], [0]
    for word in range(1, len(heads) + 1):
        moves.append(SHIFT)
        stack.append(word)
        while len(stack) > 1:
            s2, s1 = stack[-2:]
            if s2 and heads[s2 - 1] == s1:
                kind, dependent = LEFT, stack.pop(-2)
            elif heads[s1 - 1] == s2 and not missing[s1]:
                kind, dependent = RIGHT, stack.pop()
            else:
                break
            moves.append(kind + 3 * relations[dependent - 1])
            missing[stack[-1]] -= 1
    return moves


@kernel
def legal(views: Views) -> Bools:
    """Say which kinds of move each configuration allows, as (configurations, 3)."""
    allowed = np.empty((len(views), 3), np.bool_)
    for i in range(len(views)):
        allowed[i, SHIFT], allowed[i, LEFT] = views[i, _B1] >= 0, views[i, _S2] >= 0
        allowed[i, RIGHT] = views[i, _S2] >= 0 or views[i, _B1] < 0
    return allowed


@kernel
def choices(views: Views) -> Ints:
    """Return 1 where a configuration allows several moves. In the rest s2 is no word, so an arc is ROOT's."""
    free = np.empty(len(views), np.int64)
    for i in range(len(views)):
        free[i] = views[i, _S2] >= 0
    return free


class Configurations:
    """A growing set of configurations, each with a number. Configuration s is the start of sentence s.

    One is stored as its top item, which points to the configuration that had the rest of its stack. So a
    move takes constant time and changes nothing, and the parses in a beam share their past.
    """

    def __init__(self, offsets: Ints, room: int) -> None:
        """Make room for this many moves."""
        self.offsets, self.count = offsets, len(offsets) - 1
        self.items = np.empty((self.count + room, _END + 1), np.int32)
        roots = self.items[: self.count]
        roots[:, :_LEFTS], roots[:, _LEFTS:_ITEM] = -1, 0
        roots[:, _BELOW], roots[:, _NEXT], roots[:, _END] = np.arange(self.count), offsets[:-1], offsets[1:]

    def view(self, configurations: Ints) -> Views:
        """Return what a scorer sees of each."""
        return view(self.items, configurations)

    def advance(self, configurations: Ints, moves: Ints) -> Ints:
        """Make a legal move from each, and return the new configurations."""
        start, self.count = self.count, self.count + len(moves)
        assert self.count <= len(self.items)
        advance(self.items, start, configurations, moves)
        return np.arange(start, self.count)

    def replay(self, moves: Ints) -> Ints:
        """Make all the moves of each sentence in turn, and return the configuration that each is made in."""
        before, filled = np.arange(len(moves)) + self.count - 1, lengths_of(self.offsets).nonzero()[0]
        before[2 * self.offsets[filled]] = filled
        self.advance(before, moves)
        return before


def arcs_of(moves: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """Return the head and the relation that whole sentences' moves give each word."""
    heads, relations, stack = np.empty((3, offsets[-1]), np.int64)
    _build(moves, offsets, heads, relations, stack)
    return heads, relations


@kernel
def view(items: Views, configurations: Ints) -> Views:
    """`Configurations.view`, for kernels."""
    views = np.empty((len(configurations), _B1 + 5), np.int32)
    for i in range(len(configurations)):
        top = item = configurations[i]
        for depth in range(3):
            for field in range(_ITEM):
                views[i, depth * _ITEM + field] = items[item, field]
            item = items[item, _BELOW]
        for ahead in range(4):
            word = items[top, _NEXT] + ahead
            views[i, _B1 + ahead] = word if word < items[top, _END] else -1
        distance = views[i, _WORD] - views[i, _S2] if views[i, _S2] >= 0 else 0
        views[i, _B1 + 4] = min(distance, 5) + (distance > 7) + (distance > 12)
    return views


@kernel
def advance(items: Views, start: int, configurations: Ints, moves: Ints) -> None:
    """`Configurations.advance`, for kernels. The new configurations are numbered from `start`."""
    for i in range(len(moves)):
        s1, new, kind, relation = configurations[i], start + i, moves[i] % 3, moves[i] // 3
        s2, word = items[s1, _BELOW], items[s1, _NEXT]
        items[new, _NEXT], items[new, _END] = word + (kind == SHIFT), items[s1, _END]
        if kind == SHIFT:
            for field in range(_ITEM):
                items[new, field] = word if field <= _LAST else -1 if field < _LEFTS else 0
            items[new, _BELOW] = s1
            continue
        side, head, dependent = (0, s1, s2) if kind == LEFT else (1, s2, s1)
        for field in range(_ITEM):
            items[new, field] = items[head, field]
        outer, named = _L1 + 2 * side, _L1_RELATION + 2 * side
        items[new, outer], items[new, outer + 1] = items[dependent, _WORD], items[head, outer]
        items[new, named], items[new, named + 1] = relation, items[head, named]
        items[new, _LEFTS + side] += 1
        items[new, _LEFT_SET + side] |= 1 << relation % 31
        items[new, _FIRST + side], items[new, _BELOW] = items[dependent, _FIRST + side], items[s2, _BELOW]


@kernel
def _build(moves: Ints, offsets: Ints, heads: Ints, relations: Ints, stack: Ints) -> None:
    for sentence in range(len(offsets) - 1):
        first, word, top = offsets[sentence], offsets[sentence], -1
        for at in range(2 * first, 2 * offsets[sentence + 1]):
            if moves[at] % 3 == SHIFT:
                stack[top + 1], word, top = word, word + 1, top + 1
                continue
            top, dependent = top - 1, stack[top]
            if moves[at] % 3 == LEFT:
                stack[top], dependent = dependent, stack[top]
            heads[dependent], relations[dependent] = stack[top] - first + 1 if top >= 0 else 0, moves[at] // 3
