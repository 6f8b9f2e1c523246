"""Naive Bayes, counted from examples or typed as TOML. By default it is the textbook's.

>>> model = NaiveBayes.train(["booyah great game", "dull game"], [1, 0])
>>> model.explain("booyah game")["Posteriors"].cell("1", "posterior")
Fraction(72, 121)
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from syntagma.classify.featured import FeatureSettings, check, saved_featuriser
from syntagma.classify.linear import LinearClassifier
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.model import require
from syntagma.formats.typed import Typed
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Row, Rows
from syntagma.working.model import Working

_AMOUNT = re.compile(r"\d{1,20}/[1-9]\d{0,20}|(\d{1,20}\.?|\d{0,20}\.\d{1,20})([eE][-+]?\d\d?)?").fullmatch
_UNHEARD_OF = -700.0  # stands for log 0 among the weights, while a veto makes the score -inf


@dataclass(frozen=True, eq=False)
class Counted:
    """Likelihoods from counts: a feature's share of a label's features, or for Bernoulli of its texts."""

    texts: Ints  # of each label
    counts: Doubles  # (features, labels)
    pseudocount: Fraction
    bernoulli: bool

    @cached_property
    def priors(self) -> list[Fraction]:
        """Each label's share of the texts."""
        return [Fraction(count, int(self.texts.sum())) for count in self.texts.tolist()]

    @cached_property
    def totals(self) -> list[Fraction]:
        """Each label's denominator."""
        seen, outcomes = (self.texts, 2) if self.bernoulli else (self.counts.sum(axis=0), len(self.counts))
        return [Fraction(total) + self.pseudocount * outcomes or Fraction(1) for total in seen.tolist()]

    def likelihood(self, feature: int, label: int) -> Fraction:
        """Return one likelihood, exactly."""
        return (Fraction(self.counts[feature, label]) + self.pseudocount) / self.totals[label]

    def table(self) -> Doubles:
        """Return all the likelihoods."""
        return (self.counts + float(self.pseudocount)) / np.array(self.totals, np.float64)


@dataclass(frozen=True, eq=False)
class Given:
    """Likelihoods that a person typed."""

    priors: list[Fraction]
    likelihoods: list[list[Fraction]]  # by feature, then by label
    bernoulli: bool

    def likelihood(self, feature: int, label: int) -> Fraction:
        """Return one likelihood, exactly."""
        return self.likelihoods[feature][label]

    def table(self) -> Doubles:
        """Return all the likelihoods."""
        return np.array(self.likelihoods, np.float64)


class NaiveBayes(LinearClassifier):
    """A label's score is the log of its prior times the likelihood of each known word."""

    kind = "naive-bayes"
    title = "Naive Bayes"
    FEATURES: ClassVar = {"weighting": "counts"}
    calibrated = False  # so that its probabilities are the textbook's posteriors

    def __init__(self, labels: list[str], featuriser: Featuriser, tables: Counted | Given) -> None:
        present, priors = tables.table(), np.array(tables.priors, np.float64)
        require(present.shape == (featuriser.width, len(priors)), "a likelihood of each feature")
        require(all(((p >= 0) & (p <= 1)).all() for p in (present, priors)), "probabilities")
        weights, bias = _log(present), _log(priors)
        # A zero is a veto, and vetoes add up as logs do: some come with a feature, and some with its absence.
        vetoes, standing = (present == 0).astype(np.int8), (priors == 0).astype(np.int64)
        if tables.bernoulli:
            absent, certain = np.log1p(-np.where(present < 1, present, 0)), present == 1
            weights, bias = weights - absent, bias + absent.sum(axis=0)
            vetoes, standing = vetoes - certain, standing + certain.sum(axis=0)
        super().__init__(labels, featuriser, weights, bias)
        self.tables = tables
        self._vetoes = (vetoes.astype(np.float64), standing) if vetoes.any() or standing.any() else None

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        pseudocount: float | str | Fraction = 1,
        bernoulli: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Count, and add the `pseudocount`. With `bernoulli`, each feature is either present or absent."""
        if rows.names:
            cause = "naive Bayes counts words, and takes no columns of numbers"
            raise SyntagmaError(f"{cause}. For those, use the method gaussian with diagonal covariance.")
        check("pseudocount", pseudocount, bool(_AMOUNT(str(pseudocount))), "0 or more, such as 0.1 or 1/2")
        if bernoulli:
            given = features.get_params() if isinstance(features, Featuriser) else features or {}
            features = {"weighting": "binary", **given}
            check(
                "weighting", features["weighting"], features["weighting"] == "binary", "binary for Bernoulli"
            )
        featuriser, found = cls.featurise(rows, targets, features, 4 * len(labels))
        entries = found.matrix(ordered=False).tocoo()
        cells = entries.col.astype(np.int64) * len(labels) + targets[entries.row]
        counts = np.bincount(cells, entries.data, found.width * len(labels)).astype(np.float64)
        added = Fraction(str(pseudocount))
        return cls(
            labels,
            featuriser,
            Counted(np.bincount(targets), counts.reshape(found.width, -1), added, bernoulli),
        )

    @classmethod
    def from_typed(cls, file: Typed) -> Self:
        """Make a model from a TOML file: from its probabilities, or by counting its examples."""
        from syntagma.classify.typed import read_counting, read_naive_bayes, read_texts

        if "examples" in file.data:
            settings, texts = read_counting(file), read_texts(file)
            rows = Rows.of([text for own in texts.values() for text in own])
            targets = np.arange(len(texts)).repeat(list(map(len, texts.values())))
            if not any(map(str.isalnum, "".join(rows.texts))):
                raise file.error(("examples",), "has no words", "Give each label some texts")
            return cls.fit(rows, targets, list(texts), **settings)
        labels, featuriser, priors, likelihoods, bernoulli = read_naive_bayes(file)
        return cls(labels, featuriser, Given(priors, likelihoods, bernoulli))

    def scores(self, rows: Rows) -> Array:
        scores = super().scores(rows)
        if self._vetoes:
            scores[self.featuriser.features(rows).times(self._vetoes[0]) + self._vetoes[1] > 0] = -np.inf
        return scores

    def _scores_of(self, row: Row) -> Array:
        return self.scores(self.rows_of([row])) if self._vetoes else super()._scores_of(row)

    def describe(self) -> dict[str, Any]:
        counted = {"pseudocount": str(self.tables.pseudocount)} if isinstance(self.tables, Counted) else {}
        return {
            **super().describe(),
            "events": "bernoulli" if self.tables.bernoulli else "multinomial",
            **counted,
        }

    def _explain(self, row: Rows) -> Working:
        from syntagma.classify.bayes_working import explain

        return explain(self, row)

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        tables = self.tables
        if isinstance(tables, Given):
            typed = [list(map(str, row)) for row in (tables.priors, *tables.likelihoods)]
            return self.packed({"bernoulli": tables.bernoulli, "typed": typed})
        settings = {"bernoulli": tables.bernoulli, "pseudocount": str(tables.pseudocount)}
        cells = np.flatnonzero(tables.counts)
        return self.packed(settings, texts=tables.texts, cells=cells, counts=tables.counts.ravel()[cells])

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        featuriser, bernoulli = saved_featuriser(settings, arrays), settings["bernoulli"]
        if "typed" in settings:
            priors, *likelihoods = (list(map(Fraction, row)) for row in settings["typed"])
            return cls(labels, featuriser, Given(priors, likelihoods, bernoulli))
        require(arrays["texts"].min() > 0, "a text of each label")
        counts = np.zeros((featuriser.width, len(labels)))
        counts.ravel()[arrays["cells"]] = arrays["counts"]
        return cls(
            labels, featuriser, Counted(arrays["texts"], counts, Fraction(settings["pseudocount"]), bernoulli)
        )


def _log(probabilities: Doubles) -> Doubles:
    return np.log(probabilities, out=np.full_like(probabilities, _UNHEARD_OF), where=probabilities > 0)
