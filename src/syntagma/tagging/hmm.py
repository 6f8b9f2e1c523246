"""Hidden Markov models of order 1 and 2: counted from tagged text, typed, or learned from plain text.

>>> hmm = HMM.train(["the owl hoots", "the fox runs"], ["D N V", "D N V"])
>>> hmm.tag("the zebu runs")
['D', 'N', 'V']
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints, lengths_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.entities import is_entity_tag, scheme_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.core.threads import thread_count
from syntagma.decode.exact import log
from syntagma.decode.lattice import Lattice
from syntagma.formats.typed import Typed
from syntagma.tagging import baum_welch, hmm_file
from syntagma.tagging.constraints import Allowed
from syntagma.tagging.data import Batch, Examples, Sentence, allowed_moves, listed, words_of
from syntagma.tagging.emissions import CountedEmissions, Emissions, GivenEmissions
from syntagma.tagging.moves import CountedMoves, GivenMoves, Moves, floats
from syntagma.tagging.sampling import sample
from syntagma.tagging.tagger import Tagger, saved_labels
from syntagma.tagging.typed import read_hmm
from syntagma.text.accents import is_composed
from syntagma.text.words import Words
from syntagma.working.model import Working

# Under the suffix model every tag is possible for every word, but a search leaves out those that
# are this many times less frequent for it than its commonest, and all but the commonest few.
UNLIKELY, MOST_OPEN = 100, 24


class HMM(Tagger):
    """A path's probability is the product of its start, transitions, emissions and end."""

    kind = "hmm"

    def __init__(self, labels: list[str], scheme: str | None, moves: Moves, emissions: Emissions) -> None:
        self.labels, self.scheme, self.moves, self.emissions = labels, scheme, moves, emissions
        self.chain = baum_welch.chain_of(self._table()).map(log)
        self.composes = is_composed(Strings.join(emissions.words, " ").text())

    def _table(self) -> GivenMoves:
        moves = self.moves
        values = moves.table(np.arange(moves.height), np.arange(len(self.labels) + 1), floats)
        return GivenMoves(moves.context, values, moves.ends)

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        tags: Iterable[Any],
        *,
        order: int = 2,
        pseudocount: float | Fraction | str | None = None,
        scheme: str | None = None,
    ) -> Self:
        """Estimate the tables by counting.

        By default orders are interpolated, and a suffix model guesses at rare and unknown words.
        A `pseudocount` is instead added to every count; 0 gives plain relative frequencies.
        """
        extra = None if pseudocount is None else _pseudocount(pseudocount)
        _check_order(order)
        examples = Examples.of(sentences, tags, scheme)
        words, gold, labels = examples.batch, examples.gold, examples.labels
        if not isinstance(words, Words):
            raise SyntagmaError("an HMM emits words, and takes no features. Give words, or train a CRF.")
        moves = CountedMoves.count(gold, words.offsets, order, allowed_moves(labels, examples.scheme), extra)
        model = cls(labels, examples.scheme, moves, CountedEmissions.count(words, gold, len(labels), extra))
        model.provenance = examples.provenance(**({} if extra is None else {"pseudocount": str(extra)}))
        return model

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Read typed tables from a string; `syntagma.load` reads them from a `.toml` file."""
        return cls.from_typed(Typed.parse(text))

    @classmethod
    def from_typed(cls, file: Typed) -> Self:
        """Check and take the tables of a TOML file."""
        labels, moves, emissions = read_hmm(file)
        marks_entities = all(map(is_entity_tag, labels)) and any(len(label) > 1 for label in labels)
        return cls(labels, scheme_of([sorted(labels)]) if marks_entities else None, moves, emissions)

    @classmethod
    def baum_welch(
        cls,
        sentences: Iterable[Sentence],
        start: "HMM | int",
        *,
        order: int = 1,
        hold: Collection[str] = (),
        iterations: int = 50,
        tolerance: float = 1e-5,
        restarts: int = 0,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Learn from untagged sentences, starting from a model or from a number of random states.

        `hold` names tables to keep: `start`, `transitions` (with the end), `emissions`. Each restart
        draws the other tables afresh, keeping a model's zeros; the likeliest result is returned.
        `log_likelihoods` has its natural log likelihood before each step and after the last.
        Long training keeps its state in the folder `checkpoints`, and goes on from there.
        """
        hold = [hold] if isinstance(hold, str) else list(hold)
        if wrong := [name for name in hold if name not in baum_welch.TABLES]:
            raise OptionError(
                f"there is no table {wrong[0]!r} to hold. Choose from start, transitions, emissions."
            )
        if min(iterations, restarts, tolerance) < 0:
            raise OptionError("an option is negative. Give iterations, restarts and tolerance from 0.")
        given = listed(sentences)
        words = words_of(given)
        words = words if isinstance(start, HMM) and not start.composes else words.composed()
        if not len(words.ids):
            raise SyntagmaError("there are no words to train on. Give at least one sentence.")
        if isinstance(start, HMM):
            start.tag_many(given, threads=threads)  # an impossible sentence is reported as in tagging
            labels, scheme = start.labels, start.scheme
            emissions, is_open, _ = start.open_labels(words, None)
            first = baum_welch.Fit(start._table(), emissions * is_open, [])
        else:
            _check_order(order)
            first = baum_welch.Fit.uniform(start, order, len(words.types))
            labels, scheme = [f"S{number}" for number in range(1, start + 1)], None
        options: dict[str, Any] = {"hold": hold, "iterations": iterations, "tolerance": tolerance}
        rng = np.random.default_rng(seed)
        starts = (
            first if attempt == 0 and isinstance(start, HMM) else first.redrawn(hold, rng)
            for attempt in range(restarts + 1)
        )
        threads, folder = thread_count(threads), Checkpoints(checkpoints)
        fits = (
            one.improved(words, threads=threads, checkpoints=folder, progress=progress, **options)
            for one in starts
        )
        fit = max(fits, key=lambda fit: fit.likelihoods[-1])
        kept = start.emissions if isinstance(start, HMM) and "emissions" in hold else None
        model = cls(labels, scheme, fit.moves, kept or GivenEmissions.learned(words, fit.emissions))
        training = {
            "sentences": len(given),
            "words": len(words.ids),
            "restarts": restarts,
            "seed": seed,
            **options,
        }
        model.provenance = {"training": training, "log_likelihoods": fit.likelihoods}
        return model

    @property
    def log_likelihoods(self) -> list[float]:
        """The course of Baum-Welch, if that is how the model was made."""
        return list(self.provenance.get("log_likelihoods", ()))

    @property
    def order(self) -> int:
        """How many earlier tags a transition depends on."""
        return self.chain.order

    def log_likelihood(self, sentence: Sentence) -> float:
        """Return the natural log of the words' probability, over all paths; -inf if they are impossible."""
        return float(self.log_totals(self._one(sentence, None, None)[0])[0])

    def log_totals(self, batch: Batch) -> Doubles:
        """Return `log_likelihood` for each sentence of a batch."""
        lattices = self.lattices(self.spelt(batch), None, self._pieces(batch))
        return np.concatenate([np.zeros(0), *map(self.posterior.log_totals, lattices)])

    def log_probabilities(self, sentences: Sequence[str], *, threads: int | None = None) -> Doubles:
        """Return `log_likelihood` for each text, for `rerank`. If sentences have an end, none is empty."""
        words = Words.of(listed(sentences))
        return np.where(self.moves.ends & (lengths_of(words.offsets) == 0), -np.inf, self.log_totals(words))

    def sample(
        self, count: int = 1, *, length: int | None = None, seed: int = 0
    ) -> list[tuple[list[str], list[str]]]:
        """Draw sentences, each as its words and its tags. Partial rows are rescaled to sum to 1.

        A sentence stops at its end or after `length` words, which is 20 by default if the model has no end.
        """
        length = length if length is not None else 10_000 if self.moves.ends else 20
        return sample(self.labels, self._table(), self.emissions, count, length, seed)

    def open_labels(self, batch: Batch, allowed: Allowed | None) -> tuple[Doubles, Bools, Ints]:
        """Return rows of emission probabilities, which entries of them are searched, and each word's row."""
        assert isinstance(batch, Words)
        table, rows = self.emissions.table(batch.types, batch.hashes, floats), batch.ids
        if allowed is not None:
            pairs, rows = np.unique(rows * len(allowed.masks) + allowed.rules, return_inverse=True)
            table = table[pairs // len(allowed.masks)] * allowed.masks[pairs % len(allowed.masks)]
        is_open = table > 0
        emissions, is_bound = self.emissions, allowed and self.scheme  # a legal path may then need any tag
        if isinstance(emissions, CountedEmissions) and emissions.guesses and not is_bound:
            counts = table * (emissions.totals + 1)
            is_open &= counts * UNLIKELY >= counts[np.arange(len(counts)), counts.argmax(axis=1), None]
            if (crowded := np.flatnonzero(is_open @ np.ones(len(self.labels)) > MOST_OPEN)).size:
                is_open[crowded[:, None], np.argsort(-counts[crowded], kind="stable")[:, MOST_OPEN:]] = False
            is_open |= self._always_open
        return table, is_open, rows

    @cached_property
    def _always_open(self) -> Bools:
        """Entity tags restrict each other, so keep some that make a legal path of any length."""
        legal = allowed_moves(self.labels, self.scheme)
        safe = legal[-1, :-1] & legal.diagonal()[:-1] & legal[:-1, -1] & (self.scheme is not None)
        return np.array([label == "O" for label in self.labels]) & safe if "O" in self.labels else safe

    def lattices(
        self,
        batch: Batch,
        allowed: Allowed | None,
        pieces: Iterable[tuple[int, int]],
        best_only: bool = False,
    ) -> Iterator[Lattice]:
        whole = Lattice.sparse(*self.open_labels(batch, allowed), batch.offsets)
        whole = whole._replace(scores=log(whole.scores))
        return (whole.sentences(*piece) for piece in pieces)

    def knows(self, words: Words) -> Bools:
        return self.emissions.vocabulary.find(words.hashes) >= 0

    def _explain(self, batch: Batch, allowed: Allowed | None) -> Working:
        from syntagma.tagging.hmm_working import explain

        return explain(self, batch, allowed)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "order": self.order,
            "end": self.moves.ends,
            "words": len(self.emissions.words),
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings, arrays = hmm_file.pack(self.moves, self.emissions)
        return settings | {"labels": self.labels, "scheme": self.scheme}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        labels, scheme = saved_labels(settings)
        return cls(labels, scheme, *hmm_file.unpack(settings, arrays, allowed_moves(labels, scheme)))


def _check_order(order: int) -> None:
    if order not in (1, 2):
        raise OptionError(f"there is no HMM of order {order}. Choose 1 or 2.")


def _pseudocount(value: float | Fraction | str) -> Fraction:
    try:
        if 0 <= (exact := Fraction(str(value))) <= 10**9 and exact.denominator <= 10**30:
            return exact
    except (ValueError, ZeroDivisionError):
        pass
    raise OptionError(f"{value!r} is not a pseudocount. Give a number from 0, such as 1, 0.1 or 1/3.")
