"""What a grammar's symbols can derive, and which of them the start can reach."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from syntagma.formats.grammars import Rule, Terminal


def symbols_of(rules: Sequence[Rule]) -> tuple[list[str], list[Terminal]]:
    """Return the non-terminals and the terminals, as they first occur."""
    items = dict.fromkeys([item for head, body, _ in rules for item in (head, *body)])
    terminals = [item for item in items if isinstance(item, Terminal)]
    return [item for item in items if isinstance(item, str)], terminals


def cheapest(rules: Sequence[Rule], costs: Sequence[float]) -> dict[str, float]:
    """Return the least cost of a derivation from each symbol that has one, by Knuth (1977).

    >>> rules = [Rule("S", ("A", "A")), Rule("A", ()), Rule("S", ()), Rule("B", ("B",))]
    >>> cheapest(rules, [1, 2, 9, 0])
    {'A': 2, 'S': 5}
    """
    users = defaultdict(list)
    totals, missing = list(costs), [0] * len(rules)
    for number, rule in enumerate(rules):
        for item in rule.body:
            if isinstance(item, str):
                users[item].append(number)
                missing[number] += 1
    ready = [(totals[number], rule.head) for number, rule in enumerate(rules) if not missing[number]]
    heapify(ready)
    least: dict[str, float] = {}
    while ready:
        cost, symbol = heappop(ready)
        if symbol not in least:
            least[symbol] = cost
            for number in users[symbol]:
                totals[number] += cost
                missing[number] -= 1
                if not missing[number]:
                    heappush(ready, (totals[number], rules[number].head))
    return least


def word_count(rule: Rule) -> int:
    """Return how many terminals a rule has."""
    return sum(isinstance(item, Terminal) for item in rule.body)


def shortest(rules: Sequence[Rule]) -> dict[str, float]:
    """Return the fewest words that each symbol derives. A dead symbol derives nothing, and is left out."""
    return cheapest(rules, list(map(word_count, rules)))


def reachable(rules: Sequence[Rule], start: str) -> set[str]:
    """Return the symbols that some chain of rules leads to from the start."""
    below: dict[str, set[str]] = defaultdict(set)
    for head, body, _ in rules:
        below[head].update(item for item in body if isinstance(item, str))
    found, waiting = {start}, [start]
    while waiting:
        waiting += (new := below[waiting.pop()] - found)
        found |= new
    return found
