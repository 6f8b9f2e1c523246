"""The chart parser, against enumeration and published answers."""

import math
import random
from collections import defaultdict
from fractions import Fraction
from itertools import islice, product, takewhile
from pathlib import Path

import pytest

import syntagma
from syntagma import Grammar
from syntagma.grammar import chart
from syntagma.grammar.model import LONGEST

EXAMPLES = Path(__file__).parents[1] / "examples"
G2 = syntagma.load(EXAMPLES / "postman.cfg")
G1 = Grammar.from_text(
    "S → NP VP; NP → NN; NP → Det NN; NN → N; NN → NN NN; NN → NN PNP; PNP → Prep NP; VP → V; VP → Adv V\n"
    + "".join(f"{tag} : {tag}\n" for tag in ("Det", "N", "Prep", "V", "Adv"))
)
SENTENCES = [" ".join(words) for n in range(4) for words in product("ab", repeat=n)]


def random_rules(seed):
    """Long, unary, cyclic and empty rules over S, A and B, with probabilities that may sum to less than 1."""
    rng, rules = random.Random(seed), {}
    for head in "SAB":
        bodies = {"".join(rng.choices("SABaab", k=rng.choice([0, 1, 1, 1, 2, 2, 3, 4]))) for _ in range(4)}
        for body in sorted(bodies):
            rules[head, body] = Fraction(rng.randint(2, 5), 20)
    return rules


def grammar_of(rules, weighted):
    return Grammar.from_text(
        "\n".join(
            f"{head} -> {' '.join(x if x.isupper() else repr(x) for x in body)} {f'[{p}]' * weighted}"
            for (head, body), p in rules.items()
        )
    )


def enumerate_trees(rules, keep):
    """Rewrite the leftmost symbol in every way. Return each sentence's trees, with their sizes and prices."""
    found, waiting = defaultdict(dict), [("S", "S", 0, 1)]
    while waiting:
        form, tree, size, price = waiting.pop()
        symbol = next(filter(str.isupper, form), None)
        if symbol is None:
            found[" ".join(form)][tree.replace("1", "S").replace("2", "A").replace("3", "B")] = size, price
        for (head, body), p in rules.items():
            if head == symbol and keep(size + 1, price * p) and sum(map(str.islower, form + body)) <= 3:
                phrase = f"({' '.join([str('SAB'.index(head) + 1), *body])})"
                waiting.append(
                    (form.replace(head, body, 1), tree.replace(head, phrase, 1), size + 1, price * p)
                )
    return found


def iterate_sums(rules, words, rounds):
    """Sum over the trees of ever greater height, straight from the definition."""
    values = defaultdict(float, {(word, i, i + 1): 1.0 for i, word in enumerate(words)})

    def spelt(body, i, j):
        if not body:
            return i == j
        return sum(first * spelt(body[1:], k, j) for k in range(i, j + 1) if (first := values[body[0], i, k]))

    for width in range(len(words) + 1):
        for i, _, symbol in product(range(len(words) - width + 1), range(rounds), "SAB"):
            own = (
                float(p) * spelt(body, i, i + width) for (head, body), p in rules.items() if head == symbol
            )
            values[symbol, i, i + width] = sum(own)
    return values["S", 0, len(words)]


@pytest.mark.parametrize("seed", range(40))
def test_listing_and_counting_equal_enumeration(seed):
    rules = random_rules(seed)
    grammar, expected = grammar_of(rules, False), enumerate_trees(rules, lambda size, _: size <= 7)
    for sentence in SENTENCES:
        small = takewhile(lambda tree: tree.count("(") <= 7, map(str, grammar.parses(sentence)))
        assert sorted(small) == sorted(expected[sentence])
        count = grammar.count(sentence)
        assert len(set(islice(grammar.parses(sentence), 60))) == min(count, 60)
        assert grammar.accepts(sentence) == (count > 0) == grammar.chomsky().accepts(sentence)


@pytest.mark.parametrize("seed", range(40, 70))
def test_probabilities_equal_enumeration(seed):
    rules, least = random_rules(seed), 1.01e-5
    grammar, expected = grammar_of(rules, True), enumerate_trees(rules, lambda _, price: price > least)
    normal = grammar.chomsky()
    assert all(len(body) == 2 or head == normal.start or len(body) == 1 for head, body, _ in normal.rules)
    assert all(isinstance(item, str) == (len(body) == 2) for _, body, _ in normal.rules for item in body)
    reread = Grammar.from_text(str(normal))  # so each symbol's probabilities come to at most 1
    for sentence in SENTENCES:
        likely = list(takewhile(lambda parse: parse.probability > least, grammar.ranked(sentence)))
        prices = {tree: float(price) for tree, (_, price) in expected[sentence].items()}
        assert {str(parse.tree): parse.probability for parse in likely} == pytest.approx(prices)
        assert [parse.probability for parse in likely] == pytest.approx(sorted(prices.values(), reverse=True))
        total = grammar.probability(sentence)
        assert normal.probability(sentence) == pytest.approx(total, rel=1e-9, abs=0)
        assert reread.probability(sentence) == pytest.approx(total, rel=1e-9, abs=0)
    for sentence in ("", "a", "a b", "a a b"):
        total = pytest.approx(iterate_sums(rules, sentence.split(), 25), rel=1e-6, abs=0)
        assert grammar.probability(sentence) == total
        assert float(grammar.explain(sentence).score) == total


def test_symbol_counts():
    """Worked example 25."""
    counts = [G2.info()[key] for key in ("nonterminals", "terminals", "syntactic_rules", "lexical_rules")]
    assert counts == [10, 16, 10, 20]
    assert G1.info()["nonterminals"] == 10


def test_chomsky_normal_form():
    """Worked example 27."""
    rules = G2.chomsky().rules
    assert sorted(str(rule) for rule in rules if len(rule.body) == 2) == [
        *("NP -> Adj N", "NP -> Det NP0", "NP -> NP0 PNP", "NP0 -> Adj N", "NP0 -> NP0 PNP"),
        *("PNP -> Prep NP", "S -> NP VP", "VP -> V NP", "VP -> V X1", "X1 -> NP PNP"),
    ]
    assert len(rules) == 50
    assert sorted(len(rule.body) for rule in G1.chomsky().rules) == [1] * 8 + [2] * 8


@pytest.mark.parametrize("rules", ["S -> A\nA -> S", "S -> 'a' [0]"])
def test_the_normal_form_of_an_empty_language_reads_back(rules):
    assert Grammar.from_text(str(Grammar.from_text(rules).chomsky())).info()["dead"] == ["S"]


def test_parse_counts():
    """Worked example 28, also in Chomsky normal form."""
    sentences = {
        "the postman ran": 1,
        "blue drinks": 1,
        "my friends drinks": 1,
        "nice friends drink blue drinks": 1,
        "the nice blue drink ran": 0,
        "the postman ran to my neighbor": 0,
        "my neighbor gave a letter to the postman": 2,
        "the postman gave a letter from my friends to my neighbor": 4,
        "the postman gave a letter from friends of my neighbor to my friends": 10,
        "the zebu ran": 0,
    }
    tags = {"N V": 1, "N N N V": 2, "N N N N V": 5, "N N N N N V": 14, "Det N N Prep N Adv V": 2}
    tags |= {"N Prep N Prep N V": 2, "N Prep Det N N V": 2, "N V Det N": 0}
    brackets = Grammar.from_text("S -> S S | '(' S ')' | '(' ')'")
    for grammar, counts in (
        (G2, sentences),
        (G1, tags),
        (brackets, {"( ( ) )": 1, "( ) ( ) ( )": 2, "( ( )": 0}),
    ):
        for form in grammar, grammar.chomsky():
            assert {sentence: form.count(sentence) for sentence in counts} == counts
    assert str(brackets.parse("( ( ) )")) == "(S -LRB- (S -LRB- -RRB-) -RRB-)"


def test_a_full_chart():
    """Worked example 29."""
    cells = {"0,1": "N NP0 NP", "1,2": "N V NP0 NP VP", "2,3": "Adj N NP0 NP", "3,4": "N V NP0 NP VP"}
    cells |= {"0,2": "S", "1,3": "VP", "2,4": "NP0 NP S", "0,3": "S", "1,4": "VP", "0,4": "S"}
    step = G2.explain("friends drink blue drinks")["Chart"]
    expected = {f"{symbol}[{span}]": 1 for span, symbols in cells.items() for symbol in symbols.split()}
    assert {key: entry.value for key, _, entry in step.rows} == expected
    assert step.cell("VP[1,4]", "trees").origins == ("V[1,2] NP[2,4]",)


def test_empty_rules_consume_nothing():
    """P16."""
    for empty in ("", "ε", "''"):
        grammar = Grammar.from_text(f"S -> A A 'z'\nA -> 'q'\nA -> {empty}")
        assert list(map(grammar.count, ["z", "q z", "q q z", "q q q z", ["", "z"]])) == [1, 2, 1, 0, 0]
    assert set(map(str, grammar.parses("q z"))) == {"(S (A q) (A) z)", "(S (A) (A q) z)"}


def test_a_unary_cycle():
    """P17."""
    grammar = Grammar.from_text("S -> A [1.0]\nA -> B [0.5] | 'x' [0.5]\nB -> A [0.4] | 'y' [0.6]")
    assert [parse.probability for parse in grammar.best("x", 3)] == pytest.approx([0.5, 0.1, 0.02])
    assert grammar.best("y", 1)[0].probability == pytest.approx(0.3)
    assert (grammar.probability("x"), grammar.probability("y")) == pytest.approx((0.625, 0.375))
    assert (grammar.explain("x").score, grammar.explain("y").total()) == (Fraction(5, 8), Fraction(3, 8))
    assert grammar.count("x") == math.inf


def test_a_cycle_that_no_parse_uses_leaves_the_count_finite():
    grammar = Grammar.from_text("S -> S S | 'a' | A 'b'\nA -> A | 'a'")
    assert grammar.count("a " * 40) == math.comb(78, 39) // 40
    assert grammar.count("a b") == math.inf


def test_the_chance_of_being_empty_may_be_critical_or_irrational():
    assert Grammar.from_text("S -> S S [0.5] | [0.5]").explain("").score == Fraction(1)
    grammar = Grammar.from_text("S -> S S [0.5] | [0.25] | 'a' [0.25]")
    assert grammar.probability("") == pytest.approx(1 - math.sqrt(0.5), rel=1e-14)
    assert "Sums are rounded." in grammar.explain("a").conventions


def test_counts_are_exact_past_what_doubles_hold():
    tags = [f"T{number}" for number in range(1000)]
    grammar = Grammar.from_text(f"S -> S S | {' | '.join(tags)}\na : {', '.join(tags)}")
    for n in (5, 6, 30, 100):
        assert grammar.count("a " * n) == math.comb(2 * n - 2, n - 1) // n * 1000**n
    assert len(set(islice(grammar.parses("a " * 30), 50))) == 50


def test_long_sentences_neither_underflow_nor_overflow_the_stack():
    grammar = Grammar.from_text("S -> A [1]\nA -> B [1]\nB -> 'a' S [0.001] | 'a' [0.5] | S 'a' [0.001]")
    words = ["a"] * LONGEST
    assert grammar.log_probability(words) == pytest.approx(math.log(0.5) + (LONGEST - 1) * math.log(0.002))
    tree = grammar.parse(words)
    assert tree.words == words and str(tree).count("(") == 3 * LONGEST


def test_limits(monkeypatch, caplog):
    with pytest.raises(syntagma.SyntagmaError, match="501 words, and a grammar takes 500"):
        G1.count("N " * 501)
    monkeypatch.setattr(chart, "MOST_ENTRIES", 1000)
    with pytest.raises(syntagma.SyntagmaError, match="over 1,000 entries"):
        G1.parse("N " * 60)
    assert G1.parse_many(["N " * 60, "N V"]) == [None, G1.parse("N V")]
    assert "skipped 'N N N" in caplog.text
    assert str(G1.log_probabilities(["N " * 501, "N V"]).tolist()) == "[nan, 0.0]"
    assert syntagma.rerank(G1, [("a", -1.0, "N " * 501), ("a", -2.0, "N V")], scale="log").texts == {
        "a": "N V"
    }


def test_the_working_has_exact_trees_and_ties():
    working = syntagma.load(EXAMPLES / "owls.pcfg").explain("owls watch mice with lanterns")
    assert [row[1:3] for row in working["Trees"].rows] == [
        (Fraction(63, 25000), Fraction(3, 5)),
        (Fraction(21, 12500), Fraction(2, 5)),
    ]
    assert working["Chart"].cell("VP[1,5]", "inside") == Fraction(7, 500)
    tied = Grammar.from_text("S -> S S [1/3] | 'a' [2/3]")
    assert tied.explain("a a a").answer.startswith("a tie between")
    assert set(tied.explain("a a a")["Chart"].cell("S[0,3]", "best").origins) == {
        "S[0,1] S[1,3]",
        "S[0,2] S[2,3]",
    }
    long = tied.explain("a " * 90)
    expected = math.comb(178, 89) // 90 * Fraction(1, 3) ** 89 * Fraction(2, 3) ** 90
    assert float(long.score) == pytest.approx(float(expected), rel=1e-9, abs=0) and long["Chart"].omitted


def test_the_working_of_a_failed_parse():
    unknown = G2.explain("the zebu ran")
    assert (unknown.answer, unknown.score) == ("no parse: the grammar lacks 'zebu'", 0)
    pieces = G2.explain("the postman ran to my neighbor")["Largest pieces"]
    assert [row[:3] for row in pieces.rows] == [
        ("[0,3]", "the postman ran", "S"),
        ("[3,6]", "to my neighbor", "PNP"),
    ]
