"""The taggers' scores on the dev sets, beside CRFsuite's after 100 iterations of L-BFGS. About three minutes.

python -m benchmarks.studies.tagging [EWT] [UNER] [NCBI]
"""

import sys
from statistics import mean

import syntagma
from benchmarks.inputs import data, scratch
from benchmarks.peers import crfsuite
from benchmarks.studies import report

# For each data set: its files, the score that counts, and CRFsuite's best c1 and c2 on its dev set.
SETS = {
    "EWT": ("ud/en_ewt-ud-{}.conllu", "accuracy", 0.05, 0.02),
    "UNER": ("ner/uner_en_ewt-{}.iob2", "f1", 0, 0.1),
    "NCBI": ("ner/ncbi_disease-{}.tsv", "f1", 0, 0.02),
}


def read(files, split):
    """UNER's training set has two more tags than its dev set, and they become O."""
    sentences, tags = syntagma.read_tagged(data(files.format(split)))
    return sentences, [["O" if tag.endswith(("-OTH", "B-O")) else tag for tag in row] for row in tags]


def study(name):
    files, key, c1, c2 = SETS[name]
    train, (dev, gold) = read(files, "train"), read(files, "dev")
    peer = crfsuite.load(crfsuite.train(*train, scratch("peer"), "lbfgs", 100, c1=c1, c2=c2))
    target = 100 * syntagma.tag_scores(gold, crfsuite.tag_many(peer, dev))[key]
    report(f"{name}, {key}: CRFsuite", target)
    scores = (syntagma.CRF.train(*train, seed=seed, threads=1).evaluate(dev, gold) for seed in range(5))
    report(f"{name}, {key}: CRF, 5 seeds", 100 * mean(each[key] for each in scores), round(target, 2))
    for model in (syntagma.Perceptron, syntagma.HMM):
        report(f"{name}, {key}: {model.__name__}", 100 * model.train(*train).evaluate(dev, gold)[key])


if __name__ == "__main__":
    for name in sys.argv[1:] or SETS:
        study(name)
