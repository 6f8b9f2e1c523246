"""Context-free grammars, with or without probabilities.

>>> grammar = Grammar.from_text("S -> S S [1/3] | 'a' [2/3]")
>>> grammar.count("a a a a"), grammar.parse("a a")
(5, (S (S a) (S a)))
>>> grammar.explain("a a a").score
Fraction(16, 243)
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Self, TypeVar

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, offsets_of
from syntagma.core.errors import OptionError, SyntagmaError, several, warn
from syntagma.core.files import PathLike, name_of, plain_name, read_text, writing
from syntagma.core.model import Model, require
from syntagma.core.normal_forms import normalize
from syntagma.core.threads import map_in_order
from syntagma.formats.brackets import Tree, Treebank, escaped, trees_of
from syntagma.formats.grammars import Rule, Terminal, format_grammar, has_features, parse_grammar
from syntagma.grammar.chart import SentenceTooLong
from syntagma.grammar.features import expanded
from syntagma.grammar.normal_form import chomsky
from syntagma.grammar.parser import ChartParser
from syntagma.grammar.sampling import Sampler
from syntagma.grammar.symbols import reachable, shortest, symbols_of, word_count
from syntagma.grammar.training import Counts, bare
from syntagma.grammar.trees import Parse, tree_of
from syntagma.grammar.unknown import UNKNOWN, classes_of
from syntagma.metrics.brackets import bracket_scores
from syntagma.text.spaces import split_words
from syntagma.working.model import Working

T = TypeVar("T")
Sentence = str | Sequence[str]

LONGEST = 500  # words in a sentence
_ENOUGH = 400  # trees; with fewer, parent annotation leaves too many sentences with no parse
_BATCH = 16  # sentences that a thread takes at a time


class Grammar(Model):
    """Rules, and the chart parser over them. A sentence is a list of words, or a string split at white space.

    `labels` says what trees call a symbol, if not by its name; the label "" hides it.
    A sentence past the limits raises `SentenceTooLong`; in a batch it is logged, and the rest are done.
    """

    kind = "grammar"
    batch_words = 1 << 10

    def __init__(self, rules: Iterable[Rule], start: str, labels: Mapping[str, str] | None = None) -> None:
        self.rules = list({rule[:2]: rule for rule in rules}.values())
        self.start, self.labels = start, dict(labels or {})
        self.probabilistic = any(rule.probability is not None for rule in self.rules)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read a file in NLTK's notation, as `syntagma.load` does for `.cfg`, `.pcfg` and `.fcfg`."""
        return cls.from_text(read_text(path), name_of(path))

    @classmethod
    def from_text(cls, text: str, name: str = "<string>") -> Self:
        """Read rules from a string; errors call it `name`. Any features are expanded into plain rules."""
        written = parse_grammar(text, name)
        if any(map(has_features, symbols_of(written.rules)[0])):
            written = expanded(written)
        return cls(written.rules, written.start, written.labels)

    @classmethod
    def train(
        cls, trees: Treebank, *, markov: int | None = 1, parents: int | None = None, unknown: bool = True
    ) -> Self:
        """Count the rules of a file of bracketed trees, or of trees.

        A long rule is made one child at a time, each depending on `markov` sisters; None keeps rules whole.
        Each phrase knows the labels of `parents` ancestors: by default 1, or 0 with under 400 trees.
        With `unknown`, new words get tags by spelling.
        """
        if min(markov or 0, parents or 0) < 0:
            raise OptionError("an option is negative. Give markov and parents from 0.")
        if not (kept := list(filter(None, map(bare, trees_of(trees))))):
            raise SyntagmaError("there are no trees to train on. Give some, such as (S (NP owls) (VP hunt)).")
        parents = int(len(kept) >= _ENOUGH) if parents is None else parents
        counts = Counts(kept, markov, parents)
        if unknown:
            counts.add_unknown_words()
        model = cls(counts.estimated(), counts.start, counts.labels)
        model.provenance = {
            "training": {"trees": len(kept), "markov": markov, "parents": parents, "unknown": unknown}
        }
        return model

    @cached_property
    def parser(self) -> ChartParser:
        """The parser over the rules that are possible: one of probability 0 is in no parse.

        A grammar that has no words parses strings of tags, which are its symbols that have no rules.
        """
        rules = [rule for rule in self.rules if rule.probability is None or rule.probability]
        if not any(map(word_count, self.rules)):
            heads, certain = {rule.head for rule in self.rules}, Fraction(1) if self.probabilistic else None
            tags = (symbol for symbol in symbols_of(self.rules)[0] if symbol not in heads)
            rules += [Rule(tag, (Terminal(tag),), certain) for tag in tags]
        return ChartParser(rules, self.start)

    def parse(self, sentence: Sentence) -> Tree | None:
        """Return the likeliest tree, or without probabilities the smallest; None if there is no parse."""
        return next(self.parses(sentence), None)

    def parse_many(self, sentences: Iterable[Sentence], *, threads: int | None = None) -> list[Tree | None]:
        """Return `parse` of each sentence; None for one that is past the limits."""
        return _each(self.parse, None, sentences, threads)

    def parses(self, sentence: Sentence) -> Iterator[Tree]:
        """List all trees lazily, best first. With a cycle of rules the list may have no end."""
        return (parse.tree for parse in self.ranked(sentence))

    def best(self, sentence: Sentence, n: int) -> list[Parse]:
        """Return the n best trees, or as many as there are, with their probabilities."""
        if n < 1:
            raise OptionError(f"cannot list {n} trees. Ask for 1 or more.")
        return list(islice(self.ranked(sentence), n))

    def ranked(self, sentence: Sentence) -> Iterator[Parse]:
        """Like `parses`, with probabilities."""
        words, parser = words_of(sentence), self.parser
        return (
            Parse(
                tree_of(map(parser.rules.__getitem__, rules), words, self.labels),
                math.fsum(map(parser.logs.__getitem__, rules)),
            )
            for rules in parser.parses(self.terminals(words))
        )

    def accepts(self, sentence: Sentence) -> bool:
        """Say whether the sentence has a parse."""
        return self.parser.accepts(self.terminals(sentence))

    def count(self, sentence: Sentence) -> int | float:
        """Return the exact number of parses, or `math.inf` if one of them can go round a cycle."""
        return self.parser.count(self.terminals(sentence))

    def probability(self, sentence: Sentence) -> float:
        """Return the sum over all parses; for a grammar without probabilities, 1 if it has any, else 0."""
        if not self.probabilistic:
            return float(self.accepts(sentence))
        return self.parser.probability(self.terminals(sentence))

    def log_probability(self, sentence: Sentence) -> float:
        """Return the natural log of `probability`, which does not underflow."""
        if not self.probabilistic:
            return 0.0 if self.accepts(sentence) else -math.inf
        return self.parser.log_probability(self.terminals(sentence))

    def log_probabilities(self, sentences: Iterable[Sentence], *, threads: int | None = None) -> Doubles:
        """Return `log_probability` of each sentence; NaN for one that is past the limits."""
        return np.array(_each(self.log_probability, math.nan, sentences, threads), np.float64)

    def unknown_words(self, sentence: Sentence) -> list[str]:
        """Return the words that no rule can give."""
        words = words_of(sentence)
        return list(dict.fromkeys(words[at] for at in np.flatnonzero(self.terminals(words) == 0)))

    def terminals(self, sentence: Sentence) -> Ints:
        """Return the parser's number for each word or for its class, or 0."""
        words, numbers = words_of(sentence), self.parser.nodes.words
        if len(words) > LONGEST:
            cause = f"a sentence has {len(words):,} words, and a grammar takes {LONGEST}"
            raise SentenceTooLong(f"{cause}. Put each sentence on a line of its own.")
        found = [numbers.get(word) or self._stand_in(word, at == 0) for at, word in enumerate(words)]
        return np.array(found, np.int64)

    def _stand_in(self, word: str, first: bool) -> int:
        numbers, word = self.parser.nodes.words, normalize("NFC", word)
        names = [word, escaped(word), *(classes_of(word, first=first) if word and UNKNOWN in numbers else ())]
        return next((numbers[name] for name in names if name in numbers), 0)

    def explain(self, sentence: Sentence) -> Working:
        """Show the chart, the trees and their sum; or why there is no parse."""
        from syntagma.grammar.working import explain

        return explain(self, words_of(sentence))

    def evaluate(self, gold: Treebank, *, threads: int | None = None) -> dict[str, Any]:
        """Parse the words of gold trees, and score the result as `bracket_scores` does."""
        if not (trees := list(filter(None, map(bare, trees_of(gold))))):
            raise SyntagmaError("there are no gold trees. Give some, such as (S (NP owls) (VP hunt)).")
        return bracket_scores(trees, self.parse_many([tree.words for tree in trees], threads=threads))

    def sample(self, count: int = 1, *, length: int | None = None, seed: int = 0) -> list[Tree]:
        """Draw trees of at most `length` words, 200 by default. Rules with no probabilities are even."""
        sampler, rng = Sampler(self.parser.rules, self.start), random.Random(seed)
        return [
            tree_of(*sampler.draw(200 if length is None else length, rng), self.labels) for _ in range(count)
        ]

    def chomsky(self, *, unit_rules: bool = False) -> "Grammar":
        """Return the grammar in Chomsky normal form, but for any `unit_rules`. Probabilities are kept."""
        return Grammar(*chomsky(self.parser.rules, self.start, self.probabilistic, unit_rules))

    def export(self, path: PathLike, *, cnf: bool = False) -> None:
        """Write NLTK's notation, or a model file if the name ends in `.model`; with `cnf`, of `chomsky()`."""
        grammar, suffix = self.chomsky() if cnf else self, plain_name(path).suffix.lower()
        if suffix == ".model":
            return grammar.save(path)
        if suffix not in (".cfg", ".pcfg", ".fcfg") and path != "-":
            raise SyntagmaError(f"{path}: its suffix names no format of grammars. Use .cfg, .pcfg or .model.")
        with writing(path) as file:
            file.write(str(grammar).encode())

    def __str__(self) -> str:
        return "".join(format_grammar(self.start, self.rules, self.labels))

    def describe(self) -> dict[str, Any]:
        symbols, terminals = symbols_of(self.rules)
        lexical = sum(
            bool(body) and all(isinstance(item, Terminal) for item in body) for _, body, _ in self.rules
        )
        live, reached = shortest(self.parser.rules), reachable(self.rules, self.start)
        return {
            "start": self.start,
            "probabilistic": self.probabilistic,
            "terminals": len(terminals),
            "nonterminals": len(symbols),
            "rules": len(self.rules),
            "syntactic_rules": len(self.rules) - lexical,
            "lexical_rules": lexical,
            "unreachable": [symbol for symbol in symbols if symbol not in reached],
            "dead": [symbol for symbol in symbols if symbol not in live],
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """A rule is a run of `items`: its head, then its right side. Symbols are numbered before words."""
        symbols, terminals = symbols_of(self.rules)
        numbers = {item: number for number, item in enumerate([*symbols, *terminals])}
        shares: dict[str | None, int] = {}
        spelt = (None if rule.probability is None else str(rule.probability) for rule in self.rules)
        arrays: dict[str, Array] = {
            "items": np.array(
                [numbers[item] for head, body, _ in self.rules for item in (head, *body)], np.int32
            ),
            "offsets": offsets_of([1 + len(rule.body) for rule in self.rules]),
            "probabilities": np.array([shares.setdefault(share, len(shares)) for share in spelt], np.int32),
        }
        names = {"symbols": symbols, "words": [terminal.word for terminal in terminals]}
        return {"start": self.start, "labels": self.labels, "probabilities": list(shares), **names}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """Kernels read only arrays that are made afresh from the rules, so the rules are checked."""
        symbols, words, labels = settings["symbols"], settings["words"], dict(settings["labels"])
        names = [settings["start"], *symbols, *words, *labels.values()]
        require(all(isinstance(name, str) for name in names), "names")
        shares = [None if text is None else Fraction(text) for text in settings["probabilities"]]
        require(shares == [None] or all(0 <= share < 2 for share in shares), "probabilities")  # type: ignore[operator]
        numbers, offsets, chosen = arrays["items"], arrays["offsets"], arrays["probabilities"]
        require(min(numbers.min(initial=0), chosen.min(initial=0)) >= 0, "numbers from 0")
        require(
            offsets[0] == 0 and offsets[-1] == len(numbers) and (np.diff(offsets) > 0).all(), "whole rules"
        )
        require((numbers[offsets[:-1]] < len(symbols)).all(), "a symbol at the head of each rule")
        items = list(map([*symbols, *map(Terminal, words)].__getitem__, numbers.tolist()))
        runs = zip(pairwise(offsets.tolist()), chosen.tolist(), strict=True)
        rules = (Rule(items[a], tuple(items[a + 1 : b]), shares[share]) for (a, b), share in runs)
        return cls(rules, settings["start"], labels)


def words_of(sentence: Sentence) -> list[str]:
    """Split a string. In a list, a word with a space in it is several, as it is in a rule."""
    if isinstance(sentence, str):
        return split_words(sentence)
    return [word for given in sentence for word in split_words(given) or [given]]


def _each(
    job: Callable[[Sentence], T], refused: T, sentences: Iterable[Sentence], threads: int | None
) -> list[T]:
    def attempt(sentence: Sentence) -> T:
        try:
            return job(sentence)
        except SentenceTooLong as error:
            opening = " ".join(words_of(sentence)[:8])[:80]
            warn(f"skipped {opening!r}…: {error}")
            return refused

    given = list(several(sentences, "sentences"))
    batches = [given[at : at + _BATCH] for at in range(0, len(given), _BATCH)]
    done = map_in_order(lambda batch: list(map(attempt, batch)), batches, threads)
    return [result for batch in done for result in batch]
