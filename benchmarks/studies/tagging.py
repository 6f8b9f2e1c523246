"""The taggers beside python-crfsuite, NLTK's TnT and hmmlearn, on one core. About five minutes.

    python benchmarks/tagging.py [crf] [labels] [hmm]

Times run from words to tags, or from words to a model, with the making of features included.
"""

import lzma
import os
import re
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import crfsuite_peer
import numpy as np
from harness import ENVIRONMENT, SYNTAGMA, best_of, data, report, run

import syntagma

PEER = [sys.executable, crfsuite_peer.__file__]
EWT, LATIN = "ud/en_ewt-ud-{}.conllu.xz", "ud/la_circse-ud-{}.conllu*"
# For each data set: its files, the score that counts, and CRFsuite's best c1 and c2 on its dev set.
SETS = {
    "EWT UPOS": (EWT, "accuracy", 0.05, 0.02),
    "UNER": ("ner/uner_en_ewt-{}.iob2.xz", "f1", 0, 0.1),
    "NCBI": ("ner/ncbi_disease-{}.tsv.xz", "f1", 0, 0.02),
}


def read(files, split, column=None):
    """Read a split. UNER's training set has two more tags than its dev set, and they become O."""
    sentences, tags = syntagma.read_tagged(next(data("").glob(files.format(split))), column)
    return sentences, [["O" if tag.endswith(("-OTH", "B-O")) else tag for tag in row] for row in tags]


def write(path, sentences, tags):
    rows = (zip(*pair, strict=True) for pair in zip(sentences, tags, strict=True))
    path.write_text("".join("".join(f"{word}\t{tag}\n" for word, tag in row) + "\n" for row in rows), "utf-8")
    return path


def unlabelled():
    """Return 2.7 million words from many genres, roughly split into lines of sentences."""
    texts = (lzma.decompress(file.read_bytes()).decode() for file in sorted(data("text").glob("*.xz")))
    paragraphs = "".join(texts).strip().split("\n")
    sentences = [sentence for paragraph in paragraphs for sentence in re.split(r"(?<=[.!?]) ", paragraph)]
    return [" ".join(re.findall(r"\w+|[^\w\s]", sentence)) for sentence in sentences[::2]]


def seconds(repeats, function, *arguments, **options):
    return min(
        timeit.repeat(
            lambda: function(*arguments, **options), "import gc; gc.enable()", number=1, repeat=repeats
        )
    )


def race(name, sentences, ours, theirs, at_least=None, repeats=3):
    """Report both sides' words a second, and the ratio."""
    words = sum(map(len, sentences))
    rates = words / seconds(2 * repeats, ours, sentences), words / seconds(repeats, theirs, sentences)
    report(f"{name}: words/s", rates[0])
    report(f"{name}: the peer's", rates[1])
    report(f"{name}: times the peer", rates[0] / rates[1], at_least=at_least)


def train_both(name, folder, train, *options):
    """Train each side as a command, for its memory; then ours again here, for its time."""
    file = write(folder / "train.tsv", *train)
    theirs = run([*PEER, "train", file, folder / "peer", *options])
    syntagma.CRF.train(*(side[:50] for side in train))  # load the kernels, compiling them if need be
    ours = run([*SYNTAGMA, "train", "tagger", file, "-o", folder / "ours"])
    fitting = seconds(2, syntagma.CRF.train, *train, threads=1)
    report(f"{name}, training: seconds", fitting)
    report(f"{name}, training: the peer's", float(theirs.stdout))
    report(f"{name}, training: times the peer", float(theirs.stdout) / fitting, at_least=5)
    report(f"{name}, training command: times the peer", theirs.seconds / ours.seconds)
    report(f"{name}, training: MB", ours.megabytes)
    report(f"{name}, training: share of the peer's memory", ours.megabytes / theirs.megabytes, at_most=2)
    both = run([*SYNTAGMA, "train", "tagger", file, "-o", folder / "both"], cores=2)
    report(f"{name}, training command: gain from a second core", ours.seconds / both.seconds)
    return partial(syntagma.load(folder / "ours").tag_many, threads=1), crfsuite_peer.tagger(folder / "peer")


def crf(folder):
    for name, (files, key, c1, c2) in SETS.items():
        train, (dev, gold) = read(files, "train"), read(files, "dev")
        ours, theirs = train_both(name, folder, train, 100, c1, c2)
        target = 100 * syntagma.tag_scores(gold, theirs(dev))[key]
        report(f"{name}, {key}: the peer's", target)
        scores = [syntagma.CRF.train(*train, seed=n, threads=1).evaluate(dev, gold)[key] for n in range(5)]
        report(f"{name}, {key}: mean of 5 seeds", 100 * np.mean(scores), at_least=round(target, 2))
        report(
            f"{name}, {key}: the perceptron's",
            100 * syntagma.Perceptron.train(*train).evaluate(dev, gold)[key],
        )
        race(f"{name}, tagging dev", dev, ours, theirs, at_least=10)
        if files != EWT:
            continue
        lines, model = unlabelled(), syntagma.load(folder / "ours")
        race(
            "tagging other text", [line.split() for line in lines[::10]], ours, theirs, at_least=10, repeats=2
        )
        race(
            "a call for each sentence",
            dev,
            lambda sentences, tag=model.tag: list(map(tag, sentences)),
            theirs,
        )
        for size, text, target in (("2.7M words", lines, 6), ("one sentence", lines[:1], None)):
            (folder / "text").write_text("\n".join(text) + "\n", "utf-8")
            mine = best_of(3, [*SYNTAGMA, "tag", folder / "ours", folder / "text"]).seconds
            peer = run([*PEER, "tag", folder / "peer", folder / "text"]).seconds
            report(f"tag command, {size}: seconds", mine)
            report(f"tag command, {size}: times the peer", peer / mine, at_least=target)


def labels(folder):
    """The peer's 100 iterations would take hours, so it runs just one, against all of our training."""
    train, (dev, gold) = read(LATIN, "train", "upos+feats"), read(LATIN, "dev", "upos+feats")
    name = f"{len({tag for row in train[1] for tag in row}):,} labels"
    print("The peer trains for 1 iteration of its 100, and syntagma to the end.")
    ours, theirs = train_both(name, folder, train, 1, 0, 0.1)
    report(f"{name}, accuracy", 100 * syntagma.tag_scores(gold, ours(dev))["accuracy"])
    race(f"{name}, tagging dev", dev, ours, theirs, at_least=10, repeats=1)


def hmm(_):
    from hmmlearn.hmm import CategoricalHMM
    from nltk.tag.tnt import TnT

    train, (dev, gold) = read(EWT, "train"), read(EWT, "dev")
    ours, theirs = syntagma.HMM.train(*train), TnT(C=True)
    theirs.train([list(zip(*pair, strict=True)) for pair in zip(*train, strict=True)])
    guesses = [[tag for _, tag in row] for row in theirs.tag_sents(dev)]
    target = 100 * syntagma.tag_scores(gold, guesses)["accuracy"]
    report("HMM of order 2, accuracy: TnT's", target)
    report("HMM of order 2, accuracy", 100 * ours.evaluate(dev, gold)["accuracy"], at_least=round(target, 2))
    tag_many = partial(ours.tag_many, threads=1)
    race("HMM, tagging dev", dev, tag_many, theirs.tag_sents, at_least=10)
    race(
        "HMM, other text",
        [line.split() for line in unlabelled()[::10]],
        tag_many,
        theirs.tag_sents,
        10,
        2,
    )

    sentences, steps = train[0], 10
    symbols = np.unique([word for row in sentences for word in row], return_inverse=True)[1][:, None]
    peer = CategoricalHMM(17, n_iter=steps, tol=-np.inf, implementation="scaling", random_state=0)
    mine = (
        seconds(2, syntagma.HMM.baum_welch, sentences, 17, iterations=steps, tolerance=0, threads=1) / steps
    )
    report("Baum-Welch, 17 states: seconds a step", mine)
    report(
        "Baum-Welch: times hmmlearn",
        seconds(1, peer.fit, symbols, list(map(len, sentences))) / steps / mine,
        at_least=2,
    )


if __name__ == "__main__":
    if dict(os.environ) != ENVIRONMENT:  # so that what is timed in this process has no hidden threads either
        os.execve(sys.executable, [sys.executable, *sys.argv], ENVIRONMENT)
    for part in sys.argv[1:] or ["crf", "labels", "hmm"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"crf": crf, "labels": labels, "hmm": hmm}[part](Path(scratch))
