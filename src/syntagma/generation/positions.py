"""From alternatives for each position to whole sentences, by beam search."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Ints, grouped, offsets_of, ranges, sums
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.core.vocabulary import distinct
from syntagma.decode.beam import Found, Options, beam_search
from syntagma.decode.predictor import NOTHING, Predictor
from syntagma.generation.candidates import Candidates, numbered
from syntagma.generation.mixing import Lists, Mix
from syntagma.generation.predictors import is_network, predictor_of

_HYPOTHESES = 8192  # in a batch of items


class _States(NamedTuple):
    model: Any
    begun: Bools  # whether a word has been written, so that the next needs a space


class Paths:
    """Finds good sentences through items. A model with no predictor gets the recogniser's best."""

    def __init__(self, model: Any, candidates: Candidates, width: int, threads: int | None) -> None:
        self.model, self.candidates, self.width, self.threads = model, candidates, width, threads
        self.reader, self.workers = None, threads
        if hasattr(model, "predictor"):
            predictor, self.workers = predictor_of(model, threads)
            self.reader = _Reader(predictor, candidates.texts)

    def lists(self, items: Ints, mix: Mix, *, varied: bool = False) -> Lists:
        """Return these items' sentences: the recogniser's own, and the best under `mix`.

        If `varied`, a second search adds rivals. It merges no hypotheses, and so ends with a full beam.
        """
        given, size = self.candidates, 1 if is_network(self.model) else max(_HYPOTHESES // self.width, 1)
        starts, ends = given.items[items], given.items[items + 1]
        parts = [self._listed(items, given.positions[ranges(starts, ends)], offsets_of(ends - starts))]
        merges = self.reader is not None and self.reader.futures is not None

        def search(job: tuple[Ints, bool]) -> Lists:
            batch, merge = job
            found = self._search(batch, mix, merge)
            kept = np.arange(len(found.searches))
            if self.reader and (merge or not varied):
                kept = np.unique(found.searches, return_index=True)[1]
            starts, ends = found.offsets[kept], found.offsets[kept + 1] - 1  # the last choice is to end
            paths = found.choices[ranges(starts, ends)]
            return self._listed(batch[found.searches[kept]], paths, offsets_of(ends - starts))

        # Items of like length end together, so no batch takes many steps for a few of them.
        ordered = items[np.argsort(ends - starts, kind="stable")]
        batches = (ordered[start : start + size] for start in range(0, len(items), size))
        jobs = product(batches, [True, False] if merges and varied else [merges])
        return Lists.merge([*parts, *map_in_order(search, jobs, self.workers)])

    def _listed(self, owners: Ints, paths: Ints, offsets: Ints) -> Lists:
        given = self.candidates
        pieces = list(map(given.texts.__getitem__, paths.tolist()))
        texts = [" ".join(filter(None, path)) for path in grouped(pieces, offsets)]
        logs = self.model.log_probabilities(texts, threads=self.threads if self.workers == 1 else 1)
        words = sums(given.words[paths], offsets).astype(np.int64)
        return Lists(owners, texts, sums(given.scores[paths], offsets), logs, words)

    def _search(self, items: Ints, mix: Mix, merge: bool) -> Found:
        given, reader = self.candidates, self.reader if mix.weight else None

        def offer(states: Any, searches: Ints, step: int) -> Options:
            live = reader.distinct(states, searches) if reader and merge else np.arange(len(searches))
            position, last = given.items[items[searches[live]]] + step, given.items[items[searches[live]] + 1]
            firsts = np.where(position < last, given.positions[position], NOTHING)
            ends = np.where(position < last, given.positions[np.minimum(position + 1, last)], NOTHING + 1)
            rows, choices = live.repeat(ends - firsts), ranges(firsts, ends)
            final = choices == NOTHING
            logs = reader.logs(states, rows, choices) if reader else np.zeros(len(rows))
            scores, words = (np.where(final, 0, column[choices]) for column in (given.scores, given.words))
            return Options(rows, choices, mix.totals(scores, logs, words), final)

        if reader is None:
            return beam_search(None, len(items), offer, lambda *_: None, self.width)
        return beam_search(reader.start(len(items)), len(items), offer, reader.advance, self.width)


class _Reader:
    """Feeds alternatives to a predictor, whose tokens may be smaller than they are. NOTHING is the end."""

    def __init__(self, predictor: Predictor[Any], texts: list[str]) -> None:
        numbers, kinds = numbered(texts)
        self.predictor, self.kinds = predictor, np.append(kinds, len(numbers))
        tokens, offsets = predictor.encode([form for text in numbers for form in (text, text and f" {text}")])
        # Piece 2k is the kth distinct text, and piece 2k + 1 is the same after a space.
        self.tokens = np.append(tokens, [predictor.end, predictor.end]).astype(np.int64)
        self.offsets = np.append(offsets, len(tokens) + np.array([1, 2]) * (predictor.end != NOTHING))
        self.opening = predictor.begin(tokens[:0])
        self.futures: Any = getattr(predictor, "futures", None)

    def start(self, count: int) -> _States:
        states = self.predictor.advance(self.opening, np.zeros(count, np.int64), np.full(count, NOTHING))
        return _States(states, np.zeros(count, np.bool_))

    def distinct(self, states: _States, searches: Ints) -> Ints:
        """Return the first row of each search, and so the best, for each way that the future can go."""
        futures = np.column_stack((searches, states.begun, self.futures(states.model)))
        keys = Strings.packed(
            futures.astype(np.uint32).ravel(), np.arange(len(futures) + 1) * futures.shape[1]
        )
        return distinct(keys.hashes())[0]

    def _spans(self, states: _States, rows: Ints, choices: Ints) -> tuple[Ints, Ints]:
        pieces = 2 * self.kinds[choices] + states.begun[rows]
        return self.offsets[pieces], self.offsets[pieces + 1]

    def logs(self, states: _States, rows: Ints, choices: Ints) -> Doubles:
        (at, ends), logs, model = self._spans(states, rows, choices), np.zeros(len(rows)), states.model
        going = np.flatnonzero(at < ends)
        rows, at = rows[going], at[going]
        while len(going):
            logs[going] += self.predictor.log_next(model, rows, self.tokens[at])
            if (more := at + 1 < ends[going]).any():
                model = self.predictor.advance(model, rows[more], self.tokens[at[more]])
            going, rows, at = going[more], np.arange(more.sum()), at[more] + 1
        return logs

    def advance(self, states: _States, rows: Ints, choices: Ints) -> _States:
        (starts, ends), model = self._spans(states, rows, choices), states.model
        begun = states.begun[rows] | (starts < ends)
        for step in range(max((ends - starts).max(), 1)):
            tokens = np.where(starts + step < ends, self.tokens[np.minimum(starts + step, ends)], NOTHING)
            model, rows = self.predictor.advance(model, rows, tokens), np.arange(len(rows))
        return _States(model, begun)
