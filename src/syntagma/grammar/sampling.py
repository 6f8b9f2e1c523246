"""Random derivations. One that grows past the length is dropped, which leaves the others' odds alone."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from syntagma.core.errors import SyntagmaError
from syntagma.formats.grammars import Rule, Terminal
from syntagma.grammar.symbols import shortest
from syntagma.grammar.unknown import is_class

_MOST_STEPS = 1_000_000  # rules tried for one sentence


class Sampler:
    """Draws among the rules that can end in words, by their probabilities or else evenly."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        rules = [
            rule for rule in rules if not any(isinstance(x, Terminal) and is_class(x.word) for x in rule.body)
        ]
        self.start, self.fewest = start, shortest(rules)
        self.options: dict[str, list[tuple[Rule, float]]] = defaultdict(list)  # with the words that each adds
        for rule in rules:
            sizes = [self.fewest.get(item, -1) if isinstance(item, str) else 1 for item in rule.body]
            if -1 not in sizes:
                self.options[rule.head].append((rule, sum(sizes) - self.fewest[rule.head]))
        self.sums = {
            head: list(accumulate(float(rule.probability or 1) for rule, _ in options))
            for head, options in self.options.items()
        }

    def draw(self, length: int, rng: random.Random) -> tuple[list[Rule], list[str]]:
        """Return a leftmost derivation of at most `length` words, and those words."""
        if self.start not in self.fewest:
            raise SyntagmaError(f"{self.start} derives no sentence. `syntagma info` names the dead symbols.")
        if (fewest := self.fewest[self.start]) > length:
            raise SyntagmaError(f"the shortest sentence has {fewest} words. Give a length of at least that.")
        rules: list[Rule] = []
        words: list[str] = []
        waiting: list[str | Terminal] = [self.start]
        size = fewest
        for _ in range(_MOST_STEPS + 10 * length):
            if isinstance(item := waiting.pop(), Terminal):
                words.append(item.word)
            else:
                [(rule, added)] = rng.choices(self.options[item], cum_weights=self.sums[item])
                rules.append(rule)
                waiting += rule.body[::-1]
                size += added
            if size > length or len(rules) > 100 * length + 1000:  # empty rules can grow with no words
                rules, words, waiting, size = [], [], [self.start], fewest
            elif not waiting:
                return rules, words
        raise SyntagmaError(f"this grammar hardly ever stops within {length:,} words. Give a greater length.")
