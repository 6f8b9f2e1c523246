"""scikit-learn's word + character recipe for classifying texts, as a program of its own.

python benchmarks/sklearn_peer.py train TRAIN.csv MODEL       # prints the seconds that fitting took
python benchmarks/sklearn_peer.py classify MODEL LINES OUTPUT
"""

import csv
import pickle
import sys
import time
from itertools import islice
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union


def train(texts, labels):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    recipe = make_pipeline(make_union(words, characters), LogisticRegression(C=20, max_iter=1000))
    return recipe.fit(texts, labels)


def classify(model, lines, output):
    while texts := list(islice(lines, 20_000)):
        shares = model.predict_proba(texts)
        pairs = zip(model.classes_[shares.argmax(axis=1)].tolist(), shares.max(axis=1).tolist(), strict=True)
        output.writelines(f"{label}\t{share:.4f}\n" for label, share in pairs)


if __name__ == "__main__":
    job, *paths = sys.argv[1], *map(Path, sys.argv[2:])
    if job == "train":
        with paths[0].open(encoding="utf-8", newline="") as file:
            _, *rows = csv.reader(file)
        start = time.perf_counter()
        model = train(*zip(*rows, strict=True))
        print(time.perf_counter() - start)
        paths[1].write_bytes(pickle.dumps(model))
    else:
        with paths[1].open(encoding="utf-8") as lines, paths[2].open("w", encoding="utf-8") as output:
            classify(pickle.loads(paths[0].read_bytes()), lines, output)
