"""UDPipe 1 as a peer: train it at its defaults, with the dev set for early stopping, and run it.

python benchmarks/udpipe_peer.py TRAIN.conllu DEV.conllu MODEL
"""

import lzma
import sys
from pathlib import Path

from ufal import udpipe


def sentences(path):
    text = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(text.decode())
    found, sentence = udpipe.Sentences(), udpipe.Sentence()
    while reader.nextSentence(sentence):
        found.append(sentence)
        sentence = udpipe.Sentence()
    return found


def train(treebank, dev, model):
    error, default = udpipe.ProcessingError(), udpipe.Trainer.DEFAULT
    data = udpipe.Trainer.train(
        "morphodita_parsito", sentences(treebank), sentences(dev), default, default, default, error
    )
    if error.occurred():
        raise RuntimeError(error.message)
    model.write_bytes(data)


def annotate(model, text):
    loaded, default = udpipe.Model.load(str(model)), udpipe.Pipeline.DEFAULT
    return udpipe.Pipeline(loaded, "tokenize", default, default, "conllu").process(text)


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))
