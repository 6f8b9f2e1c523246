"""Stop the built-in model before it writes nonsense about a text in another language."""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Ints, lengths_of, offsets_of
from syntagma.core.errors import LanguageError
from syntagma.pipeline.embeddings import TEMPLATES
from syntagma.pipeline.segmenter import Words
from syntagma.text.characters import KATAKANA, LOWER, UNSPACED, UPPER, Characters

# In English, 55% (medical abstracts) to 95% (chat) of letters are in words that the model knows. In other
# languages it is under 30%, and mostly under 20%.
_KNOWN = 0.33
_CHANCE = 25  # letters by which a text may fall short of that share
_ENOUGH = 250  # letters; a shorter text is not judged
_LONGEST = 20  # a longer word in a script with capitals is taken for an address or a code


def count_letters(words: Words, offsets: Ints, characters: Characters) -> tuple[Ints, Ints]:
    """Return, for the texts at these offsets, how many letters are in words, and how many in known words.

    Numbers, signs and capitalised words, which may be names, say nothing of a language and are left out.
    """
    forms = words.forms
    first, last = (characters.kind[forms.codes[at]] % UNSPACED for at in (forms.starts, forms.ends - 1))
    telling = (np.maximum(first, last) <= KATAKANA) & ((first != UPPER) | (last != LOWER))
    letters = forms.lengths * (telling & ((forms.lengths <= _LONGEST) | (first > UPPER)))
    known = letters * (words.rows[:, 0] >= len(TEMPLATES))
    return lengths_of(offsets_of(letters)[offsets]), lengths_of(offsets_of(known)[offsets])


def require_english(words: Words, offsets: Ints, names: Sequence[str], characters: Characters) -> None:
    """Raise an error if one of these texts, or all of them together, is plainly not English."""
    letters, known = count_letters(words, offsets, characters)
    shortfall = _KNOWN * letters - known
    foreign = (letters >= _ENOUGH) & (shortfall > _CHANCE)
    if letters.sum() >= _ENOUGH and shortfall.sum() > _CHANCE:
        foreign = shortfall == shortfall.max()
    if foreign.any():
        raise LanguageError(
            f"{names[int(foreign.argmax())] or 'the text'} does not look like English, the only language "
            "of the built-in model. Give a model for its language with -m MODEL; "
            "`syntagma train pipeline TREEBANK -o MODEL` makes one from a Universal Dependencies treebank. "
            "To go on with the English model, add --any-language, or in Python load(any_language=True)."
        )
