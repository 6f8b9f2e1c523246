"""The working behind a neighbour, a cosine or an analogy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.text.spaces import split_words
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import winner

if TYPE_CHECKING:
    from syntagma.vectors.model import Neighbour, Vectors

NEIGHBOURS, DIMENSIONS = 5, 10  # the most of each that a table shows


def explain(vectors: "Vectors", given: str | Sequence[str]) -> Working:
    """Return the working for one word, two or three."""
    words = ([given] if given in vectors else split_words(given)) if isinstance(given, str) else list(given)
    if not 1 <= len(words) <= 3:
        mend = "Give one for its neighbours, two for their cosine, or three for an analogy"
        raise SyntagmaError(f"there are {len(words):,} words. {mend}.")
    plus, minus = (words[1:], words[:1]) if len(words) == 3 else (words[:1], [])
    query = "{1} − {0} + {2}".format(*words) if minus else words[0]
    if len(words) == 2:
        other, cosine, steps = words[1], vectors.similarity(*words), []
        title, answer = f"the cosine of {query} and {other}", write_number(cosine)
    elif found := vectors.similar(plus, NEIGHBOURS, minus=minus):
        (other, cosine), steps = found[0], [_neighbours(vectors, query, words, found)]
        best = [each.word for each in found if each.cosine == cosine]
        title, answer = f"the word nearest to {query}", winner(best)
    else:
        raise SyntagmaError(f"no other word is near {query}: it is zero, or there are none. Try another.")
    first, second = (
        vectors.direction(vectors.rows(plus), vectors.rows(minus)),
        vectors.direction(vectors.rows(other)),
    )
    parts = [(f"dimension {at}", product) for at, product in enumerate((first * second).tolist(), 1)]
    steps += [_products(query, other, first, second, cosine, asked=other in words), _size(vectors)]
    conventions = ["Each word's vector is scaled to length 1 before they are added."] * bool(minus)
    conventions += ["The words of the question cannot be its answer."] * (len(words) != 2)
    return Working(f"Word vectors: {title}", answer, cosine, parts, steps, conventions=conventions)


def _neighbours(vectors: "Vectors", query: str, words: list[str], found: "list[Neighbour]") -> Step:
    asked = words if len(words) > 1 else []
    rows: list[list[Cell]] = [
        [*near, *(vectors.similarity(near.word, each) for each in asked)] for near in found
    ]
    note = f"All {len(vectors):,} words are ranked by their cosine with {query}."
    return Step(
        "Nearest words", note, ("word", "cosine", *(f"with {word}" for word in asked)), rows, telling=True
    )


def _products(query: str, other: str, first: Doubles, second: Doubles, cosine: float, asked: bool) -> Step:
    products = first * second
    shown = np.sort(np.argsort(-abs(products), stable=True)[:DIMENSIONS])
    rows = [(int(at) + 1, float(first[at]), float(second[at]), float(products[at])) for at in shown]
    rest = np.delete(products, shown)
    return Step(
        "Cosine",
        "Both vectors are scaled to length 1. The cosine is the sum of the products in each dimension.",
        ("dimension", query, other, "product"),
        rows,
        {"cosine": cosine},
        f"The {len(rest):,} smaller products are left out." if len(rest) else "",
        given=(query, other),
        finding=f"Those left out add {write_number(float(rest.sum()))}." if len(rest) else "",
        aliases={} if asked else {other: "nearest word"},
    )


def _size(vectors: "Vectors") -> Step:
    negatives = vectors.provenance.get("training", {}).get("negatives")
    if vectors.outputs is not None and negatives is not None:
        return skip_gram_size(len(vectors), vectors.dimensions, negatives)
    given = {"words, V": len(vectors), "dimensions, d": vectors.dimensions}
    results = given | {"parameters, V·d": vectors.describe()["parameters"]}
    return Step("Size", results=results, given=tuple(given))


def skip_gram_size(words: int, dimensions: int, negatives: int) -> Step:
    """Count skip-gram's parameters, and the values that one training pair moves."""
    note = (
        "Each word has a vector and an output vector, and there are no biases. A training pair moves one "
        "vector, and the output vectors of the true word and of k negatives."
    )
    given = {"words, V": words, "dimensions, d": dimensions, "negatives, k": negatives}
    found = {
        "parameters, 2·V·d": 2 * words * dimensions,
        "values for a pair, (k + 2)·d": (negatives + 2) * dimensions,
    }
    return Step("Size", note, results=given | found, given=tuple(given))
