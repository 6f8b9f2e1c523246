"""The transition-based parser and grammars. NLTK_DATA must hold NLTK's `treebank` and `large_grammars`."""

import math
import pickle
from functools import partial
from pathlib import Path

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import data, lines_of, made, scratch, text_of, unpacked, write_lines
from benchmarks.peers import udpipe
from benchmarks.race import START, Race
from benchmarks.races.tagging import one_sentence

EWT = "ud/en_ewt-ud-train.conllu"
GUM = "ud/en_gum_open-ud-dev.conllu"
OWLS = Path(__file__).parents[2] / "examples" / "owls.pcfg"
WORDS = ["The", "company", "sold", "it", "."]
CALLS = 200


@made(".model")
def our_parser(path):
    syntagma.Parser.train(data(EWT)).save(path)


@made(".conllu")
def sample(path):
    """One sentence in 32."""
    path.write_text("\n\n".join(text_of(EWT).split("\n\n")[::32]) + "\n\n", "utf-8")


def their_training(path):
    return partial(udpipe.train, sample().read_text("utf-8"), "", path, udpipe.BRIEF)


@made(".udpipe")
def their_parser(path):
    """It is good only for timing. So little data leaves it faster than the whole treebank does."""
    their_training(path)()


@made(".txt")
def gum_lines(path, split):
    write_lines(path, map(" ".join, syntagma.read_tagged(data(GUM.replace("dev", split)))[0]))


def our_parses(beam, threads=1):
    parser = syntagma.load(our_parser())
    return partial(parser.parse_many, lines_of(gum_lines("dev")), beam=beam, threads=threads)


def their_parses(beam):
    def side():
        return partial(udpipe.parse, udpipe.load(their_parser()), gum_lines("dev").read_text("utf-8"), beam)

    return {"UDPipe": side}


def calls(call):
    lines = lines_of(gum_lines("dev"))[:CALLS]
    return lambda: list(map(call, lines))


def their_command(path):
    return {"UDPipe": lambda: python(udpipe.__name__, their_parser(), path())}


@made(".mrg")
def trees(path, first, last):
    """Some of the files of NLTK's sample of the Penn Treebank."""
    from nltk.corpus import treebank

    path.write_text(treebank.raw(treebank.fileids()[first:last]), "utf-8")


@made(".txt")
def atis(path, name):
    import nltk

    path.write_text(nltk.data.load(f"grammars/large_grammars/{name}", "text"), "utf-8")


def their_counting():
    import nltk

    def count(path):
        wrapped = nltk.Tree.fromstring(f"(ALL {path.read_text('utf-8')})")
        rules = [rule for [tree] in wrapped for rule in tree.productions()]
        return nltk.induce_pcfg(nltk.Nonterminal("S"), rules)

    return partial(count, trees(0, 179))


@made(".model")
def our_grammar(path):
    syntagma.Grammar.train(trees(0, 179)).save(path)


@made(".pickle")
def their_grammar(path):
    import nltk

    path.write_bytes(pickle.dumps(nltk.PCFG.fromstring(str(syntagma.load(our_grammar())))))


def their_load():
    import nltk  # noqa: F401, so that it is not timed

    return partial(pickle.loads, their_grammar().read_bytes())


def our_load():
    """A grammar is laid out for the chart at its first parse."""
    return lambda: syntagma.load(our_grammar()).parse("Yes")


@made(".pcfg")
def small_grammar(path):
    syntagma.load(OWLS).export(path)


@made(".txt")
def owls(path):
    write_lines(path, ["owls watch mice with lanterns"])


def our_call(method, *arguments):
    return partial(getattr(syntagma.load(our_grammar()), method), WORDS, *arguments)


def their_best():
    import nltk

    return partial(nltk.ViterbiParser(their_load()(), max_time=None).parse_all, WORDS)


def log_probability(parses):
    return math.log10(parses[0].prob() if hasattr(parses[0], "prob") else parses[0].probability)


def atis_cases():
    """Return ATIS's test sentences, each with its number of parses."""
    cases = (line.partition(" : ") for line in lines_of(atis("atis_sentences.txt")))
    return [(words.split(), int(count)) for count, _, words in cases if count.isdecimal()]


def atis_sentences():
    return [words for words, count in atis_cases() if count][:10]


def our_counts():
    grammar, sentences = syntagma.Grammar.read(atis("atis.cfg")), atis_sentences()
    return lambda: sum(map(grammar.count, sentences))


def their_counts(name):
    def side():
        import nltk

        parser = getattr(nltk, name)(nltk.CFG.fromstring(atis("atis.cfg").read_text("utf-8")))
        sentences = atis_sentences()
        return lambda: sum(len(parser.parse_all(words)) for words in sentences)

    return side


def their_reading():
    import nltk

    return lambda: nltk.CFG.fromstring(atis("atis.cfg").read_text("utf-8"))


def held_out_sentences():
    from syntagma.grammar.training import bare

    return [bare(tree).words for tree in syntagma.read_trees(trees(179, 199))]


RACES = [
    Race(
        "Train a parser on 6,600 words",
        lambda: partial(syntagma.Parser.train, sample(), threads=1),
        {"UDPipe, 1 iteration": lambda: their_training(scratch("model"))},
    ),
    Race("Tag and parse 16,000 words", lambda threads: our_parses(1, threads), their_parses(1)),
    Race("The same with a beam of 5", lambda: our_parses(5), their_parses(5)),
    Race(
        "Tag and parse 16,000 words",
        lambda: cli("parse", our_parser(), gum_lines("dev")),
        their_command(partial(gum_lines, "dev")),
        limit=START,
    ),
    Race(
        "Tag and parse one sentence",
        lambda: calls(syntagma.load(our_parser()).parse),
        {"UDPipe": lambda: calls(partial(udpipe.parse, udpipe.load(their_parser())))},
        CALLS,
    ),
    Race(
        "Tag and parse one sentence",
        lambda: cli("parse", our_parser(), one_sentence()),
        their_command(one_sentence),
        limit=START,
    ),
    Race(
        "Evaluate a parser on 16,000 words",
        lambda: partial(syntagma.load(our_parser()).evaluate, unpacked(GUM), threads=1),
        {"UDPipe": lambda: partial(udpipe.evaluate, udpipe.load(their_parser()), text_of(GUM))},
    ),
    Race(
        "Load a parser",
        lambda: partial(syntagma.load, our_parser()),
        {"UDPipe": lambda: partial(udpipe.load, their_parser())},
    ),
    Race(
        "Count a PCFG from 3,700 trees",
        lambda: partial(syntagma.Grammar.train, trees(0, 179), markov=None, parents=0, unknown=False),
        {"NLTK": their_counting},
    ),
    Race(
        "Best parse of 5 words, with 28,000 rules",
        lambda: our_call("best", 1),
        {"NLTK": their_best},
        judge=("log10 P", log_probability),
    ),
    Race(
        "Best parse of 5 words, with 10 rules",
        lambda: cli("parse", small_grammar(), owls()),
        {"NLTK": lambda: python("benchmarks.peers.nltk_parser", small_grammar(), owls())},
        limit=START,
    ),
    Race(
        "Count the parses of 10 sentences, with ATIS",
        our_counts,
        {
            f"NLTK's `{name}`": their_counts(name)
            for name in ("LeftCornerChartParser", "IncrementalLeftCornerChartParser")
        },
        judge=("parses", float),
    ),
    Race(
        "Read its 5,500 rules",
        lambda: partial(syntagma.Grammar.read, atis("atis.cfg")),
        {"NLTK": their_reading},
    ),
    Race("Load a trained grammar", our_load, {"NLTK, pickled": their_load}),
    Race(
        "Evaluate a grammar on 245 trees",
        lambda: partial(syntagma.load(our_grammar()).evaluate, trees(179, 199), threads=1),
        {
            "our `parse_many`": lambda: partial(
                syntagma.load(our_grammar()).parse_many, held_out_sentences(), threads=1
            )
        },
        target=0.8,
    ),
    Race(
        "Explain a parse of 5 words",
        lambda: our_call("explain"),
        {"our `parse`": lambda: our_call("parse")},
        target=0.02,
    ),
]
