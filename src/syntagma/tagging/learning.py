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

from syntagma.core.arrays import Array, Floats, Hashes, Ints, lengths_of, offsets_of, ranges, runs
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.entities import split_tag
from syntagma.core.resuming import remaining
from syntagma.core.vocabulary import distinct
from syntagma.decode.chain import viterbi
from syntagma.decode.lattice import Chain, Lattice
from syntagma.decode.marginals import forward_backward, weigh_lattice
from syntagma.tagging import gradients
from syntagma.tagging.data import Examples, allowed_moves, history
from syntagma.tagging.rows import Bags, Rows
from syntagma.tagging.templates import Features

FILL = 2  # a feature gets a weight for every label once it has occurred k / FILL times
SMALL = 100_000  # and every feature does, if that makes no more weights than this
RIVALS = 64  # with over twice as many labels, a word's true label competes only with this many
SLIGHT = 0.03  # a CRF drops the weights that add less than this to a score, which halves its size
SHARE = 25_000  # the least work, in words × labels, that is worth a thread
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
    """Rows of weights, with what each weight remembers."""

    def __init__(self, rows: Rows, rule: Rule) -> None:
        rows.values[:] = 0
        self.rows, self.rule = rows, rule
        self.memory = np.full_like(rows.values, DAMPING if rule.marginals else 0)

    def step(self, rows: Ints, gradient: Floats, time: int) -> None:
        gradients.step(self.rows, rows, gradient, self.memory, RATE if self.rule.marginals else 0.0, time)

    def shrink(self) -> None:
        """Take one epoch's step on the penalties. It is a proximal step, so L1 gives exact zeros."""
        if self.rule.l1 or self.rule.l2:
            gradients.shrink(self.rows.values, self.memory, RATE * self.rule.l1, RATE * self.rule.l2)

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
        self.marks = np.full(len(counts), -1, np.int32)  # for `gradients.gather`
        _, previous, following = history(self.gold, self.offsets, k)
        full = FILL * np.bincount(previous, minlength=k + 1) >= (k if k > 2 * RIVALS else 0)
        self.moves = _Weights(Rows.tally(previous, following, k + 1, k + 1).widen(full), rule)
        self.allowed = allowed_moves(examples.labels, examples.scheme)
        # The decoder's tables hold weights for forward-backward, and their logs for Viterbi.
        table = np.where(self.allowed, *((1.0, 0.0) if rule.marginals else (0.0, -np.inf)))
        self.chain = Chain.of(table[-1, :-1], table[:-1, :-1], table[:-1, -1])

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
        gradients.lay_out(self.moves.rows, self.allowed, not self.rule.marginals, self.chain)
        errors = np.zeros((len(words), self.k), np.float32)
        parts = runs(offsets, -(-len(words) // threads)) if threads > 1 else [(0, len(offsets) - 1)]
        gradient, *others = spread(partial(self._compare, words, offsets, errors), parts)
        self.moves.step(np.arange(self.k + 1), sum(others, gradient), time)
        shares = [(at, threads) for at in range(min(threads, self.bags.members.shape[1]))]
        spread(partial(self._correct, words, errors, time), shares)

    def _compare(self, words: Ints, offsets: Ints, errors: Floats, run: tuple[int, int]) -> Floats:
        """For some sentences, write expected less true labels into `errors`; return that for moves."""
        first, stop = run
        part = slice(offsets[first], offsets[stop])
        offsets = offsets[first : stop + 1] - offsets[first]
        gold, errors, moves = self.gold[words[part]], errors[part], self.moves.rows
        emit, counts = self.weights.rows.add(self.bags, words[part]), np.zeros(len(moves.values), np.float32)
        if self.rule.margin:
            emit[np.arange(len(gold)), gold] -= self.margins[gold]
        lattice = self._lattice(emit, gold, offsets)
        if self.rule.marginals:
            sums = forward_backward(weigh_lattice(lattice)[0], self.chain, moves=True)
            is_full = sums.labels.size == errors.size
            errors[:] = sums.labels.reshape(-1, self.k) if is_full else lattice.spread(sums.labels, self.k)
            gradients.expect_moves(moves, sums, self.chain, counts)
        else:
            gradients.count_path(moves, viterbi(lattice, self.chain).path, offsets, 1, errors, counts)
        gradients.count_path(moves, gold, offsets, -1, errors, counts)
        return counts

    def _lattice(self, emit: Floats, gold: Ints, offsets: Ints) -> Lattice:
        if self.k <= 2 * RIVALS:
            return Lattice.full(emit.astype(np.float64), offsets)
        everyone, is_open = np.arange(len(gold)), np.zeros(emit.shape, bool)
        is_open[everyone[:, None], emit.argpartition(-RIVALS, axis=1)[:, -RIVALS:]] = True
        is_open[everyone, gold] = True
        lattice = Lattice.sparse(emit, is_open, everyone, offsets)
        return lattice._replace(scores=lattice.scores.astype(np.float64))

    def _correct(self, words: Ints, errors: Floats, time: int, share: tuple[int, int]) -> None:
        """Move the weights of the features in every nth group of bags, which no other thread touches."""
        members = np.ascontiguousarray(self.bags.members[words, share[0] :: share[1]])
        self.weights.step(*gradients.gather(self.weights.rows, self.bags, members, errors, self.marks), time)


def _number(features: Features) -> tuple[Hashes, Bags, Array]:
    """Number and count the features, commonest first, so that the rows most used lie together in memory."""
    offsets, hashes, amounts, members, _ = features
    firsts, ids = distinct(hashes)
    keys = hashes[firsts]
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
