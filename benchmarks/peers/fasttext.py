"""fastText's classifier. Its texts are lower-cased and split beforehand, untimed.

python -m benchmarks.peers.fasttext MODEL LINES
"""

import re
import sys
from itertools import islice
from pathlib import Path

import fasttext

PREFIX = "__label__"


def prepared(texts):
    return [" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in texts]


def labelled(texts, labels):
    return [f"{PREFIX}{label} {text}" for label, text in zip(labels, prepared(texts), strict=True)]


def train(path, labels):
    """Its tables are smaller than by default, which is faster."""
    sizes = {"dim": min(5 * labels, 100), "bucket": 200_000}
    return fasttext.train_supervised(str(path), epoch=50, lr=0.5, wordNgrams=2, thread=1, verbose=0, **sizes)


if __name__ == "__main__":
    model = fasttext.load_model(sys.argv[1])
    with Path(sys.argv[2]).open(encoding="utf-8") as lines:
        while texts := [line[:-1] for line in islice(lines, 20_000)]:
            answers = zip(*model.predict(texts), strict=True)
            sys.stdout.writelines(f"{labels[0]}\t{shares[0]:.6f}\n" for labels, shares in answers)
