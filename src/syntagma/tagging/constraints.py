"""Which labels a caller leaves open to each word."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.normal_forms import normalize
from syntagma.tagging.data import Batch
from syntagma.text.accents import composed
from syntagma.text.words import Words

Tags = str | Collection[str]
Lexicon = Mapping[str, Tags]  # the tags that a word may take; a word that is not listed may take any
Fixed = Mapping[int, Tags]  # the same by position in one sentence, from 0


class Allowed(NamedTuple):
    """Word t may take the labels `masks[rules[t]]`."""

    masks: Bools  # (rules, k)
    rules: Ints


def allowed_labels(
    batch: Batch, labels: Sequence[str], lexicon: Lexicon | None, fixed: Fixed | None = None
) -> Allowed | None:
    """Combine the constraints, or return None if there are none. A fixed tag overrides the lexicon."""
    if not lexicon and not fixed:
        return None
    numbers = {label: number for number, label in enumerate(labels)}
    masks, seen = [np.ones(len(labels), bool)], dict[Tags, int]()

    def rule(tags: Tags | None, whose: object) -> int:
        if tags is None:
            return 0
        names = (tags,) if isinstance(tags, str) else tuple(tags)
        if names not in seen:
            if unknown := [name for name in names if name not in numbers]:
                cause = f"the model has no tag {unknown[0]!r}, which is given for {whose!r}"
                raise SyntagmaError(f"{cause}. Choose among {', '.join(labels[:50])}.")
            seen[names] = len(masks)
            masks.append(np.isin(np.arange(len(labels)), [numbers[name] for name in names]))
        return seen[names]

    length = int(batch.offsets[-1])
    rules = np.zeros(length, np.int64)
    if lexicon:
        if not isinstance(batch, Words):
            raise SyntagmaError("this model sees features and no words, so it takes no lexicon. Use `fixed`.")
        keys = (word if word.isascii() else _listed(word, lexicon) for word in batch.types)
        rules = np.array([rule(lexicon.get(key), key) for key in keys], np.int64)[batch.ids]
    for position, tags in (fixed or {}).items():
        if not -length <= position < length:
            raise SyntagmaError(f"a tag is fixed beyond the sentence's {length} words. Choose one of them.")
        rules[position] = rule(tags, batch[position % length])
    return Allowed(np.array(masks), rules)


def _listed(word: str, lexicon: Lexicon) -> str:
    return next((key for key in (word, composed(word)) if key in lexicon), None) or normalize("NFD", word)
