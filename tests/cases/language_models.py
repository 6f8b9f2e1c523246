"""Tiny language models."""

from pathlib import Path
from tempfile import TemporaryDirectory

import syntagma
from cases import Case

TEXT = ["ferns like shade", "ferns like shade", "moss likes shade", "ferns spread", "owls like mice"]
INPUTS = ["ferns like mice", "moss", "", "quartz likes shade é"]


def language_model(kind, train, exact=True):
    return Case(
        kind,
        train,
        INPUTS,
        "",
        lambda model, sentence: model.score(sentence),
        lambda model, sentences, threads: model.score_many(sentences, threads=threads).tolist(),
        lambda model, sentence: 10 ** model.score(sentence) if exact else model.score(sentence),
    )


def counted(**options):
    return lambda seed, threads: syntagma.NgramModel.train(TEXT, threads=threads, **options)


def from_arpa(seed, threads):
    with TemporaryDirectory() as folder:
        counted(order=3)(seed, threads).export(Path(folder, "model.arpa"))
        return syntagma.NgramModel.read(Path(folder, "model.arpa"))


def mixed(seed, threads):
    models = [from_arpa(seed, threads), syntagma.NgramModel.train(["quartz likes moss"], order=2)]
    return syntagma.Mixture.train(models, INPUTS, threads=threads)


CASES = {
    "ngram": language_model("ngram", counted(order=3, prune=[0, 0, 1])),
    "ngram-characters": language_model("ngram", counted(order=2, characters=True, method="add-k")),
    "ngram-arpa": language_model("ngram", from_arpa, exact=False),
    "mixture": language_model("mixture", mixed, exact=False),
}
