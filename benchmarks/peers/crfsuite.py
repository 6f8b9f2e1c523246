"""python-crfsuite as a command, with the same features as syntagma's built-in templates.

    crfsuite_peer.py train DATA MODEL ITERATIONS C1 C2     prints the seconds from words to model
    crfsuite_peer.py tag MODEL TEXT

Features are lists of strings, which python-crfsuite takes faster than dictionaries, and each word
type is described only once.
"""

import re
import sys
import time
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


def describe(word):
    """Return a word's own features, those that it gives its neighbours, and the parts of joint ones."""
    lower, shape = word.lower(), RUNS.sub("", word.translate(CLASSES))
    own = [
        *("bias", "w=" + word, "l=" + lower, "h=" + shape),
        *("p1=" + lower[:1], "p3=" + lower[:3], "p4=" + lower[:4]),
        *("s1=" + lower[-1:], "s2=" + lower[-2:], "s3=" + lower[-3:], "s4=" + lower[-4:], "s5=" + lower[-5:]),
    ]
    return own, ["-l=" + lower, "-s=" + lower[-2:]], ["+l=" + lower, "+s=" + lower[-2:]], lower, shape[:1]


EDGE = [], ["-edge"], ["+edge"], "", ""


def features(words, describe):
    padded = [EDGE, EDGE, *map(describe, words), EDGE, EDGE]
    return [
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


def read(path):
    """Yield the words and the tags of each sentence in a file of two columns."""
    for block in Path(path).read_text(encoding="utf-8").split("\n\n")[:-1]:
        yield tuple(zip(*(line.split("\t") for line in block.split("\n")), strict=True))


def tagger(model):
    """Return a function from sentences to tags."""
    loaded = pycrfsuite.Tagger()
    loaded.open(str(model))

    def tag_many(sentences):
        describer = cache(describe)
        return [loaded.tag(features(words, describer)) for words in sentences]

    return tag_many


def train(data, model, iterations, c1, c2):
    trainer, describer = pycrfsuite.Trainer("lbfgs", verbose=False), cache(describe)
    trainer.set_params({"max_iterations": int(iterations), "c1": float(c1), "c2": float(c2)})
    start = time.perf_counter()
    for words, tags in read(data):
        trainer.append(features(words, describer), tags)
    trainer.train(model)
    print(time.perf_counter() - start)


def tag(model, text):
    loaded, describer = pycrfsuite.Tagger(), cache(describe)
    loaded.open(model)
    with Path(text).open(encoding="utf-8") as lines:
        for words in map(str.split, lines):
            tags = loaded.tag(features(words, describer))
            sys.stdout.write(
                "".join([f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)]) + "\n"
            )


if __name__ == "__main__":
    {"train": train, "tag": tag}[sys.argv[1]](*sys.argv[2:])
