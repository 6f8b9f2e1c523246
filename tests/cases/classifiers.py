"""Tiny classifiers."""

from math import exp
from pathlib import Path

import syntagma
from cases import Case

TOPICS = {
    "billing": ["refund my $20", "the invoice is wrong", "I was charged twice"],
    "repair": ["the screen is cracked", "my battery died", "no sound at all"],
    "travel": ["a flight to New York", "my train was late", "book a hotel"],
}
ENDINGS = ["", ", please", " again!", " today"]
TEXTS = [text + ending for texts in TOPICS.values() for text in texts for ending in ENDINGS]
LABELS = [label for label, texts in TOPICS.items() for _ in range(len(texts) * len(ENDINGS))]
INPUTS = [
    "Refund the $35, please",
    "cracked batery",
    "",
    "late again in new york",
    "qwzx",
    "Écran cassé 東京!",
]
ROWS = [(text, len(text), row % 5 / 2) for row, text in enumerate(TEXTS)]
RICH = {
    "stop_words": ["the"],
    "patterns": {"$N": r"\$\d+"},
    "compounds": ["new york"],
    "word_lists": {"harm": ["cracked", "no sound"]},
}
TYPED = Path(__file__).parents[2] / "examples" / "email_router.toml"


def case(kind, train, inputs=INPUTS, empty="", logs=False):
    def one(model, row):
        label, probability = model.classify(row)
        return [label, round(probability, 5)]

    def many(model, rows, threads):
        return [
            [label, round(probability, 5)]
            for label, probability in model.classify_many(rows, threads=threads)
        ]

    def score(model, row):
        rows = model.rows_of([row])
        scores = model.scores(rows)[0].tolist()
        if kind in ("logistic", "svm", "perceptron"):
            return scores[1] if len(scores) == 2 else max(scores)
        return exp(max(scores)) if logs or not model.featuriser.transform(rows).nnz else max(scores)

    return Case(kind, train, inputs, empty, one, many, score)


def trainer(method, rows=TEXTS, **settings):
    return lambda **options: syntagma.Classifier.train(
        rows, LABELS[: len(rows)], method=method, **settings, **options
    )


CASES = {
    "logistic": case("logistic", trainer("logistic", features=RICH)),
    "logistic-numbers": case(
        "logistic", trainer("logistic", ROWS[:24]), [("refund", 6, 1.5), ("no screen", 40, 0)], ("", 0, 0)
    ),
    "naive-bayes": case("naive-bayes", trainer("naive-bayes"), logs=True),
    "naive-bayes-bernoulli": case(
        "naive-bayes", trainer("naive-bayes", bernoulli=True, pseudocount="1/2"), logs=True
    ),
    "naive-bayes-typed": case(
        "naive-bayes", lambda **_: syntagma.load(TYPED), ["The Dow fell $9", "", "a gigabit hub"], logs=True
    ),
    "svm": case("svm", trainer("svm", features={"chars": None})),
    "kernel-svm": case("kernel-svm", trainer("svm", kernel="rbf")),
    "perceptron-classifier": case("perceptron", trainer("perceptron", features={"chars": (3, 3)})),
    "voted-perceptron": case(
        "voted-perceptron", trainer("perceptron", variant="voted", features={"chars": None}), logs=True
    ),
    "knn": case("knn", trainer("knn"), logs=True),
    "tree": case("tree", trainer("tree"), logs=True),
    "gaussian": case("gaussian", trainer("gaussian", dimensions=6)),
    "gaussian-numbers": case(
        "gaussian",
        trainer("gaussian", [row[1:] for row in ROWS], covariance="full"),
        [(15, 1), (30, 0.5)],
        (0, 0),
    ),
}
