"""Tiny word vectors, and a tiny recommender."""

from itertools import product
from pathlib import Path

import syntagma
from cases import Case

SENTENCES = [
    *map(" ".join, product(["the", "an"], ["owl", "fox"], ["hunts", "eats"], ["mice", "voles"])),
    *map(" ".join, product(["a", "one"], ["train", "bus"], ["leaves", "reaches"], ["York", "Łódź"])),
]
RATINGS = Path(__file__).parents[2] / "examples" / "ratings.csv"


def vectors(**recipe):
    def plain(found):
        return [[word, round(cosine, 6)] for word, cosine in found]

    return Case(
        "vectors",
        lambda **options: syntagma.Vectors.train(SENTENCES, dimensions=6, **recipe, **options),
        ["owl", [], "Łódź", "leaves"],
        [],
        lambda model, word: plain(model.similar(word, 1)),
        lambda model, words, threads: list(map(plain, model.similar_many(words, 1, threads=threads))),
        lambda model, word: model.similar(word)[0].cosine,
    )


CASES = {
    "vectors": vectors(epochs=30, sample=0),
    "vectors-ppmi": vectors(method="ppmi", window=2),
    "recommender": Case(
        "recommender",
        lambda **options: syntagma.Recommender.train(RATINGS, factors=3, **options),
        [("r1", "Persuasion"), ("r2", "The Time Machine"), ("r99", "Emma"), ("r3", "Ulysses")],
        ("", ""),
        lambda model, pair: model.predict(*pair),
        lambda model, pairs, threads: model.predict_many(pairs),
        lambda model, pair: model.predict(*pair),
    ),
}
