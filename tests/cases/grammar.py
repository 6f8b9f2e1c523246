"""Tiny grammars."""

from pathlib import Path

import syntagma
from cases import Case

EXAMPLES = Path(__file__).parents[2] / "examples"
TREES = [
    "(S (NP (D the) (N owl)) (VP (V hunts)))",
    "(S (NP (D the) (A old) (N fox)) (VP (V sees) (NP (D the) (N owl))))",
    "(S (NP (N Ada)) (VP (V sees) (NP (N mice)) (PP (P in) (NP (D the) (N barn)))))",
    "(NP (NP (N mice)) (PP (P in) (NP (N barns))))",
]


def grammar(train, inputs):
    def shown(tree, log):
        return [tree and str(tree), round(log, 6) if tree else None]

    def one(model, sentence):
        return shown(model.parse(sentence), model.log_probability(sentence))

    def many(model, sentences, threads):
        logs = model.log_probabilities(sentences, threads=threads).tolist()
        return list(map(shown, model.parse_many(sentences, threads=threads), logs))

    def score(model, sentence):
        return model.probability(sentence) if model.probabilistic else model.count(sentence)

    return Case("grammar", train, inputs, "", one, many, score)


CASES = {
    "grammar": grammar(
        lambda **_: syntagma.Grammar.train(TREES, parents=1),
        ["the zebu sees mice in the barn", "", "Ada hunts", "the the", "mice in barns"],
    ),
    "grammar-typed": grammar(
        lambda **_: syntagma.load(EXAMPLES / "agreement.fcfg"),
        ["this barn owl near barns hunts", "", "owls hunts", "owls fly"],
    ),
}
