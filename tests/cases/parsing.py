"""Tiny dependency parsers."""

from itertools import product

import pytest

import syntagma
from cases import Case

TREES = [
    "{0}/PROPN/2/nsubj {1}/VERB/0/root the/DET/4/det {2}/NOUN/2/obj ./PUNCT/2/punct",
    "the/DET/2/det {2}/NOUN/3/nsubj {1}/VERB/0/root {0}/PROPN/3/obj in/ADP/6/case town/NOUN/3/obl",
]
NON_PROJECTIVE = "a/DET/2/det man/NOUN/3/nsubj arrived/VERB/0/root who/PRON/5/nsubj smiled/VERB/2/acl"


def conllu(*trees):
    """Write trees whose words are given as form/tag/head/relation."""
    row = "{0}\t{1}\t_\t{2}\t_\t_\t{3}\t{4}\t_\t_\n"
    return "".join(
        "".join(row.format(at, *word.split("/")) for at, word in enumerate(tree.split(), 1)) + "\n"
        for tree in trees
    )


def treebank():
    words = list(product(["Ada", "Bob"], ["saw", "fed", "met"], ["owl", "fox", "hen"]))
    return conllu(*(tree.format(*choice) for choice in words for tree in TREES), NON_PROJECTIVE)


def parser(method):
    def train(**options):
        if method == "network":
            pytest.importorskip("torch")
        return syntagma.Parser.train(syntagma.parse_conllu(treebank()), method=method, epochs=3, **options)

    def plain(greedy, searched):
        return [[*parse[:-1], round(parse.score, 5)] for parse in (greedy, searched)]

    def one(model, sentence):
        return plain(model.parse(sentence), model.parse(sentence, beam=3))

    def many(model, sentences, threads):
        return list(map(plain, *(model.parse_many(sentences, beam=beam, threads=threads) for beam in (1, 3))))

    inputs = ["Bob saw the hen .", "", "the fox met Ada in town", "Yes", "Zoë fed the zebu ."]
    return Case("parser", train, inputs, "", one, many, lambda model, sentence: model.parse(sentence).score)


CASES = {"parser": parser("templates"), "parser-network": parser("network")}
