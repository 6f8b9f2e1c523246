"""An SVM with a kernel. LIBSVM, through scikit-learn, trains one machine for each pair of labels.

A label's score is its margin against its strongest rival, so it is above 0 only if it beats them all.
"""

from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from syntagma.classify.classifier import answer_of
from syntagma.classify.featured import FeatureSettings, MatrixClassifier, check, saved_featuriser
from syntagma.classify.memory import Memory, squares_of
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.model import require
from syntagma.text.rows import Rows
from syntagma.working.model import Working

MOST_EXAMPLES, MOST_LABELS = 100_000, 500  # training takes time in the square of each
_TABULATED = (
    8192  # examples whose kernels, 0.5 GB of them, are worked out in advance; LIBSVM is far slower at it
)


class KernelSVM(MatrixClassifier):
    """`duals[s, r]` is support vector s's weight for its own label against r, and `bias[a, b]` favours a.

    The kernel is polynomial, or for a `degree` of 0 the radial basis function.
    """

    kind = "kernel-svm"
    title = "SVM with a kernel"
    FEATURES: ClassVar = {"ngrams": 2, "signs": True}

    def __init__(
        self,
        labels: list[str],
        counts: Ints,
        support: Memory,
        duals: Doubles,
        bias: Doubles,
        gamma: float,
        degree: int,
    ) -> None:
        k = len(labels)
        require(
            duals.shape == (len(support), k) and bias.shape == (k, k), "a machine for each pair of labels"
        )
        require((np.diff(support.targets) >= 0).all(), "support vectors in the order of their labels")
        super().__init__(labels, support.featuriser, counts)
        self.support, self.duals, self.bias, self.gamma, self.degree = support, duals, bias, gamma, degree

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        l2: float = 0.05,
        gamma: float | None = None,
        degree: int = 0,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """By default, `gamma` is 1 over the summed variance of the features."""
        from scipy.sparse import csr_array
        from sklearn.svm import SVC

        check("gamma", gamma, gamma is None or 0 < gamma < 1e9, "more than 0")
        check("degree", degree, 0 <= degree <= 10, "1 to 10")
        if len(rows) > MOST_EXAMPLES or (k := len(labels)) > MOST_LABELS:
            cause = f"an SVM with a kernel takes at most {MOST_EXAMPLES:,} examples and {MOST_LABELS} labels"
            raise SyntagmaError(f"{cause}. Use the linear one.")
        featuriser, found = cls.featurise(rows, targets, features, 1)
        matrix = found.matrix()
        variance = float(squares_of(matrix).mean() - np.square(matrix.mean(axis=0)).sum())
        gamma = gamma or (float(f"{1 / variance:.4g}") if variance > 1e-12 else 1.0)
        shape = {"kernel": "poly", "degree": degree, "coef0": 1} if degree else {"kernel": "rbf"}
        if degree * np.log10(gamma * squares_of(matrix).max() + 1) > 30:
            raise SyntagmaError("the kernel overflows. Lower gamma or the degree, or scale the numbers.")
        if len(rows) <= _TABULATED:
            matrix = _kernels(Memory(rows, targets, featuriser), matrix, gamma, degree)
            shape = {"kernel": "precomputed"}
        solved = SVC(C=1 / (2 * l2), gamma=gamma, max_iter=10_000_000, **shape).fit(matrix, targets)
        kept, shares = solved.support_.astype(np.int64), csr_array(solved.dual_coef_).toarray()
        duals, bias = np.zeros((len(kept), k)), np.zeros((k, k))
        duals[np.arange(k) != targets[kept, None]] = np.abs(shares.T).ravel()
        bias[np.triu_indices(k, 1)] = solved.intercept_ if k > 2 else -solved.intercept_
        support = Memory(rows[kept], targets[kept], featuriser)
        model = cls(labels, np.bincount(targets), support, duals, bias - bias.T, gamma, degree)
        model.provenance = {"settings": {"l2": l2}}
        return model

    @property
    def breadth(self) -> int:
        return len(self.support) + len(self.labels) ** 2

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "kernel": self._formula, "support_vectors": len(self.support)}

    def _kernels(self, matrix: Any) -> Doubles:
        return _kernels(self.support, matrix, self.gamma, self.degree)

    def _margins(self, kernels: Doubles) -> Doubles:
        """Return, for each row, each label's margin against each other; against itself it is infinite."""
        edges = self.support.targets.searchsorted(np.arange(len(self.labels) + 1))
        pulls = np.stack([kernels[:, a:b] @ self.duals[a:b] for a, b in pairwise(edges)], axis=1)
        return pulls - pulls.transpose(0, 2, 1) + self.bias + np.diag([np.inf] * len(self.labels))

    def _coefficients(self, label: int, rival: int) -> Doubles:
        own = self.support.targets
        return np.asarray((own == label) * self.duals[:, rival] - (own == rival) * self.duals[:, label])

    def _scores(self, matrix: Any) -> Doubles:
        return np.asarray(self._margins(self._kernels(matrix)).min(axis=2))

    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        kernels = self._kernels(matrix)
        rivals = self._margins(kernels)[np.arange(len(chosen)), chosen].argmin(axis=1)
        return self.support.shared(matrix, kernels * list(map(self._coefficients, chosen, rivals)))

    def _working(self, title: str, matrix: Any) -> Working:
        kernels = self._kernels(matrix)
        margins = self._margins(kernels)[0]
        scores = margins.min(axis=1)
        label, rival = int(scores.argmax()), int(margins[scores.argmax()].argmin())
        coefficients, bias = self._coefficients(label, rival), float(self.bias[label, rival])
        note = f"{self.labels[label]} against its strongest rival, {self.labels[rival]}. "
        note += f"The kernel is {self._formula}."
        step = self.support.support(note, self.labels, coefficients, kernels[0], bias)
        terms = coefficients * kernels[0]
        parts = [
            ("bias", bias),
            *((self.support.rows.spell(at), float(terms[at])) for at in terms.nonzero()[0]),
        ]
        return Working(title, answer_of(self.labels, scores), float(scores[label]), parts, [step])

    @property
    def _formula(self) -> str:
        return f"({self.gamma:g} x·y + 1)^{self.degree}" if self.degree else f"exp(-{self.gamma:g} |x - y|²)"

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"gamma": self.gamma, "degree": self.degree}
        return self.packed(
            settings, counts=self.counts, duals=self.duals, bias=self.bias, **self.support.pack()
        )

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        support = Memory.unpack(arrays, saved_featuriser(settings, arrays), len(labels))
        kernel = float(settings["gamma"]), int(settings["degree"])
        return cls(labels, arrays["counts"], support, arrays["duals"], arrays["bias"], *kernel)


def _kernels(examples: Memory, matrix: Any, gamma: float, degree: int) -> Doubles:
    """Return the kernel of each row with each example."""
    table = examples.dots(matrix) if degree else examples.squared_distances(matrix)
    table *= gamma if degree else -gamma
    return np.power(np.add(table, 1, out=table), degree, out=table) if degree else np.exp(table, out=table)
