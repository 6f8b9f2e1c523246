"""Stop the built-in model before it writes nonsense about a text in another language."""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Ints, offsets_of
from syntagma.core.errors import LanguageError
from syntagma.pipeline.embeddings import TEMPLATES
from syntagma.pipeline.segmenter import Words
from syntagma.text.characters import KATAKANA, LOWER, UNSPACED, UPPER, Characters

_ENOUGH = 300  # letters; a shorter text is not judged
_KNOWN = 0.4  # the share of letters in known words below which a text is plainly not English


def known_letters(words: Words, characters: Characters) -> tuple[Ints, Ints]:
    """Return each word's weight as evidence, and that weight again if the model knows the word.

    The weight is its length, for a word of letters. Numbers, signs, addresses and capitalised words,
    which may be names, look the same in every language and have none.
    """
    forms = words.forms
    first, last = (characters.kind[forms.codes[at]] % UNSPACED for at in (forms.starts, forms.ends - 1))
    weights = np.minimum(forms.lengths, 40) * (
        (first >= LOWER) & (first <= KATAKANA) & (first != UPPER) & (last <= KATAKANA)
    )
    return weights, weights * (words.rows[:, 0] >= len(TEMPLATES))


def require_english(words: Words, offsets: Ints, names: Sequence[str], characters: Characters) -> None:
    """Raise an error if any of these texts, or all of them together, is plainly not English."""
    letters, known = (np.diff(offsets_of(weights)[offsets]) for weights in known_letters(words, characters))
    letters, known = np.append(letters, letters.sum()), np.append(known, known.sum())
    foreign = (letters >= _ENOUGH) & (known < _KNOWN * letters)
    if foreign.any():
        name = names[
            min(
                int(foreign.argmax()),
                int((letters - known)[:-1].argmax()) if not foreign[:-1].any() else len(names),
            )
        ]
        raise LanguageError(
            f"{name or 'the text'} does not look like English, the only language that the built-in model knows. "
            "Give a model for its language with -m MODEL; `syntagma train pipeline TREEBANK -o MODEL` makes one "
            "from a Universal Dependencies treebank. To use the English model anyway, add --any-language "
            "(in Python, `syntagma.load(any_language=True)`)."
        )
