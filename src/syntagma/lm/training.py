"""Train an n-gram model: number the words, sort one row for each token, and pass over the rows twice.

The first pass finds the size of each order and what its discounts are estimated from. The second
writes the trie. Whatever outgrows its share of memory goes to a temporary file.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.progress import track
from syntagma.lm.counting import BATCH, Counter, Packing, rows_of
from syntagma.lm.lookup import FIRST, FIRST_WORD, START, TOTAL, WORD, Nodes
from syntagma.lm.recipe import Recipe
from syntagma.lm.shelf import Shelf
from syntagma.lm.smoothing import (
    FALLBACK,
    NO_DISCOUNTS,
    SINGLE_FALLBACK,
    Discounts,
    Smoothing,
    modified_discounts,
    single_discount,
)
from syntagma.lm.sorting import Rows, sort_rows
from syntagma.lm.text import Text
from syntagma.lm.tokens import Source, Tokens
from syntagma.lm.trie import Trie, layout_of
from syntagma.text.numbering import Ids

_PYTHON = 280 << 20  # the memory that Python, small buffers and Numba take, when it has had to compile


class Trained(NamedTuple):
    """The parts of a model, and what it was trained on."""

    tokens: Tokens
    trie: Trie
    smoothing: Smoothing
    facts: dict[str, Any]


def train(source: Source, recipe: Recipe, memory: int, threads: int, progress: bool) -> Trained:
    """Count and smooth a text in about `memory` bytes."""
    return _Training(source, recipe, memory, progress).run(threads)


def _room(memory: int, taken: int) -> int:
    return max(memory - _PYTHON - taken, memory // 16)


class _Training:
    def __init__(self, source: Source, recipe: Recipe, memory: int, progress: bool) -> None:
        self.recipe, self.memory = recipe, memory
        self.text = Text(source, recipe, _room(memory, 0) // 8)
        self.progress = progress and len(self.text) > 10_000_000
        self.packing = Packing.of(recipe.order, len(self.text.first_ids))
        self.newest = _Newest(self.text.first_ids, recipe.order)
        self.listed = len(self.text.tokens)

    @property
    def room(self) -> int:
        """The memory that is left for rows and nodes."""
        return _room(self.memory, self.text.memory)

    def run(self, threads: int) -> Trained:
        rows = sort_rows(self._rows(), len(self.text), self.packing.width, self.room, threads)
        if not self.text.has_known:
            cause = "no word of the text is in the model's vocabulary"
            raise SyntagmaError(f"{cause}. List its words, or lower the counts that drop rare ones.")
        if not len(rows):
            raise SyntagmaError(f"no line has {self.recipe.order} words. Choose a lower order.")
        survey = self._counter([NO_DISCOUNTS] * self.recipe.order)
        for _ in self._pass(survey, rows, "Counting"):
            pass
        chosen, sizes = self._smoothing(survey), [self.listed, *survey.sizes[2:-1].tolist()]
        del survey
        facts = {"sentences": self.text.sentences, "words": self.text.words}
        facts |= {"empty_lines": self.text.empty_lines} if self.text.empty_lines else {}
        return Trained(self.text.tokens, self._trie(rows, sizes, chosen.discounts), chosen, facts)

    def _rows(self) -> Iterator[Rows]:
        for chunk in self.text.chunks(track(self.text.starts, "Sorting", self.progress)):
            self.newest.watch(chunk)
            yield rows_of(chunk, self.packing, self.recipe.order if self.recipe.joint else 1)

    def _counter(self, discounts: Sequence[Discounts]) -> Counter:
        continuations = self.recipe.method == "kneser-ney"
        return Counter.of(self.packing, continuations, self.listed, self.recipe.thresholds, discounts)

    def _pass(self, counter: Counter, rows: Shelf, title: str) -> Iterator[tuple[int, int, Nodes]]:
        width = self.packing.width
        for first in track(range(0, len(rows) // width, BATCH), title, self.progress):
            yield from counter.take(
                rows.get(first * width, (first + BATCH) * width).reshape(-1, width), first
            )
        yield from counter.take(np.zeros((1, width), np.uint64), len(rows) // width)

    def _smoothing(self, survey: Counter) -> Smoothing:
        recipe = self.recipe
        expects_unknown = not recipe.closed and (recipe.method == "kneser-ney" or self.text.has_unknown)
        outcomes = self.listed - FIRST_WORD + expects_unknown + recipe.end
        size = recipe.vocabulary_size or outcomes
        if size < outcomes:
            cause = f"the model has {outcomes:,} outcomes, with any <unk> and </s>"
            raise SyntagmaError(f"{cause}. Give at least that vocabulary size.")
        discounts = self._discounts(survey.tallies, all_seen=survey.sizes[1] - recipe.start == outcomes)
        return Smoothing(
            recipe.method, size, recipe.closed, recipe.joint, recipe.given_pseudocount, *discounts
        )

    def _discounts(self, tallies: Ints, all_seen: bool) -> tuple[list[Discounts], list[list[int]], list[int]]:
        """Return each order's discounts, the tallies that they were estimated from, and where that failed."""
        recipe = self.recipe
        if recipe.method != "kneser-ney":
            return [NO_DISCOUNTS] * recipe.order, [], []
        whole = [NO_DISCOUNTS] if recipe.closed and all_seen else []  # unigrams need leave nothing over
        if given := recipe.given_discount:
            return whole + [(given,) * 3] * (recipe.order - len(whole)), [], []
        if recipe.is_like_lmplz:
            self.newest.retally(tallies)
        estimate, fixed = (
            (modified_discounts, FALLBACK) if recipe.discount is None else (single_discount, SINGLE_FALLBACK)
        )
        rows = tallies[1:, 1:5].tolist()
        estimates = [*whole, *map(estimate, rows[len(whole) :])]
        failed = [n for n, discounts in enumerate(estimates, 1) if not discounts]
        return [discounts or fixed for discounts in estimates], rows, failed

    def _trie(self, rows: Shelf, sizes: list[int], discounts: Sequence[Discounts]) -> Trie:
        layout, length = layout_of(sizes, counted=True)
        shelf, counter = Shelf(np.uint32, self.room - rows.memory, length), self._counter(discounts)

        def put(n: int, place: int, nodes: Nodes) -> None:
            origin, width, _ = layout[n].tolist()
            shelf.put(origin + place * width, nodes[:, :width])

        unigrams = np.zeros((self.listed, TOTAL + 1), np.uint32)  # with the words that start no row
        unigrams[:, WORD], unigrams[:, FIRST] = np.arange(self.listed), [*sizes, 0][1]
        for n, place, nodes in self._pass(counter, rows, "Smoothing"):
            if n == 1:
                unigrams[nodes[:, WORD]] = nodes
            else:
                put(n, place, nodes)
        unigrams[::-1, FIRST] = np.minimum.accumulate(unigrams[::-1, FIRST])
        put(0, 0, counter.root()[None])
        put(1, 0, unigrams)
        for n, (size, children) in enumerate(pairwise([1, *sizes, 0])):
            put(n, size, np.array([[0, 0, children, 0, 0]], np.uint32))
        return Trie(shelf.array(), layout)


class _Newest:
    """Follows a habit of KenLM's `lmplz`, so that the discounts are the same as its own.

    Of each lower order, it tallies one n-gram by occurrences and not by left contexts: the last, when
    words are numbered as they first occur and n-grams are sorted from their right ends.
    """

    def __init__(self, first_ids: Ints, order: int) -> None:
        self.first_ids, self.order, self.word = first_ids, order, int(first_ids.argmax())
        self.occurrences, self.before = [0] * order, [set[int]() for _ in range(order)]

    def watch(self, chunk: Ids) -> None:
        ends = self.order + np.flatnonzero(chunk[self.order :] == self.word)
        for n in range(1, self.order):
            if not len(ends):
                break
            words, earlier = self.first_ids[chunk[ends - n]], max(self.before[n], default=-1)
            self.occurrences[n] += len(ends)
            self.before[n].update(np.unique(words).tolist())
            if (latest := max(self.before[n])) != earlier:
                for longer in range(n + 1, self.order):
                    self.occurrences[longer], self.before[longer] = 0, set()
            ends = ends[(words == latest) & (words != START)]

    def retally(self, tallies: Ints) -> None:
        for n in range(1, self.order):
            tallies[n, min(len(self.before[n]), 5)] -= 1
            tallies[n, min(self.occurrences[n], 5)] += 1
