"""Skip-gram and CBOW with negative sampling (Mikolov et al. 2013).

One table holds each word's vector and, after all of those, each word's output vector. All the contexts
of a word share its negatives (Ji et al. 2016), so a step is three small matrix products that stay in
registers.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Doubles, Floats, Ints, offsets_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.jit import inline, kernel
from syntagma.core.lanes import LANES, new_table, registers, row, spread, total
from syntagma.core.machine import prefetch
from syntagma.core.resuming import remaining
from syntagma.vectors.copies import Copies
from syntagma.vectors.corpus import Corpus

PIECE = 1 << 14  # words of text for one thread in one round
MOST_THREADS, FEWEST_ROUNDS = 16, 200  # threads work on stale rows, which must not grow too stale
POOL = 1 << 12  # a piece's negatives come from a fresh, even sample of this size, which stays in the cache
GROUP = 6  # output vectors in one step: the true word and five negatives
_REACH, _STEPS = 8, 64  # the sigmoid is tabulated from -8 to 8, at 64 points a unit
SIGMOID = (1 / (1 + np.exp(-np.linspace(-_REACH, _REACH, 2 * _REACH * _STEPS + 1)))).astype(np.float32)
SIGMOID[[0, -1]] = 0, 1


class Recipe(NamedTuple):
    """How to train."""

    cbow: bool
    window: int
    negatives: int
    epochs: int
    rate: float
    sample: float


class _Plan(NamedTuple):
    """The random choices for a piece of text, with a row for each word that is kept."""

    words: Array  # int32 (n,)
    spans: Array  # int32 (n, 2): word t has the contexts from spans[t, 0] up to spans[t, 1], but for itself
    targets: Array  # int32 (n, groups × GROUP): its output row, then negatives; that row again is no target


def learn(
    table: Floats,
    corpus: Corpus,
    recipe: Recipe,
    rng: np.random.Generator,
    threads: int,
    checkpoints: Checkpoints,
    progress: bool,
) -> int:
    """Train a `new_table` of 2V rows in place, on pieces of text in random order. Return the threads used."""
    _, counts, ids, offsets, _ = corpus
    ratio = (recipe.sample or 1) * counts.sum() / np.maximum(counts, 1)
    kept, bounds = np.sqrt(ratio) + ratio, np.cumsum(counts**0.75)
    starts = np.concatenate([rng.permutation(np.arange(0, len(ids), PIECE)) for _ in range(recipe.epochs)])
    sizes = np.minimum(PIECE, len(ids) - starts)
    rates = recipe.rate * np.maximum(1 - offsets_of(sizes) / sizes.sum(), 1e-4)
    seeds, shifts = rng.integers(2**63, size=len(starts)), rng.random(len(starts), np.float32)
    shards = max(min(threads, MOST_THREADS, len(starts) // FEWEST_ROUNDS), 1)
    stage = checkpoints.given(table, ids, offsets, recipe, seeds, shards).stage("vectors")
    rounds = remaining(range(0, len(starts), shards), stage, [table], rng, "Training", progress)

    def noise(size: int, shift: float) -> Array:
        """Return words at even steps through the distribution count ** 0.75."""
        return np.asarray(bounds.searchsorted((np.arange(size) + shift) * (bounds[-1] / size), "right"))

    def run(piece: int, copies: Copies | None = None) -> None:
        start, end = starts[piece], starts[piece] + sizes[piece]
        ends = np.append(offsets[offsets.searchsorted(start, "right") : offsets.searchsorted(end)], end)
        plan = _draw(ids[start:end], ends - start, kept, noise(POOL, shifts[piece]), recipe, seeds[piece])
        rows = copies.borrow(piece % shards, plan.words, plan.targets.ravel()) if copies else table
        _descend(rows, plan, recipe, rates[piece], rates[piece + 1], SIGMOID, new_table(2, table.shape[1]))

    if shards == 1:
        for piece in rounds:
            run(piece)
        return 1
    copies = Copies(table, shards, 2 * PIECE + POOL, typical=noise(128, 0.5))
    with ThreadPoolExecutor(shards) as pool:
        for first in rounds:
            list(pool.map(partial(run, copies=copies), range(first, min(first + shards, len(starts)))))
            copies.merge(pool)
    return shards


@inline
def _random(state: np.uint64, below: int) -> tuple[np.uint64, Any]:
    """Step Knuth's linear congruential generator, and scale its top 32 bits to a whole number."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64((state >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))


@kernel
def _draw(ids: Array, ends: Ints, kept: Doubles, noise: Ints, recipe: Recipe, seed: int) -> _Plan:
    """Drop some frequent words, and give each of the rest a window within its sentence, and negatives."""
    size, state, count, start = len(kept), np.uint64(seed), 0, 0
    words, spans = np.empty(len(ids), np.int32), np.empty((len(ids), 2), np.int32)
    targets = np.empty((len(ids), (recipe.negatives + GROUP) // GROUP * GROUP), np.int32)
    for end in ends:
        first = count
        for at in range(start, end):
            state, chance = _random(state, 1 << 24)
            words[count] = ids[at]
            count += ids[at] >= 0 and chance < kept[ids[at]] * (1 << 24)
        for t in range(first, count):
            state, less = _random(state, recipe.window)
            spans[t, 0] = max(first, t - recipe.window + less)
            spans[t, 1] = min(count, t + recipe.window - less + 1)
        start = end
    for t in range(count):
        for k in range(targets.shape[1]):
            state, pick = _random(state, len(noise))
            targets[t, k] = size + (noise[pick] if 0 < k <= recipe.negatives else words[t])
    return _Plan(words[:count], spans[:count], targets[:count])


@kernel
def _descend(
    table: Floats,
    plan: _Plan,
    recipe: Recipe,
    first_rate: float,
    last_rate: float,
    sigmoid: Floats,
    spare: Floats,
) -> None:
    """Take a step for each word. CBOW's only context is the mean of them all, kept in the `spare` rows."""
    words, spans, targets = plan
    width, n = table.shape[1] // LANES, len(words)
    contexts, errors = (
        np.empty(2 * recipe.window + 1, np.int32),
        np.empty((2 * recipe.window, GROUP), np.float32),
    )
    mean, before, source = row(spare, 0), row(spare, 1), spare if recipe.cbow else table
    inputs = np.zeros(1, np.int32) if recipe.cbow else contexts
    for t in range(n):
        count = 0
        for c in range(spans[t, 0], spans[t, 1]):
            contexts[count] = words[c]
            count += c != t
        for at in range(width):
            prefetch(table, words[min(t + recipe.window + 1, n - 1)] * table.shape[1] + at * LANES)
        if recipe.cbow and count:
            for at in range(width):
                lanes = spread(0)
                for c in range(count):
                    lanes += row(table, contexts[c])[at]
                mean[at] = before[at] = lanes * spread(1 / count)
        rate = np.float32(first_rate + (last_rate - first_rate) * t / n)
        for group in range(0, targets.shape[1], GROUP):
            used = min(count, len(inputs))
            _errors(source, inputs, used, table, targets, t, group, rate, sigmoid, errors)
            _update(source, inputs, used, table, targets, t, group, errors)
        if recipe.cbow:
            for at in range(width):
                for c in range(count):
                    row(table, contexts[c])[at] += mean[at] - before[at]


@inline
def _errors(
    source: Floats,
    inputs: Array,
    used: int,
    table: Floats,
    targets: Array,
    t: int,
    group: int,
    rate: np.float32,
    sigmoid: Floats,
    errors: Floats,
) -> None:
    """errors[c, k] = rate × (whether target k is the true word − σ(input c · target k))"""
    sums, middle = registers(), np.float32(_REACH * _STEPS + 0.5)
    for c in range(used):
        for k in range(GROUP):
            sums[k] = spread(0)
        for at in range(table.shape[1] // LANES):
            for k in range(GROUP):
                sums[k] += row(source, inputs[c])[at] * row(table, targets[t, group + k])[at]
        for k in range(GROUP):
            errors[c, k] = total(sums[k])
    for k in range(GROUP):
        true = group + k == 0
        weight = rate * np.float32(true or targets[t, group + k] != targets[t, 0])
        for c in range(used):
            place = errors[c, k] * np.float32(_STEPS) + middle
            place = min(place, middle + middle - np.float32(1)) if place > 0 else np.float32(0)  # NaN too
            errors[c, k] = weight * (np.float32(true) - sigmoid[np.uint32(place)])


@inline
def _update(
    source: Floats,
    inputs: Array,
    used: int,
    table: Floats,
    targets: Array,
    t: int,
    group: int,
    errors: Floats,
) -> None:
    """inputs += errors @ targets, and targets += errors.T @ inputs, each by the other's values before."""
    old, change, ahead = registers(), registers(), min(t + 1, len(targets) - 1)
    for at in range(table.shape[1] // LANES):
        for k in range(GROUP):
            old[k], change[k] = row(table, targets[t, group + k])[at], spread(0)
            prefetch(table, targets[ahead, group + k] * table.shape[1] + at * LANES)
        for c in range(used):
            lanes = moved = row(source, inputs[c])[at]
            for k in range(GROUP):
                error = spread(errors[c, k])
                moved += error * old[k]
                change[k] += error * lanes
            row(source, inputs[c])[at] = moved
        for k in range(GROUP):
            row(table, targets[t, group + k])[at] += change[k]
