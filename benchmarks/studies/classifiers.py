"""Accuracy beside scikit-learn's recipe with logistic regression; with `methods`, that of each other method.

python -m benchmarks.studies.classifiers [methods]
"""

import sys

from sklearn.linear_model import LogisticRegression

import syntagma
from benchmarks.labelled import FILES, accuracy, split
from benchmarks.peers.sklearn import recipe
from benchmarks.studies import report

METHODS = "naive-bayes svm svm:rbf perceptron knn tree gaussian ffnn cnn rnn cnn-rnn"


def beside_the_recipe(name):
    """A small set is cross-validated, and a large one holds out a fifth."""
    gold, ours, theirs = [], [], []
    for fold in range(5 if len(split(name).texts) < 5000 else 1):
        texts, labels, asked, answers = split(name, fold)
        peer = recipe(LogisticRegression(C=20, max_iter=1000)).fit(texts, labels)
        gold += answers
        ours += syntagma.Classifier.train(texts, labels).classify_many(asked)
        theirs += zip(peer.predict(asked), peer.predict_proba(asked).max(axis=1), strict=True)
    ours, theirs = (syntagma.label_scores(gold, *zip(*side, strict=True)) for side in (ours, theirs))
    report(f"{name}, accuracy: the recipe's", target := 100 * theirs["accuracy"])
    report(f"{name}, accuracy", 100 * ours["accuracy"], at_least=round(target - 0.3, 2))
    report(f"{name}, calibration error: the recipe's", 100 * theirs["calibration_error"])
    report(f"{name}, calibration error", 100 * ours["calibration_error"])


def on_banking(name):
    texts, labels, asked, gold = split("banking")
    settings = dict(zip(("method", "kernel"), name.split(":"), strict=False))
    model = syntagma.Classifier.train(texts, labels, calibrate=False, report=False, **settings)
    report(f"{name}, accuracy", accuracy(model.classify_many(asked).labels, gold))


if __name__ == "__main__":
    if sys.argv[1:] == ["methods"]:
        for name in METHODS.split():
            on_banking(name)
    else:
        for name in [*FILES, "portuguese", "sources"]:
            beside_the_recipe(name)
