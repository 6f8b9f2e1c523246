"""python-crfsuite, with the same features as syntagma's built-in templates.

    python -m benchmarks.peers.crfsuite train DATA MODEL
    python -m benchmarks.peers.crfsuite tag MODEL TEXT

Features are lists of strings, which python-crfsuite takes faster than dictionaries, and each word
type is described only once.
"""

import re
import sys
from functools import cache
from pathlib import Path

import pycrfsuite

CLASSES = str.maketrans(
    {
        code: "X" if c.isupper() else "x" if c.isalpha() else "d"
        for code in range(0x250)
        if (c := chr(code)).isalnum()
    }
)
RUNS = re.compile(r"(?<=XX)X+|(?<=xx)x+|(?<=dddd)d+")
EDGE = [], ["-edge"], ["+edge"], "", ""


def describe(word):
    """Return a word's own features, those that it gives its neighbours, and the parts of joint ones."""
    lower, shape = word.lower(), RUNS.sub("", word.translate(CLASSES))
    own = [
        *("bias", "w=" + word, "l=" + lower, "h=" + shape),
        *("p1=" + lower[:1], "p3=" + lower[:3], "p4=" + lower[:4]),
        *("s1=" + lower[-1:], "s2=" + lower[-2:], "s3=" + lower[-3:], "s4=" + lower[-4:], "s5=" + lower[-5:]),
    ]
    return own, ["-l=" + lower, "-s=" + lower[-2:]], ["+l=" + lower, "+s=" + lower[-2:]], lower, shape[:1]


def features(sentences):
    """Yield the features of each sentence's words."""
    described = cache(describe)
    for words in sentences:
        padded = [EDGE, EDGE, *map(described, words), EDGE, EDGE]
        yield [
            [
                *b[0],
                *a[1],
                *c[2],
                f"ab={a[3]} {b[3]}",
                f"bc={b[3]} {c[3]}",
                f"i={a[4]} {b[4]} {c[4]}",
                "--" + far[3],
                "++" + on[3],
            ]
            for far, a, b, c, on in zip(*(padded[at:] for at in range(5)), strict=False)
        ]


def train(sentences, tags, path, algorithm="pa", iterations=10, **penalties):
    """Passive-aggressive is the trainer that is soonest near its best accuracy."""
    trainer = pycrfsuite.Trainer(algorithm, {"max_iterations": iterations, **penalties}, verbose=False)
    for items, row in zip(features(sentences), tags, strict=True):
        trainer.append(items, row)
    trainer.train(str(path))
    return path


def load(path):
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def tag_many(tagger, sentences):
    return list(map(tagger.tag, features(sentences)))


def annotate(tagger, sentences):
    """Return the probability of each word's tag."""
    paths = map(tagger.tag, features(sentences))
    return [[tagger.marginal(tag, at) for at, tag in enumerate(tags)] for tags in paths]


def train_file(data, path):
    blocks = Path(data).read_text("utf-8").split("\n\n")[:-1]
    columns = (zip(*(line.split("\t") for line in block.split("\n")), strict=True) for block in blocks)
    train(*zip(*columns, strict=True), path)


def tag_file(path, text):
    sentences = list(map(str.split, Path(text).read_text("utf-8").split("\n")[:-1]))
    for words, tags in zip(sentences, map(load(path).tag, features(sentences)), strict=True):
        sys.stdout.write("".join([f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)]) + "\n")


if __name__ == "__main__":
    {"train": train_file, "tag": tag_file}[sys.argv[1]](*sys.argv[2:])
