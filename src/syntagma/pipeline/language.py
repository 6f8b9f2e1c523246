"""Stop the built-in model before it writes nonsense about a text in another language.

The evidence is the share of letters that stand in words the model knows. In English it runs from 75%
(medical abstracts) to 99% (chat); elsewhere it is mostly under 45%. French and Spanish can near 60% on
shared words alone, but lack the function words that only English has.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from syntagma.core.arrays import Bools, Ints, lengths_of, offsets_of
from syntagma.core.errors import LanguageError
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.pipeline.segmenter import Segmenter
from syntagma.pipeline.words import Words
from syntagma.text.characters import KATAKANA, LOWER, UNSPACED, UPPER, Characters
from syntagma.text.features import FORM, describe

ENOUGH = 250  # letters; a shorter text is not judged
_LONGEST = 20  # a longer word in a script with capitals is taken for an address or a code

# These are rare in other languages, unlike `was`, `will`, `had`, `is`, `for` and `to`.
_ONLY_ENGLISH = """
the and of or with without from into about after between than that this these those there which what who
when where how it its you your she his they them their our were have could would should does not if any
"""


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
    """Return (3, texts): the letters in all words, in known words, and in words that only English has.

    Numbers, signs and capitalised words, which may be names, say nothing of a language and are left out.
    """
    forms, lengths, kind = words.types, words.types.lengths, segmenter.characters.kind
    first, last = (kind[forms.codes[at]] % UNSPACED for at in (forms.starts, forms.ends - 1))
    cased = (first <= UPPER) & (last <= UPPER) & ((first != UPPER) | (last != LOWER)) & (lengths <= _LONGEST)
    letters = lengths * (cased | ((first > UPPER) & (first <= KATAKANA)))
    vocabularies = segmenter.embeddings.vocabulary, _only_english(segmenter.characters)
    known, own = (letters * (each.find(words.features[:, 0]) >= 0) for each in vocabularies)
    return np.stack([lengths_of(offsets_of(each[words.ids])[offsets]) for each in (letters, known, own)])


@lru_cache(1)
def _only_english(characters: Characters) -> Vocabulary:
    return Vocabulary(describe(Strings.of(_ONLY_ENGLISH.split()), FORM, characters).ravel())


def _is_foreign(counts: Ints) -> Bools:
    letters, known, own = counts
    # The constant terms allow for chance, so that a short text needs stronger evidence.
    unknown = known + 25 < 0.2 * letters
    borrowed = (known + 40 < 0.65 * letters) & (own + 4 < 0.02 * letters)
    foreign: Bools = (letters >= ENOUGH) & (unknown | borrowed)
    return foreign
