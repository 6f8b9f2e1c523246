"""k-means, by scikit-learn's solver.

>>> found = cluster([0, 2, 5], 2)
>>> found.labels.tolist(), found.centres.tolist(), found.error
([0, 0, 1], [[1.0], [5.0]], 2.0)
"""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.threads import openmp_threads
from syntagma.formats.examples import Wanted
from syntagma.text.rows import Row, Rows
from syntagma.unsupervised.data import Data, Points, dense
from syntagma.unsupervised.exact import as_typed
from syntagma.working.model import Step, Working

if TYPE_CHECKING:
    from syntagma.plots.canvas import Plot

TERMS, CLUSTERS = 10, 12  # the most of each that a summary or a table shows


def cluster(
    data: Data,
    k: int | None = None,
    *,
    centres: Data | None = None,
    restarts: int | None = None,
    text: Wanted = None,
    numbers: Wanted = None,
    seed: int = 0,
    threads: int | None = None,
    **features: Any,
) -> "Clustering":
    """Part a file's rows, or a list of texts or numbers, into k clusters.

    For n rows, k is by default √(n / 2), from 2 to 8.
    The best of `restarts` runs (10) from k-means++ is kept, and its clusters are numbered from the largest.
    Or one run starts from `centres`, which are rows like the data's. `features` go to the `Featuriser`.
    """
    points = Points.of(data, text, numbers, features)
    first = None if centres is None else dense(points.others(centres))
    if first is not None and (restarts is not None or k not in (None, len(first))):
        raise OptionError(f"the {len(first)} centres fix where k-means starts. Leave out k and restarts.")
    chosen = k is not None or first is not None
    if k is None:
        k = min(max(round(math.sqrt(len(points.rows) / 2)), 2), 8) if first is None else len(first)
    if not 1 <= k <= len(points.rows) or (restarts is not None and restarts < 1):
        raise SyntagmaError(
            f"k is {k}. Give k from 1 to {len(points.rows):,}, the rows, and restarts from 1."
        )
    start, runs = ("k-means++", restarts or 10) if first is None else (first, 1)
    with (
        threadpool_limits(openmp_threads(threads)),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        labels = KMeans(k, init=start, n_init=runs, tol=0, random_state=seed).fit(points.matrix).labels_
    _, firsts, labels, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    if len(sizes) < k and chosen:
        mend = "Lower it" if first is None else "Give fewer centres"
        raise SyntagmaError(f"the rows have only {len(sizes)} different values, and k is {k}. {mend}.")
    numbering = np.argsort(np.lexsort((firsts, -sizes))) if first is None else np.arange(k)
    return Clustering(points, numbering[labels])


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Row `i` is in cluster `labels[i]`, counted from 0."""

    data: Points
    labels: Ints

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each cluster."""
        return np.bincount(self.labels)

    @cached_property
    def centres(self) -> Doubles:
        """The mean of each cluster's rows, with a column for each of `data.names`."""
        return self._centres(self.data.matrix)

    def _centres(self, matrix: Any) -> Array:
        return np.array(
            [matrix[self.labels == at].sum(axis=0) / int(size) for at, size in enumerate(self.sizes)]
        )

    def _errors(self, matrix: Any, centres: Array) -> list[Any]:
        parts = ((matrix[self.labels == at], centre) for at, centre in enumerate(centres))
        if self.data.worded:  # expanded, so that the rows stay sparse
            return [max(0.0, (rows**2).sum() - rows.shape[0] * (centre**2).sum()) for rows, centre in parts]
        return [((rows - centre) ** 2).sum() for rows, centre in parts]

    @cached_property
    def error(self) -> float:
        """The sum of the squared distances from each row to its centre."""
        return float(sum(self._errors(self.data.matrix, self.centres)))

    @cached_property
    def terms(self) -> list[list[str]]:
        """Each cluster's telling terms: those in which its centre lies furthest above the mean of all rows.

        A column of numbers is told as `high age` or `low age`.
        """
        names, words = self.data.names, self.data.featuriser.width - len(self.data.rows.names)
        gaps = self.centres - (self.sizes @ self.centres / len(self.labels) if len(self.sizes) > 1 else 0)
        spreads = dense(self.data.matrix[:, words:]).std(axis=0)
        gaps[:, words:] /= np.where((spreads > 0) & (len(self.sizes) > 1), spreads, np.inf)
        merits = np.hstack([gaps[:, :words], abs(gaps[:, words:])])
        names = names[:words] + list(self.data.rows.names)
        return [
            [
                names[at] if at < words else f"{'high' if gap[at] > 0 else 'low'} {names[at]}"
                for at in np.argsort(-merit, stable=True)[:TERMS]
                if merit[at] > 1e-12
            ]
            for gap, merit in zip(gaps, merits, strict=True)
        ]

    def assign(self, rows: Data) -> Ints:
        """Return the cluster whose centre is nearest to each new row."""
        matrix = self.data.others(rows)
        return np.asarray(
            pairwise_distances_argmin(matrix, self.centres) if matrix.shape[0] else [], np.int64
        )

    def summary(self) -> dict[str, Any]:
        """Return the error, and each cluster's size and terms, as JSON values."""
        pairs = enumerate(zip(self.sizes.tolist(), self.terms, strict=True))
        clusters = {str(at): {"size": size, "terms": terms} for at, (size, terms) in pairs}
        return self.data.describe() | {"error": self.error, "clusters": clusters}

    def plot(self) -> "Plot":
        """Draw the rows in their clusters' colours: one or two columns of numbers as they are, or by PCA."""
        from syntagma.plots.points import plot_points
        from syntagma.unsupervised.projections import projected

        title, points, axes = "k-means", self.data.matrix, self.data.names
        if self.data.worded or len(axes) > 2:
            plane = projected(self.data)
            title, points, axes = "k-means, drawn by PCA", plane.points, plane.captions
        pairs = enumerate(zip(self.sizes.tolist(), self.terms, strict=True))
        names = [f"{at} ({size:,}): {', '.join(terms[:4])}" for at, (size, terms) in pairs]
        return plot_points(points, title, axes, self.data.rows.texts, self.labels, names)

    def explain(self, row: Row | Rows) -> Working:
        """Work out a row's squared distance from each centre."""
        rows, matrix, centres = (
            row if isinstance(row, Rows) else Rows.of([row]),
            self.data.matrix,
            self.centres,
        )
        point = dense(self.data.others(rows))[0]
        if not self.data.worded:
            matrix, point = as_typed(matrix, point)
            centres = self._centres(matrix)
        squares, errors = (centres - point) ** 2, self._errors(matrix, centres)
        distances = squares.sum(axis=1).tolist()
        order = sorted(range(len(centres)), key=distances.__getitem__)
        best, rival, names = order[0], order[:2][-1], self.data.names
        tied = [str(at) for at in order if distances[at] == distances[best]]
        telling = np.argsort(-abs(squares[rival] - squares[best]), stable=True)[:TERMS]
        steps = [
            Step(
                "Clusters",
                "A centre is the mean of its rows. Its error is the sum of their squared distances from it.",
                ("cluster", "rows", "error", "squared distance from this row", "telling terms"),
                [
                    (at, int(self.sizes[at]), errors[at], distances[at], ", ".join(self.terms[at][:5]))
                    for at in order[:CLUSTERS]
                ],
                {"error": sum(errors)},
                f"Only the nearest {CLUSTERS} of {len(order):,} clusters are listed."
                * (len(order) > CLUSTERS),
                telling=True,
            ),
            Step(
                "Nearest centres",
                "A squared distance is the sum of the squared differences in each feature.",
                ("feature", "row", f"centre {best}", f"square {best}", f"centre {rival}", f"square {rival}"),
                [
                    (
                        names[f],
                        point[f],
                        *(side[at, f] for at in (best, rival) for side in (centres, squares)),
                    )
                    for f in telling
                ],
                omitted=f"The {len(names) - TERMS:,} features that matter least are left out."
                * (len(names) > TERMS),
                given=["row"],
                aliases={
                    f"{name} {at}": f"{which} {name}"
                    for name in ("centre", "square")
                    for at, which in ((rival, "next"), (best, "nearest"))
                },
            ),
        ]
        answer = f"a tie between clusters {' and '.join(tied)}" if tied[1:] else f"cluster {best}"
        parts = [(names[f], squares[best, f]) for f in np.flatnonzero(squares[best])]
        return Working(f"k-means: {rows.spell(0)}", answer, distances[best], parts, steps)

    def __repr__(self) -> str:
        lines = (
            f"cluster {at} ({size:,} row{'s' * (size > 1)}): {', '.join(terms)}"
            for at, (size, terms) in enumerate(zip(self.sizes.tolist(), self.terms, strict=True))
        )
        return "\n".join([*lines, f"squared error: {self.error:.6g}"])
