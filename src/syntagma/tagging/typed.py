"""An HMM that a person typed, from the tables of a TOML file.

The states are the rows of `emissions`, or a list `states` where some emit nothing.
"""

from collections import Counter
from fractions import Fraction

import numpy as np

from syntagma.core.arrays import Array
from syntagma.core.strings import Strings
from syntagma.formats.typed import Typed
from syntagma.tagging.baum_welch import normalised
from syntagma.tagging.emissions import GivenEmissions
from syntagma.tagging.moves import GivenMoves, check_size, plain_context
from syntagma.tagging.rows import MOST_LABELS

TABLES = ("start", "transitions", "emissions")
OPTIONS = ("end", "order", "states", "count_end", "rescale")
# With `input`, these make the file a problem too, and are not read here.
QUESTIONS = ("fixed", "beam", "em_step")


def read_hmm(file: Typed) -> tuple[list[str], GivenMoves, GivenEmissions]:
    """Check the tables, and return the states, the moves and the emissions."""
    file.expect(*TABLES, optional=(*OPTIONS, "input", *QUESTIONS))
    order = file.data.get("order", 1)
    if type(order) is not int or order not in (1, 2):
        raise file.error(("order",), f"is {order}", "Write 1 or 2")
    declared = ("states" if "states" in file.data else "emissions",)
    states = file.data.get("states", list(file.table("emissions")))
    if not (
        isinstance(states, list)
        and all(isinstance(state, str) and state.split() == [state] for state in states)
    ):
        raise file.error(declared, "has a bad name", "Use one word")
    if twice := [state for state, count in Counter(states).items() if count > 1]:
        raise file.error(declared, f"names {twice[0]!r} twice", "Name each state once")
    if not 0 < len(states) <= MOST_LABELS:
        raise file.error(declared, f"has {len(states)} states", f"Give 1 to {MOST_LABELS:,}")
    k, numbers = len(states), {state: number for number, state in enumerate(states)}

    def number(name: str, *entry: str) -> int:
        if name not in numbers:
            mend = f"Give it a row in [emissions], or use one of {', '.join(states[:20])}"
            if name.upper() in ("START", "END", "STOP"):
                mend = "Write the ends of a sentence as the tables `start` and `end`"
            raise file.error(entry, f"names the state {name!r}, which is not declared", mend)
        return numbers[name]

    context = plain_context(k, order)

    def row_of(table: str, key: str) -> int:
        names = key.split()
        if not 1 <= len(names) <= order:
            raise file.error(
                (table, key), f"names {len(names)} states", "Name one, or with order = 2 one or two"
            )
        path = [-1, *(number(name, table, key) for name in names)]
        return int(context[path[-2], path[-1]])

    moves = _zeros(max(k, context.max()) + 1, k + 1)
    for name, value in file.probabilities("start").items():
        moves[k, number(name, "start", name)] = value
    for key in file.table("transitions"):
        row = row_of("transitions", key)
        for name, value in file.probabilities("transitions", key).items():
            moves[row, number(name, "transitions", key, name)] = value
    for key in file.table("end") if "end" in file.data else ():
        row = row_of("end", key)
        moves[row, k] = file.probability("end", key)
        if (total := moves[row].sum()) > 1:
            cause = f"and transitions.{key} sum to {float(total):.10g}, which is above 1"
            raise file.error(("end", key), cause, "Lower one of them")

    rows = {
        number(state, "emissions", state): file.probabilities("emissions", state)
        for state in file.table("emissions")
    }
    words = {word: None for row in rows.values() for word in row}
    check_size(len(words), k)
    emissions = _zeros(len(words) + 1, k)
    for state, entries in rows.items():
        emissions[:-1, state] = [entries.get(word, emissions[-1, 0]) for word in words]
    ends = file.flag("count_end", True) and "end" in file.data
    if "end" in file.data and not ends:
        going = 1 - moves[:, k:]  # what is left is each move's chance, given that the sentence goes on
        moves[:, :k] /= np.where(going > 0, going, 1)
        moves[:, k] = Fraction(0)
    if file.flag("rescale", False):
        moves, emissions = normalised(moves, moves), normalised(emissions.T, emissions.T).T.copy()
    return states, GivenMoves(context, moves, ends), GivenEmissions(Strings.of(words), emissions)


def _zeros(*shape: int) -> Array:
    return np.full(shape, Fraction(0), object)
