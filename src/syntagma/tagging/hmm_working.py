"""An HMM's working: the decoders themselves, run on exact numbers over the tags open to one sentence."""

import math
from collections.abc import Sequence
from decimal import localcontext
from fractions import Fraction
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.core.arrays import Array, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.decode.chain import viterbi
from syntagma.decode.exact import log, probability_of
from syntagma.decode.kbest import top_paths
from syntagma.decode.lattice import Lattice
from syntagma.decode.marginals import forward_backward
from syntagma.tagging.baum_welch import chain_of, expected_moves, normalised
from syntagma.tagging.constraints import Allowed
from syntagma.tagging.data import Batch
from syntagma.tagging.moves import GivenMoves
from syntagma.tagging.results import ImpossibleSentence
from syntagma.text.words import Words
from syntagma.working.model import Cell, Entry, Step, Working
from syntagma.working.numbers import ROUNDED, rounded
from syntagma.working.wording import left_out, winner

if TYPE_CHECKING:
    from syntagma.tagging.hmm import HMM

PATHS, WORDS, STATES, MOVES = 8, 60, 24, 30  # the most of each that a table shows
EXACT_WORK, MOST_WORK = 100_000, 1_000_000  # in moves × words, and in moves


def explain(model: "HMM", words: Batch, allowed: Allowed | None) -> Working:
    """Return the working for one sentence."""
    assert isinstance(words, Words)
    with localcontext(ROUNDED):
        return _Solution(model, words, allowed).working()


class _Solution:
    """The part of a model that one sentence can reach, with its states numbered afresh."""

    def __init__(self, model: "HMM", words: Words, allowed: Allowed | None) -> None:
        self.model, self.words, self.constrained = model, list(words.column()), allowed is not None
        table, is_open, rows = model.open_labels(words, allowed)
        is_open, n = is_open[rows], len(rows)
        widths = np.append([1, 1], is_open.sum(axis=1))
        work = (widths[2:] * widths[1:-1] * widths[:-2] ** (model.order - 1)).sum()
        if work > MOST_WORK:
            cause = f"this sentence's trellis has {work:,} moves, and `explain` takes {MOST_WORK:,}"
            raise SyntagmaError(f"{cause}. Give fewer words, or fix some of their tags.")
        self.exact = model.moves.exact and model.emissions.exact and work * n <= EXACT_WORK
        convert = partial(_convert, exact=self.exact)

        states = np.flatnonzero(is_open.any(axis=0) | (len(model.labels) <= 8) | ~is_open.any())
        self.names, k = [model.labels[state] for state in states], len(states)
        emit = model.emissions.table(words.types, words.hashes, convert)[words.ids] * (table[rows] > 0)
        self.lattice = Lattice.sparse(emit[:, states], is_open[:, states], np.arange(n), words.offsets)
        context = model.moves.context[np.append(states, -1) if model.order == 2 else [-1]][:, states]
        used, context = np.unique(context, return_inverse=True)
        edge = len(model.labels)  # rows below k only fill the table, so that row k is the start
        rows = np.concatenate((np.full(k + 1, edge), used))
        values = model.moves.table(rows, np.append(states, edge), convert)
        self.moves = GivenMoves(context.reshape(-1, k) + k + 1, values, model.moves.ends)
        self.chain = chain_of(self.moves).map(convert)
        self.logs = self.lattice._replace(scores=log(self.lattice.scores)), self.chain.map(log)
        self.trellis = viterbi(*self.logs)

    def working(self) -> Working:
        title = f"Hidden Markov model of order {self.model.order}: {' '.join(self.words[:WORDS])}"
        paths, scores = top_paths(*self.logs, PATHS + 1)
        if not len(paths):
            at, zero = self.trellis.died_at(), Fraction(0)
            cause = ImpossibleSentence(0, at, self.words[at] if at < len(self.words) else None).cause
            answer, steps = f"impossible: {cause}", [self.viterbi(None)]
            return Working(title, answer, zero, [(cause, zero)], steps, "product", self.conventions())
        joints, sums = (
            list(map(probability_of, scores)),
            forward_backward(self.lattice, self.chain, moves=True),
        )
        total, parts = math.prod(sums.scales), self.factors(paths[0])
        best = [self.spell(path) for path, joint in zip(paths, joints, strict=True) if joint == joints[0]]
        answer = winner(best, PATHS) + " and more" * (len(best) > PATHS)
        ranked = [(self.spell(path), joint, joint / total) for path, joint in zip(paths, joints, strict=True)]
        steps = [
            self.viterbi(paths[0]),
            Step(
                "Best path",
                "Its joint probability with the words is the product of these factors.",
                ("factor", "probability"),
                parts[: 2 * WORDS + 1],
                {"joint probability": joints[0]},
                left_out(len(self.words), WORDS, "words"),
                telling=True,
            ),
            Step(
                "Paths",
                "The words' probability is the sum over all paths. A posterior is a path's share of it.",
                ("path", "joint", "posterior"),
                ranked[:PATHS],
                {"probability of the words": total},
                f"Only the best {PATHS} paths are listed." if len(paths) > PATHS else "",
                telling=True,
            ),
            self.marginals(sums.labels),
            self.expectation(expected_moves(self.moves, sums), paths[0]),
        ]
        return Working(title, answer, joints[0], parts, steps, "product", self.conventions())

    def spell(self, path: Sequence[int] | Ints) -> str:
        return " ".join(self.names[state] if state >= 0 else "START" for state in path)

    def contexts(self, path: Ints) -> list[tuple[int, ...]]:
        """Return what the move after each word of a path depends on."""
        return [(int(path[t - 1]) if t else -1, int(path[t]))[-self.model.order :] for t in range(len(path))]

    def row(self, context: tuple[int, ...]) -> int:
        return int(self.moves.context[(-1, *context)[-2:]])

    def factors(self, path: Ints, moves: GivenMoves | None = None) -> list[tuple[str, Any]]:
        values, k = (moves or self.moves).values, len(self.names)
        emit = self.lattice.spread(self.lattice.scores, k)
        parts = [(f"START → {self.names[path[0]]}", values[k, path[0]])]
        for t, context in enumerate(self.contexts(path)):
            parts.append((f"{self.words[t]} | {self.names[path[t]]}", emit[t, path[t]]))
            if t + 1 < len(path):
                parts.append(
                    (
                        f"{self.spell(context)} → {self.names[path[t + 1]]}",
                        values[self.row(context), path[t + 1]],
                    )
                )
            elif self.moves.ends:
                parts.append((f"{self.spell(context)} → END", values[self.row(context), k]))
        return parts

    def columns(self, path: Ints | None) -> list[dict[tuple[int, ...], Entry]]:
        """Read Viterbi's chart: for each word, its live cells, each with every best cell before it."""
        lattice, trellis, order = self.lattice, self.trellis, self.model.order
        chosen = [] if path is None else self.contexts(path)
        columns: list[dict[tuple[int, ...], Entry]] = []
        before = [-1]
        for t in range(min(len(self.words), WORDS)):
            states = lattice.labels[lattice.starts[t] : lattice.ends[t]].tolist()
            cells = [(a, b) for a in before for b in states] if order == 2 else [(b,) for b in states]
            column = {}
            for cell, score in zip(
                cells, trellis.chart[trellis.cells[t] : trellis.cells[t + 1]], strict=True
            ):
                if value := probability_of(score):
                    offers = {
                        origin: entry.value * self.chain.move[self.row(origin), cell[-1]]
                        for origin, entry in (columns[-1] if t else {}).items()
                        if origin[1:] == cell[:-1]
                    }
                    origins = tuple(
                        self.spell(origin)
                        for origin, offer in offers.items()
                        if offer == max(offers.values())
                    )
                    column[cell] = Entry(value, origins, chosen[t : t + 1] == [cell])
            columns.append(column)
            before = states
        return columns

    def viterbi(self, path: Ints | None) -> Step:
        columns = self.columns(path)
        merit: dict[tuple[int, ...], Any] = {}  # keep the chosen states, then those that come nearest
        for column in filter(None, columns):
            top: Any = max(entry.value for entry in column.values())
            for cell, entry in column.items():
                merit[cell] = max(merit.get(cell, 0), entry.chosen + entry.value / top)
        shown = sorted(sorted(merit, key=merit.__getitem__, reverse=True)[: max(STATES, len(columns))])
        note = (
            "Each cell is the probability of the best path that ends there: the best of (previous cell × "
            "transition), times the emission. ← is its back-pointer, * marks the best path, and a blank is 0."
        )
        rows: list[list[Cell]] = [
            [self.spell(cell), *(column.get(cell) for column in columns)] for cell in shown
        ]
        omitted = _left_out((len(self.words), WORDS, "words"), (len(merit), len(shown), "states"))
        return Step("Viterbi trellis", note, ("state", *self.words[:WORDS]), rows, {}, omitted, "trellis")

    def marginals(self, shares: Array) -> Step:
        table = self.lattice.spread(shares, len(self.names))[:WORDS]
        live = [state for state in np.argsort(-table.max(axis=0), kind="stable") if table[:, state].any()]
        rows = [
            [self.names[state], *(share or None for share in table[:, state])]
            for state in sorted(live[:STATES])
        ]
        note = "Each tag's posterior at each word, by forward-backward; these are EM's expected emissions."
        omitted = _left_out((len(self.words), WORDS, "words"), (len(live), STATES, "states"))
        return Step("Marginals", note, ("state", *self.words[:WORDS]), rows, {}, omitted)

    def expectation(self, counts: Array, path: Ints) -> Step:
        k, old = len(self.names), self.moves
        new = GivenMoves(old.context, normalised(counts, old.values), old.ends)
        sources = {k: "START"}
        for (a, b), row in np.ndenumerate(old.context):  # contexts may share a row
            context = (a if a < len(old.context) - 1 else -1, b)[-self.model.order :]
            sources[int(row)] = f"… {self.names[b]}" if row in sources else self.spell(context)
        rows = [
            (
                f"{source} → {target}",
                counts[row, to],
                old.values[row, to],
                new.values[row, to],
            )
            for row, source in sources.items()
            for to, target in enumerate([*self.names, "END"])
            if counts[row, to]
        ]
        shown = set(sorted(range(len(rows)), key=lambda at: -rows[at][1])[:MOVES])
        total = math.prod(forward_backward(self.lattice, chain_of(new), backward=False).scales)
        joint = math.prod(value for _, value in self.factors(path, new))
        return Step(
            "One EM step",
            "Each transition's expected count on this sentence, and its new probability: its share of the "
            "counts from the same state. Emissions are held fixed, and counts that are not listed are 0.",
            ("transition", "expected count", "old", "new"),
            [row for at, row in enumerate(rows) if at in shown],
            {"new probability of the words": total, "new posterior of the best path": joint / total},
            left_out(len(rows), MOVES, "counts"),
            given=["old"],
        )

    def conventions(self) -> list[str]:
        stated = {
            "The end of the sentence is an event, and its probability is counted.": self.moves.ends,
            "The model has no END event, so a path stops at no cost.": not self.moves.ends,
            "Rows that sum to less than 1 are used as given, and a missing entry is 0.": self.partial(),
            "Tags that are very unlikely for a word are left out of every sum.": self.model.emissions.guesses,
            "Only paths that meet the lexicon and the fixed tags are counted.": self.constrained,
            "Numbers are rounded to 20 figures.": not self.exact,
        }
        return [convention for convention, holds in stated.items() if holds]

    def partial(self) -> bool:
        return isinstance(self.model.moves, GivenMoves) and self.model.moves.exact


def _convert(values: Any, exact: bool) -> Array:
    values = np.asarray(values)
    values = values.astype(np.int64 if values.dtype == bool else values.dtype).astype(object)
    return np.asarray(np.frompyfunc(Fraction if exact else rounded, 1, 1)(values))


def _left_out(*counts: tuple[int, int, str]) -> str:
    return " ".join(filter(None, starmap(left_out, counts)))
