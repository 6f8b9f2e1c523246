"""The CRF and the structured perceptron: one linear model of a chain, trained in two ways.

>>> crf = CRF.train(["the owl hoots", "a fox runs"], ["D N V", "D N V"])
>>> crf.tag(["the", "fox", "hoots"])
['D', 'N', 'V']
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from syntagma.core.arrays import Array, Bools, Floats, Hashes
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.model import require
from syntagma.core.threads import thread_count
from syntagma.core.vocabulary import Vocabulary
from syntagma.decode.contenders import contenders, slack_of
from syntagma.decode.lattice import Chain, Lattice
from syntagma.tagging.constraints import Allowed
from syntagma.tagging.data import Batch, Examples, Sentence, allowed_moves, words_of
from syntagma.tagging.items import Items
from syntagma.tagging.learning import Rule, Trainer
from syntagma.tagging.rows import Bags, Rows
from syntagma.tagging.tagger import Tagger, saved_labels
from syntagma.tagging.templates import TEMPLATES, Features, Templates
from syntagma.text.characters import Characters
from syntagma.text.words import Words
from syntagma.working.model import Working


class LinearTagger(Tagger):
    """A path's score is the sum of the weights of its features and of its moves."""

    TEMPLATES = TEMPLATES

    def __init__(
        self,
        labels: list[str],
        scheme: str | None,
        templates: Templates | None,  # None if the caller makes the features
        words: Hashes,  # those seen in training
        features: Hashes,
        weights: Rows,
        moves: Rows,  # row k is the start and column k the end
    ) -> None:
        self.labels, self.scheme, self.templates, self.words = labels, scheme, templates, words
        self.features, self.weights, self.moves = Vocabulary(features), weights, moves
        table = moves.dense(np.arange(len(labels) + 1))
        table[~allowed_moves(labels, scheme)] = -np.inf
        self.chain = Chain.of(table[-1, :-1], table[:-1, :-1], table[:-1, -1])

    @classmethod
    def _fit(
        cls, examples: Examples, templates: Sequence[str] | None, rule: Rule, progress: bool, **options: Any
    ) -> Self:
        """Train with `epochs`, `batch`, `seed`, `threads` and `checkpoints` among the options."""
        _check("epochs", options["epochs"], 1, 10**9)
        _check("batch", options["batch"], 1, 10**9)
        _check("l1", rule.l1, 0, 10**9)
        _check("l2", rule.l2, 0, 10**9)
        _check("margin", rule.margin, 0, 10)
        batch, declared, words = examples.batch, None, np.zeros(0, np.uint64)
        if isinstance(batch, Words):
            declared = Templates(TEMPLATES if templates is None else templates, Characters.current())
            words = np.sort(batch.hashes)
        elif templates is not None:
            raise SyntagmaError(
                "templates need words, and these sentences hold features. Give one or the other."
            )
        threads, checkpoints = thread_count(options.pop("threads")), Checkpoints(options.pop("checkpoints"))
        fitted = Trainer(examples, _features(declared, batch), rule).run(
            **options, threads=threads, checkpoints=checkpoints, progress=progress
        )
        model = cls(examples.labels, examples.scheme, declared, words, *fitted)
        names = ("l1", "l2", "margin") if rule.marginals else ("averaged",)
        options |= {name: getattr(rule, name) for name in names}
        model.provenance = examples.provenance(**options)
        return model

    def prepare(self, sentences: Sequence[Any]) -> Batch:
        return words_of(sentences) if self.templates else Items.of(sentences)

    def bags(self, batch: Batch) -> Bags:
        """Return each word's features, numbered as the rows of `weights`."""
        offsets, hashes, amounts, members, shared = _features(self.templates, batch)
        return Bags(offsets, self.features.find(hashes), amounts, members, shared)

    def lattices(
        self,
        batch: Batch,
        allowed: Allowed | None,
        pieces: Iterable[tuple[int, int]],
        best_only: bool = False,
    ) -> Iterator[Lattice]:
        bags = self.bags(batch)
        shared = self.weights.add_shared(bags)
        for first, stop in pieces:
            offsets = batch.offsets[first : stop + 1]
            words = slice(offsets[0], offsets[-1])
            emit = self.weights.add(bags, words, shared)
            if allowed is not None:
                emit[~allowed.masks[allowed.rules[words]]] = -np.inf
            offsets = offsets - offsets[0]
            yield (
                contenders(emit, offsets, self._slack)
                if best_only
                else Lattice.full(emit.astype(np.float64), offsets)
            )

    @cached_property
    def _slack(self) -> Floats:
        return slack_of(self.chain)

    def knows(self, words: Words) -> Bools:
        return np.isin(words.hashes, self.words)

    def _explain(self, batch: Batch, allowed: Allowed | None) -> Working:
        from syntagma.tagging.linear_working import explain

        return explain(self, batch, allowed)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "templates": self.templates.names
            if self.templates
            else "none; it takes dictionaries of features",
            "features": len(self.features),
            "weights": int(np.count_nonzero(self.weights.values) + np.count_nonzero(self.moves.values)),
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {
            "labels": self.labels,
            "scheme": self.scheme,
            "templates": self.templates and self.templates.names,
            "composes": self.composes,
        }
        arrays = {"words": self.words, "features": self.features.keys}
        arrays |= self.weights.pack("weights") | self.moves.pack("moves")
        return settings, arrays | (self.templates.characters.pack() if self.templates else {})

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        labels, scheme = saved_labels(settings)
        words, features, k = arrays["words"], arrays["features"], len(labels)
        require(
            words.dtype == features.dtype == np.uint64 and features.ndim == 1, "hashes of words and features"
        )
        templates = settings["templates"] and Templates(settings["templates"], Characters.unpack(arrays))
        weights, moves = (
            Rows.unpack(arrays, "weights", len(features), k),
            Rows.unpack(arrays, "moves", k + 1, k + 1),
        )
        model = cls(labels, scheme, templates, words, features, weights, moves)
        model.composes = bool(settings.get("composes"))  # 0.1.0 hashed words as they came
        return model


class CRF(LinearTagger):
    """A linear-chain conditional random field."""

    kind = "crf"

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        tags: Iterable[str | Sequence[str]],
        *,
        templates: Sequence[str] | None = None,
        scheme: str | None = None,
        l1: float = 0.0,
        l2: float = 0.01,
        margin: float = 1.0,
        epochs: int | None = None,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Train on lists of words, or on lists of feature dictionaries as python-crfsuite takes them.

        The loss is -log P(tags) + l1 Σ|w| + l2 Σw², so `l1` and `l2` are CRFsuite's `c1` and `c2`.
        In training, true tags but for an entity scheme's `O` must win by `margin`; CRFsuite's is 0.
        There are 10 `epochs` by default, and up to 30 for a small corpus.
        Entity tags are recognised; `scheme` converts them to another scheme, and `"none"` ignores them.
        Long training keeps its state in the folder `checkpoints`, and goes on from there.
        """
        examples = Examples.of(sentences, tags, scheme)
        batch = min(1024, 1 + len(examples.gold) // 100)
        work = len(examples.gold) * max(len(examples.labels), 16)
        epochs = min(max(8_000_000 // work, 10), 30) if epochs is None else epochs
        rule = Rule(marginals=True, l1=l1, l2=l2, margin=margin)
        options: dict[str, Any] = {"epochs": epochs, "batch": batch, "seed": seed, "threads": threads}
        return cls._fit(examples, templates, rule, progress, checkpoints=checkpoints, **options)


class Perceptron(LinearTagger):
    """A structured perceptron. Its probabilities are a softmax of its scores, and so are too sure."""

    kind = "structured-perceptron"

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sentence],
        tags: Iterable[str | Sequence[str]],
        *,
        templates: Sequence[str] | None = None,
        scheme: str | None = None,
        averaged: bool = True,
        epochs: int = 10,
        batch: int | None = None,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Train on what `CRF.train` takes. The plain perceptron keeps its last weights, not their average.

        Weights change after about `batch` words: up to 100 by default, and with 1 after each sentence.
        """
        examples = Examples.of(sentences, tags, scheme)
        batch = min(100, 1 + len(examples.gold) // 1000) if batch is None else batch
        rule = Rule(marginals=False, averaged=averaged)
        options: dict[str, Any] = {"epochs": epochs, "batch": batch, "seed": seed, "threads": threads}
        return cls._fit(examples, templates, rule, progress, checkpoints=checkpoints, **options)


def _check(option: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise OptionError(f"{option} is {value}, which is out of range. Give {least} to {most:,}.")


def _features(templates: Templates | None, batch: Batch) -> Features:
    if isinstance(batch, Items):
        return batch.features()
    if templates is None:
        raise SyntagmaError("this model takes dictionaries of features, not words. Call it from Python.")
    return templates.features(batch)
