"""A tiny pipeline."""

import tempfile
from itertools import product
from math import log
from pathlib import Path

import pytest

import syntagma
from cases import Case


def pipeline():
    def train(**options):
        pytest.importorskip("torch")
        rows = [
            "1 {0} {0} PROPN _ _ 2 nsubj _ NER=B-PER",
            "2 {1}s {1} VERB _ _ 0 root _ _",
            "3-4 al" + " _" * 8,
        ]
        rows += [
            "3 a a ADP _ _ 5 case _ _",
            "4 el el DET _ _ 5 det _ _",
            "5 {2} {2} NOUN _ _ 2 obl _ SpaceAfter=No",
        ]
        template = "\n".join([*rows, "6 . . PUNCT _ _ 2 punct _ _\n\n"]).replace(" ", "\t")
        choices = list(product(["Ada", "Bob"], ["hoot", "look", "wave"], ["owl", "fox", "hen"])) * 2
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "tiny.conllu").write_text("".join(template.format(*words) for words in choices))
            return syntagma.Pipeline.train(Path(folder, "tiny.conllu"), **options)

    def many(model, texts, threads):
        return list(map(syntagma.format_conllu, model.pipe(texts, threads=threads)))

    def score(model, text):
        return sum(log(word.head_confidence) for word in model(text).words)

    inputs = ["Ada hoots al owl. Bob looks al fox.", "", "Bob waves al hen."]
    return Case(
        "pipeline", train, inputs, "", lambda model, text: syntagma.format_conllu(model(text)), many, score
    )


CASES = {"pipeline": pipeline()}
