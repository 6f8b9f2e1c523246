"""Training a linear chain model, a few hundred words at a time.

For each batch the trainer finds what the model expects, takes away what is true, and moves the
weights against the difference. A CRF expects its marginals and steps by AdaGrad; a perceptron
expects its best path and steps by 1. Threads share each batch in fixed parts, so results repeat.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from syntagma.core.arrays import (
    Array,
    Bools,
    Doubles,
    Floats,
    Hashes,
    Ints,
    group_of,
    lengths_of,
    offsets_of,
    ranges,
    runs,
)
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.entities import split_tag
from syntagma.core.jit import vector_kernel
from syntagma.core.resuming import remaining
from syntagma.decode.chain import viterbi
from syntagma.decode.lattice import Chain, Lattice
from syntagma.decode.marginals import forward_backward, weigh_lattice
from syntagma.tagging.data import Examples, allowed_moves, history
from syntagma.tagging.rows import Bags, Rows
from syntagma.tagging.templates import Features

FILL = 2  # a feature gets a weight for every label once it has occurred k / FILL times
SMALL = 100_000  # and every feature does, if that makes no more weights than this
RIVALS = 64  # with over twice as many labels, a word's true label competes only with this many
NEGLIGIBLE = 1e-3  # a word whose marginals are all this near the truth is passed over
SLIGHT = 0.03  # a CRF drops the weights that add less than this to a score, which halves its size
SHARE = 4000  # the least work, in words × labels, that is worth a thread
RATE, DAMPING = 0.3, 3.0  # AdaGrad's step is RATE / sqrt(DAMPING + the sum of squared gradients)


@dataclass(frozen=True)
class Rule:
    """How weights move. With `marginals`, the loss is -log P(tags) + l1 Σ|w| + l2 Σw², as in CRFsuite.

    Each true tag's score is lowered by `margin` while training, so that it must win by more
    (softmax-margin; Gimpel and Smith, 2010). The `O` of entity tags is spared, which raises recall.
    """

    marginals: bool
    l1: float = 0.0
    l2: float = 0.0
    margin: float = 0.0
    averaged: bool = False


class _Weights:
    """Rows of weights, with the gradient of the current batch and what each weight remembers."""

    def __init__(self, rows: Rows, rule: Rule) -> None:
        rows.values[:] = 0
        self.rows, self.rule = rows, rule
        self.gradient = np.zeros_like(rows.values)
        self.memory = np.full_like(rows.values, DAMPING if rule.marginals else 0)
        self.touched = np.zeros(len(rows.offsets) - 1, bool)

    def step(self, rows: Ints, time: int) -> None:
        _step(self.rows, rows, self.gradient, self.memory, RATE if self.rule.marginals else 0.0, time)

    def shrink(self) -> None:
        """Take one epoch's step on the penalties. It is a proximal step, so L1 gives exact zeros."""
        if self.rule.l1 or self.rule.l2:
            _shrink(self.rows.values, self.memory, RATE * self.rule.l1, RATE * self.rule.l2)

    def final(self, steps: int) -> Rows:
        if self.rule.averaged:
            self.rows.values[:] -= self.memory / np.float32(steps)
        return self.rows


class Trainer:
    """Fits the weights of features, and of moves between labels."""

    def __init__(self, examples: Examples, features: Features, rule: Rule) -> None:
        self.rule, self.gold, self.offsets = rule, examples.gold, examples.batch.offsets
        self.k = k = len(examples.labels)
        spared = [examples.scheme is not None and split_tag(label)[0] == "O" for label in examples.labels]
        self.margins = np.where(spared, 0, rule.margin).astype(np.float32)
        self.keys, self.bags, counts = _number(features)
        self.weights = _Weights(_layout(self.bags, self.gold, counts, k), rule)
        _, previous, following = history(self.gold, self.offsets, k)
        full = FILL * np.bincount(previous, minlength=k + 1) >= (k if k > 2 * RIVALS else 0)
        self.moves = _Weights(Rows.tally(previous, following, k + 1, k + 1).widen(full), rule)
        # The decoder's tables, as logs or as weights, lie in one array: each label's row, the start, the end.
        self.places = self._place(group_of(self.moves.rows.offsets), self.moves.rows.labels.astype(np.int64))
        allowed = allowed_moves(examples.labels, examples.scheme)
        self.allowed = np.concatenate((allowed[:, :-1].ravel(), allowed[:, -1]))
        self.table = np.where(self.allowed, float(rule.marginals), 0.0 if rule.marginals else -np.inf)
        move, start, end = np.split(self.table[:-1], [k * k, k * k + k])
        self.chain = Chain(start, move.reshape(k, k), end, np.arange(k)[None])

    def _place(self, previous: Ints, following: Ints) -> Ints:
        return np.where(following < self.k, previous * self.k + following, (self.k + 1) * self.k + previous)

    def run(
        self, epochs: int, batch: int, seed: int, threads: int, checkpoints: Checkpoints, progress: bool
    ) -> tuple[Hashes, Rows, Rows]:
        """Return the features that matter, their weights, and the weights of moves as (k + 1, k + 1)."""
        rng, lengths, time = np.random.default_rng(seed), lengths_of(self.offsets), np.zeros((), np.int64)
        data = self.gold, self.offsets, self.margins, self.allowed, *self.bags
        stage = checkpoints.given(*data, self.rule, epochs, batch, seed).stage("tagger")
        state = time, self.weights.rows.values, self.weights.memory, self.moves.rows.values, self.moves.memory
        threads = max(1, min(threads, batch * self.k // SHARE))
        with ThreadPoolExecutor(max(1, threads - 1)) as pool:

            def spread(job: Callable[[Any], Any], parts: Iterable[Any]) -> list[Any]:
                first, *others = parts
                waiting = [pool.submit(job, part) for part in others]
                return [job(first), *(future.result() for future in waiting)]

            for _ in remaining(range(epochs), stage, state, rng, "training", progress):
                order = rng.permutation(len(lengths))
                offsets = offsets_of(lengths[order])
                words = ranges(self.offsets[order], self.offsets[order + 1])
                for first, stop in runs(offsets, batch):
                    edges = offsets[first : stop + 1]
                    self._learn(words[edges[0] : edges[-1]], edges - edges[0], int(time), threads, spread)
                    time += 1
                self.weights.shrink()
                self.moves.shrink()
        weights = self.weights.final(int(time))
        if self.rule.marginals:
            weights.values[np.abs(weights.values) * np.abs(self.bags.amounts).max(initial=0) < SLIGHT] = 0
        del self.weights, self.bags, data, state
        weights, kept = weights.pruned()
        return self.keys[kept], weights, self.moves.final(int(time))

    def _learn(
        self, words: Ints, offsets: Ints, time: int, threads: int, spread: Callable[..., list[Any]]
    ) -> None:
        values = self.moves.rows.values
        scores = np.exp(values.clip(-30, 30)) if self.rule.marginals else values
        self.table[self.places] = np.where(self.allowed[self.places], scores, self.table[self.places])
        errors = np.empty((len(words), self.k), np.float32)
        parts = runs(offsets, -(-len(words) // threads))
        self.moves.gradient[:] = sum(spread(partial(self._compare, words, offsets, errors), parts))
        self.moves.step(np.arange(self.k + 1), time)
        groups = np.arange(self.bags.members.shape[1])
        shares = [groups[at::threads].copy() for at in range(min(threads, len(groups)))]
        spread(partial(self._correct, words, errors, time), shares)

    def _compare(self, words: Ints, offsets: Ints, errors: Floats, run: tuple[int, int]) -> Doubles:
        """For some sentences, write expected less true labels into `errors`; return that for moves."""
        first, stop = run
        part = slice(offsets[first], offsets[stop])
        offsets = offsets[first : stop + 1] - offsets[first]
        gold, errors, everyone = self.gold[words[part]], errors[part], np.arange(offsets[-1])
        emit = self.weights.rows.add(self.bags, words[part])
        emit[everyone, gold] -= self.margins[gold]
        lattice = self._lattice(emit, gold, offsets)
        if self.rule.marginals:
            sums = forward_backward(weigh_lattice(lattice)[0], self.chain, moves=True)
            errors[:] = (
                lattice.spread(sums.labels, self.k)
                if self.k > 2 * RIVALS
                else sums.labels.reshape(-1, self.k)
            )
            inner = self.places < self.k**2
            expected = np.empty(len(self.places))
            expected[inner] = sums.move.ravel()[self.places[inner]] * self.table[self.places[inner]]
            expected[~inner] = np.concatenate((sums.start, sums.end, [0]))[self.places[~inner] - self.k**2]
        else:
            path = viterbi(lattice, self.chain).path
            errors[:] = 0
            errors[everyone, path] = 1
            expected = self._count_moves(path, offsets)
        errors[everyone, gold] -= 1
        return expected - self._count_moves(gold, offsets)

    def _lattice(self, emit: Floats, gold: Ints, offsets: Ints) -> Lattice:
        if self.k <= 2 * RIVALS:
            return Lattice.full(emit.astype(np.float64), offsets)
        everyone, is_open = np.arange(len(gold)), np.zeros(emit.shape, bool)
        is_open[everyone[:, None], emit.argpartition(-RIVALS, axis=1)[:, -RIVALS:]] = True
        is_open[everyone, gold] = True
        lattice = Lattice.sparse(emit, is_open, everyone, offsets)
        return lattice._replace(scores=lattice.scores.astype(np.float64))

    def _count_moves(self, path: Ints, offsets: Ints) -> Doubles:
        counts = np.zeros(len(self.places))
        _count_moves(self.moves.rows, path, offsets, counts)
        return counts

    def _correct(self, words: Ints, errors: Floats, time: int, groups: Ints) -> None:
        """Move the weights of the features in some groups of bags, which no other thread touches."""
        weights, bags = self.weights, self.bags.members[words][:, groups]
        rows = np.empty((self.bags.offsets[bags + 1] - self.bags.offsets[bags]).sum(), np.int64)
        members = np.ascontiguousarray(bags)
        found = _gather(weights.rows, self.bags, members, errors, weights.gradient, weights.touched, rows)
        weights.step(rows[:found], time)


def _number(features: Features) -> tuple[Hashes, Bags, Array]:
    """Number and count the features, commonest first, so that the rows most used lie together in memory."""
    offsets, hashes, amounts, members, _ = features
    keys, ids = np.unique(hashes, return_inverse=True)
    uses = np.bincount(members.ravel(), minlength=len(offsets) - 1)
    counts = np.bincount(ids, uses.repeat(lengths_of(offsets)), len(keys))
    order, rank = np.argsort(-counts, kind="stable"), np.empty(len(keys), np.int64)
    rank[order] = np.arange(len(keys))
    return keys[order], Bags(offsets, rank[ids], amounts, members, 0), counts[order]


def _layout(bags: Bags, gold: Ints, counts: Array, k: int) -> Rows:
    """Give each feature a weight for the labels that it occurs with, or for all labels if it is frequent."""
    full = (FILL * counts >= k) | (len(counts) * k <= SMALL)
    rows, labels = [], []
    for group in bags.members.T:
        bag, label = np.divmod(np.unique(group * k + gold), k)
        starts, ends = bags.offsets[bag], bags.offsets[bag + 1]
        ids = bags.ids[ranges(starts, ends)]
        rows.append(ids[~full[ids]])
        labels.append(label.repeat(ends - starts)[~full[ids]])
    return Rows.tally(np.concatenate(rows), np.concatenate(labels), len(counts), k).widen(full)


@vector_kernel
def _count_moves(moves: Rows, path: Ints, offsets: Ints, counts: Doubles) -> None:
    """Count those moves of a path that have a weight."""
    edge = moves.k - 1
    for sentence in range(len(offsets) - 1):
        previous = edge
        for t in range(offsets[sentence], offsets[sentence + 1] + 1):
            label = path[t] if t < offsets[sentence + 1] else edge
            first, stop = moves.offsets[previous], moves.offsets[previous + 1]
            for place in range(first + label if stop - first == moves.k else first, stop):
                if moves.labels[place] == label:
                    counts[place] += 1
                    break
            previous = label


@vector_kernel
def _gather(
    rows: Rows, bags: Bags, members: Ints, errors: Floats, gradient: Floats, touched: Bools, found: Ints
) -> int:
    """Add each word's errors to its features' gradient. List the features in `found`, and count them."""
    offsets, labels, k = rows.offsets, rows.labels, np.uint64(rows.k)
    count = 0
    for word in range(len(members)):
        size = np.float32(0)
        for c in range(k):
            size += abs(errors[word, c])
        if size < 2 * NEGLIGIBLE:
            continue
        for bag in members[word]:
            for i in range(np.uint64(bags.offsets[bag]), np.uint64(bags.offsets[bag + 1])):
                row, amount = bags.ids[i], bags.amounts[i]
                found[count] = row
                count += not touched[row]
                touched[row] = True
                first, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
                if stop - first == k:
                    for c in range(k):
                        gradient[first + c] += amount * errors[word, c]
                else:
                    for place in range(first, stop):
                        gradient[place] += amount * errors[word, labels[place]]
    for i in range(count):
        touched[found[i]] = False
    return count


@vector_kernel
def _step(rows: Rows, found: Ints, gradient: Floats, memory: Floats, rate: float, time: int) -> None:
    """Move these rows against their gradient, and clear it.

    With a `rate` this is AdaGrad, and `memory` sums squared gradients. Without, it is the perceptron's
    step, and `memory` sums each step times the time that it came, from which the average follows.
    """
    for row in found:
        places = range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1]))
        if rate:
            for place in places:
                memory[place] += gradient[place] * gradient[place]
                rows.values[place] -= np.float32(rate) * gradient[place] / np.sqrt(memory[place])
                gradient[place] = 0
        else:
            for place in places:
                memory[place] -= np.float32(time) * gradient[place]
                rows.values[place] -= gradient[place]
                gradient[place] = 0


@vector_kernel
def _shrink(values: Array, memory: Floats, l1: float, l2: float) -> None:
    for place in range(len(values)):
        step = np.float32(1) / np.sqrt(memory[place])
        size = max(abs(values[place]) - step * np.float32(l1), np.float32(0)) / (
            np.float32(1) + step * np.float32(2 * l2)
        )
        values[place] = size if values[place] > 0 else -size
