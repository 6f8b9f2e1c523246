"""A grammar from a treebank: relative frequencies of rules, in symbols that remember some context.

The annotations are those of Klein and Manning (2003), and trees are given back without them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice

from syntagma.core.normal_forms import normalize
from syntagma.formats.brackets import Tree
from syntagma.formats.grammars import Body, Rule, Terminal
from syntagma.grammar.trees import HIDDEN_START
from syntagma.grammar.unknown import UNKNOWN, classes_of
from syntagma.metrics.brackets import TRACE

SMALLEST_CLASS = 10  # rare words that a class needs, or they go to a wider one
SMOOTHED = 3  # a word seen up to this often may also take the tags of its class
LIKELY = 0.1  # those tags that have this share of the class
_ONCE = 100  # counts are in hundredths of an occurrence, so that the fractions stay short

_FUNCTIONS = "ADV|BNF|CLF|CLR|DIR|DTV|EXT|HLN|LGS|LOC|MNR|NOM|PRD|PRP|PUT|SBJ|TMP|TPC|TTL|VOC"
_MARKS = re.compile(rf"(?<=.)(?:[-=](?:{_FUNCTIONS}|\d+))+$")


def bare(tree: Tree) -> Tree | None:
    """Drop the Penn Treebank's traces, the phrases that held only traces, and function tags and indexes.

    >>> bare(Tree("S", (Tree("NP-SBJ", (Tree("-NONE-", ("*",)),)), Tree("VP-TPC=2", ("go",)))))
    (S (VP go))
    """
    top: list[Tree | str] = []
    above: list[tuple[str, Iterator[Tree | str], list[Tree | str]]] = [("", iter([tree]), top)]
    while above:
        label, items, kept = above[-1]
        for item in items:
            if isinstance(item, str):
                kept.append(item)
            elif item.label == TRACE:
                continue
            elif item.is_tag or not item.children:
                kept.append(
                    item if (plain := _plain(item.label)) == item.label else Tree(plain, item.children)
                )
            else:
                above.append((item.label, iter(item.children), []))
                break
        else:
            above.pop()
            if kept and above:
                above[-1][2].append(Tree(_plain(label), tuple(kept)))
    return next((root for root in top if isinstance(root, Tree)), None)


@lru_cache(4096)
def _plain(label: str) -> str:
    return _MARKS.sub("", label)


class Counts:
    """The rules of some trees. `markov` is how many sisters a long rule remembers, or None for all."""

    def __init__(self, trees: Sequence[Tree], markov: int | None, parents: int) -> None:
        self.markov, self.parents = markov, parents
        self.rules: dict[str, dict[Body, int]] = defaultdict(lambda: defaultdict(int))
        self.labels: dict[str, str] = {}
        self._word = cache(lambda text: Terminal(normalize("NFC", text)))
        leaves = ((item for item in tree.walk() if isinstance(item, str)) for tree in trees)
        self.openers = {self._word(word) for words in leaves for word in islice(words, 1)}
        self.closed = _closed_tags(trees) if parents else set()
        roots = [self._count(tree) for tree in trees]
        self.start = roots[0] if len(set(roots)) == 1 else HIDDEN_START
        if self.start == HIDDEN_START:
            self.labels[HIDDEN_START] = ""
            self.rules = {HIDDEN_START: dict(Counter((root,) for root in roots)), **self.rules}

    def _count(self, tree: Tree) -> str:
        root = self._symbol(tree, ())
        waiting: list[tuple[Tree, str, tuple[str, ...]]] = [(tree, root, ())]
        while waiting:
            phrase, symbol, above = waiting.pop()
            above = (phrase.label, *above)[: self.parents]
            body: list[str | Terminal] = []
            for child in phrase.children:
                if isinstance(child, str):
                    body.append(self._word(child))
                else:
                    body.append(name := self._symbol(child, above) if above else child.label)
                    waiting.append((child, name, above))
            head = symbol
            while self.markov is not None and len(body) > 2:  # give the last child, and hide the others
                last = body.pop()
                rest = self._rest(symbol, phrase.children[len(body) : len(body) + self.markov])
                self.rules[head][rest, last] += _ONCE
                head = rest
            self.rules[head][tuple(body)] += _ONCE
        return root

    def _symbol(self, phrase: Tree, above: tuple[str, ...]) -> str:
        if phrase.is_tag:
            above = above[:1] if phrase.label in self.closed else ()
        if not above:
            return phrase.label
        self.labels[symbol := "^".join((phrase.label, *above))] = phrase.label
        return symbol

    def _rest(self, symbol: str, sisters: Sequence[Tree | str]) -> str:
        """Name what is left of a long rule, which knows only the nearest of the children already given."""
        names = (child if isinstance(child, str) else child.label for child in sisters)
        self.labels[rest := f"@{symbol}<{'_'.join(names)}>"] = ""
        return rest

    def add_unknown_words(self) -> None:
        """Count each of the rarest words again as its class, and let rare words take their class's tags."""
        tags: dict[Terminal, Counter[str]] = defaultdict(Counter)
        for head, bodies in self.rules.items():
            for body, times in bodies.items():
                if len(body) == 1 and isinstance(body[0], Terminal):
                    tags[body[0]][head] += times // _ONCE
        totals = {word: seen.total() for word, seen in tags.items()}
        fewest = min(totals.values(), default=0)
        rare = [word for word, total in totals.items() if total <= max(SMOOTHED, fewest)]
        classes = {word: classes_of(word.word, first=word in self.openers) for word in rare}
        members: dict[str, Counter[str]] = defaultdict(Counter)
        for word in rare:
            for name in classes[word] if totals[word] == fewest else ():
                members[name].update(tags[word])
        kept = {
            name: seen for name, seen in members.items() if seen.total() >= SMALLEST_CLASS or name == UNKNOWN
        }
        narrowest = {word: next(name for name in classes[word] if name in kept) for word in rare}
        sizes = Counter(narrowest[word] for word in rare if totals[word] == fewest)
        for name, seen in kept.items():
            for tag, times in seen.items():
                self.rules[tag][Terminal(name),] += max(_ONCE * times * sizes[name] // seen.total(), 1)
        likely = {name: _likely(seen) for name, seen in kept.items() if name != UNKNOWN}
        for word in rare:
            for tag, share in likely.get(narrowest[word], ()):
                if tag not in tags[word]:
                    self.rules[tag][word,] = share

    def estimated(self) -> list[Rule]:
        """Return each rule with its share of its head's count."""
        rules = []
        for head, bodies in self.rules.items():
            total = sum(bodies.values())
            shares = {times: Fraction(times, total) for times in set(bodies.values())}
            rules += [Rule(head, body, shares[times]) for body, times in bodies.items()]
        return rules


def _closed_tags(trees: Sequence[Tree]) -> set[str]:
    """Return the common tags that hardly ever have a new word. Only they can afford to know their parent."""
    tags = Counter(item for tree in trees for item in tree.walk() if isinstance(item, Tree) and item.is_tag)
    totals, new = Counter[str](), Counter(tag.label for tag, times in tags.items() if times == 1)
    for tag, times in tags.items():
        totals[tag.label] += times
    return {label for label, total in totals.items() if total >= max(200, 100 * new[label])}


def _likely(seen: Counter[str]) -> list[tuple[str, int]]:
    """Return a class's common tags, each with its share of half an occurrence."""
    total = seen.total()
    return [(tag, _ONCE * times // (2 * total)) for tag, times in seen.items() if times >= LIKELY * total]
