"""Words as numbers among their types, so that what depends on a form alone is done once for each."""

from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Hashes, Ints
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import distinct
from syntagma.neural.embeddings import TEMPLATES
from syntagma.text.characters import Characters
from syntagma.text.features import describe


class Words(NamedTuple):
    types: Strings
    features: Hashes  # (types, templates)
    ids: Ints  # the type of each word

    @staticmethod
    def of(forms: Strings, characters: Characters) -> "Words":
        firsts, ids = distinct(forms.hashes())
        types = forms[firsts]
        return Words(types, describe(types, TEMPLATES, characters), ids)

    def extended(self, more: Strings, ids: Ints, characters: Characters) -> "Words":
        """Return other words, given by their `ids` among these types and then some more."""
        features = np.concatenate((self.features, describe(more, TEMPLATES, characters)))
        return Words(self.types.extended(more), features, ids)

    @property
    def forms(self) -> Strings:
        return self.types[self.ids]
