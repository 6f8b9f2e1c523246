"""The default scorer: a CRF's tags, and feature templates over the stack and the buffer."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints, grouped, lengths_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.model import nest, part_of, require
from syntagma.core.progress import track
from syntagma.core.resuming import remaining
from syntagma.core.threads import map_in_order
from syntagma.parsing.examples import Examples
from syntagma.parsing.features import FOR_KINDS, FOR_RELATIONS, properties_of
from syntagma.parsing.search import Reading
from syntagma.parsing.system import choices, legal
from syntagma.parsing.table import Table
from syntagma.tagging.linear import CRF
from syntagma.text.words import Words

_FOLDS, _STRETCHES = 4, 40  # folds are made of long stretches, so that a document's names stay in one
_CHUNK = 4096  # configurations that are viewed at a time
_KEPT = 0.7  # the chance that a feature is seen in a step of training
_KIND_RATE, _RELATION_RATE = 0.06, 0.07
_TEMPER = 0.7  # scales the scores of kinds, which come out too sure for a beam to make good use of them


@dataclass(frozen=True, eq=False)
class TemplateScorer:
    """Two tables of logistic regression: one for the kind of move, and one for an arc's relation."""

    tagger: CRF
    kinds: Table
    relations: Table

    EPOCHS = 6

    @classmethod
    def train(
        cls,
        examples: Examples,
        epochs: int,
        seed: int,
        threads: int | None,
        checkpoints: Checkpoints,
        progress: bool,
    ) -> Self:
        words, rng = Words.from_column(examples.forms, examples.offsets), np.random.default_rng(seed)
        tagger, tags = _tagger_and_guesses(examples, seed, threads, checkpoints, progress)
        properties = _properties(tagger, words, tags)
        bits = min(max(len(tags).bit_length() + 4, 14), 24)
        kinds = Table.empty(FOR_KINDS, 3, bits)
        relations = Table.empty(FOR_RELATIONS, len(examples.relations), bits - 1)
        memory = np.zeros_like(kinds.weights), np.zeros_like(relations.weights)
        state = kinds.weights, relations.weights, *memory
        for _ in remaining(range(epochs), checkpoints.stage("moves"), state, rng, "Moves", progress):
            order = rng.permutation(len(examples.moves))
            for rows in np.split(order, range(_CHUNK, len(order), _CHUNK)):
                views = examples.configurations.view(examples.before[rows])
                relation, kind = np.divmod(examples.moves[rows], 3)
                free, kept = choices(views), rng.random(2 * _CHUNK) < _KEPT
                kinds.learn(views, properties, free, legal(views), kind, memory[0], kept, _KIND_RATE)
                allowed = np.ones((len(rows), relations.classes), bool)
                relations.learn(
                    views, properties, kind * free, allowed, relation, memory[1], kept, _RELATION_RATE
                )
        return cls(tagger, kinds.rounded(_KEPT * _TEMPER), relations.rounded(_KEPT))

    @property
    def tags(self) -> list[str]:
        return self.tagger.labels

    def read(self, words: Words) -> Reading:
        tags = self.tagger.paths(words)
        properties = _properties(self.tagger, words, tags)
        return Reading(
            tags, self.kinds.bound(properties), self.relations.bound(properties), self.relations.classes
        )

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tagger, arrays = self.tagger.pack()
        settings = {"tagger": tagger, "kinds": self.kinds.templates, "relations": self.relations.templates}
        return settings, nest(tagger=arrays) | {
            "kinds": self.kinds.weights,
            "relations": self.relations.weights,
        }

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array], relations: int) -> Self:
        tagger = CRF.unpack(settings["tagger"], part_of(arrays, "tagger"))
        require(tagger.templates, "a tagger of words")
        classes = {"kinds": 3, "relations": relations}
        return cls(tagger, *(Table(settings[name], k, arrays[name]).checked() for name, k in classes.items()))


def _properties(tagger: CRF, words: Words, tags: Ints) -> Hashes:
    assert tagger.templates is not None
    return properties_of(words, tags, tagger.labels, tagger.templates.characters)


def _tagger_and_guesses(
    examples: Examples, seed: int, threads: int | None, checkpoints: Checkpoints, progress: bool
) -> tuple[CRF, Ints]:
    """Return the tagger, and each word's tag as a tagger that never saw its sentence gives it.

    The parser so learns from tags that are as often wrong as those that it will be given.
    """
    sentences, tags = (grouped(list(column), examples.offsets) for column in (examples.forms, examples.tags))
    fold_of = np.arange(len(tags)) * min(_STRETCHES, len(tags)) // len(tags) % _FOLDS

    def fit(fold: int) -> tuple[CRF, list[list[str]]]:
        seen, held = (np.flatnonzero(side).tolist() for side in (fold_of != fold, fold_of == fold))
        data = ([column[i] for i in seen or held] for column in (sentences, tags))
        tagger = CRF.train(*data, scheme="none", checkpoints=checkpoints.folder, seed=seed, threads=1)
        return tagger, tagger.tag_many([sentences[i] for i in held], threads=1)

    folds = range(-1, fold_of.max() + 1)  # fold -1 holds nothing out
    fitted = zip(track(folds, "Tags", progress), map_in_order(fit, folds, threads), strict=True)
    (tagger, _), *others = (result for _, result in fitted)
    number, guesses = {tag: i for i, tag in enumerate(tagger.labels)}, np.empty(len(examples.tags), np.int64)
    for fold, (_, guessed) in enumerate(others):
        guesses[fold_of.repeat(lengths_of(examples.offsets)) == fold] = [
            number[tag] for tag in chain(*guessed)
        ]
    return tagger, guesses
