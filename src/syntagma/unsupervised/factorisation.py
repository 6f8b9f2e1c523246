"""Matrix factorisation with biases, by alternating least squares.

With ratings less their mean, the loss is ½ Σ (rating − ⟨v, w⟩ − b_user − b_item)² plus λ/2 times each
squared parameter. With the items fixed, each user's vector is a ridge regression, and so is the bias;
likewise for the items. Those who have equally many ratings are solved together, as stacks of small matrices.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints, offsets_of
from syntagma.core.progress import track
from syntagma.core.threads import map_in_order
from syntagma.metrics.numbers import rmse

_BLOCK = 1 << 18  # numbers in one stack of vectors
_FEWEST = 100  # ratings needed to choose the penalty on a tenth of them


class Side(NamedTuple):
    """The parameters of all users, or of all items."""

    vectors: Doubles
    biases: Doubles


class Penalty(NamedTuple):
    """λ for each kind of parameter."""

    vectors: float
    biases: float


class Ratings(NamedTuple):
    """Numbered users and items, and each rating less the mean."""

    users: Ints
    items: Ints
    values: Doubles

    def where(self, kept: Bools) -> "Ratings":
        """Return some of the ratings."""
        return Ratings(self.users[kept], self.items[kept], self.values[kept])


class _Stack(NamedTuple):
    owners: Ints  # (g,)
    others: Ints  # (g, n): what each owner rated, or was rated by
    values: Doubles  # (g, n)


def predictions(users: Side, items: Side, who: Ints, what: Ints) -> Doubles:
    """Return ⟨v, w⟩ + b_user + b_item for each pair."""
    blocks = (slice(at, at + 4096) for at in range(0, len(who), 4096))
    products = [(users.vectors[who[block]] * items.vectors[what[block]]).sum(axis=1) for block in blocks]
    return np.asarray(np.concatenate([[], *products]) + users.biases[who] + items.biases[what])


def best_bias(residuals: Array, penalty: Any) -> Any:
    """Return Σ residuals / (n + λ) along the last axis. It works on fractions too."""
    return residuals.sum(axis=-1) / (residuals.shape[-1] + penalty)


class Solver:
    """Parameters on their way to a minimum."""

    def __init__(
        self, ratings: Ratings, shape: tuple[int, int], factors: int, seed: int, threads: int
    ) -> None:
        self.users, self.items = (Side(np.zeros((size, factors)), np.zeros(size)) for size in shape)
        self._by_user = list(_stacks(ratings.users, ratings.items, ratings.values, factors))
        self._by_item = list(_stacks(ratings.items, ratings.users, ratings.values, factors))
        self._rng, self._threads = np.random.default_rng(seed), threads
        self._nudge = 0.1 * np.sqrt(ratings.values.std())

    def run(self, penalty: Penalty, epochs: int, progress: bool = False) -> None:
        """Nudge the items off zero, which is a saddle point, and then solve for each side in turn."""
        rated = np.concatenate([stack.owners for stack in self._by_item])
        self.items.vectors[rated] += self._rng.normal(0, self._nudge, self.items.vectors[rated].shape)
        for _ in track(range(epochs), "Training", progress):
            self._solve(self.users, self.items, self._by_user, penalty)
            self._solve(self.items, self.users, self._by_item, penalty)

    def _solve(self, side: Side, fixed: Side, stacks: list[_Stack], penalty: Penalty) -> None:
        def solve(stack: _Stack) -> None:
            design, wanted = fixed.vectors[stack.others], stack.values - fixed.biases[stack.others]
            vectors = _ridge(design, (wanted - side.biases[stack.owners, None])[..., None], penalty.vectors)
            side.vectors[stack.owners] = vectors[..., 0]
            side.biases[stack.owners] = best_bias(wanted - (design @ vectors)[..., 0], penalty.biases)

        list(map_in_order(solve, stacks, self._threads if side.vectors.size > 10_000 else 1))


def _ridge(design: Doubles, wanted: Doubles, penalty: float) -> Array:
    """Return (XᵀX + λI)⁻¹ Xᵀy for a stack of X and y; or, if that is smaller, its equal Xᵀ (XXᵀ + λI)⁻¹ y."""
    _, n, factors = design.shape
    if n < factors:
        return np.asarray(design.mT @ np.linalg.solve(design @ design.mT + penalty * np.eye(n), wanted))
    return np.linalg.solve(design.mT @ design + penalty * np.eye(factors), design.mT @ wanted)


def _stacks(owners: Ints, others: Ints, values: Doubles, factors: int) -> Iterator[_Stack]:
    counts = np.bincount(owners)
    order, starts = np.argsort(owners, stable=True), offsets_of(counts)
    for n in np.unique(counts[counts > 0]).tolist():
        alike, size = np.flatnonzero(counts == n), max(1, _BLOCK // (n * max(factors, 1)))
        for some in np.split(alike, range(size, len(alike), size)):
            places = order[starts[some, None] + np.arange(n)]
            yield _Stack(some, others[places], values[places])


def choose_penalty(
    ratings: Ratings, shape: tuple[int, int], factors: int, seed: int, threads: int, progress: bool
) -> tuple[Penalty, Side | None]:
    """Lower λ until the error on a held-out tenth rises. Return the best, and the items' parameters there.

    It starts where noise alone would leave every vector at zero. The vectors' λ is scaled by the ratings'
    spread, so that their unit does not matter. That of the biases, which need less, is at most 3.
    """
    size, spread = len(ratings.values), float(ratings.values.std()) or 1.0
    if size < _FEWEST:
        return Penalty(spread, 1.0), None
    held = np.random.default_rng(seed).permutation(size) < size // 10
    dev, solver = ratings.where(held), Solver(ratings.where(~held), shape, factors, seed, threads)
    highest = float(np.sqrt(size / np.array(shape)).sum())
    errors, best = [np.inf], (Penalty(spread, 1.0), solver.items)
    for step in track(range(16), "Choosing λ", progress):
        penalty = Penalty(spread * highest * 0.7 ** (step - 1), min(3.0, highest * 0.7 ** (step - 1)))
        solver.run(penalty, 3)
        errors.append(rmse(dev.values, predictions(solver.users, solver.items, dev.users, dev.items)))
        if errors[-1] < min(errors[:-1]):
            best = penalty, Side(solver.items.vectors.copy(), solver.items.biases.copy())
        elif errors[-1] > 1.005 * min(errors):
            break
    return best
