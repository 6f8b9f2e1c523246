"""Grammars as people write, train, score and use them."""

import json
import math
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from cases.grammar import TREES
from syntagma import Grammar
from syntagma.formats.brackets import Tree, holds_trees, parse_trees
from syntagma.formats.grammars import Rule, Terminal
from syntagma.metrics.brackets import bracket_scores

EXAMPLES = Path(__file__).parents[1] / "examples"
OWLS = EXAMPLES / "owls.pcfg"


@pytest.mark.parametrize(
    "text",
    [
        "S->N' V\nN'->'owls'|\"mice\"\nV->\"don't\" 'hunt'",
        "S --> N' V  # a comment\nN' --> ‘owls’\n   | “mice”\nV → \"don't hunt\"",
        "owls, mice : N'\ndon't hunt: V\nS ⟶ N' \\\n V",
        "% start S\nV ::= \"don't\" 'hunt'; N' -> 'owls'; S -> N' V;\n'mice' : N' # again\nmice : N'",
        "S → N' V; N' → owls | mice. # no quotes\ndon't hunt : V.",
        "S -> N' V.\nowls,mice : N'; don't hunt : V;",
        "Grammar with 3 productions (start state = S)\n V -> \"don't hunt\".\n S -> N' V\nowls, mice : N'",
    ],
)
def test_notations(text):
    grammar = Grammar.from_text(text)
    assert grammar.start == "S"
    assert sorted(map(str, grammar.rules)) == [
        "N' -> 'mice'",
        "N' -> 'owls'",
        "S -> N' V",
        "V -> \"don't\" 'hunt'",
    ]


@pytest.mark.parametrize(
    ("text", "sentence", "count"),
    [
        ("S → S S | ( S ) | ( )", "( ) ( ) ( )", 2),
        ("S -> a S b | epsilon", "a a b b", 1),
        ("E -> E + E | E * E | id", "id + id * id", 2),
        ("S --> NP VP; NP --> John | the dog; VP --> runs.", "John runs", 1),
        ("NP -> NP with NP\nowls, mice : NP", "owls with mice with owls", 2),
        ("S -> 名 動\n名 -> 猫\n動 -> 走る", "猫 走る", 1),
        ("s -> np | adj\nowls : np", "adj", 0),
        ("S -> 'owls' | mice", "mice", 0),
    ],
)
def test_words_need_no_quotes_if_none_has_them(text, sentence, count):
    grammar = Grammar.from_text(text)
    assert grammar.count(sentence) == Grammar.from_text(str(grammar)).count(sentence) == count


def test_a_grammar_with_no_words_parses_tags(invoke, tmp_path):
    """Worked examples 25, 27 and 28, with G1 as it is printed."""
    (path := tmp_path / "g1.txt").write_text(
        "S → NP VP; NP → NN; NP → Det NN; NN → N; NN → NN NN; NN → NN PNP; PNP → Prep NP; "
        "VP → V; VP → Adv V.",
        encoding="utf-8",
    )
    tags = "N N N N N V\nDet N N Prep N Adv V\nN V Det N\n"
    assert invoke("parse", path, "--count", stdin=tags).stdout == "14\n2\n0\n"
    grammar = syntagma.load(path)
    assert [grammar.info()[key] for key in ("nonterminals", "rules", "dead")] == [10, 9, []]
    assert Counter(len(rule.body) for rule in grammar.chomsky().rules) == {1: 8, 2: 8}


def test_a_file_from_windows(tmp_path):
    (tmp_path / "OWLS.PCFG").write_bytes(OWLS.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert syntagma.load(tmp_path / "OWLS.PCFG").rules == syntagma.load(OWLS).rules


def test_accents_match_however_they_are_composed():
    assert Grammar.from_text("S -> 'cafe\u0301' 'th\u00e9'").count("caf\u00e9 the\u0301") == 1


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("S -> A\nA B", "has no arrow"),
        ("S -> A\nA B -> 'x'", "left of the arrow"),
        ("S -> A\n-> 'x'", "left of the arrow"),
        ("S -> A\nA -> 'x", "has no partner"),
        ("S -> A\nA -> x'", "neither a quoted word"),
        ("S -> A\nA -> B -> 'x'", "second arrow"),
        ("S -> A\nA -> (B) 'x'", "no part of a rule"),
        ("S -> A\nA -> B, C", "no part of a rule"),
        ("S -> A\nx : A B", "not a list of tags"),
        ("S -> A\na : A, b : A", "second colon"),
        ("S -> Det\nDet : a, my", "Det is a tag in the rules.*Write a : Det"),
        ("S -> A\nA -> a 0.5 | b 0.5", "round a probability"),
        ("S -> A\nA -> 'x' // a comment", "no part of a rule"),
        ("x : A\nS -> ( A ) A", "neither a quoted word"),
        ("S -> A\n%start T", "T has no rules"),
        ("S -> 'x' [0.7]\nS -> 'y' [0.4]", "of S come to 1.1 here"),
        ("S -> A [1]\nA -> 'x' [1.5]", "above 1"),
        ("S -> A [1]\nA -> 'x' [-0.5]", "not a probability"),
        ("S -> A [1]\nA -> 'x' [1/0]", "not a probability"),
        ("S -> A [1]\nA -> 'x'", "has no probability"),
        ("S -> A [1]\nA -> 'x' [0.5] 'y' [0.5]", "goes on after"),
        ("S -> 'x' [0.5]\nS -> 'x' [0.5]", "on line 1 too"),
        ("S -> A\nA[SEM=<dog(x)>] -> 'x'", "cannot be read"),
        ("A[N=z] -> 'x'\nA[N=[S=?n]] -> A[N=?n]", "no finite expansion"),
        ("A -> 'x'\nS[X=?n,Y=?n] -> A[X=?n]", "no single value"),
    ],
)
def test_a_fault_gets_its_line_and_cause(rules, cause):
    with pytest.raises(syntagma.FormatError, match=f"^g.cfg:2: .*{cause}"):
        Grammar.from_text(rules, "g.cfg")


def test_rounded_probabilities_may_pass_one_by_a_little():
    assert Grammar.from_text("S -> 'a' [0.667] | 'b' [0.167] | 'c' [0.167]").probability("b") == 0.167


PIECES = [
    "S",
    "A",
    "A[F=?x]",
    "/",
    "'a'",
    "'",
    " ",
    " -> ",
    "|",
    "[0.5]",
    "[",
    "]",
    "\n",
    ":",
    ";",
    ",",
    "#",
    "\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_grammar_or_a_clear_error(text):
    try:
        grammar = Grammar.from_text(f"S -> {text}")
    except syntagma.FormatError as error:
        assert 1 <= error.line <= text.count("\n") + 2
    else:
        assert Grammar.from_text(str(grammar)).count("a") == grammar.count("a")


NAMES = st.text("aB1_-,$'#|[]:^<>é→", min_size=1, max_size=4)


@given(NAMES, NAMES, NAMES)
def test_any_symbols_survive_export_and_nltk_reads_them(first, second, word):
    half = Fraction(1, 2)
    grammar = Grammar([Rule(first, (second, second), half), Rule(second, (Terminal(word),), half)], first)
    tree = Tree(first, (Tree(second, (word,)),) * 2)
    assert Grammar.from_text(str(grammar)).best([word, word], 5) == [(tree, pytest.approx(math.log(1 / 8)))]
    assert len(nltk.CFG.fromstring(str(grammar).replace("[0.5]", "")).productions()) == 2


def test_info_names_unreachable_and_dead_symbols():
    info = Grammar.from_text("S -> A | Loop | Typo\nA -> 'a'\nLoop -> Loop 'a'\nLost -> A").info()
    assert (info["unreachable"], info["dead"]) == (["Lost"], ["Loop", "Typo"])


def test_number_agreement():
    """Worked example 26."""
    grammar = syntagma.load(EXAMPLES / "agreement.fcfg")
    assert grammar.info()["syntactic_rules"] == 20
    assert all(map(grammar.accepts, ["this owl hunts", "barns owl hunts", "owl near barns hunts"]))
    assert not any(map(grammar.accepts, ["this owl hunt", "owl near barns hunt"]))


def test_features_give_the_counts_of_nltk():
    text = """
    %start S
    S[-INV] -> NP[AGR=?a] VP[AGR=?a]
    S[+INV] -> NP S[-INV]/NP
    S[-INV]/?x -> NP[AGR=?a] VP[AGR=?a]/?x
    NP[AGR=?a] -> D[AGR=?a] N[AGR=?a] | N[AGR=?a]
    VP[AGR=?a] -> V[AGR=?a] NP
    VP[AGR=?a]/?x -> V[AGR=?a] NP/?x
    NP/NP ->
    D[AGR=[NUM=sg]] -> 'a'
    N[AGR=[PER=3]] -> 'fish'
    N[AGR=[PER=1, NUM=pl]] -> 'we'
    V[AGR=[NUM=pl]] -> 'eat'
    """
    ours, theirs = (
        Grammar.from_text(text),
        nltk.FeatureChartParser(nltk.grammar.FeatureGrammar.fromstring(text)),
    )
    nouns = ["fish", "a fish", "we", "a we"]
    sentences = [f"{a} {b} {c}".split() for a, b in product(nouns, repeat=2) for c in ["eat"]]
    sentences += [f"{a} eat {b}".split() for a, b in product(nouns, repeat=2)]
    counts = list(map(ours.count, sentences))
    assert set(counts) == {0, 1}
    assert counts == [len(list(theirs.parse(sentence))) for sentence in sentences]
    assert ours.parse("fish we eat").label == "S[+INV]"


def test_samples_follow_the_probabilities():
    grammar = Grammar.from_text("S -> S S [0.6] | 'a' [0.3] | 'b' [0.1]")  # most derivations never end
    drawn = Counter(" ".join(tree.words) for tree in grammar.sample(2000, length=2, seed=1))
    mass = sum(map(grammar.probability, drawn))
    assert len(drawn) == 6
    assert {s: n / 2000 for s, n in drawn.items()} == {
        s: pytest.approx(grammar.probability(s) / mass, abs=0.03) for s in drawn
    }
    assert grammar.sample(5, seed=3) == grammar.sample(5, seed=3) != grammar.sample(5, seed=4)
    with pytest.raises(syntagma.SyntagmaError, match="derives no sentence"):
        Grammar.from_text("S -> S 'a'").sample()


LEAVES = st.text("ab#%*,'", min_size=1, max_size=3)


@given(st.recursive(LEAVES, lambda below: st.builds(Tree, LEAVES, st.lists(below, max_size=3).map(tuple))))
def test_trees_read_back(child):
    tree = Tree("S", (child,))
    assert parse_trees(f"# two\n{tree}\n\n( {str(tree).replace(' ', chr(10))} )") == [tree, tree]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S a)\n(S (A a)\n(S b)", ":2: .*never closed"),
        ("(S a)\n(S a))", ":2: .*closes nothing"),
        ("( (S (A a)\n( (S b) )", ":2: .*began on line 1"),
        ("owls hunt", ":1: 'owls' is in no tree"),
        ("(S a)\n()", ":2: .*empty"),
    ],
)
def test_faults_in_trees(text, message):
    with pytest.raises(syntagma.FormatError, match=message):
        parse_trees(text)


def test_a_plain_grammar_is_that_of_nltk():
    trees = list(map(nltk.Tree.fromstring, TREES[:3]))
    theirs = nltk.induce_pcfg(nltk.Nonterminal("S"), [rule for tree in trees for rule in tree.productions()])
    ours = Grammar.train(trees, markov=None, parents=0, unknown=False)
    assert set(nltk.PCFG.fromstring(str(ours)).productions()) == set(theirs.productions())
    words = ["the", "old", "owl", "sees", "Ada", "in", "the", "barn"]
    [expected], [found] = nltk.ViterbiParser(theirs).parse(words), ours.best(words, 1)
    assert [found.tree] == parse_trees(expected.pformat())
    assert found.probability == pytest.approx(expected.prob(), rel=1e-9, abs=0)


@pytest.mark.parametrize(("markov", "parents"), list(product([0, 1, 2, None], [0, 1, 2])))
def test_trees_come_back_without_annotations(markov, parents):
    grammar = Grammar.train(TREES, markov=markov, parents=parents)
    totals = Counter()
    for rule in grammar.rules:
        totals[rule.head] += rule.probability
    assert set(totals.values()) == {1}
    for form in grammar, Grammar.from_text(str(grammar)):
        assert [str(form.parse(tree.words)) for tree in parse_trees(" ".join(TREES))] == TREES


def test_markovisation_generalises_and_parents_discriminate():
    trees = ["(NP (D a) (A big) (A old) (A grey) (N owl))"]
    assert Grammar.train(trees, markov=1, unknown=False).accepts("a big big old old grey owl")
    assert not Grammar.train(trees, markov=None, unknown=False).accepts("a big big old old grey owl")
    trees = ["(S (NP (Nom I)) (VP (V see) (NP (Acc me))))"]
    assert Grammar.train(trees, parents=0, unknown=False).accepts("me see I")
    assert not Grammar.train(trees, parents=1, unknown=False).accepts("me see I")


def test_a_small_treebank_is_not_split_by_parents():
    trees = ["(S (NP (D the) (N dog)) (VP (V sees) (NP (N cats))))"]
    assert Grammar.train(trees).accepts("cats sees the dog")


def test_only_common_closed_tags_know_their_parent():
    grammar = Grammar.train([f"(S (NP (D the) (N noun{number})))" for number in range(400)])
    assert {"D^NP", "N"} <= {rule.head for rule in grammar.rules}
    assert str(grammar.parse("the owl")) == "(S (NP (D the) (N owl)))"


def test_unknown_words_are_tagged_by_their_spelling():
    stems = [f"{letter}orp" for letter in "bcdfghjklmnp"]
    grammar = Grammar.train(
        [f"(S ({tag} {stem}{end}))" for stem in stems for tag, end in (("V", "ed"), ("N", "s"))]
    )
    assert [str(grammar.parse(word)) for word in ("zinged", "zings")] == ["(S (V zinged))", "(S (N zings))"]
    assert grammar.accepts("42") and grammar.count("borps") == 1
    assert all("<unk" not in str(tree) for tree in grammar.sample(30))


def test_bracket_scores_follow_evalb():
    gold = parse_trees(
        "(TOP (S (NP-SBJ (-NONE- *)) (VP (VB look) (PRT (RP up)) (NP (NP (DT the) (NN word)))) (. .)))"
        "(S (NP (N owls)) (VP (V hunt)))"
    )
    [guess] = parse_trees("(S (VP (VB look) (X (ADVP (RB up)) (DT the)) (NP (NN word) (. .))))")
    alone = bracket_scores(gold[:1], [guess])  # of S, VP, ADVP and two NPs, the first three are found
    assert [alone[key] for key in ("precision", "recall", "crossing", "tag_accuracy")] == [
        3 / 5,
        3 / 5,
        1,
        3 / 4,
    ]
    both = bracket_scores(gold, [guess, None])
    assert (both["recall"], both["unparsed"], both["parsed"]["recall"]) == (3 / 8, 1, 3 / 5)
    assert bracket_scores(gold, gold)["exact_match"] == 1


def test_compare_takes_trees_and_failed_parses(invoke, tmp_path):
    gold, guess = tmp_path / "gold.txt", tmp_path / "guess.txt"
    gold.write_text("( (S (NP (N owls))\n  (VP (V hunt))) )\n\n" * 3)
    guess.write_text("\n(S (NP (N owls)) (V hunt))\n(())\n")
    scores = json.loads(invoke("compare", gold, guess, "--format", "json").stdout)
    assert (scores["unparsed"], scores["precision"], scores["recall"]) == (2, 1, 2 / 9)
    assert syntagma.compare_trees(gold, gold)["f1"] == 1
    for text, cause in [("(S owls hunt)\n", "3 gold trees and 1"), ("(S owls fly)\n" * 3, "2 of sentence 1")]:
        guess.write_text(text)
        with pytest.raises(syntagma.SyntagmaError, match=cause):
            invoke("compare", gold, guess)


@pytest.mark.parametrize(
    "text", ["(\tPUNCT\n(\tPUNCT\n", "( O\nsic O\n) O", "(/P sic/X )/P", "(a b) c\tspam"]
)
def test_tags_and_labels_are_not_taken_for_trees(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert not holds_trees(tmp_path / "file")


def test_parse_reports_what_it_cannot_parse_and_goes_on(invoke):
    lines = "owls hunt mice\nowls fly\n\n" + "owls " * 501 + "\nmice hunt owls with lanterns\n"
    result = invoke("parse", OWLS, stdin=lines)
    assert result.stdout.split("\n")[:4] == ["(S (NP owls) (VP (V hunt) (NP mice)))", "", "", ""]
    assert (result.exit_code, result.stdout.count("\n"), result.stdout.count("(S")) == (1, 5, 2)
    assert "input:2: no parse; the grammar lacks 'fly'" in result.stderr
    assert "input:4: a sentence has 501 words" in result.stderr
    assert invoke("parse", OWLS, "--count", stdin=lines).stdout == "1\n0\n0\n\n2\n"


def test_a_word_without_quotes_is_pointed_out(invoke, tmp_path):
    (tmp_path / "g.cfg").write_text("S -> owls 'hunt'")
    for options in [], ["--count"]:
        assert (
            "lacks 'owls'. Put quotes"
            in invoke("parse", tmp_path / "g.cfg", *options, stdin="owls hunt").stderr
        )


def test_parse_lists_trees(invoke, tmp_path):
    result = invoke("parse", OWLS, "--all", stdin="owls watch mice with lanterns\nowls\n")
    assert [line.partition("\t")[2] for line in result.stdout.split("\n")] == [
        "0.00252",
        "0.00168",
        "",
        "",
        "",
    ]
    assert result.exit_code == 0
    (cycle := tmp_path / "cycle.cfg").write_text("S -> S | 'a'")
    assert invoke("parse", cycle, "--count", stdin="a").stdout == "inf\n"
    assert invoke("parse", cycle, "--best", 2, stdin="a").stdout == "(S a)\n(S (S a))\n\n"
    assert "infinitely many" in invoke("parse", cycle, "--all", stdin="a").stderr
    assert invoke("parse", cycle, "--count", "--best", 2).exit_code == 2


def test_train_evaluate_export_and_score(invoke, tmp_path):
    trees, model, normal = tmp_path / "trees.mrg", tmp_path / "model", tmp_path / "normal.pcfg"
    trees.write_text("\n".join(f"( {tree.replace('(S (NP', '(S (NP-SBJ-1')} )" for tree in TREES))
    assert "1.0000" in invoke("train", "grammar", trees, "--dev", trees, "-o", model).stderr
    assert syntagma.load(model).rules == Grammar.train(TREES).rules
    assert json.loads(invoke("evaluate", model, trees, "--format", "json").stdout)["f1"] == 1
    invoke("export", model, "--cnf", "-o", normal)
    scores = [invoke("score", path, stdin="Ada sees the zebu\nthe the\n").stdout for path in (model, normal)]
    assert scores[0] == scores[1] and scores[0].endswith("\n-inf\n") and "inf" not in scores[0][:9]


def test_generate_and_rerank(invoke):
    path = EXAMPLES / "agreement.fcfg"
    grammar = syntagma.load(path)
    lines = invoke("generate", path, "-n", 5, "--length", 8).stdout.splitlines()
    assert len(lines) == 5 and all(map(grammar.accepts, lines))
    heard = [("a", -1.0, "these owl hunts"), ("a", -2.0, "this owl hunts"), ("a", -3.0, "these owls hunt")]
    assert syntagma.rerank(grammar, heard, scale="log").texts == {"a": "this owl hunts"}


def test_crossing_brackets_are_those_of_the_definition():
    rng = random.Random(0)

    def drawn(start, end, spans):
        if end - start == 1:
            return "(N owl)"
        spans.append((start, end))
        cuts = sorted({start, end, *rng.choices(range(start + 1, end), k=2)})
        return f"(X {' '.join(drawn(a, b, spans) for a, b in pairwise(cuts))})"

    for words in [*range(2, 12)] * 20:
        gold, guess = [], []
        trees = [parse_trees(drawn(0, words, spans)) for spans in (gold, guess)]
        expected = sum(any(a < c < b < d or c < a < d < b for c, d in gold) for a, b in guess)
        assert syntagma.bracket_scores(*trees)["crossing"] == expected
