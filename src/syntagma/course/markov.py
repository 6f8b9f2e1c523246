"""The typed HMM of a problem, with the sentence that it is to tag."""

from dataclasses import replace

import numpy as np

from syntagma.course.chains import Sentence, sentence_of
from syntagma.formats.typed import Typed
from syntagma.tagging.baum_welch import chain_of
from syntagma.tagging.hmm import HMM
from syntagma.tagging.moves import GivenMoves
from syntagma.tagging.typed import OPTIONS, TABLES
from syntagma.text.words import Words

AS_GIVEN = "Rows that sum to less than 1 are used as given, and a missing entry is 0."


def read_problem(file: Typed, *required: str, optional: tuple[str, ...]) -> tuple[HMM, Sentence]:
    """Return the model, and its exact probabilities for `input`. The caller reads the other keys."""
    file.expect(*TABLES, "input", *required, optional=(*OPTIONS, *optional))
    tables = {key: value for key, value in file.data.items() if key in (*TABLES, *OPTIONS)}
    model = HMM.from_typed(replace(file, data=tables))
    words = sentence_of(file, len(model.labels), model.order)
    batch = Words.of([words])
    emit = model.emissions.table(batch.types, batch.hashes, np.asarray)[batch.ids]
    assert isinstance(model.moves, GivenMoves)
    return model, Sentence(words, model.labels, emit, chain_of(model.moves), model.moves.ends)


def conventions(file: Typed) -> list[str]:
    """Say how the typed tables were read."""
    rescaled = "Every row is rescaled to sum to 1, and a missing entry is 0."
    dropped = "END is not counted, so each row of transitions is divided by 1 − P(END)."
    ignores_end = "end" in file.data and not file.flag("count_end", True)
    return [rescaled if file.flag("rescale", False) else AS_GIVEN, *[dropped] * ignores_end]
