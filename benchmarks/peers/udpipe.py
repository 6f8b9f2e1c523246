"""UDPipe 1. As a command, it tags and parses a sentence a line.

python -m benchmarks.peers.udpipe MODEL TEXT
"""

import sys
from pathlib import Path

DEFAULT, NONE = "", "none"
UPOS_ONLY = ";".join(
    f"{verb}_{field}=0" for verb in ("use", "provide") for field in ("lemma", "xpostag", "feats")
)
# UPOS and a tree, with models of the default sizes, and one iteration in place of 20 and 10.
BRIEF = NONE, f"iterations=1;{UPOS_ONLY}", "iterations=1"


def _udpipe():
    from ufal import udpipe

    return udpipe


def sentences(text):
    reader = _udpipe().InputFormat.newConlluInputFormat()
    reader.setText(text)
    found, sentence = _udpipe().Sentences(), _udpipe().Sentence()
    while reader.nextSentence(sentence):
        found.append(sentence)
        sentence = _udpipe().Sentence()
    return found


def train(treebank, dev, path, options=(DEFAULT, DEFAULT, DEFAULT)):
    """Train on texts in CoNLL-U, with the options of the tokenizer, the tagger and the parser."""
    error = _udpipe().ProcessingError()
    data = _udpipe().Trainer.train("morphodita_parsito", sentences(treebank), sentences(dev), *options, error)
    if error.occurred():
        raise RuntimeError(error.message)
    path.write_bytes(data)


def load(path):
    return _udpipe().Model.load(str(path))


def parse(model, lines, beam=1):
    """Tag and parse a sentence a line, into CoNLL-U."""
    return _udpipe().Pipeline(model, "horizontal", DEFAULT, f"beam_search={beam}", "conllu").process(lines)


def annotate(model, text, beam=5):
    """Do everything to raw text."""
    return _udpipe().Pipeline(model, "tokenize", DEFAULT, f"beam_search={beam}", "conllu").process(text)


def evaluate(model, treebank):
    """Tag and parse a treebank's words, and return the report."""
    return _udpipe().Evaluator(model, NONE, DEFAULT, "beam_search=1").evaluate(treebank)


if __name__ == "__main__":
    sys.stdout.write(parse(load(sys.argv[1]), Path(sys.argv[2]).read_text("utf-8")))
