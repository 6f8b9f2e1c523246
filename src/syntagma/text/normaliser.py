"""From raw texts to the terms that are counted: patterns, entities, compounds and stop words, in that order.

>>> rules = Normaliser(stop_words=["the"], patterns={"$N": r"\\$\\d+"}, compounds=["open-heart surgery"])
>>> terms = rules.terms(["The Open-heart surgery cost $900!"])
>>> [terms.types[at] for at in terms.ids]
['open-heart surgery', 'cost', '$N']
"""

import re
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from syntagma.core.annotator import Annotator
from syntagma.core.arrays import Bools, lengths_of, offsets_of, ranges
from syntagma.core.errors import OptionError
from syntagma.text.phrases import Phrases
from syntagma.text.terms import Terms, folded, normalised

_MARKER = "\ufffc"  # Unicode's stand-in for an object; it holds the place of a term while a text is split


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

    def spelled(self, phrases: Iterable[str]) -> list[str]:
        """Spell each phrase as it would be if it were one term."""
        return (normalised if self.keep_case else folded)([" ".join(phrase.split()) for phrase in phrases])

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
        for text in texts:
            spans = [
                (*match.span(), term)
                for term, pattern in self.patterns.items()
                for match in pattern.finditer(text)
            ]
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


def compiled(term: str, pattern: str) -> re.Pattern[str]:
    """Compile the pattern of a term, or say what is wrong with it."""
    if not term.strip() or not term.isprintable():
        raise OptionError(f"the pattern {pattern!r} has no term to stand for it. Give one, such as $N.")
    try:
        return re.compile(pattern)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        cause = f"the pattern of {term!r} is not a regular expression ({error})"
        raise OptionError(f"{cause}. Write it as Python's `re` takes it.") from None


def _with_names(terms: Terms, places: Any, names: list[str]) -> Terms:
    ids = terms.ids.copy()
    ids[places] = len(terms.types) + np.arange(len(names))
    types = terms.types + names
    return Terms(types, ids, terms.offsets).renamed(types)


def _only(terms: Terms, kept: Bools) -> Terms:
    return Terms(terms.types, terms.ids[kept], offsets_of(kept)[terms.offsets])
