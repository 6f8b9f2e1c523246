"""Draw a token from each row of probabilities, after temperature, top-k and top-p, in that order.

Only the values that could be kept are sorted, and without their tokens. The one token that is drawn is
then found again by its value.

>>> probabilities = np.array([[0.1, 0.5, 0.1, 0.3]] * 3)
>>> Sampler.of(top_p=0.9).draw(probabilities, np.array([0.0, 0.6, 0.99])).tolist()
[1, 3, 0]
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints
from syntagma.core.errors import OptionError
from syntagma.core.jit import kernel, vector_kernel
from syntagma.decode.predictor import NOTHING
from syntagma.formats.decimals import exactly

Share = float | Fraction | str

_BLOCK = 256  # weights that are added at a time


class Shortlist(NamedTuple):
    """For each row, the tokens that may be kept, from the likeliest down and with ties in token order."""

    probabilities: Array
    weights: Array  # after temperature
    kept: Ints  # how many of them top-p keeps


@dataclass(frozen=True)
class Sampler:
    """The settings of sampling."""

    temperature: float
    top_k: int | None
    top_p: Fraction | None

    @staticmethod
    def of(temperature: float = 1, top_k: int | None = None, top_p: Share | None = None) -> "Sampler":
        """Check the settings."""
        if not 0 < temperature < math.inf:
            raise OptionError(f"{temperature} is no temperature to sample at. Give a number above 0.")
        if top_k is not None and top_k < 1:
            raise OptionError(f"top-k cannot keep {top_k} tokens. Give a number from 1.")
        if (share := None if top_p is None else exactly(top_p)) is not None and not 0 < share <= 1:
            raise OptionError(
                f"top-p cannot be {top_p}. Give a number above 0 and up to 1, such as 0.9 or 3/4."
            )
        return Sampler(float(temperature), top_k, share)

    def shortlist(self, probabilities: Array) -> Shortlist:
        """Rank the tokens, and find the shortest run of them whose mass is at least top-p."""
        top_p = 1.0 if self.top_p is None else float(self.top_p)
        height, size = probabilities.shape
        if self.top_k is not None and self.top_k < size:
            likely = probabilities >= _kth_bar(probabilities, self.top_k)
            ranked = _ranked(probabilities, likely)[:, : self.top_k]
            weights, scale = self._tempered(ranked), np.ones(height)
        else:
            everything, bars, scale = self._tempered(probabilities), np.zeros(height), np.ones(height)
            _nucleus_bars(everything, top_p, bars, scale)
            ranked = _ranked(probabilities, everything > bars[:, None].astype(everything.dtype))
            weights = self._tempered(ranked)
        if top_p == 1:
            return Shortlist(ranked, weights, np.count_nonzero(weights, axis=1))
        # A mass of exactly top-p must reach it, however its terms were rounded.
        shares = scale * top_p * (1 - (1e-6 if weights.dtype == np.float32 else 1e-12))
        return Shortlist(ranked, weights, _quantiles(weights, shares) + 1)

    def draw(self, probabilities: Array, chances: Doubles) -> Ints:
        """Return the token on which each row's chance, from 0 to 1, falls; NOTHING in a row of zeros."""
        if self.top_k is None and self.top_p is None:
            return _quantiles(self._tempered(probabilities), chances)
        ranked, weights, kept = self.shortlist(probabilities)
        tokens = np.full(len(kept), NOTHING)
        _find_tokens(probabilities, np.ascontiguousarray(ranked), _quantiles(weights, chances, kept), tokens)
        return tokens

    def _tempered(self, probabilities: Array) -> Array:
        if self.temperature == 1:
            return probabilities
        top = probabilities.max(axis=1, keepdims=True)
        weights: Array = probabilities / np.where(top > 0, top, 1)  # or a cold power would underflow
        return np.power(weights, min(max(1 / self.temperature, 1e-30), 1e30), out=weights)


def _kth_bar(probabilities: Array, k: int) -> Array:
    """Return a value that k of each row reach, and few more: the kth of the maxima of interleaved groups."""
    groups = min(max(2 * k, _BLOCK), probabilities.shape[1])
    whole = probabilities[:, : probabilities.shape[1] // groups * groups]
    maxima = whole.reshape(len(whole), -1, groups).max(axis=1)
    return np.asarray(np.maximum(np.sort(maxima)[:, -k, None], np.finfo(maxima.dtype).smallest_subnormal))


def _ranked(probabilities: Array, chosen: Bools) -> Array:
    """Return each row's chosen values from the highest down, and then zeros."""
    rows = [np.sort(row.compress(mask))[::-1] for row, mask in zip(probabilities, chosen, strict=True)]
    ranked = np.zeros((len(rows), max(1, *map(len, rows))), probabilities.dtype)
    for row, values in zip(ranked, rows, strict=True):
        row[: len(values)] = values
    return ranked


def _quantiles(weights: Array, shares: Doubles, counts: Ints | None = None) -> Ints:
    """Return where each row's running total first passes a share of its first `counts` weights."""
    places = np.full(len(weights), NOTHING)
    counts = np.full(len(weights), weights.shape[1]) if counts is None else counts
    weights = np.ascontiguousarray(weights)
    _invert(weights, counts, shares, np.empty(weights.shape[1] // _BLOCK + 1), places)
    return places


@vector_kernel
def _invert(weights: Array, counts: Ints, shares: Doubles, sums: Doubles, places: Ints) -> None:
    """Walk the sums of blocks, and then one block. Rounding can never land on a weight of 0."""
    for row in range(len(weights)):
        own, total = weights[row][: counts[row]], 0.0
        blocks = (len(own) + _BLOCK - 1) // _BLOCK
        for block in range(blocks):
            part, mass = own[block * _BLOCK : (block + 1) * _BLOCK], 0.0
            for i in range(len(part)):
                mass += part[i]
            sums[block] = mass
            total += mass
        goal, start, left = shares[row] * total, 0, 0.0
        for block in range(blocks):
            if sums[block] > 0 and goal >= 0:
                start, left = block * _BLOCK, goal
                goal -= sums[block]
        for i in range(start, min(start + _BLOCK, len(own))):
            if own[i] > 0 and left >= 0:
                places[row] = i
                left -= own[i]


@vector_kernel
def _nucleus_bars(weights: Array, top_p: float, bars: Doubles, scale: Doubles) -> None:
    """Bisect for a power of 2 with over top-p of a row's mass above it; `scale` is all over that part."""
    for row in range(len(weights)):
        own, total, low, high = weights[row], 0.0, -32, 0
        for i in range(len(own)):
            total += own[i]
        while total > 0 and high - low > 1:
            middle = (low + high) // 2
            bar, mass = 2.0 ** (middle + math.ceil(math.log2(total))), 0.0
            for i in range(len(own)):
                mass += own[i] if own[i] > bar else 0.0
            if mass > (top_p + 1e-9) * total:
                low, bars[row], scale[row] = middle, bar, total / mass
            else:
                high = middle


@kernel
def _find_tokens(probabilities: Array, ranked: Array, ranks: Ints, tokens: Ints) -> None:
    """The token at a rank is the one with that value, or the nth of several that have it."""
    for row in range(len(ranks)):
        rank, own = ranks[row], probabilities[row]
        if rank < 0:
            continue
        value = ranked[row, rank]
        for token in range(len(own)):
            if own[token] == value:
                if rank == 0 or ranked[row, rank - 1] != value:
                    tokens[row] = token
                    break
                rank -= 1
