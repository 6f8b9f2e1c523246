"""PCA, kernel PCA and truncated SVD, by scikit-learn's solvers.

All three come to one form. A row's coordinates are `(basis − mean) @ axes.T`, where its basis is its
features, or for kernel PCA its kernel with each row of the data. SVD's mean is zero.

>>> found = project([(4, 3), (0, 3), (2, 4), (2, 2)])
>>> found.mean.tolist(), found.eigenvalues.round(9).tolist(), found.shares.round(9).tolist()
([2.0, 3.0], [8.0, 2.0], [0.8, 0.2])
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.metrics import pairwise_kernels
from threadpoolctl import threadpool_limits

from syntagma.core.arrays import Doubles
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.threads import thread_count
from syntagma.formats.examples import Wanted
from syntagma.text.rows import Row, Rows
from syntagma.unsupervised.data import Data, Points, dense
from syntagma.unsupervised.exact import as_typed, centred_kernel, scatter_matrix
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import square

if TYPE_CHECKING:
    from syntagma.plots.canvas import Plot

METHODS = {"pca": "PCA", "kernel-pca": "Kernel PCA", "svd": "Truncated SVD"}
KERNELS = ("rbf", "linear", "polynomial", "cosine")
KERNEL_ROWS = 10_000  # a kernel matrix of 800 MB
SHOWN = 8  # the most terms, components or rows of a matrix that are shown


def project(
    data: Data,
    dimensions: int | None = None,
    *,
    method: str = "pca",
    kernel: str | None = None,
    gamma: float | None = None,
    text: Wanted = None,
    numbers: Wanted = None,
    seed: int = 0,
    threads: int | None = None,
    **features: Any,
) -> "Projection":
    """Give a file's rows, or a list of texts or numbers, coordinates in a few dimensions: 2, if not given.

    `kernel-pca` takes a `kernel`, by default `rbf`. For that and `polynomial`, `gamma` is by default 1 over
    the rows' total variance. `features` go to the `Featuriser`.
    """
    _check(method, kernel, gamma)
    points = Points.of(data, text, numbers, features)
    return projected(points, dimensions, method, kernel, gamma, seed, threads)


def projected(
    points: Points,
    dimensions: int | None = None,
    method: str = "pca",
    kernel: str | None = None,
    gamma: float | None = None,
    seed: int = 0,
    threads: int | None = 1,
) -> "Projection":
    """Project rows that have their features already."""
    matrix, size = points.matrix, len(points.rows)
    most = size if method == "kernel-pca" else min(matrix.shape)
    dimensions = min(2, most) if dimensions is None else dimensions
    if not 1 <= dimensions <= most:
        raise SyntagmaError(f"dimensions is {dimensions}. These rows and features allow from 1 to {most:,}.")
    if method == "svd" and matrix.shape[1] < 2:
        raise SyntagmaError("the rows have 1 feature, and truncated SVD needs 2. Give more, or use PCA.")
    if not dense(matrix.max(axis=0) - matrix.min(axis=0)).any():
        raise SyntagmaError("all the rows have the same features, so they lie at one point. Give others.")
    mean = matrix.sum(axis=0) / size
    scatter = (matrix**2).sum() - size * (mean**2).sum() if points.worded else ((matrix - mean) ** 2).sum()
    exact = dimensions == most or max(matrix.shape) <= 500 or not points.worded
    with threadpool_limits(thread_count(threads)):
        if method == "kernel-pca":
            options = {"metric": kernel or "rbf", "filter_params": True, "gamma": gamma or size / scatter}
            return _by_kernel(points, partial(pairwise_kernels, Y=matrix, **options), dimensions, seed)
        if method == "pca":
            solver = PCA(dimensions, svd_solver="full" if exact else "arpack", random_state=seed)
            solver.fit(dense(matrix) if exact else matrix)
        else:
            solver = TruncatedSVD(
                dimensions, algorithm="arpack" if dimensions < most else "randomized", random_state=seed
            )
            solver.fit(matrix)
            mean, scatter = 0 * mean, (matrix**2).sum()
    return Projection(points, method, None, mean, solver.components_, solver.singular_values_**2, scatter)


def _check(method: str, kernel: str | None, gamma: float | None) -> None:
    if method not in METHODS:
        raise OptionError(f"there is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if method != "kernel-pca" and (kernel, gamma) != (None, None):
        raise OptionError(f"{method} has no kernel. Choose the method kernel-pca.")
    if kernel not in (None, *KERNELS):
        raise OptionError(f"there is no kernel {kernel!r}. Choose from {', '.join(KERNELS)}.")
    if gamma is not None and (kernel in ("linear", "cosine") or not 0 < gamma < np.inf):
        raise OptionError(
            f"gamma is {gamma}. Give a number above 0, and only to the kernels rbf and polynomial."
        )


def _by_kernel(points: Points, kernel: Callable[[Any], Doubles], dimensions: int, seed: int) -> "Projection":
    if len(points.rows) > KERNEL_ROWS:
        cause = f"there are {len(points.rows):,} rows, and kernel PCA takes {KERNEL_ROWS:,}"
        raise SyntagmaError(f"{cause}. Give a sample of them, or use PCA.")
    with np.errstate(over="ignore"):
        gram = kernel(points.matrix)
    if not gram.diagonal().max() < 1e100:  # no other value is larger
        raise SyntagmaError("the kernel's values are too large. Lower gamma, or give --scaling standard.")
    mean = gram.mean(axis=0)
    total = gram.trace() - mean.sum()
    solver = KernelPCA(dimensions, kernel="precomputed", copy_X=False, random_state=seed).fit(gram)
    values = solver.eigenvalues_
    axes = (solver.eigenvectors_ / np.sqrt(np.where(values > 0, values, np.inf))).T
    return Projection(points, "kernel-pca", kernel, mean, axes, values, total)


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """`eigenvalues` are the squared singular values: n times the variances, but for SVD."""

    data: Points
    method: str
    kernel: Callable[[Any], Doubles] | None
    mean: Doubles
    axes: Doubles
    eigenvalues: Doubles
    total: float  # of all the eigenvalues, with those that were not found

    @cached_property
    def points(self) -> Doubles:
        """The coordinates of each row of the data."""
        if self.kernel:
            return np.asarray(self.axes.T * self.eigenvalues)
        return self._coordinates(self.data.matrix)

    @property
    def shares(self) -> Doubles:
        """How much of the rows' variance, or for SVD of their sum of squares, each component holds."""
        return self.eigenvalues / (self.total or 1)

    @cached_property
    def terms(self) -> list[list[str]]:
        """The features that weigh most in each component, with their signs. Kernel PCA has none."""
        names, axes = self.data.names, self.axes[:, :0] if self.kernel else self.axes
        tops = (
            [at for at in np.argsort(-abs(axis), stable=True)[:SHOWN] if abs(axis[at]) > 1e-9]
            for axis in axes
        )
        return [
            ["+−"[int(axis[at] < 0)] + names[at] for at in top] for axis, top in zip(axes, tops, strict=True)
        ]

    @property
    def captions(self) -> list[str]:
        """Each component's number, share and weightiest terms."""
        rows = enumerate(zip(self.shares, self.terms, strict=True), 1)
        return [
            f"component {at} ({share:.1%}): {' '.join(terms)}".rstrip(": ") for at, (share, terms) in rows
        ]

    def plot(self) -> "Plot":
        """Draw the rows by their first two components."""
        from syntagma.plots.points import plot_points

        return plot_points(self.points, METHODS[self.method], self.captions, self.data.rows.texts)

    def transform(self, rows: Data) -> Doubles:
        """Return the coordinates of new rows."""
        return self._coordinates(self.data.others(rows))

    def _coordinates(self, matrix: Any) -> Doubles:
        basis = self.kernel(matrix) if self.kernel else matrix
        if isinstance(basis, np.ndarray):
            return np.asarray((basis - self.mean) @ self.axes.T)
        return np.asarray(basis @ self.axes.T - self.mean @ self.axes.T)

    def summary(self) -> dict[str, Any]:
        """Return each component's eigenvalue, share and terms, as JSON values."""
        rows = enumerate(zip(self.eigenvalues.tolist(), self.shares.tolist(), self.terms, strict=True), 1)
        components = {
            str(at): dict(zip(("eigenvalue", "share", "terms"), row, strict=True)) for at, row in rows
        }
        return self.data.describe() | {"method": self.method, "components": components}

    def explain(self, row: Row | Rows) -> Working:
        """Work out a row's coordinates. The parts add up to the first."""
        rows, size = row if isinstance(row, Rows) else Rows.of([row]), len(self.data.rows)
        matrix = self.data.others(rows)
        basis = dense(self.kernel(matrix) if self.kernel else matrix)[0]
        names = [f"kernel with row {at + 1}" for at in range(size)] if self.kernel else self.data.names
        products, place = self.axes[:SHOWN] * (basis - self.mean), self._coordinates(matrix)[0].tolist()
        telling = np.sort(np.argsort(-abs(products).max(axis=0), stable=True)[:SHOWN])
        components = [f"component {at + 1}" for at in range(len(products))]
        spectrum = zip(components, self.eigenvalues, self.eigenvalues / size, self.shares, strict=False)
        steps = [
            *self._matrices(),
            Step(
                "Components",
                "An eigenvalue is the square of a singular value.",
                ("component", "eigenvalue", "eigenvalue / n", "share"),
                list(spectrum),
                omitted=f"Only the first {SHOWN} are shown." * (len(place) > SHOWN),
            ),
            Step(
                "Coordinates",
                "Each value less its mean, times its weight in a component. A coordinate is their sum.",
                ("feature", "value", "mean", *components),
                [(names[at], basis[at], self.mean[at], *products[:, at]) for at in telling],
                dict(zip(components, place, strict=False)),
                f"The {len(names) - SHOWN:,} features that add least are left out." * (len(names) > SHOWN),
                given=["value"],
            ),
        ]
        parts = [(names[at], float(products[0, at])) for at in np.flatnonzero(products[0])]
        title, answer = (
            f"{METHODS[self.method]}: {rows.spell(0)}",
            ", ".join(map(write_number, place[:SHOWN])),
        )
        conventions = ["Variances divide by n, not n − 1.", "The largest weight of a component is positive."]
        return Working(title, answer, place[0], parts, steps, conventions=conventions)

    def _matrices(self) -> list[Step]:
        """The matrix whose eigenvectors are the components, if it is small enough to read."""
        matrix, size = self.data.matrix, len(self.data.rows)
        if self.kernel and size <= SHOWN:
            (gram,), names = as_typed(self.kernel(matrix)), [f"row {at + 1}" for at in range(size)]
            centred = centred_kernel(gram)
            return [square("Kernel matrix", names, gram), square("Centred kernel matrix", names, centred)]
        if self.kernel or matrix.shape[1] > SHOWN:
            return []
        (values,) = as_typed(dense(matrix))
        if self.method == "svd":
            return [square("Products of columns", self.data.names, values.T @ values)]
        return [square("Covariance", self.data.names, scatter_matrix(values) / size)]

    def __repr__(self) -> str:
        return "\n".join(self.captions)
