"""From raw texts to the terms that are counted: patterns, entities, compounds and stop words, in that order.

>>> rules = Normaliser(stop_words=["the"], patterns={"$N": r"\\$\\d+"}, compounds=["open-heart surgery"])
>>> terms = rules.terms(["The Open-heart surgery cost $900!"])
>>> [terms.types[at] for at in terms.ids]
['open-heart surgery', 'cost', '$N']
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from syntagma.core.annotator import Annotator
from syntagma.core.arrays import Bools, lengths_of, offsets_of, ranges
from syntagma.text.patterns import compiled, matches
from syntagma.text.phrases import Phrases
from syntagma.text.terms import INVISIBLE, Terms, folded, normalised

_MARKER = "\ufffc"  # Unicode's stand-in for an object; it holds the place of a term while a text is split
# These fold differently in a text and in a term: what is dropped, the dot of İ, and an iota that is a mark.
_is_folded_apart = re.compile(f"[{INVISIBLE.pattern[1:-1]}\u0130\u0307\u0345]").search


class Normaliser:
    """`patterns` maps a term to the regular expression that it replaces; `entities` finds names to join."""

    def __init__(
        self,
        keep_case: bool = False,
        signs: bool = False,
        stop_words: Iterable[str] = (),
        patterns: Mapping[str, str] | None = None,
        compounds: Iterable[str] = (),
        entities: Annotator | None = None,
    ) -> None:
        self.keep_case, self.signs, self.entities = keep_case, signs, entities
        self.stop_words = frozenset(self.spelled(stop_words))
        self.patterns = {term: compiled(term, pattern) for term, pattern in (patterns or {}).items()}
        self.compounds = self.spelled(compounds)
        self._phrases = Phrases(self.split(self.compounds)) if self.compounds else None
        self._plain = not (self.stop_words or self.patterns or self.compounds or entities)

    def spelled(self, phrases: Iterable[str]) -> list[str]:
        """Spell each phrase as it would be if it were one term."""
        return (normalised if self.keep_case else folded)([" ".join(phrase.split()) for phrase in phrases])

    def prepared(self, text: str) -> bytes | None:
        """Return a text in UTF-8 such that merely splitting it gives its terms, if that is quickly found."""
        spelled = text if self.keep_case else text.casefold()
        if text.isascii() or (unicodedata.is_normalized("NFKC", spelled) and not _is_folded_apart(text)):
            return spelled.encode("utf-8", "surrogatepass") if self._plain else None
        return None

    def split(self, texts: Iterable[str]) -> Terms:
        """Return every word and sign, with nothing joined or dropped."""
        return Terms.of(texts, keep_case=self.keep_case, signs=True)

    def terms(self, texts: list[str]) -> Terms:
        """Return the terms of each text."""
        if not (self.patterns or self.entities or self._phrases):
            terms = Terms.of(texts, keep_case=self.keep_case, signs=self.signs)
            return self._without(terms, self.stop_words)
        texts, replaced = self._marked(texts) if self.patterns or self.entities else (texts, [])
        terms = self.split(texts)
        wordless = lengths_of(Terms.of(terms.types, signs=self.signs).offsets) == 0
        unwanted = self.stop_words | ({*compress(terms.types, wordless)} - {*self.patterns, *self.compounds})
        if replaced:
            terms = _with_names(terms, np.flatnonzero(terms.ids == terms.types.index(_MARKER)), replaced)
        if self._phrases:
            starts, lengths, phrases = self._phrases.find(terms).T
            kept = np.ones(len(terms.ids), np.bool_)
            kept[ranges(starts + 1, starts + lengths)] = False
            terms = _only(_with_names(terms, starts, [self.compounds[at] for at in phrases.tolist()]), kept)
        return self._without(terms, unwanted)

    def _marked(self, texts: list[str]) -> tuple[list[str], list[str]]:
        """Put a marker in place of each match and entity, and list the terms that the markers stand for."""
        texts = [text.replace(_MARKER, " ") for text in texts]
        documents = self.entities.pipe(texts, threads=1) if self.entities else None
        marked, names = [], []
        for text, spans in zip(texts, matches(self.patterns, texts), strict=True):
            for entity in next(documents).entities if documents else ():
                spans.append((entity.start, entity.end, self.spelled([entity.text])[0]))
            pieces, free = [], 0
            for start, end, term in sorted(spans, key=lambda span: (span[0], -span[1])):
                if free <= start < end:
                    pieces.append(text[free:start])
                    names.append(term)
                    free = end
            marked.append(f" {_MARKER} ".join([*pieces, text[free:]]))
        return marked, names

    @staticmethod
    def _without(terms: Terms, unwanted: frozenset[str]) -> Terms:
        if not unwanted:
            return terms
        return _only(terms, np.array([name not in unwanted for name in terms.types], np.bool_)[terms.ids])


def _with_names(terms: Terms, places: Any, names: list[str]) -> Terms:
    ids = terms.ids.copy()
    ids[places] = len(terms.types) + np.arange(len(names))
    types = terms.types + names
    return Terms(types, ids, terms.offsets).renamed(types)


def _only(terms: Terms, kept: Bools) -> Terms:
    return Terms(terms.types, terms.ids[kept], offsets_of(kept)[terms.offsets])
