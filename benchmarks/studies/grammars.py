"""The chart parser beside NLTK's, on one core. About a minute and a half.

    python benchmarks/grammars.py [best] [count] [accuracy]

NLTK_DATA must hold NLTK's `treebank` and `large_grammars`. Times are CPU seconds, with the grammar loaded.
NLTK refuses files that are hard links or writable by others, as conda installs them, so give it a copy.
"""

import math
import sys
import time
from fractions import Fraction

import nltk
from harness import report

import syntagma
from syntagma.formats.brackets import parse_trees
from syntagma.formats.grammars import Rule, Terminal
from syntagma.grammar.training import bare


def timed(function, *arguments, repeats=1):
    """Return the result, and the mean CPU time that it took."""
    start = time.process_time()
    for _ in range(repeats):
        result = function(*arguments)
    return result, (time.process_time() - start) / repeats


def treebank(first, last):
    files = nltk.corpus.treebank.fileids()[first:last]
    return parse_trees(nltk.corpus.treebank.raw(files))


def best(lengths=(5, 10, 17)):
    """The plain grammar of the whole sample, function tags and all, on its first sentence of each length."""
    trees = nltk.corpus.treebank.parsed_sents()
    theirs = nltk.induce_pcfg(nltk.Nonterminal("S"), [rule for tree in trees for rule in tree.productions()])
    rules = [
        Rule(
            str(rule.lhs()),
            tuple(Terminal(x) if isinstance(x, str) else str(x) for x in rule.rhs()),
            Fraction(rule.prob()),
        )
        for rule in theirs.productions()
    ]
    ours, peer = syntagma.Grammar(rules, "S"), nltk.ViterbiParser(theirs, max_time=None)
    report("best: rules", len(rules))
    ours.parse(trees[0].leaves())  # lays out the grammar, and loads the kernels
    for length in lengths:
        words = next(tree.leaves() for tree in trees if len(tree.leaves()) == length and tree.label() == "S")
        [found], our_time = timed(ours.best, words, 1, repeats=50)
        [expected], their_time = timed(lambda words=words: list(peer.parse(words)))
        assert math.isclose(found.probability, expected.prob(), rel_tol=1e-9)
        report(f"best of {length} words: ms", our_time * 1000)
        report(f"best of {length} words: the peer's", their_time * 1000)
        report(f"best of {length} words: times the peer", their_time / our_time, at_least=1000)


def count():
    """ATIS's test sentences, which come with their counts. NLTK's left-corner parsers are its fastest."""
    text, tests = (
        nltk.data.load(f"grammars/large_grammars/{name}", "text")
        for name in ("atis.cfg", "atis_sentences.txt")
    )
    ours, theirs = syntagma.Grammar.from_text(text), nltk.CFG.fromstring(text)
    peers = nltk.LeftCornerChartParser(theirs), nltk.IncrementalLeftCornerChartParser(theirs)
    cases = nltk.parse.util.extract_test_sentences(tests)
    assert all(ours.count(words) == expected for words, expected in cases)
    sentences = [words for words, _ in cases if not ours.unknown_words(words)]
    counts, our_time = timed(lambda: list(map(ours.count, sentences)), repeats=50)
    filling = listing = 0
    for words, number in zip(sentences, counts, strict=True):
        chart, seconds = min((timed(peer.chart_parse, words) for peer in peers), key=lambda run: run[1])
        trees, more = timed(lambda chart=chart: list(chart.parses(theirs.start())))
        assert len(trees) == number
        filling, listing = filling + seconds, listing + more
    report(f"count: ms for {len(sentences)} sentences", our_time * 1000)
    report("count: the peer's, only to fill its charts", filling * 1000)
    report("count: the peer's, to count too", (filling + listing) * 1000)
    report("count: times the peer's filling", filling / our_time, at_least=50)
    report("count: times the peer's counting", (filling + listing) / our_time, at_least=50)


def accuracy():
    """Train on the sample's first 179 files, and score the last 20."""
    train, dev = treebank(0, 179), treebank(179, 199)
    words = sum(len(bare(tree).words) for tree in dev)
    for name, options in ("plain rules", {"markov": None, "parents": 0}), ("defaults", {}):
        grammar, training = timed(lambda options=options: syntagma.Grammar.train(train, **options))
        grammar.parse(bare(train[0]).words)
        scores, parsing = timed(lambda grammar=grammar: grammar.evaluate(dev, threads=1))
        report(f"{name}: F1 on {len(dev)} sentences", 100 * scores["f1"])
        report(f"{name}: with no parse", scores["unparsed"])
        report(f"{name}: seconds to train", training)
        report(f"{name}: words/s", words / parsing)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("best", "count", "accuracy"):
        {"best": best, "count": count, "accuracy": accuracy}[part]()
