"""Word vectors beside gensim, on one core unless it says otherwise.

    python benchmarks/vectors.py [skip-gram] [cbow] [large]

The default is skip-gram, which takes under three minutes; `large` adds gensim's own default rate, both sides
on two cores, and PPMI. Times run from a file of text to vectors. Both sides use word2vec's usual settings and
a first learning rate of 0.05, which suits both better than gensim's 0.025.
"""

import lzma
import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gensim_peer
import numpy as np
from harness import ENVIRONMENT, SYNTAGMA, data, report, run

import syntagma

TESTS = {
    "WordSim-353": ("wordsim353.tsv", "spearman"),
    "SimLex-999": ("simlex999.txt", "spearman"),
    "analogies": ("questions-words.txt.xz", "accuracy"),
}


def write_text(path):
    """Write 4.5 million words in lower case, without punctuation."""
    texts = (lzma.decompress(file.read_bytes()).decode() for file in sorted(data("text").glob("*.xz")))
    path.write_text(re.sub(r"[^\w\n']+", " ", "".join(texts).lower()), "utf-8")


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def scores(*models):
    """Return each test's mean score over some models."""
    return {
        test: 100 * np.mean([model.evaluate(data("vectors") / file, threads=1)[key] for model in models])
        for test, (file, key) in TESTS.items()
    }


def peer(text, method, rate=0.05, cores=1):
    """Return gensim's vectors, its seconds of training, and its whole run."""
    output = text.with_name("peer.bin")
    result = run([sys.executable, gensim_peer.__file__, text, output, method, rate, cores], cores)
    return syntagma.load(output), float(result.stdout), result


def race(text, method):
    target = method == "skip-gram"
    theirs, their_seconds, their_run = peer(text, method)
    train = partial(syntagma.Vectors.train, method=method, threads=1)
    train(["load the kernels"] * 5)
    models, times = zip(*(timed(train, text, seed=seed) for seed in (1, 2)), strict=True)
    output = text.with_name("ours.bin")
    command = run([*SYNTAGMA, "train", "vectors", text, "--method", method, "-o", output])
    words = 5 * models[0].info()["training"]["tokens"]
    report(f"{method}: words/s", words / min(times))
    report(f"{method}: gensim's", words / their_seconds)
    report(f"{method}: times gensim", their_seconds / min(times), at_least=2.5 if target else None)
    report(f"{method}, whole command: times gensim", their_run.seconds / command.seconds)
    report(f"{method}, whole command: MB", command.megabytes)
    report(f"{method}, whole command: gensim's MB", their_run.megabytes)
    ours, wanted = scores(*models, syntagma.load(output)), scores(theirs)
    for test in TESTS:
        report(f"{method}, {test}: gensim's", wanted[test])
        least = round(wanted[test], 2) if target and test != "SimLex-999" else None
        report(f"{method}, {test}: mean of 3 seeds", ours[test], at_least=least)
    if target:
        use(models[0], text.with_name("ours.vec"))


def use(ours, path):
    from gensim.models import KeyedVectors

    ours.export(path)
    theirs, seconds = timed(KeyedVectors.load_word2vec_format, path)
    report("reading .vec: times gensim", seconds / timed(syntagma.load, path)[1])
    words = ours.words[::20]
    seconds = timed(lambda: [theirs.most_similar(word) for word in words])[1]
    report(
        "nearest words, one at a time: times gensim", seconds / timed(lambda: [*map(ours.similar, words)])[1]
    )
    report("nearest words, as a batch: times gensim", seconds / timed(ours.similar_many, words, threads=1)[1])


def large(text):
    output = text.with_name("ours.model")
    command = [*SYNTAGMA, "train", "vectors", text, "-o", output]
    run([*command, "--epochs", 1], cores=2)  # compiles what threads need
    one, two = run(command), run(command, cores=2)
    models = {"skip-gram, two cores": syntagma.load(output)}
    models["gensim, rate 0.025, two cores"], _, theirs = peer(text, "skip-gram", 0.025, cores=2)
    report("skip-gram, whole command: gain from a second core", one.seconds / two.seconds)
    report("skip-gram, whole command on two cores: times gensim", theirs.seconds / two.seconds)
    report("PPMI, whole command: seconds", run([*command, "--method", "ppmi"]).seconds)
    for name, model in (models | {"PPMI": syntagma.load(output)}).items():
        for test, score in scores(model).items():
            report(f"{name}, {test}", score)


if __name__ == "__main__":
    if dict(os.environ) != ENVIRONMENT:  # so that what is timed in this process has no hidden threads either
        os.execve(sys.executable, [sys.executable, *sys.argv], ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch:
        write_text(text := Path(scratch, "text"))
        for part in sys.argv[1:] or ["skip-gram"]:
            large(text) if part == "large" else race(text, part)
