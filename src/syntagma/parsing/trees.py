"""Tests of a dependency tree, which is given as each word's head. Words count from 1, and 0 is ROOT.

An arc is projective if its head dominates every word that it spans.

>>> heads = [2, 3, 0, 5, 2]  # a man arrived who smiled
>>> is_tree(heads), is_projective(heads), non_projective_arcs(heads), make_projective(heads)
(True, False, [(2, 5)], [2, 3, 0, 5, 3])
"""

from collections.abc import Sequence
from numbers import Integral

from syntagma.core.errors import SyntagmaError


def is_tree(heads: Sequence[int | None], *, single_root: bool = True) -> bool:
    """Say whether every word leads up to ROOT and, with `single_root`, just one word is under it."""
    return fault_of(heads, single_root) is None


def is_projective(heads: Sequence[int], word: int | None = None) -> bool:
    """Say whether all of a tree's arcs are projective, or with `word`, the arc that ends at that word."""
    if word is not None and not 1 <= word <= len(heads):
        raise SyntagmaError(f"there is no word {word}. Give a number from 1 to {len(heads)}.")
    return all(word not in (None, dependent) for _, dependent in non_projective_arcs(heads))


def non_projective_arcs(heads: Sequence[int]) -> list[tuple[int, int]]:
    """Return the head and the dependent of each arc that is not projective."""
    reach = _reach(heads)
    return [(int(head), word) for word, head in enumerate(heads, 1) if word not in reach[head]]


def make_projective(heads: Sequence[int]) -> list[int]:
    """Lift each word to its nearest ancestor from which an arc would be projective."""
    reach, lifted = _reach(heads), []
    for word, head in enumerate(heads, 1):
        while word not in reach[head]:
            head = heads[head - 1]
        lifted.append(int(head))
    return lifted


def fault_of(heads: Sequence[object], single_root: bool) -> str | None:
    """Say why these heads are no tree, or return None if they are one."""
    numbers = []
    for word, head in enumerate(heads, 1):
        if not (isinstance(head, int | Integral) and 0 <= int(head) <= len(heads)):
            return f"the head of word {word} is {head!r}, and heads go from 0 to {len(heads)}"
        numbers.append(int(head))
    if len(reached := _top_down(numbers)) <= len(heads):
        return f"the heads above word {min(set(range(len(heads) + 1)) - set(reached))} form a cycle"
    if single_root and numbers.count(0) != 1:
        return f"{numbers.count(0)} words are under ROOT, not 1"
    return None


def require_tree(heads: Sequence[int], single_root: bool) -> None:
    """Raise an error that says why these heads are no tree, if they are not."""
    if fault := fault_of(heads, single_root):
        raise SyntagmaError(f"this is not a tree: {fault}. Make every word lead to the one with head 0.")


def _top_down(heads: Sequence[int]) -> list[int]:
    """Return ROOT and the words that lead to it, with each word's descendants straight after it."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    order, waiting = [], [0]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    return order


def _reach(heads: Sequence[int]) -> list[range]:
    """Return, for ROOT and each word, the unbroken run of words around it that it dominates."""
    require_tree(heads, single_root=False)
    order, n = _top_down(heads), len(heads)
    rank, size, reach = [-1] * (n + 2), [1] * (n + 1), [range(n + 1)] * (n + 1)
    for at, word in enumerate(order):
        rank[word] = at
    for word in reversed(order[1:]):
        size[heads[word - 1]] += size[word]
        below, start, stop = range(rank[word], rank[word] + size[word]), word, word + 1
        while rank[start - 1] in below:
            start = reach[start - 1].start
        while rank[stop] in below:
            stop = reach[stop].stop
        reach[word] = range(start, stop)
    return reach
