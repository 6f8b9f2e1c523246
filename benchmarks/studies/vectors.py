"""How good word vectors are after 4.5 million words, beside gensim's.

python -m benchmarks.studies.vectors skip-gram|cbow|ppmi [THREADS]    # skip-gram takes 3 minutes
"""

import sys
from statistics import mean

import syntagma
from benchmarks.inputs import data
from benchmarks.races.vectors import as_ours, text
from benchmarks.studies import report

TESTS = {
    "WordSim-353": ("wordsim353.tsv", "spearman"),
    "SimLex-999": ("simlex999.txt", "spearman"),
    "analogies": ("questions-words.txt", "accuracy"),
}


def score(name, *models):
    for test, (file, key) in TESTS.items():
        report(
            f"{name}, {test}", 100 * mean(model.evaluate(data(f"vectors/{file}"))[key] for model in models)
        )


def main(method, threads=1):
    from benchmarks.peers.gensim import train

    options = {"method": method, "threads": int(threads)}
    if method == "ppmi":
        return score(method, syntagma.Vectors.train(text(1), **options))
    score(
        f"{method}, mean of 3 seeds", *(syntagma.Vectors.train(text(1), seed=n, **options) for n in range(3))
    )
    score(f"gensim's {method}", as_ours(train(text(1), **options)))


if __name__ == "__main__":
    main(*sys.argv[1:])
