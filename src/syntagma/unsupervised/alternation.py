"""Fit a matrix factorisation by alternating least squares.

With the items fixed, each user's vector is a ridge regression, and so is the bias; likewise for the items.
A vector takes a few steps of conjugate gradients from where it was (Takács, Pilászy and Tikk, 2011), so a
pass takes time in proportion to the ratings times the factors.
"""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Ints, lengths_of, offsets_of, runs
from syntagma.core.jit import kernel
from syntagma.core.lanes import DOUBLE_LANES, new_table, row, spread_double, total
from syntagma.core.progress import track
from syntagma.core.threads import map_in_order
from syntagma.metrics.numbers import rmse
from syntagma.unsupervised.factorisation import Penalty, Side, best_bias, predictions

_STEPS = 3  # of conjugate gradients
_RUN = 1 << 15  # ratings that a thread takes at a time
_FEWEST = 100  # ratings needed to choose the penalty on a tenth of them


class Ratings(NamedTuple):
    """Numbered users and items, and each rating less the mean."""

    users: Ints
    items: Ints
    values: Doubles

    def where(self, kept: Bools) -> "Ratings":
        """Return some of the ratings."""
        return Ratings(self.users[kept], self.items[kept], self.values[kept])


class _Grouped(NamedTuple):
    """The ratings of each user, or of each item, and who is on their other side."""

    offsets: Ints
    others: Ints
    values: Doubles

    @staticmethod
    def of(owners: Ints, others: Ints, values: Doubles, size: int) -> "_Grouped":
        order = np.argsort(owners.astype(np.min_scalar_type(size)), stable=True)  # 16 bits get a radix sort
        return _Grouped(offsets_of(np.bincount(owners, minlength=size)), others[order], values[order])


class Solver:
    """Parameters on their way to a minimum. The vectors are each a `new_table`, padded with zeros."""

    def __init__(
        self, ratings: Ratings, shape: tuple[int, int], factors: int, seed: int, threads: int
    ) -> None:
        self.users, self.items = (
            Side(new_table(size, factors, np.float64), np.zeros(size)) for size in shape
        )
        self.by_user = _Grouped.of(ratings.users, ratings.items, ratings.values, shape[0])
        self._by_item = _Grouped.of(ratings.items, ratings.users, ratings.values, shape[1])
        self._rng, self._factors, self._threads = np.random.default_rng(seed), factors, threads
        self._nudge = 0.1 * np.sqrt(ratings.values.std())

    def run(self, penalty: Penalty, epochs: int, progress: bool = False) -> None:
        """Nudge the items off zero, which is a saddle point, and then solve for each side in turn."""
        rated = lengths_of(self._by_item.offsets) > 0
        self.items.vectors[rated, : self._factors] += self._rng.normal(
            0, self._nudge, (rated.sum(), self._factors)
        )
        for _ in track(range(epochs), "Training", progress):
            self._solve(self.users, self.items, self.by_user, penalty)
            self._solve(self.items, self.users, self._by_item, penalty)

    def copy(self, side: Side) -> Side:
        """Return the users or the items as they are now, without the padding."""
        return Side(side.vectors[:, : self._factors].copy(), side.biases.copy())

    def _solve(self, side: Side, fixed: Side, ratings: _Grouped, penalty: Penalty) -> None:
        def solve(run: tuple[int, int]) -> Doubles:
            spare = new_table(3, self._factors, np.float64)
            return _ridge(side, fixed, ratings, float(penalty.vectors), run, spare)

        totals = np.concatenate(list(map_in_order(solve, list(runs(ratings.offsets, _RUN)), self._threads)))
        side.biases[:] = best_bias(totals, lengths_of(ratings.offsets), penalty.biases)


@kernel
def _ridge(
    side: Side, fixed: Side, ratings: _Grouped, penalty: float, run: tuple[int, int], spare: Doubles
) -> Doubles:
    """Move a run of owners' vectors v towards (XᵀX + λI) v = Xᵀy. Return the sums of their residuals."""
    (offsets, others, values), (vectors, biases), zero = ratings, fixed, spread_double(0)
    groups, totals = range(vectors.shape[1] // DOUBLE_LANES), np.zeros(run[1] - run[0])
    slope, way, image = row(spare, 0), row(spare, 1), row(spare, 2)
    for owner in range(run[0], run[1]):
        vector, square = row(side.vectors, owner), 0.0
        for g in groups:
            way[g], vector[g], slope[g] = vector[g], zero, zero
        for step in range(_STEPS + 1):  # step 0 goes all the way from 0 to v, and so finds the slope there
            summed, shift = 0.0, 0.0 if step else side.biases[owner]
            for g in groups:
                image[g] = spread_double(penalty) * way[g]
            for at in range(np.uint64(offsets[owner]), np.uint64(offsets[owner + 1])):
                other, products = row(vectors, others[at]), zero
                for g in groups:
                    products += other[g] * way[g]
                error = total(products) + (0.0 if step else biases[others[at]] - values[at])
                summed += error
                for g in groups:
                    image[g] += spread_double(error + shift) * other[g]
            curve, squares = zero, zero
            for g in groups:
                curve += way[g] * image[g]
            length = square / total(curve) if step else 1.0
            totals[owner - run[0]] -= length * summed
            for g in groups:
                vector[g] += spread_double(length) * way[g]
                slope[g] -= spread_double(length) * image[g]
                squares += slope[g] * slope[g]
            kept, square = total(squares) / square if step else 0.0, total(squares)
            if square < 1e-100:
                break
            for g in groups:
                way[g] = slope[g] + spread_double(kept) * way[g]
    return totals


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
    errors, best = [np.inf], (Penalty(spread, 1.0), solver.copy(solver.items))
    for step in track(range(16), "Choosing λ", progress):
        penalty = Penalty(spread * highest * 0.7 ** (step - 1), min(3.0, highest * 0.7 ** (step - 1)))
        solver.run(penalty, 3)
        errors.append(rmse(dev.values, predictions(solver.users, solver.items, dev.users, dev.items)))
        if errors[-1] < min(errors[:-1]):
            best = penalty, solver.copy(solver.items)
        elif errors[-1] > 1.005 * min(errors):
            break
    return best
