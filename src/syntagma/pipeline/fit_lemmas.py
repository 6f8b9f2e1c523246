"""Train the lemmatiser on a treebank, and then on the other words that a teacher tagged.

A teacher gives no lemmas, but its tags show which words exist. Of `violat` and `violate`, only the second
occurs as an uninflected verb, so that is the lemma of `violating`.
"""

import numpy as np

from syntagma.core.arrays import Hashes, Ints, group_of, offsets_of
from syntagma.core.corpus import Corpus
from syntagma.core.strings import Strings
from syntagma.neural.embeddings import TEMPLATES
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lemmas import Lemmatiser, with_tags
from syntagma.pipeline.lessons import TAG, Lessons
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, combine, describe
from syntagma.text.ranker import Choices
from syntagma.text.rewriter import CASINGS, LOWER

_PLAIN = 0.9  # a tag is uninflected if this share of its words are their own lemma


def fit_lemmatiser(
    words: Corpus, lessons: Lessons, labels: Labels, characters: Characters, rng: np.random.Generator
) -> Lemmatiser | None:
    """Return None if the treebank has no lemmas. Its `words` are the first of the lessons."""

    def train(forms: Strings, lemmas: Strings, tags: Ints) -> Lemmatiser:
        features = describe(forms, TEMPLATES, characters)
        return Lemmatiser.train(forms, lemmas, features, tags, labels.upos_of[tags], characters, rng)

    is_broken = np.roll(words.deprel.apply("goeswith".__eq__, bool), -1)  # its lemma spans the next word too
    given = np.flatnonzero(words.lemma.apply("_".__ne__, bool) & ~is_broken)
    if not len(given):
        return None
    forms, lemmas, tags = words.form[given], words.lemma[given], lessons.targets[TAG, given]
    lemmatiser, tagged = train(forms, lemmas, tags), np.flatnonzero(lessons.targets[TAG] >= 0)
    if tagged[-1] < len(words.form):
        return lemmatiser

    is_own = _folded(forms, characters) == _folded(lemmas, characters)
    own, seen = (np.bincount(some, minlength=len(labels.tags)) for some in (tags[is_own], tags))
    pairs = combine(_folded(lessons.forms[tagged], characters), lessons.targets[TAG, tagged])
    distinct = tagged[np.unique(pairs, return_index=True)[1]]
    is_plain = (own > _PLAIN * seen)[lessons.targets[TAG, distinct]]
    plain, new = distinct[is_plain], distinct[~is_plain & (distinct >= len(words.form))]
    lexicon = combine(_folded(lessons.forms[plain], characters), labels.upos_of[lessons.targets[TAG, plain]])
    found, more = _attested(lemmatiser, lessons.forms[new], lessons.targets[TAG, new], labels, lexicon)
    return train(
        Strings.concatenate([forms, lessons.forms[new[found]]]),
        Strings.concatenate([lemmas, more]),
        np.append(tags, lessons.targets[TAG, new[found]]),
    )


def _attested(
    lemmatiser: Lemmatiser, forms: Strings, tags: Ints, labels: Labels, lexicon: Hashes
) -> tuple[Ints, Strings]:
    """Return the words that an edit turns into one of the lexicon with the same UPOS, and the best such."""
    rewriter, upos = lemmatiser.rewriter, labels.upos_of[tags]
    features = with_tags(describe(forms, TEMPLATES, rewriter.characters), tags, upos)
    _, offsets, rules = rewriter.choices(forms, features)
    word = group_of(offsets)
    results = rewriter.apply(forms[word], rules, np.full(len(rules), LOWER))
    exists = np.isin(combine(_folded(results, rewriter.characters), upos[word]), lexicon) & (rules > 0)
    best = rewriter.ranker.choose(Choices(features, offsets_of(exists)[offsets], rules[exists]))
    found = best.nonzero()[0]
    casings = lemmatiser.caser.choose(Choices.among(len(CASINGS), features[found]))
    return found, rewriter.apply(forms[found], best[found], casings)


def _folded(forms: Strings, characters: Characters) -> Hashes:
    return describe(forms, FORM, characters)[:, 0]
