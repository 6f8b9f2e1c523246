"""From text and options to tables of vectors."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Floats
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.lanes import new_table
from syntagma.vectors.corpus import MIN_COUNT, Corpus, Source
from syntagma.vectors.sampling import Recipe, learn

if TYPE_CHECKING:
    from syntagma.vectors.model import Vectors

_COUNTED = {"dimensions": 100, "window": 5, "min_count": MIN_COUNT}
_SAMPLED = _COUNTED | {"negatives": 5, "epochs": 5, "rate": 0.05, "sample": 0.001}
DEFAULTS: dict[str, dict[str, Any]] = {"skip-gram": _SAMPLED, "cbow": _SAMPLED, "ppmi": _COUNTED}
RANGES = {
    "dimensions": (1, 10_000),
    "window": (1, 1000),
    "min_count": (1, 10**9),
    "negatives": (1, 1000),
    "epochs": (1, 100_000),
    "rate": (1e-9, 1),
    "sample": (0, 1),
}


class Trained(NamedTuple):
    """The parts of a model, and the options that made it."""

    words: list[str]
    matrix: Floats
    outputs: Floats | None
    training: dict[str, Any]


def train(
    source: Source,
    given: dict[str, Any],
    start: "Vectors | None",
    seed: int,
    threads: int,
    checkpoints: Checkpoints,
    progress: bool,
) -> Trained:
    """Train by the options that are `given`; the others, but for `min_count`, follow `start`."""
    options = _options(given, start)
    corpus = Corpus.read(source, given["min_count"] and options["min_count"], start.words if start else ())
    if np.diff(corpus.offsets).max() < 2:
        raise SyntagmaError("no line has two words, so no word has a context. Put a sentence on each line.")
    training = options | {"min_count": corpus.min_count, "tokens": len(corpus.ids), "seed": seed}
    size, dimensions = len(corpus.words), options["dimensions"]
    if options["method"] == "ppmi":
        from syntagma.vectors.counting import counted_vectors

        matrix = counted_vectors(corpus, options["window"], dimensions, seed, threads)
        return Trained(corpus.words, matrix, None, training)
    rng, table = np.random.default_rng(seed), new_table(2 * size, dimensions)
    matrix, outputs = table[:size, :dimensions], table[size:, :dimensions]
    matrix[:] = (2 * rng.random(matrix.shape, np.float32) - 1) / dimensions
    if start:
        matrix[: len(start)], outputs[: len(start)] = (
            start.matrix,
            0 if start.outputs is None else start.outputs,
        )
    recipe = Recipe(options["method"] == "cbow", *(options[name] for name in Recipe._fields[1:]))
    training["threads"] = learn(table, corpus, recipe, rng, threads, checkpoints, progress)
    if not max(table.max(), -table.min()) < 1e6:
        raise SyntagmaError(f"training diverged at the rate {recipe.rate:g}. Lower it (--rate).")
    return Trained(corpus.words, matrix, outputs, training)


def _options(given: dict[str, Any], start: "Vectors | None") -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value is not None}
    earlier = dict(start.provenance.get("training", {})) if start and start.outputs is not None else {}
    method = given.pop("method", earlier.get("method", "skip-gram"))
    if method not in DEFAULTS:
        raise OptionError(f"there is no method {method!r}. Choose from {', '.join(DEFAULTS)}.")
    if start and method == "ppmi":
        raise OptionError("counted vectors cannot go on from others. Train on all of the text at once.")
    if start and given.setdefault("dimensions", start.dimensions) != start.dimensions:
        raise OptionError(f"the vectors to start from have {start.dimensions} dimensions. Keep that number.")
    for name, value in given.items():
        if name not in DEFAULTS[method]:
            raise OptionError(f"{name} does not apply to {method}. Leave it out.")
        if not RANGES[name][0] <= value <= RANGES[name][1]:
            raise OptionError("{} is {}. Give a number from {:g} to {:,}.".format(name, value, *RANGES[name]))
    chosen = earlier | given
    return {"method": method} | {
        name: type(default)(chosen.get(name, default)) for name, default in DEFAULTS[method].items()
    }
