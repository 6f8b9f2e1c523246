"""One sentence's chain of tags in exact numbers, for the problems about HMMs and additive scores."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.decode.chain import viterbi
from syntagma.decode.lattice import Chain, Lattice
from syntagma.formats.typed import Typed
from syntagma.working.model import Cell, Entry, Step

WORDS, MOVES = 40, 50_000  # the most in a sentence, and in its trellis


def sentence_of(file: Typed, states: int, order: int = 1) -> list[str]:
    """Return the words of `input`, if their trellis is small enough to work out exactly."""
    words = file.sentence("input", most=WORDS)
    if (moves := len(words) * states ** (order + 1)) > MOVES:
        cause = f"has a trellis of {moves:,} moves, and a problem may have {MOVES:,}"
        raise file.error(("input",), cause, "Give fewer words or states")
    return words


@dataclass(frozen=True, eq=False)
class Sentence:
    """The tables hold exact probabilities, or exact scores with -inf for what is forbidden."""

    words: list[str]
    states: list[str]
    emit: Array  # (words, states)
    chain: Chain
    ends: bool

    @property
    def lattice(self) -> Lattice:
        return Lattice.full(self.emit, np.array([0, len(self.words)]))

    def map(self, function: Callable[[Array], Array]) -> "Sentence":
        """Apply a function, such as a logarithm, to every table."""
        return Sentence(self.words, self.states, function(self.emit), self.chain.map(function), self.ends)

    def spell(self, path: Ints) -> str:
        return " ".join(self.states[state] for state in path)

    def tables(self) -> list[Step]:
        """Return the numbers that the problem gives."""
        start, move, end, context = self.chain
        width = len(self.states) + self.ends
        rows: list[list[Cell]] = [["START", *start, None][: width + 1]]
        for (a, b), row in np.ndenumerate(np.roll(context, 1, axis=0)):
            if not a or move[row].any() or (self.ends and end[row]):
                name = f"{self.states[a - 1]} {self.states[b]}" if a else self.states[b]
                rows.append([name, *move[row], end[row]][: width + 1])
        moves = ("from", *self.states, "END")[: width + 1]
        words = ("state", *self.words)
        emitted = [[state, *column] for state, column in zip(self.states, self.emit.T, strict=True)]
        return [
            Step("Transitions", columns=moves, rows=rows, given=moves),
            Step("Emissions", columns=words, rows=emitted, given=words),
        ]

    def factors(self, path: Ints) -> list[tuple[str, Any]]:
        """Return what each word adds to a path, a move and then an emission; and last, any end."""
        start, move, end, context = self.chain
        parts, row, before = [], None, "START"
        for t, state in enumerate(path):
            parts.append((f"{before} → {self.states[state]}", (start if row is None else move[row])[state]))
            parts.append((f"{self.words[t]} | {self.states[state]}", self.emit[t, state]))
            row = context[path[t - 1] if t and self.chain.order == 2 else -1, state]
            before = self.spell(path[: t + 1][-self.chain.order :])
        return parts + [(f"{before} → END", end[row])] * self.ends

    def search(
        self, beam: int, shown: Callable[[Any], Any] = Fraction
    ) -> tuple[Ints | None, list[list[Cell]]]:
        """Decode scores of order 1. Return the path, if one is found, and the rows of its trellis."""
        trellis, shape = viterbi(self.lattice, self.chain, beam), self.emit.shape
        chart, back = trellis.chart.reshape(shape), trellis.back.reshape(shape)
        found = trellis.best[0] > -np.inf

        def entry(t: int, state: int) -> Entry | None:
            if chart[t, state] == -np.inf:
                return None
            origins = [back[t, state]] if t else []
            if t and not beam:  # every cell that ties
                offers = chart[t - 1] + self.chain.move[:, state]
                origins = [before for before, offer in enumerate(offers) if offer == offers[origins[0]]]
            names = tuple(self.states[before] for before in origins)
            return Entry(shown(chart[t, state]), names, bool(found and trellis.path[t] == state))

        rows: list[list[Cell]] = [
            [name, *(entry(t, state) for t in range(shape[0]))] for state, name in enumerate(self.states)
        ]
        return trellis.path if found else None, rows


def beam_of(file: Typed) -> tuple[int, str, str]:
    """Return the width of the `beam`, what that search is called, and how it goes."""
    beam = file.whole("beam", least=1, most=100)
    kept = "best cell" if beam == 1 else f"{beam} best cells"
    note = f"As in Viterbi, but only the {kept} of a word can be carried on. A tie keeps the earlier state."
    return beam, "Greedy search" if beam == 1 else f"Beam of {beam}", note
