"""The arc-standard moves that build a given dependency tree."""

import math
from dataclasses import replace

from syntagma.course.dependencies import WORDS, heads_of, names_of
from syntagma.formats.typed import Typed
from syntagma.parsing.trees import is_projective
from syntagma.parsing.working import explain_oracle
from syntagma.working.model import Step, Working


def solve(file: Typed) -> Working:
    """Show the stack, the buffer and the oracle's move at each step."""
    file.expect("input", "heads", optional=("relations",))
    words = file.sentence("input", most=WORDS)
    heads = heads_of(file, "heads", words=len(words))
    relations = names_of(file, "relations", words=len(words)) if "relations" in file.data else None
    with file.blame("heads"):
        working = explain_oracle(words, heads, relations)
    orders = math.prod(
        math.comb(heads.count(word), heads[:word].count(word)) for word in range(1, len(words) + 1)
    )
    note = (
        "A word takes the dependents on each side from the nearest outwards, but may mix the two sides. With "
        "l on its left and r on its right it has C(l + r, l) orders, and these multiply."
    )
    others = Step(
        "Other orders", note, results={"sequences that build this tree": orders * is_projective(heads)}
    )
    return replace(working, steps=[*working.steps, others])
