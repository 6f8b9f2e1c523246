"""Which tag of a tagged sentence a typed HMM finds least likely."""

import math
from typing import Any

import numpy as np

from syntagma.course.dependencies import names_of
from syntagma.course.markov import conventions, read_problem
from syntagma.decode.marginals import forward_backward
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import winner

MEASURES = {
    "posterior": "A tag is judged by its posterior: the share of all paths that give it to that word.",
    "product": "A tag is judged by the transition into it times its emission, given the tags before it.",
    "emission": "A tag is judged by its emission alone.",
}


def solve(file: Typed) -> Working:
    """Judge each of the `tags` of `input`."""
    _, sentence = read_problem(file, "tags", optional=("by",))
    words, by = sentence.words, file.choice("by", *MEASURES)
    tags = names_of(file, "tags", words=len(words))
    if unknown := [tag for tag in tags if tag not in sentence.states]:
        raise file.error(
            ("tags",), f"has {unknown[0]!r}, which is no state", f"Use {', '.join(sentence.states)}"
        )
    path = np.array(list(map(sentence.states.index, tags)))
    sums = forward_backward(sentence.lattice, sentence.chain)
    if not (total := math.prod(sums.scales)):
        raise file.error(("input",), "is impossible with any tags", "Check that some state emits each word")
    shares, parts = sums.labels.reshape(sentence.emit.shape), sentence.factors(path)
    joint, rows = math.prod(value for _, value in parts), []
    for at, (word, tag) in enumerate(zip(words, tags, strict=True)):
        (_, move), (_, emit) = parts[2 * at : 2 * at + 2]
        rows.append((at + 1, word, tag, move, emit, move * emit, shares[at, path[at]]))
    columns = ("position", "word", "tag", "transition", "emission", "product", "posterior")
    least: Any = min(row[columns.index(by)] for row in rows)
    worst = [f"{row[1]}/{row[2]} (word {row[0]})" for row in rows if row[columns.index(by)] == least]
    answer = winner(worst)
    note = "The joint probability multiplies the products and any END. Posteriors are by forward-backward."
    results = {"joint probability": joint, "probability of the words": total, "least likely": answer}
    steps = [*sentence.tables(), Step("Tags", note, columns, rows, results, given=("word", "tag"))]
    title, answer = f"The least likely tag: {' '.join(words)}", f"{answer}, with {by} {write_number(least)}"
    return Working(title, answer, joint, parts, steps, "product", [MEASURES[by], *conventions(file)])
