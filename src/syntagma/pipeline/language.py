"""Stop the built-in model before it writes nonsense about a text in another language.

The evidence is the share of letters that stand in words the model knows. In English it runs from 55%
(medical abstracts) to 95% (chat); elsewhere it is mostly under 20%. French can reach 50% on shared
words alone, but lacks the commonest English ones.
"""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Bools, Ints, lengths_of, offsets_of
from syntagma.core.errors import LanguageError
from syntagma.pipeline.segmenter import Segmenter
from syntagma.pipeline.words import Words
from syntagma.text.characters import KATAKANA, LOWER, UNSPACED, UPPER

ENOUGH = 250  # letters; a shorter text is not judged
_LONGEST = 20  # a longer word in a script with capitals is taken for an address or a code
_COMMON = 590  # features are numbered by frequency, and this many hold some fifty words


def require_english(
    words: Words, offsets: Ints, names: Sequence[str | None], segmenter: Segmenter, together: bool
) -> None:
    """Raise an error if a named text at these offsets is plainly not English, or if they are `together`."""
    counts = _count_letters(words, offsets, segmenter) * [name is not None for name in names]
    foreign = _is_foreign(counts)
    if together and not foreign.any() and _is_foreign(counts.sum(axis=1)):
        foreign[np.argmax(counts[0] - 2 * counts[1])] = True
    if foreign.any():
        raise LanguageError(
            f"{names[int(foreign.argmax())]} does not look like English, the only language "
            "of the built-in model. Give a model for its language with -m MODEL; "
            "`syntagma train pipeline TREEBANK -o MODEL` makes one from a Universal Dependencies treebank. "
            "To go on with the English model, add --any-language, or in Python load(any_language=True)."
        )


def _count_letters(words: Words, offsets: Ints, segmenter: Segmenter) -> Ints:
    """Return (3, texts): the letters in all words, in known words, and in common words of three or more.

    Numbers, signs and capitalised words, which may be names, say nothing of a language and are left out.
    """
    forms, lengths, kind = words.types, words.types.lengths, segmenter.characters.kind
    first, last = (kind[forms.codes[at]] % UNSPACED for at in (forms.starts, forms.ends - 1))
    cased = (first <= UPPER) & (last <= UPPER) & ((first != UPPER) | (last != LOWER)) & (lengths <= _LONGEST)
    number = segmenter.embeddings.vocabulary.find(words.features[:, 0])
    letters = lengths * (cased | ((first > UPPER) & (first <= KATAKANA)))
    known = letters * (number >= 0)
    common = known * ((number < _COMMON) & (lengths >= 3))
    return np.stack([lengths_of(offsets_of(each[words.ids])[offsets]) for each in (letters, known, common)])


def _is_foreign(counts: Ints) -> Bools:
    letters, known, common = counts
    # The constant terms allow for chance, so that a short text needs stronger evidence.
    unknown = known + 25 < 0.33 * letters
    borrowed = (known < 0.55 * letters) & (common + 8 < 0.015 * letters)
    foreign: Bools = (letters >= ENOUGH) & (unknown | borrowed)
    return foreign
