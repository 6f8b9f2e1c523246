"""Tag a sentence with a typed HMM: Viterbi, the posteriors, and if asked a greedy search or an EM step."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from syntagma.course.chains import Sentence, beam_of
from syntagma.course.markov import AS_GIVEN, conventions, read_problem
from syntagma.course.tables import stated
from syntagma.decode.exact import log, probability_of
from syntagma.formats.typed import Typed
from syntagma.tagging.typed import QUESTIONS
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import rounded, write_number

EM = "One EM step"


def solve(file: Typed) -> Working:
    """Return the model's own working for `input`, after the tables that it uses."""
    model, sentence = read_problem(file, optional=QUESTIONS)
    fixed = _fixed(file, sentence)
    working = model.explain(sentence.words, fixed=fixed)
    steps, answer = sentence.tables(), working.answer
    if fixed:
        tags = {f"word {at + 1}, {sentence.words[at]}": " or ".join(fixed[at]) for at in sorted(fixed)}
        steps.append(stated("Fixed tags", tags))
    steps += [step for step in working.steps if step.title != EM]
    if "beam" in file.data and working.score:
        emit = sentence.emit.copy()
        for at, allowed in fixed.items():
            emit[at, ~np.isin(sentence.states, allowed)] = 0
        total = working["Paths"].results["probability of the words"]
        steps.append(step := _search(file, replace(sentence, emit=emit), total))
        answer += f"; {step.title.lower()}: {step.results['path']}"
    if file.flag("em_step", False) and working.score:
        steps.append(working[EM])
        new: list[Any] = [(row[0], row[-1]) for row in working[EM].rows]
        answer += f"; after one EM step: {', '.join(f'{move} {write_number(p)}' for move, p in new)}"
    choices = [text for text in working.conventions if text != AS_GIVEN] + conventions(file)
    return replace(working, answer=answer, steps=steps, conventions=choices)


def _fixed(file: Typed, sentence: Sentence) -> dict[int, list[str]]:
    """Read the tags that are allowed to a word, which is named by its number or its spelling."""
    fixed: dict[int, list[str]] = {}
    for key in file.table("fixed") if "fixed" in file.data else ():
        places = [at for at in range(len(sentence.words)) if key == str(at + 1)]
        places = places or [at for at, word in enumerate(sentence.words) if word == key]
        if not places:
            raise file.error(("fixed", key), "is no word of the input", "Give a word, or its number from 1")
        tags = file.words("fixed", key)
        if not tags or not {*tags} <= {*sentence.states}:
            raise file.error(("fixed", key), "is not a state", f"Use {', '.join(sentence.states)}")
        fixed |= dict.fromkeys(places, tags)
    return fixed


def _search(file: Typed, sentence: Sentence, total: Any) -> Step:
    if sentence.chain.order != 1:
        raise file.error(("beam",), "is worked out only for order 1", "Remove it")
    beam, title, note = beam_of(file)
    path, rows = sentence.map(log).search(beam, probability_of)
    results: dict[str, Cell] = {"path": "none"}
    if path is not None:
        joint: Any = math.prod(value for _, value in sentence.factors(path))
        joint = rounded(joint) if isinstance(total, Decimal) else joint  # a large trellis is not exact
        results = {"path": sentence.spell(path), "joint probability": joint, "posterior": joint / total}
    return Step(title, note, ("state", *sentence.words), rows, results, shape="trellis")
