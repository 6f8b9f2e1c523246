"""The indexer: filters that turn words into terms, in the user's order.

Filters see each distinct word once. With a pipeline, a word is its form, lemma and tag, parted by tabs.

>>> words = ["The", "Owls", "hunted"]
>>> list(Chain.of(["case", "stop", "stem"]).stages(words))[1:]
[['the', 'owls', 'hunted'], ['', 'owls', 'hunted'], ['', 'owl', 'hunt']]
>>> Chain.of(["stop", "case"]).terms(words)
['the', 'owls', 'hunted']
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain as joined
from sys import intern

import numpy as np
import Stemmer

from syntagma.core.annotator import Annotator
from syntagma.core.arrays import Ints, offsets_of
from syntagma.core.document import Document
from syntagma.core.errors import OptionError
from syntagma.core.files import read_text
from syntagma.core.strings import Strings
from syntagma.text.spellings import distinct
from syntagma.text.stopwords import ENGLISH
from syntagma.text.terms import Terms, folded, normalised, term_spans
from syntagma.text.utf8 import Utf8

NAMES = ("case", "stop", "stem", "lemma", "pos", "frequency")
TAGS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN SCONJ SYM VERB X".split())  # noqa: SIM905

_BOUND = r"(\d+|\d*\.\d+|\d+/[1-9]\d*)?"
_USAGE = "case, stop, stop=a,the, stop-file=FILE, stem, stem=german, lemma, pos=NOUN,VERB, frequency=2..0.1"


@dataclass(frozen=True)
class Filter:
    """One of `NAMES`, with its stop words, language, tags, or lower and upper bound."""

    name: str
    values: tuple[str, ...] = ()

    @staticmethod
    def parse(text: str, language: str) -> "Filter":
        """Read a filter as the user writes it."""
        name, _, value = (part.strip() for part in text.partition("="))
        listed = tuple(value.replace(",", " ").split())
        match name.lower():
            case "case" | "lemma" if not value:
                return Filter(name.lower())
            case "stop" if listed or language == "english":
                return Filter("stop", listed or tuple(sorted(ENGLISH)))
            case "stop":
                raise OptionError("the built-in stop list is English. Give your own, as stop-file=FILE.")
            case "stop-file" if value:
                return Filter("stop", tuple(re.sub("[#|].*|,", " ", read_text(value)).split()))
            case "stem":
                return Filter("stem", (_stemmable(value.lower() or language),))
            case "pos" if listed and TAGS.issuperset(map(str.upper, listed)):
                return Filter("pos", tuple(map(str.upper, listed)))
            case "pos":
                raise OptionError(f"{text!r} must list universal tags: {', '.join(sorted(TAGS))}.")
            case "frequency" if bounds := re.fullmatch(rf"{_BOUND}\.\.{_BOUND}", value):
                low, high = bounds.groups("")
                if low and high and low.isdecimal() == high.isdecimal() and Fraction(low) > Fraction(high):
                    raise OptionError(f"{text!r} would keep nothing. Put the lower bound first.")
                return Filter("frequency", (low, high))
        raise OptionError(f"{text!r} is not a filter. Write one like these: {_USAGE}.")

    @cached_property
    def members(self) -> frozenset[str]:
        """The stop words or tags."""
        return frozenset(self.values)

    def rewrite(self, terms: list[str]) -> list[str]:
        """Fold or stem terms, if this filter does either."""
        if self.name == "stem":  # a stemmer must not be shared between threads
            return list(Stemmer.Stemmer(self.values[0], 0).stemWords(terms))
        return folded(terms) if self.name == "case" else terms

    def within_bounds(self, terms: list[str], counts: Ints) -> frozenset[str]:
        """Return the terms that a cut-off keeps. A whole number bounds the count, and any other the share."""
        totals = tally(terms, counts.tolist())
        low, high = (
            Fraction(bound) * (1 if bound.isdecimal() else totals.total())
            for bound in (self.values[0] or "0", self.values[1] or "1.0")
        )
        least, most = -(-low // 1), high // 1
        return frozenset(term for term, total in totals.items() if least <= total <= most)

    def __str__(self) -> str:
        if self.name == "stop" and len(self.values) > 6:
            return f"stop ({len(self.values)} words)"
        return f"{self.name}={('..' if self.name == 'frequency' else ',').join(self.values)}".rstrip("=")


@dataclass(frozen=True)
class Chain:
    """Filters in order. A word that one of them drops becomes the empty term."""

    filters: tuple[Filter, ...]
    annotator: Annotator | None = None
    kept: Mapping[int, frozenset[str]] = field(default_factory=dict)  # by the cut-off at each place

    @staticmethod
    def of(
        filters: str | Sequence[str] | None, language: str = "english", pipeline: Annotator | None = None
    ) -> "Chain":
        """Read the user's filters; without any, take those that suit the language."""
        language = "english" if language.lower() in ("en", "eng") else language.lower()
        if filters is None:
            filters = {"english": ["case", "stop", "stem"], "none": ["case"]}.get(language, ["case", "stem"])
        parsed: list[Filter] = []
        for text in filters.split() if isinstance(filters, str) else filters:
            each = Filter.parse(text, language)
            if each.name == "stop":
                spell = folded if Filter("case") in parsed else normalised
                each = Filter("stop", tuple(spell(list(each.values))))
            parsed.append(each)
        if pipeline is None and any(each.name in ("lemma", "pos") for each in parsed):
            raise OptionError("lemmas and parts of speech need a pipeline. Give pipeline=syntagma.load().")
        return Chain(tuple(parsed), pipeline)

    @property
    def has_cutoffs(self) -> bool:
        """Whether a word's term depends on the rest of the collection."""
        return any(each.name == "frequency" for each in self.filters)

    def fitted(self, words: list[str], counts: Ints) -> "Chain":
        """Return the chain with its cut-offs settled by how often each word occurs in the collection."""
        kept: dict[int, frozenset[str]] = {}
        chain = replace(self, kept=kept)
        for place, (each, terms) in enumerate(zip(self.filters, chain.stages(words), strict=False)):
            if each.name == "frequency":
                kept[place] = each.within_bounds(terms, counts)
        return chain

    def words(self, texts: Utf8, threads: int | None = 1) -> Terms:
        """Split texts into the words that the first filter takes."""
        if self.annotator is None:
            return Terms.split(texts)
        return _annotated(self.annotator.pipe(texts, threads=threads))

    def located(self, text: str) -> tuple[Terms, Ints]:
        """Return the words of one text, and the start and end of each."""
        if self.annotator is None:
            return self.words(Utf8.of([text])), term_spans(text)
        document = next(self.annotator.pipe([text], threads=1))
        return _annotated([document]), _words_of(document)[1]

    def counted(self, text: str) -> Counter[str]:
        """Count the words of one text."""
        words = self.words(Utf8.of([text]))
        return Counter(dict(zip(words.types, np.bincount(words.ids).tolist(), strict=True)))

    def terms(self, words: list[str], *, query: bool = False) -> list[str]:
        """Return each word's term."""
        return deque(self.stages(words, query=query), maxlen=1)[0]

    def stages(self, words: list[str], *, query: bool = False) -> Iterator[list[str]]:
        """Yield the words' forms, and then their terms after each filter.

        A query keeps all parts of speech, since a few words out of context cannot be tagged reliably.
        """
        lemmas: Iterable[str] = ()
        tags: Iterable[str] = ()
        if self.annotator is not None:
            words, lemmas, tags = ([word.split("\t")[at] for word in words] for at in range(3))
        yield (terms := normalised(words))
        for place, each in enumerate(self.filters):
            if each.name == "stop":
                stopped = each.members
                terms = ["" if term in stopped else term for term in terms]
            elif each.name == "frequency":
                terms = [term if term in self.kept[place] else "" for term in terms]
            elif each.name == "pos" and not query:
                terms = [term if tag in each.members else "" for term, tag in zip(terms, tags, strict=True)]
            elif each.name == "lemma":
                pairs = zip(terms, normalised(list(lemmas)), strict=True)
                terms = [lemma if term and lemma != "_" else term for term, lemma in pairs]
                for earlier in self.filters[:place]:
                    terms = earlier.rewrite(terms)
            else:
                terms = each.rewrite(terms)
            yield terms


def tally(terms: Iterable[str], counts: Iterable[int]) -> Counter[str]:
    """Add up the counts of words by their terms, without those that were dropped."""
    totals: Counter[str] = Counter()
    for term, count in zip(terms, counts, strict=True):
        totals[term] += count
    del totals[""]
    return totals


def _annotated(documents: Iterable[Document]) -> Terms:
    texts = [_words_of(document)[0] for document in documents]
    types, ids = distinct(joined.from_iterable(texts))
    return Terms(types, ids.astype(np.int32), offsets_of(list(map(len, texts))))


def _words_of(document: Document) -> tuple[list[str], Ints]:
    corpus = document.corpus.words()
    words = list(Strings.join(corpus.form, "\t", corpus.lemma, "\t", corpus.upos))
    keep = [row for row, word in enumerate(words) if not word.endswith("\tPUNCT")]
    return [intern(words[row]) for row in keep], corpus.span[keep]


def _stemmable(language: str) -> str:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        known = ", ".join(Stemmer.algorithms())
        raise OptionError(
            f"no stemmer is called {language!r}. Give --language none for no stems, or one of: {known}."
        ) from None
    return language
