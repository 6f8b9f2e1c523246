"""Tiny taggers."""

from math import exp
from pathlib import Path

import syntagma
from cases import Case

SENTENCES = ["Ada met Bob in New York", "the owl hoots", "Bob left the city", "in York an owl met Ada"]
TAGS = ["B-PER O B-PER O B-LOC I-LOC", "O O O", "B-PER O O O", "O B-LOC O O O B-PER"]
INPUTS = ["Ada left New York", "the owl", "", "Bob met the owl in the city", "York"]
TYPED = Path(__file__).parents[2] / "examples" / "code_switching.toml"


def items(sentence):
    return [{"word": word, "length": len(word) / 5, "capital": word.istitle()} for word in sentence.split()]


def tagger(kind, train, inputs=(*INPUTS, "Zoë hooted")):
    def one(model, sentence):
        return [
            model.tag(sentence),
            [
                round(row[tag], 5)
                for row, tag in zip(model.marginals(sentence), model.tag(sentence), strict=True)
            ],
        ]

    def many(model, sentences, threads):
        tags, results = model.tag_many(sentences, threads=threads), model.annotate(sentences, threads=threads)
        return [
            [row, [round(p, 5) for p in result.confidences]]
            for row, result in zip(tags, results, strict=True)
        ]

    def score(model, sentence):
        best = model.best(sentence, 1)[0].score
        return exp(best) if kind == "hmm" else best

    return Case(kind, train, list(inputs), [], one, many, score)


CASES = {
    "crf": tagger("crf", lambda **options: syntagma.CRF.train(SENTENCES, TAGS, **options)),
    "crf-items": tagger(
        "crf",
        lambda **options: syntagma.CRF.train(map(items, SENTENCES), TAGS, **options),
        map(items, INPUTS),
    ),
    "perceptron": tagger(
        "structured-perceptron", lambda **options: syntagma.Perceptron.train(SENTENCES, TAGS, **options)
    ),
    "hmm": tagger("hmm", lambda **_: syntagma.HMM.train(SENTENCES, TAGS)),
    "hmm-pseudocount": tagger(
        "hmm", lambda **_: syntagma.HMM.train(SENTENCES, TAGS, order=1, pseudocount=0.1)
    ),
    "hmm-typed": tagger("hmm", lambda **_: syntagma.load(TYPED), ["pie a la carte", "", "a a"]),
    "hmm-baum-welch": tagger(
        "hmm", lambda **options: syntagma.HMM.baum_welch(SENTENCES, 3, iterations=3, **options)
    ),
}
