"""Texts with labels, parted into those to train on and those held out."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

import syntagma
from benchmarks.inputs import data, paragraphs, text_of

FILES = {"banking": "banking77-train.csv", "spam": "sms_spam.tsv"} | {
    name: f"sentiment-{name}.tsv" for name in ("amazon_cells", "imdb", "yelp")
}


class Split(NamedTuple):
    texts: list[str]
    labels: list[str]
    asked: list[str]
    gold: list[str]


def examples(name):
    """Return the texts and labels of one of the `FILES`, or of a task that nothing was tuned to.

    `sources` tells 19 sources of English apart, and `portuguese` Brazil's news from Portugal's.
    """
    if name in FILES:
        found = syntagma.read_examples(data(f"classify/{FILES[name]}"))
        return found.rows.texts, found.labels
    if name == "sources":
        sources = sorted(path.name.partition(".")[0] for path in data("text").iterdir())
        pairs = [(text, source) for source in sources for text in paragraphs(source)[:650] if text]
    else:
        pairs = re.findall(r"# text = (.*)\n# sent_id = (C[FP])", text_of("ud/pt_bosque-ud-train.conllu"))
    return zip(*pairs, strict=True)


@cache
def split(name, fold=0):
    """Hold out a fifth. Both parts are shuffled, since Banking77 is sorted and fastText does not shuffle."""
    texts, labels = examples(name)
    texts, labels = np.array([" ".join(text.split()) for text in texts], object), np.array(labels, object)
    held = syntagma.folds(texts, labels, seed=2)[fold]  # the defaults were tuned with another seed
    rng = np.random.default_rng(0)
    kept, held = rng.permutation(np.delete(np.arange(len(texts)), held)), rng.permutation(held)
    return Split(*(side.tolist() for side in (texts[kept], labels[kept], texts[held], labels[held])))


def accuracy(answers, gold):
    return 100 * np.mean([answer == label for answer, label in zip(answers, gold, strict=False)])
