"""Gaussian classifiers: each label's rows are taken to be normal, with full, shared or diagonal covariance.

These are also called quadratic and linear discriminant analysis, and Gaussian naive Bayes. Texts have too
many features for a covariance matrix, so they are first projected onto their leading singular vectors.
"""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from syntagma.classify.classifier import answer_of, first_rows
from syntagma.classify.featured import (
    MOST_WEIGHTS,
    FeatureSettings,
    MatrixClassifier,
    check,
    check_choice,
    saved_featuriser,
)
from syntagma.core.arrays import Array, Doubles, Floats, Ints, group_of
from syntagma.core.model import require
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Rows
from syntagma.working.model import Step, Working

LISTED = 20  # dimensions whose means and variances are shown, if there are no more


class GaussianClassifier(MatrixClassifier):
    """`covariances` is (labels, d, d) if full, (1, d, d) if shared, and (labels, d) if diagonal."""

    kind = "gaussian"
    title = "Gaussian classifier"

    def __init__(
        self,
        labels: list[str],
        featuriser: Featuriser,
        counts: Ints,
        projection: Floats | None,
        means: Doubles,
        covariances: Doubles,
    ) -> None:
        k, d = means.shape
        shapes = {(k, d, d): "full", (1, d, d): "shared", (k, d): "diagonal"}
        require(k == len(labels) and covariances.shape in shapes, "a mean and a covariance for each label")
        require(((d, d) if projection is None else projection.shape) == (featuriser.width, d), "a projection")
        super().__init__(labels, featuriser, counts)
        self.projection, self.means, self.covariances = projection, means, covariances
        self.covariance = shapes[covariances.shape]
        # x @ whitener has unit covariance.
        if self.covariance == "diagonal":
            require((covariances > 0).all(), "variances above 0")
            self._whiteners = scales = covariances**-0.5
        else:
            self._whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
            scales = self._whiteners.diagonal(axis1=1, axis2=2)
        self._heights = np.log(scales).sum(axis=1) - d / 2 * np.log(2 * np.pi) + np.zeros(k)

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        covariance: Literal["shared", "full", "diagonal"] = "shared",
        dimensions: int = 200,
        shrinkage: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Estimate by maximum likelihood, in at most so many `dimensions`.

        `shrinkage` moves each covariance that far towards the features' variances over all rows. By default
        it is 0.2 for texts, and for numbers alone just enough to keep a covariance invertible.
        """
        k = len(labels)
        check_choice("covariance", covariance, "shared", "full", "diagonal")
        most = min(2000, int((MOST_WEIGHTS / 2 / (k if covariance == "full" else 1)) ** 0.5))
        check("dimensions", dimensions, 0 < dimensions <= most, f"1 to {most:,}")
        check("shrinkage", shrinkage, shrinkage is None or 0 <= shrinkage <= 1, "0 to 1")
        featuriser, found = cls.featurise(rows, targets, features, dimensions)
        matrix, projection = found.matrix(), None
        if found.width > dimensions:
            from sklearn.utils.extmath import randomized_svd

            directions = randomized_svd(matrix, dimensions, n_iter=3, random_state=seed)[2]
            projection = np.ascontiguousarray(directions.T, np.float32)
        points, counts = _points(matrix, projection), np.bincount(targets)
        groups = np.split(points[np.argsort(targets, kind="stable")], counts.cumsum()[:-1])
        means = np.array([group.mean(axis=0) for group in groups])
        shrinkage = max(0.2 * bool(len(featuriser.space)) if shrinkage is None else shrinkage, 1e-9)
        prior = shrinkage * np.where(np.ptp(points, axis=0) > 1e-12, points.var(axis=0), 1 / shrinkage)
        if covariance == "diagonal":
            covariances = (1 - shrinkage) * np.array([group.var(axis=0) for group in groups]) + prior
        else:
            spreads = [points - means[targets]] if covariance == "shared" else map(np.subtract, groups, means)
            covariances = (1 - shrinkage) * np.array([x.T @ x / len(x) for x in spreads]) + np.diag(prior)
        model = cls(labels, featuriser, counts, projection, means, covariances)
        model.provenance = {"settings": {"shrinkage": shrinkage}}
        return model

    @property
    def breadth(self) -> int:
        return 16 * sum(self.means.shape)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "covariance": self.covariance, "dimensions": self.means.shape[1]}

    def _whiten(self, points: Doubles, label: int) -> Doubles:
        whitener = self._whiteners[label % len(self._whiteners)]
        return np.asarray(points * whitener if whitener.ndim == 1 else points @ whitener)

    def _distances(self, matrix: Any) -> Doubles:
        """Return the squared Mahalanobis distance from each row to each label's mean."""
        points = _points(matrix, self.projection)
        if self.covariance == "shared":
            points, means = self._whiten(points, 0), self._whiten(self.means, 0)
            gaps = (points - mean for mean in means)
        else:
            gaps = (self._whiten(points - mean, label) for label, mean in enumerate(self.means))
        return np.column_stack([np.einsum("rd,rd->r", gap, gap) for gap in gaps])

    def _scores(self, matrix: Any) -> Doubles:
        return np.asarray(self.log_priors + self._heights - self._distances(matrix) / 2)

    @cached_property
    def _slopes(self) -> Doubles:
        """For each label, how its log density rises with each feature, at the mean of all rows."""
        gaps = self.means - np.average(self.means, axis=0, weights=self.counts)
        whiteners = (self._whiteners[label % len(self._whiteners)] for label in range(len(gaps)))
        slopes = np.array(
            [w * w * gap if w.ndim == 1 else w @ (gap @ w) for w, gap in zip(whiteners, gaps, strict=True)]
        )
        return slopes.T if self.projection is None else self.projection @ slopes.T

    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        pulls = matrix.copy()
        pulls.data *= self._slopes[matrix.indices, chosen[group_of(matrix.indptr)]]
        return pulls

    def _working(self, title: str, matrix: Any) -> Working:
        scores, distances = self._scores(matrix)[0], self._distances(matrix)[0]
        names = ("log prior", "log peak density", "-distance²/2")
        terms = np.column_stack([self.log_priors, self._heights, -distances / 2]).tolist()
        order = np.argsort(-scores, kind="stable").tolist()
        if self.projection is None and self.featuriser.width <= LISTED:
            features = self._moments(matrix, sorted(order[:2]))
        else:
            note = f"Each value times the slope of {self.labels[order[0]]}'s log density, at the mean row."
            features = self._pulling(note, matrix, order[0])
        note = f"Mahalanobis distance, in {self.means.shape[1]} dimensions with {self.covariance} covariance."
        rows = [[self.labels[at], *terms[at], float(scores[at])] for at in order]
        steps = [features, first_rows("Log joints", note, ("label", *names, "score"), rows, "labels")]
        parts = list(zip(names, terms[order[0]], strict=True))
        return Working(title, answer_of(self.labels, scores), float(scores.max()), parts, steps)

    def _moments(self, matrix: Any, shown: list[int]) -> Step:
        variances = self.covariances if self.covariance == "diagonal" else self.covariances.diagonal(0, 1, 2)
        columns = {"value": matrix.toarray()[0]}
        for at in shown:
            columns[f"mean in {self.labels[at]}"] = self.means[at]
            columns[f"variance in {self.labels[at]}"] = variances[at % len(variances)]
        rows = zip(self.featuriser.names, *(column.tolist() for column in columns.values()), strict=True)
        return Step("Features", "After any scaling.", ["feature", *columns], list(rows), given=list(columns))

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays: dict[str, Array] = {
            "counts": self.counts,
            "means": self.means,
            "covariances": self.covariances,
        }
        return self.packed(
            {}, **arrays, **({} if self.projection is None else {"projection": self.projection})
        )

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        fitted = arrays["counts"], arrays.get("projection"), arrays["means"], arrays["covariances"]
        return cls(labels, saved_featuriser(settings, arrays), *fitted)


def _points(matrix: Any, projection: Floats | None) -> Doubles:
    return np.asarray(
        matrix.toarray() if projection is None else matrix.astype(np.float32) @ projection, np.float64
    )
