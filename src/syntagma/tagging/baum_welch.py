"""Expectation-maximisation of an HMM's tables on untagged sentences."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from syntagma.core.arrays import Array, Doubles, runs
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError
from syntagma.core.progress import track
from syntagma.core.threads import map_in_order
from syntagma.decode.lattice import Chain, Lattice
from syntagma.decode.marginals import Sums, forward_backward
from syntagma.tagging.moves import GivenMoves, plain_context
from syntagma.tagging.rows import MOST_LABELS
from syntagma.text.words import Words

TABLES = ("start", "transitions", "emissions")  # the end of a sentence is one of the transitions


def chain_of(moves: GivenMoves) -> Chain:
    """Return the chain of a table of moves, still in probabilities."""
    table, k = moves.values, moves.context.shape[1]
    return Chain.of(
        table[k, :k], table[:, :k], table[:, k] if moves.ends else table[:, k] * 0 + 1, moves.context
    )


def expected_moves(moves: GivenMoves, sums: Sums) -> Array:
    """Lay out forward-backward's expected counts as the table of moves is."""
    k = moves.context.shape[1]
    counts = np.column_stack((sums.move * moves.values[:, :k], sums.end * int(moves.ends)))
    counts[k, :k] = sums.start
    return counts


def normalised(counts: Array, old: Array) -> Array:
    """Make each row sum to 1. One with no counts at all keeps its old values."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), old)


@dataclass(frozen=True, eq=False)
class Fit:
    """Tables in floats, and the log likelihood before each step and after the last."""

    moves: GivenMoves
    emissions: Doubles  # (word types, k)
    likelihoods: list[float]

    @staticmethod
    def uniform(k: int, order: int, types: int) -> "Fit":
        """Return tables in which every state is like every other."""
        if not 1 <= k <= MOST_LABELS:
            raise OptionError(f"an HMM cannot have {k} states. Give 1 to {MOST_LABELS:,}.")
        context = plain_context(k, order)
        values = np.ones((max(k, context.max()) + 1, k + 1))
        values[k, k] = 0
        return Fit(GivenMoves(context, normalised(values, values), True), np.full((types, k), 1 / types), [])

    def redrawn(self, hold: Collection[str], rng: np.random.Generator) -> "Fit":
        """Draw at random the tables that are not held. A probability of 0 stays 0."""
        moves, emissions = (
            rng.exponential(size=old.shape) * (old > 0) for old in (self.moves.values, self.emissions)
        )
        return self._updated(moves, emissions, hold)

    def improved(
        self,
        words: Words,
        *,
        hold: Collection[str],
        iterations: int,
        tolerance: float,
        threads: int,
        checkpoints: Checkpoints,
        progress: bool,
    ) -> "Fit":
        """Take steps until one adds less than `tolerance` to the log likelihood of an average word."""
        fit, is_open, total = self, self.emissions > 0, len(words.ids)
        if "emissions" not in hold:
            # A suffix model's emissions sum to over 1, which would flatter the first likelihood.
            fit = Fit(self.moves, self.emissions / np.maximum(self.emissions.sum(axis=0), 1), [])
        lattice = Lattice.sparse(self.emissions, is_open, words.ids, words.offsets)
        parts = list(runs(words.offsets, max(20_000, -(-total // threads))))
        logs: list[float] = []
        given = words.ids, words.offsets, self.moves.values, self.moves.context, self.emissions
        stage = checkpoints.given(*given, hold, iterations, tolerance).stage("baum-welch")
        if saved := stage.load():
            fit = Fit(replace(self.moves, values=saved["moves"]), saved["emissions"], [])
            logs = saved["logs"].tolist()
        for step in track(range(iterations + 1), "Baum-Welch", progress, len(logs)):
            if stage.is_due:
                stage.save({"moves": fit.moves.values, "emissions": fit.emissions, "logs": np.array(logs)})
            lattice = lattice._replace(scores=fit.emissions[is_open])
            job = partial(_expect, lattice, chain_of(fit.moves), step < iterations)
            results = zip(*map_in_order(job, parts, threads), strict=True)
            sums = Sums(*(np.asarray(sum(result)) for result in results))
            logs.append(float(sums.scales))
            if step == iterations or (step and tolerance and logs[-1] - logs[-2] < tolerance * total):
                break
            emitted = np.zeros(is_open.shape)
            emitted[is_open] = sums.labels
            fit = fit._updated(expected_moves(fit.moves, sums), emitted, hold)
        return Fit(fit.moves, fit.emissions, logs)

    def _updated(self, moves: Doubles, emissions: Doubles, hold: Collection[str]) -> "Fit":
        """Turn counts into probabilities, for the tables that are not held."""
        old, k = self.moves, self.emissions.shape[1]
        held = np.where(np.arange(old.height) == k, "start" in hold, "transitions" in hold)[:, None]
        values = np.where(held, old.values, normalised(_flush(moves), old.values))
        emitted = (
            self.emissions if "emissions" in hold else normalised(_flush(emissions).T, self.emissions.T).T
        )
        return Fit(GivenMoves(old.context, values, old.ends), emitted, [])


def _flush(counts: Doubles) -> Doubles:
    """Stop counts from dwindling into denormal numbers, on which arithmetic is very slow."""
    return np.where(counts > 0, np.maximum(counts, 1e-40), 0)


def _expect(lattice: Lattice, chain: Chain, counts: bool, part: tuple[int, int]) -> tuple[Array, ...]:
    """Return `Sums` for a run of sentences, with their log likelihood in place of the scales."""
    lattice = lattice.sentences(*part)
    sums = forward_backward(lattice, chain, moves=counts, backward=counts)
    return *sums[:-1], np.asarray(sums.log_totals(lattice.offsets).sum())
