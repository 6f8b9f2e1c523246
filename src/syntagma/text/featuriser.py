"""The one way from rows of text and numbers to features. It is also a scikit-learn transformer.

>>> featuriser = Featuriser(ngrams=2, weighting="counts").fit(["to be or not to be"])
>>> featuriser.names
['to', 'be', 'or', 'not', 'to be', 'be or', 'or not', 'not to']
>>> featuriser.transform(["Not to be!"]).toarray().tolist()
[[1.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0]]
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from syntagma.core.annotator import Annotator, pack_annotator, unpack_annotator
from syntagma.core.arrays import Array, Doubles, lengths_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.text.feature_space import FeatureSpace
from syntagma.text.grams import Grams, Sizes
from syntagma.text.normaliser import Normaliser
from syntagma.text.phrases import Phrases
from syntagma.text.rows import Row, Rows
from syntagma.text.sparse import BINARY, COUNTS, TFIDF, Features
from syntagma.text.stopwords import ENGLISH
from syntagma.text.terms import Terms

Weighting = Literal["counts", "binary", "tfidf", "relevance"]
Scaling = Literal["standard", "minmax", "none"]

LONGEST = 10  # words or characters in an n-gram
_WEIGHTINGS = {"counts": COUNTS, "binary": BINARY, "tfidf": TFIDF, "relevance": TFIDF}


@dataclass(eq=False)
class Featuriser:
    """The fields are settings. Fitting finds the vocabulary, and the scale of each column of numbers."""

    ngrams: int = 1  # the most words in a feature; 0 leaves only character n-grams
    chars: tuple[int, int] | None = None  # the shortest and the longest character n-grams
    weighting: Weighting = "tfidf"  # relevance is TF-IDF, scaled by the labels
    keep_case: bool = False
    signs: bool = False  # whether each punctuation mark or symbol is a term
    stop_words: bool | Collection[str] = False  # True is the built-in English list
    patterns: Mapping[str, str] | None = None  # a term, and the regular expression that it replaces
    compounds: Collection[str] = ()  # phrases to join into one term
    entities: Annotator | None = None  # a pipeline, whose entities are joined too
    word_lists: Mapping[str, Collection[str]] | None = None  # each list's words and phrases are counted
    min_count: int = 1  # the fewest texts that a feature must occur in
    max_features: int | None = None  # keep only so many of the commonest
    scaling: Scaling = "standard"  # of the numbers

    def fit(self, rows: Rows | Iterable[Row], y: ArrayLike | None = None) -> Self:
        """Learn from these rows alone. Only the weighting by relevance needs their labels, `y`."""
        self._fit(Rows.of(rows), y)
        return self

    def fit_features(self, rows: Rows | Iterable[Row], y: ArrayLike | None = None) -> Features:
        """Fit, and return the rows' `features`."""
        given = Rows.of(rows)
        return self._features(given, *self._fit(given, y))

    def features(self, rows: Rows | Iterable[Row]) -> Features:
        """Return the features in factored form, which needs no SciPy. Unknown ones are left out."""
        if not self.__sklearn_is_fitted__():
            raise SyntagmaError("this Featuriser is not fitted. Call `fit` first.")
        given = Rows.of(rows)
        if len(given) and len(given.names) != len(self.numbers):
            cause = f"the rows have {len(given.names)} numbers, and at fitting had {len(self.numbers)}"
            raise SyntagmaError(f"{cause}. Give the same columns.")
        return self._features(given, *self._grams(given))

    def transform(self, rows: Rows | Iterable[Row]) -> Any:
        """Return the features as a `scipy.sparse.csr_array`, with a column for each of `names`."""
        return self.features(rows).matrix()

    def fit_transform(self, rows: Rows | Iterable[Row], y: ArrayLike | None = None) -> Any:
        """Fit, and transform the same rows."""
        return self.fit_features(rows, y).matrix()

    def fit_terms(self, terms: list[str]) -> Self:
        """Take just these distinct terms as the features, in order. They are spelled as `terms` spells."""
        self._check()
        space = FeatureSpace.of("\n".join([*terms, ""]), Strings.of(terms).hashes(), np.ones(len(terms)))
        return self._settle(space, (), np.zeros((2, 0)))

    def terms(self, texts: Iterable[str]) -> Terms:
        """Return each text's terms in order, after patterns, compounds and stop words. No fit is needed."""
        return self.normaliser.terms(list(texts))

    @cached_property
    def normaliser(self) -> Normaliser:
        """What makes terms of texts."""
        stop_words = ENGLISH if self.stop_words is True else self.stop_words or ()
        return Normaliser(
            self.keep_case, self.signs, stop_words, self.patterns, self.compounds, self.entities
        )

    @cached_property
    def names(self) -> list[str]:
        """The features' names: `card`, `top up`, the character n-gram `[ car]`, `list:rude`, `number:age`."""
        return [
            *self.space.names,
            *(f"list:{name}" for name in self._lists),
            *(f"number:{name}" for name in self.numbers),
        ]

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.space) + len(self.word_lists or ()) + len(self.numbers)

    @property
    def sizes(self) -> Sizes:
        """The lengths of the n-grams."""
        shortest, longest = self.chars or (1, 0)
        return int(self.ngrams), int(shortest), int(longest)

    @property
    def counted_as(self) -> int:
        """The weighting, as kernels know it."""
        return _WEIGHTINGS[self.weighting]

    def extras(self, rows: Rows) -> Doubles:
        """Return the features that follow those of `space`: the word lists, and the scaled numbers."""
        values = (rows.numbers.reshape(len(rows), len(self.numbers)) - self._affine[0]) / self._affine[1]
        return np.column_stack([*self._listed(rows), values])

    def describe(self) -> dict[str, Any]:
        """Return the number of features and the settings that are in use, with lists given by their sizes."""
        described = {"count": self.width, **self.get_params(), "numbers": list(self.numbers)}
        described |= {
            "chars": self.chars and "{}-{}".format(*self.chars),
            "stop_words": len(self.normaliser.stop_words),
            "patterns": [f"{term}={pattern}" for term, pattern in (self.patterns or {}).items()],
            "compounds": len(self.compounds),
            "entities": self.entities is not None,
            "word_lists": sorted(self.word_lists or ()),
            "min_count": self.min_count > 1 and self.min_count,
            "max_features": self.max_features == len(self.space) and self.max_features,
            "scaling": bool(self.numbers) and self.scaling,
        }
        return {name: value for name, value in described.items() if value}

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return the settings, as JSON values, and the arrays. If it is not fitted, it will load so."""
        entities, arrays = pack_annotator(self.entities)
        settings = self.get_params() | {
            "chars": self.chars and list(self.chars),
            "stop_words": sorted(ENGLISH if self.stop_words is True else self.stop_words or ()),
            "patterns": [list(pair) for pair in (self.patterns or {}).items()],  # their order matters
            "compounds": sorted(self.compounds),
            "entities": entities,
            "word_lists": {name: sorted(words) for name, words in (self.word_lists or {}).items()},
            "numbers": None,
        }
        if self.__sklearn_is_fitted__():
            settings["numbers"] = list(self.numbers)
            arrays = arrays | self.space.pack() | ({"affine": self._affine} if self.numbers else {})
        return settings, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """Undo `pack`."""
        given = {field.name: settings[field.name] for field in fields(cls)}
        given["chars"], given["patterns"] = given["chars"] and tuple(given["chars"]), dict(given["patterns"])
        given["entities"] = unpack_annotator(given["entities"], arrays)
        featuriser = cls(**given)
        featuriser._check()
        if (numbers := settings["numbers"]) is None:
            return featuriser
        affine = arrays["affine"] if numbers else np.zeros((2, 0))
        require(affine.shape == (2, len(numbers)) and (affine[1] > 0).all(), "a scale for each number")
        return featuriser._settle(FeatureSpace.unpack(arrays), tuple(numbers), affine)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change settings, and forget what was fitted."""
        vars(self).update(replace(self, **settings).get_params())
        for derived in ("space", "normaliser", "names", "_lists"):
            vars(self).pop(derived, None)
        return self

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return `names` as an array."""
        return np.array(self.names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "space")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(one_d_array=True, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(preserves_dtype=[]), input_tags=inputs)

    def _check(self) -> None:
        shortest, longest = self.chars or (1, 1)
        lists = (self.stop_words, self.compounds, *(self.word_lists or {}).values())
        if not 0 <= self.ngrams <= LONGEST:
            fault = f"ngrams is {self.ngrams}. Give 0 to {LONGEST}"
        elif not 1 <= shortest <= longest <= LONGEST:
            fault = f"chars is {self.chars}. Give two lengths from 1 to {LONGEST}, the shorter first"
        elif self.weighting not in _WEIGHTINGS:
            fault = f"weighting is {self.weighting!r}. Use counts, binary, tfidf or relevance"
        elif self.scaling not in get_args(Scaling):
            fault = f"scaling is {self.scaling!r}. Use standard, minmax or none"
        elif self.min_count < 1 or (self.max_features is not None and self.max_features < 1):
            fault = "min_count or max_features is under 1. Raise it"
        elif any(isinstance(words, str) for words in lists):
            fault = "a string stands for a list of words. Give a list, or for the English stop words True"
        else:
            return
        raise OptionError(f"{fault}.")

    def _fit(self, rows: Rows, labels: ArrayLike | None) -> tuple[Grams, list[str]]:
        self.set_params()._check()
        if not len(rows):
            raise SyntagmaError("there are no rows to find features in. Give some.")
        (grams, types), values = self._grams(rows), rows.numbers
        space = FeatureSpace.fit(grams, self.counted_as, self.min_count, self.max_features)
        if self.weighting == "relevance":
            if labels is None or np.shape(labels) != (len(rows),):
                raise OptionError("the weighting by relevance needs a label for each row. Use tfidf.")
            space = space.with_relevance(grams, np.unique(labels, return_inverse=True)[1])
        centres, spreads = {
            "standard": (values.mean(axis=0), values.std(axis=0)),
            "minmax": (values.min(axis=0), np.ptp(values, axis=0)),
            "none": (np.zeros(len(rows.names)), np.ones(len(rows.names))),
        }[self.scaling]
        self._settle(space, rows.names, np.array([centres, np.where(np.ptp(values, axis=0) > 0, spreads, 1)]))
        return grams, types

    def _settle(self, space: FeatureSpace, numbers: tuple[str, ...], affine: Doubles) -> Self:
        self.space, self.numbers, self._affine = space, numbers, affine
        return self

    def _grams(self, rows: Rows) -> tuple[Grams, list[str]]:
        terms = self.normaliser.terms(rows.texts)
        return Grams.of(terms, self.sizes), terms.types

    def _features(self, rows: Rows, grams: Grams, types: list[str]) -> Features:
        features = self.space.features(grams, types, self.counted_as)
        if self.width == len(self.space):
            return features
        direct = features.direct.beside(self.extras(rows), len(self.space))
        return features._replace(direct=direct, width=self.width)

    def _listed(self, rows: Rows) -> list[Array]:
        """Count each list's words in the texts as they are written; weight them as words, without IDF."""
        terms = self.normaliser.split(rows.texts if self._lists else [])
        counts = [
            lengths_of(each.find(terms)[:, 0].searchsorted(terms.offsets)) for each in self._lists.values()
        ]
        if self.weighting == "counts":
            return list(counts)
        return [np.sign(count) + (self.counted_as == TFIDF) * np.log(count.clip(1)) for count in counts]

    @cached_property
    def _lists(self) -> dict[str, Phrases]:
        lists = self.word_lists or {}
        return {name: Phrases(self.normaliser.split(lists[name])) for name in sorted(lists)}
