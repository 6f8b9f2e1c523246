"""A grammar's working. The kernel finds derivations, which are priced exactly; its own Python sums them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from syntagma.formats.brackets import Tree
from syntagma.formats.grammars import Rule, Terminal
from syntagma.grammar.chart import LOG_MAX, LOG_SUM, PLAIN_SUM, Chart, Choice, derivations, fill
from syntagma.grammar.trees import tree_of
from syntagma.working.model import Cell, Entry, Step, Working
from syntagma.working.numbers import ROUNDED, rounded, write_number
from syntagma.working.pictures import Phrases, Spans
from syntagma.working.wording import left_out, winner

if TYPE_CHECKING:
    from syntagma.grammar.model import Grammar

TREES, ENTRIES, ORIGINS, SPANS, SYMBOLS = 16, 150, 4, 14, 8  # the most of each that a table shows
DRAWN = 4  # trees
EXACT_ENTRIES, EXACT_RULES = 5000, 5000  # the largest chart and grammar that are summed in fractions

Span = tuple[str, int, int]  # a symbol, and the boundaries of its words


def explain(grammar: "Grammar", words: list[str]) -> Working:
    """Return the working for one sentence."""
    with localcontext(ROUNDED):
        return _Solution(grammar, words).working()


class _Solution:
    def __init__(self, grammar: "Grammar", words: list[str]) -> None:
        self.grammar, self.words, self.parser = grammar, words, grammar.parser
        self.terminals, self.weighted = grammar.terminals(words), grammar.probabilistic
        self.chart = fill(self.parser.best.floats, self.terminals, LOG_MAX)
        self.names = {self.parser.best.slot(symbol): symbol for symbol in self.parser.nodes.symbols}
        self.root: Span = (grammar.start, 0, len(words))
        self.layout = self.parser.summing if self.weighted else self.parser.counting
        self.sums = None
        if not self.weighted:
            self.sums = fill(self.layout.floats, self.terminals, PLAIN_SUM)
        elif self.chart.offsets[-1] <= EXACT_ENTRIES and len(grammar.rules) <= EXACT_RULES:
            self.sums = fill(self.parser.exact.network, self.terminals, PLAIN_SUM)

    @cached_property
    def logs(self) -> Chart:
        return fill(self.layout.logs, self.terminals, LOG_SUM)

    def working(self) -> Working:
        kind = "Probabilistic context-free grammar" if self.weighted else "Context-free grammar"
        title = f"{kind}: {' '.join(self.words)}"
        if self.chart.value(self.parser.best.slot(self.root[0]), *self.root[1:]) is None:
            return self.failure(title)
        found = [self.rules(choices) for choices in islice(self.derivations(self.root), TREES + 1)]
        found.sort(key=_price, reverse=True)
        built = [tree_of(rules, self.words, self.grammar.labels) for rules in found]
        trees, picture = list(map(str, built)), Phrases(self.words, built[:DRAWN])
        count = self.parser.count(self.terminals)
        total = self.total(self.root) if self.weighted else count
        prices: list[Any] = [_price(rules) for rules in found[:TREES]]
        prices = list(map(rounded, prices)) if isinstance(total, Decimal) else prices
        parts = list(zip(trees, prices, strict=False))
        if len(found) > TREES:
            parts.append(("all other trees", max(total - sum(prices), 0 * prices[0])))
        steps = self.tables(set(_spans(tree_of(found[0], self.words, {}))))
        results = {"parses": count if count < math.inf else "infinitely many"}
        omitted = f"Only the first {TREES} trees are listed. " * (len(found) > TREES)
        omitted += f"Pictures show the first {DRAWN}." * (len(found) > DRAWN)
        if self.weighted:
            ties = [
                tree for tree, rules in zip(trees, found, strict=True) if _price(rules) == _price(found[0])
            ]
            answer = winner(ties, ORIGINS) + " and more" * (len(ties) > ORIGINS)
            factors = [(str(Rule(*rule[:2])), rule.probability) for rule in found[0]]
            note = "Its probability is the product of its rules' probabilities."
            cut = left_out(len(factors), ENTRIES, "rules")
            product = {"product": prices[0]}
            steps.append(
                Step(
                    "Best tree", note, ("rule", "probability"), factors[:ENTRIES], product, cut, telling=True
                )
            )
            rows = [(at, price, price / total, tree) for at, (tree, price) in enumerate(parts, 1)]
            note = (
                "The sentence's probability is the sum over its trees. A posterior is a tree's share of it."
            )
            results["probability of the sentence"] = total
            columns = ("rank", "probability", "posterior", "tree")
            step = Step("Trees", note, columns, rows, results, omitted, picture=picture)
            posed = [(rank, None, None, None) for rank in (1, 2, "…")]  # the rows would count the parses
            steps.append(replace(step, posed=posed, aliases={omitted: ""}))
        else:
            answer = trees[0] if count == 1 else f"{results['parses']} parses"
            listed = list(enumerate(trees[:TREES], 1))
            step = Step("Trees", "The smallest come first.", ("rank", "tree"), listed, results, omitted)
            steps.append(replace(step, picture=picture, aliases={"Trees": ""}))  # its rows count the parses
        return Working(title, answer, total, parts, steps, "sum", self.conventions(total))

    def failure(self, title: str) -> Working:
        pieces, steps = self.pieces(), []
        cause = f"no {self.grammar.start} covers all the words"
        if unknown := self.grammar.unknown_words(self.words):
            cause = f"the grammar lacks {', '.join(map(repr, unknown[:SPANS]))}"
            rows = [(word, at) for at, word in enumerate(self.words, 1) if word in unknown]
            note = "No rule gives these words. Letter case counts, and a word in a rule needs quotes."
            steps.append(Step("Unknown words", note, ("word", "position"), rows))
        rows_of_pieces = [
            (f"[{i},{j}]", " ".join(self.words[i:j]), self.listed(i, j), self.tree(i, j)) for i, j in pieces
        ]
        note = "The fewest pieces that cover the sentence. No rule joins them."
        steps.append(Step("Largest pieces", note, ("span", "words", "symbols", "tree"), rows_of_pieces))
        zero = Fraction(0) if self.weighted else 0
        steps = [*(replace(step, aliases={step.title: ""}) for step in steps), *self.tables(set())]
        return Working(
            title, f"no parse: {cause}", zero, [(cause, zero)], steps, "sum", self.conventions(zero)
        )

    def symbols(self, start: int, end: int) -> list[str]:
        return [self.names[slot] for slot in self.chart.cell(start, end)[0].tolist() if slot in self.names]

    def shown(self, start: int, end: int) -> list[str]:
        """Return the symbols over some words that trees would show."""
        return [symbol for symbol in self.symbols(start, end) if self.grammar.labels.get(symbol, symbol)]

    def listed(self, start: int, end: int) -> str:
        symbols = self.symbols(start, end)
        return " ".join(symbols[:SYMBOLS]) + f" +{len(symbols) - SYMBOLS}" * (len(symbols) > SYMBOLS)

    def pieces(self) -> list[tuple[int, int]]:
        covers: list[list[tuple[int, int]]] = [[]]
        for j in range(1, len(self.words) + 1):
            starts = sorted(range(j), key=lambda i: len(covers[i]))
            i = next(i for i in starts if i == j - 1 or self.shown(i, j))
            covers.append([*covers[i], (i, j)])
        return covers[-1]

    def tree(self, start: int, end: int) -> str | None:
        """Return the tree of the highest symbol over some words."""
        for symbol in self.shown(start, end)[-1:]:
            rules = self.rules(next(self.derivations((symbol, start, end))))
            return str(tree_of(rules, self.words[start:end], self.grammar.labels))
        return None

    def derivations(self, span: Span, shallow: bool = False) -> Iterator[list[Choice]]:
        best = self.parser.best
        return derivations(best.ways, self.chart, best.slot(span[0]), *span[1:], shallow=shallow)

    def rules(self, choices: list[Choice]) -> list[Rule]:
        return [self.parser.rules[choice[0]] for choice in choices if choice[0] >= 0]

    def total(self, span: Span) -> Any:
        """Return an entry's inside probability or its count, as exactly as it is known."""
        entry = self.layout.slot(span[0]), *span[1:]
        value = self.sums.value(*entry) if self.sums else math.inf
        if isinstance(value, Fraction):
            return value
        return int(value) if value < 2**53 and not self.weighted else Decimal(self.logs.value(*entry)).exp()

    def origin(self, span: Span, choices: list[Choice]) -> str:
        """Spell the first rule of a derivation, with the span of each of its symbols."""
        body = self.parser.rules[choices[0][0]].body
        edges = pairwise([span[1], *(choice[1] for choice in choices[1 : len(body)][::-1]), span[2]])
        parts = zip(body, edges, strict=False)
        return (
            " ".join(str(item) if isinstance(item, Terminal) else _key((item, *at)) for item, at in parts)
            or "ε"
        )

    def row(self, span: Span, chosen: bool) -> list[Cell]:
        ways = list(islice(self.derivations(span, shallow=True), ORIGINS + 1))
        prices = [_price(self.rules(choices)) for choices in ways]
        origins = [
            self.origin(span, way) for way, price in zip(ways, prices, strict=True) if price == max(prices)
        ]
        origins[ORIGINS:] = ["others"] * (len(origins) > ORIGINS)
        covered = self.words[span[1] : span[2]]
        text = " ".join(covered if len(covered) <= 5 else [*covered[:2], "…", *covered[-2:]])
        if not self.weighted:
            return [_key(span), text, Entry(self.total(span), tuple(origins), chosen)]
        return [_key(span), text, self.total(span), Entry(max(prices), tuple(origins), chosen)]

    def tables(self, chosen: set[Span]) -> list[Step]:
        n = len(self.words)
        cells = ((i, i + width) for width in range(1, n + 1) for i in range(n - width + 1))
        spans = list(
            islice(((symbol, *cell) for cell in cells for symbol in self.symbols(*cell)), ENTRIES + 1)
        )
        omitted = ""
        if len(spans) > ENTRIES:
            spans = sorted(chosen, key=self.order)[:ENTRIES] or spans[:ENTRIES]
            which = "entries of the first tree" if chosen else "of its entries"
            omitted = f"The chart is large, so only {len(spans)} {which} are listed."
        else:
            spans[:0] = sorted((span for span in chosen if span[1] == span[2]), key=self.order)
        if self.weighted:
            columns = ["entry", "words", "inside", "best"]
            note = (
                "Each symbol over each span. Inside is the sum over its trees, and best is the greatest of "
                "(rule × parts). ← gives those parts, and * marks the best tree."
            )
        else:
            columns = ["entry", "words", "trees"]
            note = "Each symbol's number of trees over each span. ← gives its parts; * marks the first tree."
        rows = [self.row(span, span in chosen) for span in spans]
        bars = [
            (start, end, f"{symbol} {write_number(entry.value)}", entry.chosen)
            for (symbol, start, end), (*_, entry) in zip(spans, rows, strict=True)
            if isinstance(entry, Entry)
        ]
        steps = [
            Step("Chart", note, columns, rows, {}, omitted, "chart", Spans(self.words, bars), telling=True)
        ]
        if 0 < n <= SPANS and not omitted:
            grid = [
                [str(i), *(self.listed(i, j) if i < j else None for j in range(1, n + 1))] for i in range(n)
            ]
            ends = [f"{word} {j}" for j, word in enumerate(self.words, 1)]
            note = "The symbols over each span, from the boundary of its row to that of its column."
            steps.insert(0, Step("Cells", note, ["from", *ends], grid))
        return steps

    def order(self, span: Span) -> tuple[int, int, int]:
        return span[2] - span[1], span[1], self.parser.best.slot(span[0])

    def conventions(self, total: Any) -> list[str]:
        stated = {
            "Spans run between word boundaries, counted from 0.": True,
            "The chart has every symbol that covers a span, whether or not a parse uses it.": True,
            "Probabilities are used as given, even if a symbol's come to less than 1.": self.weighted,
            "Symbols in the chart carry context that the trees do not show.": bool(self.grammar.labels),
            "Sums are rounded.": isinstance(total, Decimal),
        }
        return [convention for convention, holds in stated.items() if holds]


def _price(rules: list[Rule]) -> Any:
    return math.prod(rule.probability or 1 for rule in rules)


def _key(span: Span) -> str:
    return "{}[{},{}]".format(*span)


def _spans(tree: Tree) -> Iterator[Span]:
    above, at = [], 0
    for item in tree.walk():
        if isinstance(item, Tree):
            above.append((item.label, at))
        elif item is None:
            yield *above.pop(), at
        else:
            at += 1
