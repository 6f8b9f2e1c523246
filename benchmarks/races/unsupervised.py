"""Clusters, projections and the recommender."""

import csv
from functools import partial

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import lines_of, made, paragraphs, write_lines
from benchmarks.peers.unsupervised import k_means, surprise_model, tfidf
from benchmarks.race import Race
from benchmarks.races.search import STOP
from benchmarks.races.vectors import ours as word_vectors


@made(".txt")
def texts(path):
    write_lines(path, [line.replace("\t", " ") for line in paragraphs() if len(line) > 100][::4][:10_000])


def numbers():
    return word_vectors().matrix[:10_000].astype(float)


@made(".csv")
def ratings(path, part):
    """Simulated stars from 5,000 users for 3,000 items, of which a few have most of the ratings."""
    import numpy as np

    rng = np.random.default_rng(1)
    users, items = (rng.normal(0, 0.6 / np.arange(1, 13) ** 0.35, (size, 12)) for size in (5000, 3000))
    who, what = ((len(side) * rng.random(320_000) ** 2).astype(int) for side in (users, items))
    liking = (users[who, 1:] * items[what, 1:]).sum(axis=1) + 0.7 * (users[who, 0] + items[what, 0])
    stars = rng.normal(3.5 + liking, 0.6).round().clip(1, 5)
    rows = [f"u{user},i{item},{rating:g}" for user, item, rating in zip(who, what, stars, strict=True)]
    write_lines(path, ["user,item,rating", *(rows[:300_000] if part == "train" else rows[300_000:])])


@made(".model")
def recommender(path):
    syntagma.Recommender.train(ratings("train")).save(path)


def held_out():
    return [(user, item, float(rating)) for user, item, rating in csv.reader(lines_of(ratings("dev"))[1:])]


def sklearn_text_clusters():
    lines = lines_of(texts())[:3000]
    return lambda: k_means(tfidf(lines, STOP), 20)


def error(found):
    return found.inertia_ if hasattr(found, "inertia_") else found.error


def our_projection(method, size):
    lines = lines_of(texts())[:size]
    return lambda: syntagma.project(lines, method=method).points


def sklearn_projection(method, size):
    from sklearn.decomposition import PCA, KernelPCA

    lines, solver = (
        lines_of(texts())[:size],
        PCA(2) if method == "pca" else KernelPCA(2, kernel="rbf", gamma=1),
    )
    return lambda: solver.fit_transform(tfidf(lines, STOP))


def evaluating(model):
    rows = held_out()
    if isinstance(model, syntagma.Recommender):
        return lambda: model.evaluate(rows, resamples=0)["rmse"]
    from surprise import accuracy

    return lambda: accuracy.rmse(model.test(rows), verbose=False)


def untrained():
    """It answers as fast as a trained one."""
    return surprise_model(ratings("train"), n_epochs=0)


def predicting(model):
    pairs = [row[:2] for row in held_out()]
    return lambda: [model.predict(user, item) for user, item in pairs]


def our_recommendations():
    model = syntagma.load(recommender())
    return lambda: list(map(model.recommend, model.users.names))


def implicit_recommendations():
    import numpy as np
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    ours, model = syntagma.load(recommender()), AlternatingLeastSquares(num_threads=1)
    users, items = ours.users.side, ours.items.side
    model.user_factors = np.column_stack([users.vectors, 1 + 0 * users.biases]).astype(np.float32)
    model.item_factors = np.column_stack(items).astype(np.float32)
    who, what, _ = zip(*csv.reader(lines_of(ratings("train"))[1:]), strict=True)
    rated = csr_matrix((np.ones(len(who)), (ours.users.rows(who), ours.items.rows(what))))
    rows = [rated[user] for user in range(rated.shape[0])]
    return lambda: [model.recommend(user, row) for user, row in enumerate(rows)]


SPREAD = "variance", lambda points: points.var(axis=0).sum()

SOLVER = "Both use scikit-learn's solver. Our k-means goes on until no row moves, and the peer stops sooner."
CALLS = "Both make a few calls to NumPy for each answer, and Python's cost for those is most of the time."

RACES = [
    Race(
        "Part 3,000 texts into 20 clusters",
        lambda: partial(syntagma.cluster, lines_of(texts())[:3000], 20),
        {"scikit-learn": sklearn_text_clusters},
        judge=("error", error),
        target=1,
        limit=SOLVER,
    ),
    Race(
        "Part 10,000 texts into 8 clusters",
        lambda: cli("cluster", texts(), "-k", 8),
        {"scikit-learn": lambda: python("benchmarks.peers.unsupervised", texts(), 8, " ".join(STOP))},
        target=1,
        limit=SOLVER,
    ),
    Race(
        "Part 10,000 rows of 100 numbers into 8",
        lambda: partial(syntagma.cluster, numbers(), 8),
        {
            "scikit-learn": lambda: partial(k_means, numbers(), 8),
            "scikit-learn, Elkan": lambda: partial(k_means, numbers(), 8, "elkan"),
        },
        judge=("error", error),
        target=1,
        limit=SOLVER,
    ),
    Race(
        "PCA of 10,000 texts",
        partial(our_projection, "pca", 10_000),
        {"scikit-learn": partial(sklearn_projection, "pca", 10_000)},
        judge=SPREAD,
        target=1,
        limit=SOLVER,
    ),
    Race(
        "Kernel PCA of 3,000 texts",
        partial(our_projection, "kernel-pca", 3000),
        {"scikit-learn": partial(sklearn_projection, "kernel-pca", 3000)},
        judge=SPREAD,
        target=1,
        limit=SOLVER,
    ),
    Race(
        "Train on 300,000 ratings",
        lambda: partial(syntagma.Recommender.train, ratings("train")),
        {"Surprise": lambda: partial(surprise_model, ratings("train"))},
        judge=("RMSE", lambda model: evaluating(model)()),
    ),
    Race(
        "Predict one rating",
        lambda: predicting(syntagma.load(recommender())),
        {"Surprise": lambda: predicting(untrained())},
        calls=20_000,
        limit=CALLS,
    ),
    Race(
        "Evaluate on 20,000 ratings",
        lambda: evaluating(syntagma.load(recommender())),
        {"Surprise": lambda: evaluating(untrained())},
    ),
    Race(
        "Recommend to one user",
        our_recommendations,
        {"implicit": implicit_recommendations},
        calls=5000,
        limit=CALLS,
    ),
]
