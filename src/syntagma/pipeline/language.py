"""Stop the built-in model before it writes nonsense about a text in another language.

The evidence is the share of letters that stand in words the model knows. In English it runs from 55%
(medical abstracts) to 95% (chat); elsewhere it is mostly under 20%. French can reach 50% on shared
words alone, but lacks the commonest English ones.
"""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Bools, Ints
from syntagma.core.errors import LanguageError
from syntagma.neural.embeddings import TEMPLATES
from syntagma.pipeline.segmenter import Words
from syntagma.text.characters import KATAKANA, LOWER, UNSPACED, UPPER, Characters

_ENOUGH = 250  # letters; a shorter text is not judged
_LONGEST = 20  # a longer word in a script with capitals is taken for an address or a code
_COMMON = 600  # features are numbered by frequency, and this many hold some fifty words


def require_english(
    words: Words, offsets: Ints, names: Sequence[str | None], characters: Characters, together: bool
) -> None:
    """Raise an error if a named text at these offsets is plainly not English, or if they are `together`."""
    counts = _count_letters(words, offsets, characters) * [name is not None for name in names]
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


def _count_letters(words: Words, offsets: Ints, characters: Characters) -> Ints:
    """Return (3, texts): the letters in all words, in known words, and in common words of three or more.

    Numbers, signs and capitalised words, which may be names, say nothing of a language and are left out.
    """
    forms, lengths, row = words.forms, words.forms.lengths, words.rows[:, 0]
    first, last = (characters.kind[forms.codes[at]] % UNSPACED for at in (forms.starts, forms.ends - 1))
    cased = (first <= UPPER) & (last <= UPPER) & ((first != UPPER) | (last != LOWER)) & (lengths <= _LONGEST)
    counts = np.zeros((3, len(forms) + 1), np.int64)
    counts[0, 1:] = lengths * (cased | ((first > UPPER) & (first <= KATAKANA)))
    counts[1, 1:] = counts[0, 1:] * (row >= len(TEMPLATES))
    counts[2, 1:] = counts[1, 1:] * ((row < _COMMON) & (lengths >= 3))
    return np.diff(counts.cumsum(axis=1)[:, offsets])


def _is_foreign(counts: Ints) -> Bools:
    letters, known, common = counts
    # The constant terms allow for chance, so that a short text needs stronger evidence.
    unknown = known + 25 < 0.33 * letters
    borrowed = (known < 0.55 * letters) & (common + 8 < 0.015 * letters)
    foreign: Bools = (letters >= _ENOUGH) & (unknown | borrowed)
    return foreign
