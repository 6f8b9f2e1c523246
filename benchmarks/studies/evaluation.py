"""Scores, the bootstrap, agreement and ridge beside their peers; with `networks`, the networks on Banking77.

python benchmarks/evaluation.py [networks]

Times are CPU seconds of one thread, the best of three.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from harness import ENVIRONMENT, SYNTAGMA, best_of, data, report

os.environ.clear()
os.environ.update(ENVIRONMENT)

import numpy as np

import syntagma
from syntagma.formats.examples import read_examples


def timed(job, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def race(name, ours, theirs, tolerance=1e-9):
    """Time both sides, which must give the same number."""
    (fast, found), (slow, expected) = timed(ours), timed(theirs)
    if abs(found - expected) > tolerance:
        sys.exit(f"{name}: we give {found}, and the peer {expected}")
    report(f"{name}, ms", 1000 * fast)
    report("  times the peer's speed", slow / fast, at_least=2)


def scores(rng):
    from scipy import stats
    from sklearn import metrics

    gold = rng.integers(77, size=1_000_000)
    guess = np.where(rng.random(len(gold)) < 0.9, gold, rng.integers(77, size=len(gold)))

    def report_of(gold, guess):
        metrics.precision_recall_fscore_support(gold, guess)
        metrics.confusion_matrix(gold, guess)
        return metrics.matthews_corrcoef(gold, guess)

    names = np.array([f"label {at}" for at in range(77)], object)
    strings = names[gold[:100_000]].tolist(), names[guess[:100_000]].tolist()
    for name, sides in (("1M whole numbers", (gold, guess)), ("100,000 strings", strings)):
        race(
            f"Label scores of {name}",
            lambda s=sides: syntagma.label_scores(*s, resamples=0)["mcc"],
            lambda s=sides: report_of(*s),
        )

    yes = rng.integers(2, size=1_000_000)
    share = 1 / (1 + np.exp(1 - 2 * yes - rng.standard_normal(len(yes))))
    table, said = np.stack([1 - share, share], 1), (share > 0.5).astype(int)
    race(
        "ROC AUC of 1M items, with all other scores",
        lambda: syntagma.label_scores(yes, said, table, labels=[0, 1], resamples=0)["roc_auc"],
        lambda: metrics.roc_auc_score(yes, share),
    )

    def bootstrap(values):
        result = stats.bootstrap((values,), np.mean, n_resamples=1000, batch=50, method="percentile", rng=0)
        return result.confidence_interval.low

    few, errors = (gold[:10_000], guess[:10_000]), rng.standard_normal(10_000)
    race(
        "Intervals for 10,000 labels (peer: accuracy alone)",
        lambda: syntagma.label_scores(*few)["intervals"]["accuracy"]["low"],
        lambda: bootstrap((few[0] == few[1]).astype(float)),
        0.002,
    )
    race(
        "Intervals for 10,000 numbers (peer: RMSE alone)",
        lambda: syntagma.number_scores(errors, 2 * errors)["intervals"]["rmse"]["low"],
        lambda: bootstrap(errors**2) ** 0.5,
        0.004,
    )


def agreement(rng):
    import krippendorff
    from statsmodels.stats import inter_rater

    full = rng.integers(9, size=100_000) + rng.integers(2, size=(5, 100_000))
    holed = np.where(rng.random(full.shape) < 0.2, np.nan, full)
    race(
        "Alpha of 100,000 items × 5, with all others",
        lambda: syntagma.agreement(*holed, resamples=0)["krippendorff_alpha"],
        lambda: krippendorff.alpha(holed, level_of_measurement="nominal"),
    )
    race(
        "Fleiss' kappa of the same, with all others",
        lambda: syntagma.agreement(*full, resamples=0)["fleiss_kappa"],
        lambda: inter_rater.fleiss_kappa(inter_rater.aggregate_raters(full.T)[0]),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        path.write_text("a,b,c,d,e\n" + "".join(",".join(map(str, row)) + "\n" for row in full.T.tolist()))
        peer = "import sys, krippendorff as k, pandas\n"
        peer += "print(k.alpha(pandas.read_csv(sys.argv[1]).T, level_of_measurement='nominal'))"
        ours, theirs = best_of(3, [*SYNTAGMA, "agree", path]), best_of(3, [sys.executable, "-c", peer, path])
        report("`syntagma agree` on them, with intervals, wall ms", 1000 * ours.seconds)
        report("  times the speed of pandas and krippendorff", theirs.seconds / ours.seconds, at_least=2)


def ridge():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union

    paths = [data(f"classify/sentiment-{name}.tsv") for name in ("amazon_cells", "imdb", "yelp")]
    rows, targets, *_ = read_examples(paths, numeric=True)
    train, dev, _ = syntagma.split(rows.texts, dev=0.2, test=0)
    taught, asked, y = rows[train].texts, rows[dev].texts, np.array(targets)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    chars = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    peer = make_pipeline(make_union(words, chars), Ridge(0.5))
    fast, model = timed(lambda: syntagma.Regressor.train(taught, y[train], report=False, threads=1))
    slow, _ = timed(lambda: peer.fit(taught, y[train]))
    report("Ridge on 2,400 reviews, training, ms", 1000 * fast)
    report("  times the peer's speed", slow / fast, at_least=2)
    (fast, ours), (slow, theirs) = (
        timed(lambda: model.predict_many(asked, threads=1)),
        timed(lambda: peer.predict(asked)),
    )
    report("  predicting, times the peer's speed", slow / fast, at_least=2)
    for name, found in (("ours", ours), ("the peer's", theirs)):
        report(f"  100 × RMSE, {name}", 100 * syntagma.number_scores(y[dev], found)["rmse"])


def networks():
    rows, labels, *_ = read_examples(data("classify/banking77-train.csv.xz"))
    train, dev, _ = syntagma.split(rows.texts, labels, dev=0.2, test=0)
    labels, once = np.array(labels), {"report": False, "calibrate": False, "threads": 1}
    for method in ("logistic", "ffnn", "cnn", "rnn", "cnn-rnn"):
        seconds, model = timed(
            lambda m=method: syntagma.Classifier.train(rows[train], labels[train], method=m, **once), 1
        )
        report(f"{method}: accuracy", 100 * model.evaluate(rows[dev], labels[dev], threads=1)["accuracy"])
        report("  training, s", seconds)
        report("  texts/s", len(rows) / timed(lambda m=model: m.classify_many(rows, threads=1))[0])


if __name__ == "__main__":
    if "networks" in sys.argv[1:]:
        networks()
    else:
        scores(np.random.default_rng(0))
        agreement(np.random.default_rng(0))
        ridge()
