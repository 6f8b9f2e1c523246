"""Lessons as rows of the embeddings, and the noise under which the small networks see them."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Hashes, Ints, group_of
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.neural.embeddings import FEWEST, TEMPLATES, frequent, rows_of
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lessons import ENTITY, TAG, Lessons
from syntagma.text.characters import Characters
from syntagma.text.features import describe

_RENAMED = 0.15
_SHAPE = 1  # its column in TEMPLATES, and the only feature that capitals change
_CASINGS = (str, str.lower, str.upper, str.capitalize)
_RECASED = (0.95, 0.03, 0.01, 0.01)  # the share of sentences that are shown in each


def vocabulary_of(lessons: Lessons, characters: Characters) -> Vocabulary:
    """Choose the features that get a vector, the commonest first."""
    types, which = lessons.forms.types()
    return frequent(_features(types, characters), np.bincount(which))


@dataclass(frozen=True, eq=False)
class Examples:
    lessons: Lessons
    sentence: Ints  # of each word
    type: Ints  # of each word; the arrays from `rows` on have an item for each type
    is_name: Bools  # a capitalised proper noun, or part of an entity
    rows: Ints  # (types, templates): of each feature among the embeddings
    shapes: Ints  # (types, casings): the row of the shape in each
    is_own: Bools  # (types, templates): the feature would be unknown but for this form
    novelty: Doubles  # the chance that a word is shown as if never seen; the rarer, the higher
    strangers: Ints  # the rows of the rarest words, as if never seen

    @staticmethod
    def of(lessons: Lessons, labels: Labels, vocabulary: Vocabulary, characters: Characters) -> "Examples":
        types, which = lessons.forms.types()
        features = _features(types, characters)
        places = np.unique(features, return_inverse=True)[1]
        seen = np.bincount(places.ravel(), np.bincount(which).repeat(len(TEMPLATES)))[places]
        rows, is_own = rows_of(vocabulary, features), seen - seen[:, :1] < FEWEST
        cased = [rows_of(vocabulary, _features(list(map(casing, types)), characters)) for casing in _CASINGS]
        is_rarest = seen[:, 0] == seen[:, 0].min(initial=len(which))
        strangers = np.where(is_own, np.arange(len(TEMPLATES)), rows)[is_rarest]
        proper = labels.tag_columns[0].apply("PROPN".__eq__, bool).nonzero()[0]
        is_name = np.isin(lessons.targets[TAG], proper) | (lessons.targets[ENTITY] > 0)
        is_name &= np.array([form.istitle() for form in types], bool)[which]
        shapes, novelty = np.stack(cased, axis=1)[:, :, _SHAPE], 1 / (1 + seen[:, 0])
        return Examples(
            lessons, group_of(lessons.offsets), which, is_name, rows, shapes, is_own, novelty, strangers
        )

    def plain_rows(self, words: Ints) -> Ints:
        return self.rows[self.type[words]]

    def noisy_rows(self, words: Ints, forget: float, rng: np.random.Generator) -> Ints:
        """Return these words' rows, changed so that the network learns to cope with text it has not seen.

        Some features are forgotten, and some rare words are shown as if new. Some names take the
        spelling of a stranger, since a new name may begin and end like any other word. Some sentences
        lose their capitals, or get more.
        """
        types = self.type[words]
        unknown = rng.random((len(words), len(TEMPLATES))) < forget
        unknown |= self.is_own[types] & (rng.random(len(words)) < self.novelty[types])[:, None]
        rows = np.where(unknown, np.arange(len(TEMPLATES)), self.rows[types])
        sentences, sentence = np.unique(self.sentence[words], return_inverse=True)
        casing = rng.choice(len(_CASINGS), len(sentences), p=_RECASED)[sentence]
        renamed = self.is_name[words] & (casing == 0) & (rng.random(len(words)) < _RENAMED)
        rows[renamed] = rng.choice(self.strangers, renamed.sum())
        rows[:, _SHAPE] = self.shapes[types, casing]
        return rows


def _features(types: list[str], characters: Characters) -> Hashes:
    return describe(Strings.of(types), TEMPLATES, characters)
