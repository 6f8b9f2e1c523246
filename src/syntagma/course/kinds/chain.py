"""The best tags under scores that add up, as in a CRF or a structured perceptron."""

import math
from decimal import localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.chains import Sentence, beam_of, sentence_of
from syntagma.decode.kbest import top_paths
from syntagma.decode.lattice import Chain
from syntagma.decode.marginals import forward_backward
from syntagma.formats.typed import Typed
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import ROUNDED, rounded, write_number
from syntagma.working.wording import winner

PATHS = 8
MISSING = {
    "zero": "A missing score is 0, and -inf forbids a choice.",
    "forbidden": "A missing score is -inf.",
}


def solve(file: Typed) -> Working:
    """Run Viterbi, and any narrower search, over `input`."""
    file.expect("input", "emissions", "transitions", optional=("start", "end", "missing", "beam"))
    missing = file.choice("missing", *MISSING)
    sentence = _read(file, Fraction(0) if missing == "zero" else -math.inf)
    title, columns = f"Additive chain scores: {' '.join(sentence.words)}", ("state", *sentence.words)
    best, rows = sentence.search(0)
    note = (
        "Each cell is the score of the best path that ends there: the best of (previous cell + transition), "
        "plus the emission. ← is its back-pointer, * marks the best path, and a blank is forbidden."
    )
    steps = [*sentence.tables(), Step("Viterbi trellis", note, columns, rows, shape="trellis")]
    conventions = [MISSING[missing], "The end is scored." if sentence.ends else "A path stops at no cost."]
    if best is None:
        cause = "every path is forbidden"
        return Working(title, cause, -math.inf, [(cause, -math.inf)], steps, conventions=conventions)
    paths, scores = top_paths(sentence.lattice, sentence.chain, PATHS + 1)
    ties = [sentence.spell(path) for path, score in zip(paths, scores, strict=True) if score == scores[0]]
    answer = winner(ties, PATHS)
    answer += f"{' and more' * (len(ties) > PATHS)}, with score {write_number(scores[0])}"
    parts, note = sentence.factors(best), "Its score is the sum of these."
    steps.append(Step("Best path", note, ("term", "score"), parts, {"score": scores[0]}, telling=True))
    steps.append(_paths(sentence, paths, scores))
    if "beam" in file.data:
        beam, name, note = beam_of(file)
        path, rows = sentence.search(beam)
        results: dict[str, Cell] = {"path": "none"}
        if path is not None:
            results = {
                "path": sentence.spell(path),
                "score": sum(value for _, value in sentence.factors(path)),
            }
        steps.append(Step(name, note, columns, rows, results, shape="trellis"))
        answer += f"; {name.lower()}: {results['path']}"
    return Working(title, answer, scores[0], parts, steps, conventions=conventions)


def _paths(sentence: Sentence, paths: Array, scores: Array) -> Step:
    with localcontext(ROUNDED):
        weights = sentence.map(np.frompyfunc(lambda score: rounded(score).exp(), 1, 1))
        log_z = sum(
            scale.ln() for scale in forward_backward(weights.lattice, weights.chain, backward=False).scales
        )
        rows = [
            (sentence.spell(path), score, (rounded(score) - log_z).exp())
            for path, score in zip(paths[:PATHS], scores, strict=False)
        ]
    note = "A CRF gives a path the probability exp(score − log Z), where Z sums exp(score) over all paths."
    omitted = f"Only the best {PATHS} paths are listed." * (len(paths) > PATHS)
    return Step(
        "Paths", note, ("path", "score", "probability"), rows, {"log Z": log_z}, omitted, telling=True
    )


def _read(file: Typed, missing: Any) -> Sentence:
    if not (states := list(file.table("emissions"))):
        raise file.error(("emissions",), "has no states", "Give each a row, such as N = { ship = 2 }")
    words = sentence_of(file, len(states))

    def named(*entry: str) -> dict[str, Any]:
        for name in (names := file.table(*entry)):
            if name not in states:
                raise file.error((*entry, name), "is no row of [emissions]", f"Use {', '.join(states)}")
        return names

    def row(*entry: str) -> list[Any]:
        given = named(*entry)
        return [file.score(*entry, state) if state in given else missing for state in states]

    def emitted(state: str) -> list[Any]:
        if isinstance(given := file.data["emissions"][state], list):
            if len(given) != len(words):
                raise file.error(("emissions", state), f"has {len(given)} scores", "Give one for each word")
            return [file.score("emissions", state, at) for at in range(len(words))]
        given = file.table("emissions", state)
        return [file.score("emissions", state, word) if word in given else missing for word in words]

    start, end = (row(key) if key in file.data else [Fraction(0)] * len(states) for key in ("start", "end"))
    sources = named("transitions")
    move = [row("transitions", state) if state in sources else [missing] * len(states) for state in states]
    chain = Chain.of(np.array(start, object), np.array(move, object), np.array(end, object))
    return Sentence(words, states, np.array(list(map(emitted, states)), object).T, chain, "end" in file.data)
