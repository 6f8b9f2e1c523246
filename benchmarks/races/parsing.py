"""The transition-based parser and grammars. NLTK_DATA must hold NLTK's `treebank` and `large_grammars`."""

import math
import pickle
from functools import partial

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import data, lines_of, made, scratch, text_of, unpacked, write_lines
from benchmarks.peers import udpipe
from benchmarks.race import START, Race
from benchmarks.races.tagging import one_sentence

EWT, LATIN = "ud/en_ewt-ud-train.conllu", "ud/la_circse-ud-train.conllu"
GUM = "ud/en_gum_open-ud-dev.conllu"
CALLS = 200


@made(".model")
def our_parser(path):
    syntagma.Parser.train(data(EWT)).save(path)


@made(".udpipe")
def their_parser(path):
    """Good only for timing. It sees one sentence in 32, which leaves it faster than when it sees them all."""
    udpipe.train("\n\n".join(text_of(EWT).split("\n\n")[::32]) + "\n\n", "", path, udpipe.BRIEF)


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


def induced(path):
    """Read trees and count their rules, as they are."""
    import nltk
    from nltk.corpus.reader.util import read_sexpr_block

    with nltk.data.SeekableUnicodeStreamReader(path.open("rb"), "utf-8") as file:
        texts = [text for block in iter(partial(read_sexpr_block, file), []) for text in block]
    read = partial(nltk.Tree.fromstring, remove_empty_top_bracketing=True)
    return nltk.induce_pcfg(
        nltk.Nonterminal("S"), [rule for text in texts for rule in read(text).productions()]
    )


def their_training():
    import nltk  # noqa: F401, so that it is not timed

    return partial(induced, trees(0, 179))


@made(".model")
def our_grammar(path):
    syntagma.Grammar.train(trees(0, 179)).save(path)


@made(".pcfg")
def written_grammar(path):
    syntagma.load(our_grammar()).export(path)


@made(".pickle")
def their_grammar(path):
    import nltk

    path.write_bytes(pickle.dumps(nltk.PCFG.fromstring(written_grammar().read_text("utf-8"))))


def their_load():
    import nltk  # noqa: F401, so that it is not timed

    return lambda: pickle.loads(their_grammar().read_bytes())


@made(".txt")
def known_sentence(path):
    write_lines(path, ["The company said it expects to sell the unit ."])


def our_best():
    grammar, words = syntagma.load(our_grammar()), known_sentence().read_text("utf-8").split()
    return lambda: grammar.best(words, 1)[0].probability


def their_best():
    import nltk

    parser = nltk.ViterbiParser(their_load()(), max_time=None)
    words = known_sentence().read_text("utf-8").split()
    return lambda: parser.parse_one(words).prob()


def atis_sentences():
    """The first 20 that have a parse."""
    cases = (line.partition(" : ") for line in lines_of(atis("atis_sentences.txt")))
    return [words.split() for count, _, words in cases if count.isdecimal() and int(count)][:20]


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


def our_short_calls(method):
    grammar = syntagma.load(our_grammar())
    return partial(getattr(grammar, method), known_sentence().read_text("utf-8"))


RACES = [
    Race(
        "Train a parser on 12,000 words of Latin",
        lambda: partial(syntagma.Parser.train, unpacked(LATIN), threads=1),
        {
            "UDPipe, 1 iteration": lambda: partial(
                udpipe.train, text_of(LATIN), "", scratch("model"), udpipe.BRIEF
            )
        },
    ),
    Race("Tag and parse 28,000 words", lambda threads: our_parses(1, threads), their_parses(1)),
    Race("The same with a beam of 5", lambda: our_parses(5), their_parses(5)),
    Race(
        "Tag and parse 28,000 words",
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
        "Evaluate a parser on 28,000 words",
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
        {"NLTK": their_training},
    ),
    Race("Best parse of 10 words", our_best, {"NLTK": their_best}, judge=("log10 P", math.log10)),
    Race(
        "Best parse of 10 words",
        lambda: cli("parse", written_grammar(), known_sentence()),
        {"NLTK": lambda: python("benchmarks.peers.nltk_parser", written_grammar(), known_sentence())},
    ),
    Race(
        "Count the parses of 20 sentences, with ATIS",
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
    Race(
        "Load a trained grammar", lambda: partial(syntagma.load, our_grammar()), {"NLTK, pickled": their_load}
    ),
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
        "Explain a parse of 10 words",
        lambda: our_short_calls("explain"),
        {"our `parse`": lambda: our_short_calls("parse")},
        target=0.02,
    ),
]
