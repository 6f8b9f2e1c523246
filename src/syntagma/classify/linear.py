"""Classifiers whose scores are weights times features, and the default among them: logistic regression.

>>> model = LogisticRegression.from_weights([0.5, -1.5], 0.3)
>>> round(model.probabilities((5, 2))["1"], 6), model.classify((5, 2)).label
(0.450166, '0')
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from syntagma.classify.calibration import Calibration
from syntagma.classify.featured import (
    FeatureClassifier,
    FeatureSettings,
    check,
    check_choice,
    saved_featuriser,
    strongest,
)
from syntagma.core.arrays import Array, Doubles, Ints, group_of
from syntagma.core.model import require
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Row, Rows
from syntagma.text.scorer import Scorer
from syntagma.working.model import Working

MOST_IN_BATCH = 20_000_000  # weights; L-BFGS keeps some twenty copies of them
UNFINISHED = "the solver stopped short of the optimum. Raise --l2 or --epochs, or scale the numbers."


class LinearClassifier(FeatureClassifier):
    """`weights` has a column for each label; for two labels it may have just one, that of the second."""

    FEATURES: ClassVar = {
        "ngrams": 2,
        "chars": (2, 5),
        "weighting": "relevance",
        "signs": True,
        "max_features": 1_000_000,
    }
    title: ClassVar[str]

    def __init__(self, labels: list[str], featuriser: Featuriser, weights: Array, bias: Array) -> None:
        require(
            bias.shape == (len(labels),) or (bias.shape == (1,) and len(labels) == 2), "a bias for each label"
        )
        require(weights.shape == (featuriser.width, len(bias)), "weights for each feature")
        require(weights.dtype in (np.float32, np.float64), "weights that are floats")
        super().__init__(labels, featuriser)
        self.weights, self.bias = weights, bias

    def scores(self, rows: Rows) -> Array:
        return self._scorer.scores(rows)

    def _scores_of(self, row: Row) -> Array:
        scores = self._scorer.of_text(row)
        return super()._scores_of(row) if scores is None else scores

    def telling(self, rows: Rows, chosen: Ints, n: int = 3) -> list[list[str]]:
        direct, words, spellings, types, width = self.featuriser.features(rows)
        table = spellings.times(self.weights)
        of_direct, of_words = group_of(direct.offsets), group_of(words.offsets)
        pulls = np.append(
            direct.values * _leaning(self.weights, self._means, direct.columns, chosen[of_direct]),
            words.values * _leaning(table, table.mean(axis=1), words.columns, chosen[of_words]),
        )
        items, names = np.append(direct.columns, width + words.columns), self.featuriser.names
        best = strongest(np.append(of_direct, of_words), pulls, items, len(rows), n)
        return [[names[at] if at < width else types[at - width] for at in row] for row in best]

    def _explain(self, row: Rows) -> Working:
        from syntagma.classify.linear_working import explain

        return explain(self, row)

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.packed({}, weights=self.weights, bias=self.bias)

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        return cls(labels, saved_featuriser(settings, arrays), arrays["weights"], arrays["bias"])

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.featuriser, self.weights, _for_each_label(self.bias[None])[0])

    @cached_property
    def _means(self) -> Array:
        return np.asarray(self.weights.mean(axis=1))


class LogisticRegression(LinearClassifier):
    """The logistic function for two labels, and the softmax for more."""

    kind = "logistic"
    title = "Logistic regression"

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        l1: float = 0,
        l2: float | None = None,
        solver: Literal["stochastic", "batch"] | None = None,
        epochs: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Minimise the summed log loss + l1 Σ|w| + l2 Σw², in at most so many `epochs`. The bias goes free.

        `l2` is 0.01, or with `l1` it is 0. By default the stochastic solver takes texts, and L-BFGS
        takes numbers alone or finishes what the other could not.
        """
        from syntagma.classify.descent import ascend, columns_for

        l2 = 0.01 * (not l1) if l2 is None else l2
        check("l1 or l2", (l1, l2), all(c == 0 or 1e-9 <= c <= 1e9 for c in (l1, l2)), "0, or 1e-9 to 1e9")
        check_choice("solver", solver, None, "stochastic", "batch")
        check("epochs", epochs, epochs is None or epochs > 0, "1 or more")
        k = columns_for(len(labels), len(rows))
        featuriser, found = cls.featurise(rows, targets, features, k)
        weights, bias, converged = np.zeros((found.width, k), np.float32), np.zeros(k, np.float32), False
        batch = solver == "batch" if solver else not len(featuriser.space)
        if not batch:
            weights, bias, _, converged = ascend(found, targets, len(labels), False, l1, l2, epochs, seed)
        if batch or not (converged or solver or epochs or weights.size > MOST_IN_BATCH):
            check("features × labels", weights.size, weights.size <= MOST_IN_BATCH, "fewer, or no --solver")
            start = np.vstack([bias, weights], dtype=np.float64)
            whole, converged = _descend(found.matrix(), targets, start, l1, l2, epochs or 1000)
            weights, bias = whole[1:], whole[0]
        model = cls(labels, featuriser, weights, bias)
        model.provenance = {"settings": {"l1": l1, "l2": l2}, "warnings": [] if converged else [UNFINISHED]}
        return model

    @classmethod
    def from_weights(cls, weights: ArrayLike, bias: ArrayLike, labels: Sequence[str] = ("0", "1")) -> Self:
        """Make a model of rows of numbers, which are used as they are."""
        biases = np.array(bias, np.float64).reshape(-1)
        table = np.array(weights, np.float64).reshape(-1, len(biases))
        return cls(list(labels), Featuriser(scaling="none").fit(np.zeros((1, len(table)))), table, biases)

    def gradient(self, rows: Rows | Iterable[Row], labels: Iterable[Any]) -> tuple[float, Doubles]:
        """Return the summed cross-entropy in nats, and its gradient, whose first row is the bias's."""
        targets = np.array([self.labels.index(str(label)) for label in labels], np.int64)
        return _cross_entropy(self.featuriser.transform(self.rows_of(rows)), targets, self.weights, self.bias)


def _for_each_label(scores: Array) -> Array:
    return np.column_stack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _leaning(weights: Array, means: Array, items: Ints, labels: Ints) -> Array:
    """How much more each item weighs for its label than for the average label."""
    if weights.shape[1] == 1:
        return np.asarray(weights[items, 0] * (labels - 0.5))
    return np.asarray(weights[items, labels] - means[items])


def _cross_entropy(matrix: Any, targets: Ints, weights: Array, bias: Array) -> tuple[float, Doubles]:
    scores, every = _for_each_label(matrix @ weights + bias), np.arange(len(targets))
    errors = Calibration().probabilities(scores)
    loss = (scores.max(axis=1) - np.log(errors.max(axis=1)) - scores[every, targets]).sum()
    errors[every, targets] -= 1
    errors = errors[:, -len(bias) :]
    return float(loss), np.vstack([errors.sum(axis=0), matrix.T @ errors])


def _descend(
    matrix: Any, targets: Ints, start: Doubles, l1: float, l2: float, steps: int
) -> tuple[Any, bool]:
    """Run L-BFGS on the bias and the weights below it, and say whether it converged.

    Under L1, they are a positive part less another, and the penalty is the sum of the parts.
    """
    from scipy.optimize import Bounds, minimize

    signs = np.array([1, -1] if l1 else [1])[:, None, None]

    def joined(flat: Doubles) -> tuple[Doubles, Doubles]:
        parts = flat.reshape(len(signs), *start.shape)
        return parts, (signs * parts).sum(axis=0)

    def objective(flat: Doubles) -> tuple[float, Doubles]:
        parts, whole = joined(flat)
        loss, slope = _cross_entropy(matrix, targets, whole[1:], whole[0])
        slope[1:] += 2 * l2 * whole[1:]
        slopes = signs * slope
        slopes[:, 1:] += l1
        return loss + l1 * parts[:, 1:].sum() + l2 * np.square(whole[1:]).sum(), slopes.ravel()

    first, bounds = ((signs * start).clip(0), Bounds(0, np.inf)) if l1 else (start, None)
    flatness = len(targets) * min(len(targets) * 1e-8, 1e-4)
    options = {"maxiter": steps, "maxcor": 5, "ftol": 1e-14, "gtol": flatness}
    result = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return joined(result.x)[1], result.nit < steps
