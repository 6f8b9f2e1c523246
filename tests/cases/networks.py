"""A tiny network with every kind of layer, and tiny regressors."""

import pytest

import syntagma
from cases import Case

TEXTS = [
    "refund my fee",
    "the fee is wrong",
    "screen cracked",
    "my screen is dark",
    "parcel is late",
    "no parcel",
]
LABELS = ["billing", "billing", "repair", "repair", "delivery", "delivery"]
INPUTS = ["my parcel is late", "", "the screen is wrong, refund the fee now!", "qwzx", "fee"]


def network():
    def train(**options):
        pytest.importorskip("torch")
        sizes = {"dimensions": 8, "filters": 4, "hidden": 4, "epochs": 30}
        return syntagma.Classifier.train(TEXTS, LABELS, method="cnn-rnn", **sizes, **options)

    def many(model, texts, threads):
        return model.probabilities_many(texts, threads=threads).tolist()

    def score(model, text):
        *_, second, first = sorted(model.scores(model.rows_of([text]))[0].tolist())
        return first - second

    return Case("network", train, INPUTS, "", lambda model, text: many(model, [text], 1)[0], many, score)


def regressor(rows, inputs, empty):
    def train(**options):
        return syntagma.Regressor.train(rows, [1, 2, 4, 4.5, 9, 7], **options)

    def many(model, rows, threads):
        return model.predict_many(rows, threads=threads).tolist()

    predict = syntagma.Regressor.predict
    return Case("regressor", train, inputs, empty, predict, many, predict)


CASES = {
    "network": network(),
    "regressor": regressor([(text, len(text)) for text in TEXTS], [(text, 3.5) for text in INPUTS], ("", 0)),
    "regressor-exact": regressor([(at, at % 2) for at in range(6)], [(1, 0.1), (-7, 3)], (0, 0)),
}
