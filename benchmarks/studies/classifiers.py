"""The default classifier beside scikit-learn's word + character recipe and fastText, on one core.

    python benchmarks/classifiers.py [banking] [small] [large] [methods]

`banking` and `small`, the default, take about two minutes. Times run from raw strings, and syntagma's
training includes its held-out report and calibration. fastText's texts are lower-cased and split beforehand.
"""

import csv
import lzma
import os
import pickle
import re
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import sklearn_peer
from harness import ENVIRONMENT, SYNTAGMA, best_of, data, report, run

import syntagma
from syntagma.classify.splits import folds

PEER = [sys.executable, sklearn_peer.__file__]
SMALL = {"spam": "sms_spam.tsv.xz"} | {
    name: f"sentiment-{name}.tsv" for name in ("amazon_cells", "imdb", "yelp")
}
METHODS = [
    {"method": "naive-bayes"},
    {"method": "svm"},
    {"method": "svm", "kernel": "rbf"},
    {"method": "perceptron"},
    {"method": "knn"},
    {"method": "tree"},
    {"method": "gaussian"},
]


def splits(name):
    """Yield each fifth of a data set as (training texts, their labels, held-out texts, their labels)."""
    examples = syntagma.read_examples(data(f"classify/{name}"))
    texts, labels = np.array(examples.rows.texts, object), np.array(examples.labels, object)
    for fold in folds(texts, labels, k=5, seed=2):  # the defaults were tuned with another seed
        rng = np.random.default_rng(0)  # Banking77 is sorted by label, and fastText does not shuffle
        kept, held = rng.permutation(np.delete(np.arange(len(texts)), fold)), rng.permutation(fold)
        yield [side.tolist() for side in (texts[kept], labels[kept], texts[held], labels[held])]


def seconds(repeats, function, *arguments, **options):
    return min(
        timeit.repeat(
            lambda: function(*arguments, **options), "import gc; gc.enable()", number=1, repeat=repeats
        )
    )


def accuracy(predicted, gold):
    return 100 * np.mean(np.array(predicted) == np.array(gold))


def race_fasttext(name, folder, model, split, batches):
    """Report fastText's training and accuracy, and both sides' speed on each batch of texts."""
    import fasttext

    def prepared(texts):
        return [" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in texts]

    texts, labels, dev, gold = split
    lines = (f"__label__{label} {text}\n" for label, text in zip(labels, prepared(texts), strict=True))
    (folder / "fasttext").write_text("".join(lines), "utf-8")
    start = timeit.default_timer()
    peer = fasttext.train_supervised(
        str(folder / "fasttext"), epoch=50, lr=0.5, wordNgrams=2, thread=1, verbose=0
    )
    report(f"{name}, training: fastText's seconds", timeit.default_timer() - start)
    guesses = [found[0].removeprefix("__label__") for found in peer.predict(prepared(dev))[0]]
    report(f"{name}, accuracy: fastText's", accuracy(guesses, gold))
    for title, batch in {"held-out texts": dev, **batches}.items():
        ours, theirs = (
            seconds(15, model.classify_many, batch, threads=1),
            seconds(5, peer.predict, prepared(batch)),
        )
        report(f"{name}, {len(batch):,} {title}: texts/s", len(batch) / ours)
        report(f"{name}, {len(batch):,} {title}: times fastText", theirs / ours, at_least=2)
    ours = seconds(3, lambda: list(map(model.classify, dev)))
    theirs = seconds(3, lambda ready: [peer.predict([text]) for text in ready], prepared(dev))
    report(f"{name}, a call for each text: texts/s", len(dev) / ours)
    report(f"{name}, a call for each text: times fastText", theirs / ours)


def train_both(folder, texts, labels):
    """Train each side as a command, and return the two runs."""
    with (folder / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    ours = best_of(2, [*SYNTAGMA, "train", "classifier", folder / "train.csv", "-o", folder / "ours"])
    return ours, run([*PEER, "train", folder / "train.csv", folder / "peer"])


def race_commands(name, folder, lines, at_least):
    (folder / "lines").write_text("".join(" ".join(line.split()) + "\n" for line in lines), "utf-8")
    ours = best_of(3, [*SYNTAGMA, "classify", folder / "ours", folder / "lines", "-o", folder / "output"])
    theirs = run([*PEER, "classify", folder / "peer", folder / "lines", folder / "output"])
    report(f"classify command, {name}: seconds", ours.seconds)
    report(f"classify command, {name}: MB", ours.megabytes)
    report(f"classify command, {name}: times the recipe", theirs.seconds / ours.seconds, at_least=at_least)


def banking(folder):
    split = texts, labels, dev, gold = next(splits("banking77-train.csv.xz"))
    ours, theirs = train_both(folder, texts, labels)
    model, peer = syntagma.load(folder / "ours"), pickle.loads((folder / "peer").read_bytes())
    target, scores = accuracy(peer.predict(dev), gold), model.evaluate(dev, gold, resamples=0)
    report("Banking77, accuracy: the recipe's", target)
    report("Banking77, accuracy", 100 * scores["accuracy"], at_least=round(target - 0.3, 2))
    peer_scores = syntagma.label_scores(
        gold, peer.predict(dev), peer.predict_proba(dev).max(axis=1), resamples=0
    )
    report("Banking77, calibration error: the recipe's, %", 100 * peer_scores["calibration_error"])
    report("Banking77, calibration error, %", 100 * scores["calibration_error"])
    fitting = seconds(3, syntagma.Classifier.train, texts, labels, threads=1)
    report("Banking77, training: seconds", fitting)
    report("Banking77, training: times the recipe", float(theirs.stdout) / fitting, at_least=3)
    report("Banking77, training command: seconds", ours.seconds)
    report("Banking77, training command: times the recipe", theirs.seconds / ours.seconds, at_least=3)
    report("Banking77, training command: MB", ours.megabytes)
    report(
        "Banking77, training: share of the recipe's memory", ours.megabytes / theirs.megabytes, at_most=0.5
    )
    race_fasttext("Banking77", folder, model, split, {"texts": dev + texts})
    race_commands("500,000 lines", folder, (dev + texts) * 50, 10)
    race_commands("one line", folder, dev[:1], None)


def small(folder):
    """Accuracy is by five-fold cross-validation."""
    for name, file in SMALL.items():
        gold, ours, theirs = [], [], []
        for split in splits(file):
            texts, labels, dev, answers = split
            model = syntagma.Classifier.train(texts, labels, threads=1)
            gold += answers
            ours += model.classify_many(dev).labels
            theirs += sklearn_peer.train(texts, labels).predict(dev).tolist()
        report(f"{name}, accuracy: the recipe's", target := accuracy(theirs, gold))
        report(f"{name}, accuracy", accuracy(ours, gold), at_least=round(target - 0.3, 2))
        fitting = seconds(3, syntagma.Classifier.train, texts, labels, threads=1)
        report(
            f"{name}, training: times the recipe",
            seconds(1, sklearn_peer.train, texts, labels) / fitting,
            at_least=3,
        )
        race_fasttext(name, folder, model, split, {})


def large(folder):
    """Other text, to which nothing was tuned: tell 19 sources of English apart, by a line of each."""
    files = sorted(data("text").glob("*.xz"))
    pairs = [
        (line, file.stem)
        for file in files
        for line in lzma.decompress(file.read_bytes()).decode().split("\n")
        if line
    ]
    pairs = [pairs[at] for at in np.random.default_rng(0).permutation(len(pairs))]
    (texts, labels), (dev, gold) = (
        map(list, zip(*part, strict=True)) for part in (pairs[:10_000], pairs[10_000:60_000])
    )
    ours, theirs = train_both(folder, texts, labels)
    model, peer = syntagma.load(folder / "ours"), pickle.loads((folder / "peer").read_bytes())
    report("sources, accuracy: the recipe's", accuracy(peer.predict(dev[:10_000]), gold[:10_000]))
    report("sources, accuracy", accuracy(model.classify_many(dev[:10_000]).labels, gold[:10_000]))
    report("sources, training command: times the recipe", theirs.seconds / ours.seconds)
    report("sources, training: share of the recipe's memory", ours.megabytes / theirs.megabytes)
    race_fasttext("sources", folder, model, (texts, labels, dev[:10_000], gold[:10_000]), {})
    race_commands(f"{len(dev):,} other lines", folder, dev, 10)


def methods(_):
    texts, labels, dev, gold = next(splits("banking77-train.csv.xz"))
    for settings in METHODS:
        name, once = " ".join(settings.values()), {"calibrate": False, "report": False, "threads": 1}
        syntagma.Classifier.train(texts[::40], labels[::40], **settings, **once)  # imports and kernels
        start = timeit.default_timer()
        model = syntagma.Classifier.train(texts, labels, **settings, **once)
        report(f"{name}: seconds for one fit", timeit.default_timer() - start)
        report(f"{name}: accuracy", accuracy(model.classify_many(dev).labels, gold))
        report(f"{name}: texts/s", len(dev) / seconds(3, model.classify_many, dev, threads=1))


if __name__ == "__main__":
    if dict(os.environ) != ENVIRONMENT:  # so that what is timed in this process has no hidden threads either
        os.execve(sys.executable, [sys.executable, *sys.argv], ENVIRONMENT)
    for part in sys.argv[1:] or ["banking", "small"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"banking": banking, "small": small, "large": large, "methods": methods}[part](Path(scratch))
