"""A treebank as the numbers that the networks learn from."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Hashes, Ints, position_in_group
from syntagma.core.corpus import Corpus
from syntagma.core.entities import tags_of
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.neural.embeddings import FEWEST, TEMPLATES, frequent, rows_of
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.treebank import Treebank
from syntagma.text.characters import Characters
from syntagma.text.features import describe

IGNORED = -100  # a target that is not known
TAG, HEAD, ENTITY, RELATION = range(4)  # the rows of `Examples.targets`

_RENAMED = 0.15
_SHAPE = 1  # its column in TEMPLATES


def labels_of(treebank: Treebank) -> Labels:
    """Collect the labels that a treebank uses."""
    words = treebank.trees.words()
    relations = set(words.deprel.types()[0]) - {"root", "_"}
    return Labels(_tags(words).types()[0], sorted(relations) or ["dep"], treebank.entity_types)


def vocabulary_of(treebank: Treebank, characters: Characters) -> Vocabulary:
    """Choose the features that get a vector, the commonest first."""
    return frequent(_features(treebank.corpus.words(), characters))


@dataclass(frozen=True, eq=False)
class Examples:
    offsets: Ints  # of the sentences among the words
    rows: Ints  # (words, templates): of each feature among the embeddings
    targets: Ints  # (4, words); HEAD is a position in the sentence, and the root has its own
    is_own: Bools  # (words, templates): the feature would be unknown but for this form
    novelty: Doubles  # the chance that a word is shown as if never seen; the rarer, the higher
    is_name: Bools  # a capitalised proper noun, or part of an entity
    strangers: Ints  # the rows of the rarest words, as if never seen

    @staticmethod
    def of(treebank: Treebank, labels: Labels, vocabulary: Vocabulary, characters: Characters) -> "Examples":
        words, parsed = treebank.corpus.words(), treebank.trees.words()
        targets = np.full((4, len(words.form)), IGNORED)
        known = targets[:, : len(parsed.form)]
        known[TAG], known[RELATION] = (
            _numbers(_tags(parsed), labels.tags),
            _numbers(parsed.deprel, labels.relations),
        )
        known[HEAD] = np.where(parsed.head > 0, parsed.head - 1, position_in_group(parsed.offsets))
        number = {tag: i for i, tag in enumerate(labels.entity_tags)}
        for start, stop, spans in zip(words.offsets, words.offsets[1:], treebank.entities, strict=False):
            if spans is not None:
                targets[ENTITY, start:stop] = [
                    number.get(tag, 0) for tag in tags_of(spans, stop - start, "bilou")
                ]

        features = _features(words, characters)
        _, places, counts = np.unique(features, return_inverse=True, return_counts=True)
        seen = counts[places]
        is_own = seen - seen[:, :1] < FEWEST
        rows, novelty = rows_of(vocabulary, features), 1 / (1 + seen[:, 0])
        is_name = words.upos.apply("PROPN".__eq__, bool) | (targets[ENTITY] > 0)
        is_name &= words.form.apply(str.istitle, bool)
        strangers = np.where(is_own, np.arange(len(TEMPLATES)), rows)[
            seen[:, 0] == seen[:, 0].min(initial=1 << 62)
        ]
        return Examples(words.offsets, rows, targets, is_own, novelty, is_name, strangers)

    def noisy_rows(self, words: Ints, forget: float, rng: np.random.Generator) -> Ints:
        """Return these words' rows, changed so that the network learns to cope with words it has not seen.

        Some features are forgotten, and some rare words are shown as if new. Some names take the
        spelling of a stranger, since a new name may begin and end like any other word.
        """
        unknown = rng.random((len(words), len(TEMPLATES))) < forget
        unknown |= self.is_own[words] & (rng.random(len(words)) < self.novelty[words])[:, None]
        rows = np.where(unknown, np.arange(len(TEMPLATES)), self.rows[words])
        renamed = self.is_name[words] & (rng.random(len(words)) < _RENAMED)
        rows[renamed] = rng.choice(self.strangers, renamed.sum())
        rows[:, _SHAPE] = self.rows[words, _SHAPE]
        return rows


def _features(words: Corpus, characters: Characters) -> Hashes:
    return describe(words.form, TEMPLATES, characters)


def _tags(words: Corpus) -> Strings:
    return Strings.join(words.upos, "\t", words.xpos, "\t", words.feats)


def _numbers(column: Strings, labels: list[str]) -> Ints:
    number = {label: i for i, label in enumerate(labels)}
    return column.apply(lambda label: number.get(label, IGNORED), int)
