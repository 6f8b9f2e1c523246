"""UDPipe 1 as a peer: train it at its defaults, with the dev set for early stopping, and run it.

python benchmarks/udpipe_peer.py TRAIN.conllu DEV.conllu MODEL
"""

import lzma
import sys
import time
from pathlib import Path

from ufal import udpipe


def read(path):
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).decode()


def sentences(text):
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(text)
    found, sentence = udpipe.Sentences(), udpipe.Sentence()
    while reader.nextSentence(sentence):
        found.append(sentence)
        sentence = udpipe.Sentence()
    return found


def fit(treebank, dev, model, options):
    """`options` are those of the tokenizer, the tagger and the parser."""
    error = udpipe.ProcessingError()
    data = udpipe.Trainer.train("morphodita_parsito", sentences(treebank), sentences(dev), *options, error)
    if error.occurred():
        raise RuntimeError(error.message)
    model.write_bytes(data)


def train(treebank, dev, model):
    fit(read(treebank), read(dev), model, [udpipe.Trainer.DEFAULT] * 3)


def train_for_speed(treebank, folder):
    """Return a tagger of UPOS and a parser that are good only for timing, and keep them in a folder.

    They have the default sizes, but one iteration each. The tagger sees all the sentences, since unknown
    words slow it. The parser sees an eighth, since its work for each word is fixed.
    """
    tagger, parser, text = folder / "tagger.udpipe", folder / "parser.udpipe", read(treebank)
    fields = ("lemma", "xpostag", "feats")
    brief = ";".join(
        ["iterations=1", *(f"{verb}_{field}=0" for verb in ("use", "provide") for field in fields)]
    )
    if not tagger.exists():
        fit(text, "", tagger, ["none", brief, "none"])
    if not parser.exists():
        fit("\n\n".join(text.split("\n\n")[::8]) + "\n\n", "", parser, ["none", brief, "iterations=1"])
    return tagger, parser


def parse(models, lines, beam):
    """Tag and parse a sentence a line. Return the CoNLL-U, and the processor's seconds without loading."""
    tagger, parser = (udpipe.Model.load(str(model)) for model in models)
    start = time.process_time()
    tagged = udpipe.Pipeline(tagger, "horizontal", udpipe.Pipeline.DEFAULT, "none", "conllu").process(lines)
    parsed = udpipe.Pipeline(parser, "conllu", "none", f"beam_search={beam}", "conllu").process(tagged)
    return parsed, time.process_time() - start


def annotate(model, text):
    loaded, default = udpipe.Model.load(str(model)), udpipe.Pipeline.DEFAULT
    return udpipe.Pipeline(loaded, "tokenize", default, default, "conllu").process(text)


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))
