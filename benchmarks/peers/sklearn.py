"""scikit-learn's word + character recipe for texts.

python -m benchmarks.peers.sklearn TRAIN.csv MODEL
"""

import csv
import pickle
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def recipe(learner):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), learner)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    Path(sys.argv[2]).write_bytes(pickle.dumps(recipe(LinearSVC(C=0.5)).fit(*zip(*rows, strict=True))))
