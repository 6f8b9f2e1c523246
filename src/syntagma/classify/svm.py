"""Support vector machines. A linear one sets each label against the rest; `kernel_svm` has the others."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from syntagma.classify.classifier import Classifier, first_rows
from syntagma.classify.featured import FeatureSettings, check, check_choice, saved_featuriser
from syntagma.classify.linear import UNFINISHED, LinearClassifier
from syntagma.classify.memory import Memory
from syntagma.core.arrays import Array, Ints
from syntagma.core.model import require
from syntagma.text.rows import Rows
from syntagma.working.model import Working


class SVM(LinearClassifier):
    """A linear SVM. Its weights are the sum of its support vectors, each times its coefficients.

    It needs only the weights. So unless asked, it keeps no support vector's text, but only its place.
    """

    kind = "svm"
    title = "Linear SVM"

    def __init__(
        self,
        labels: list[str],
        weights: Array,
        bias: Array,
        support: Memory,
        coefficients: Array,
        places: Ints | None,
    ) -> None:
        require(coefficients.shape == (len(support), len(bias)), "coefficients of each support vector")
        require(places is None or places.shape == (len(support),), "a place for each support vector")
        super().__init__(labels, support.featuriser, weights, bias)
        self.support, self.coefficients, self.places = support, coefficients, places

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        l2: float | None = None,
        kernel: Literal["linear", "rbf", "polynomial"] = "linear",
        gamma: float | None = None,
        degree: int | None = None,
        keep_examples: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> Classifier:
        """Minimise the summed hinge loss + l2 Σw²; the usual C is 1 / (2 l2), and the bias goes free.

        The other kernels are exp(-gamma |x - y|²) and (gamma x·y + 1) ^ degree. They give a `KernelSVM`,
        which needs its support vectors' texts. A linear one saves them only with `keep_examples`.
        """
        from syntagma.classify.descent import ascend
        from syntagma.classify.kernel_svm import KernelSVM

        check_choice("kernel", kernel, "linear", "rbf", "polynomial")
        check("l2", l2, l2 is None or 1e-9 <= l2 < 1e9, "more than 0; for a hard margin, 0.0001")
        check("gamma", gamma, gamma is None or kernel != "linear", "it only with another kernel")
        check("degree", degree, degree is None or kernel == "polynomial", "it only with a polynomial kernel")
        if kernel != "linear":
            shape: dict[str, Any] = {"gamma": gamma, "degree": 0 if kernel == "rbf" else degree or 2}
            return KernelSVM.fit(rows, targets, labels, features=features, l2=l2 or 0.05, **shape)
        featuriser, found = cls.featurise(rows, targets, features, len(labels))
        l2 = l2 or 0.25
        fit = ascend(found, targets, len(labels), True, 0, l2, None, seed)
        if not fit.converged:
            from syntagma.classify.margins import refit

            fit = refit(found, targets, len(labels), l2, seed)
        weights, bias, duals, converged = fit
        # Rounding leaves a little of a dual that went back to 0.
        duals[np.abs(duals) < 1e-6 * np.abs(duals).max()] = 0
        kept = np.flatnonzero(duals.any(axis=1))
        examples, whole = rows[kept], keep_examples or not any(rows.texts)
        if not whole:
            examples = Rows([""] * len(kept), np.zeros_like(examples.numbers), examples.names)
        support = Memory(examples, targets[kept], featuriser)
        model = cls(labels, weights, bias, support, duals[kept], None if whole else kept)
        model.provenance = {"settings": {"l2": l2}, "warnings": [] if converged else [UNFINISHED]}
        return model

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "support_vectors": len(self.support)}

    def _explain(self, row: Rows) -> Working:
        working, column = super()._explain(row), int(self.scores(row)[0, -len(self.bias) :].argmax())
        label, bias = self.labels[column - len(self.bias)], float(self.bias[column])
        coefficients = self.coefficients[:, column]
        if self.places is None:
            dots = self.support.dots(self.featuriser.transform(row))[0]
            note = f"The same score of {label}, from the examples on or inside the margin. The kernel is x·y."
            step = self.support.support(note, self.labels, coefficients, dots, bias)
        else:
            order = np.argsort(-np.abs(coefficients), kind="stable")[: np.count_nonzero(coefficients)]
            rows = [
                (int(self.places[at]) + 1, self.labels[self.support.targets[at]], float(coefficients[at]))
                for at in order
            ]
            note = f"The weights of {label} are the sum of these training rows, each times its coefficient. "
            note += "To see their texts and their parts in this score, train with --keep-examples."
            step = first_rows(
                "Support vectors", note, ("row", "label", "coefficient"), rows, "support vectors"
            )
            step = replace(step, aliases={step.title: ""})
        return replace(working, steps=[*working.steps, step])

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings, arrays = super()._pack()
        arrays |= self.support.pack() | {"coefficients": self.coefficients}
        arrays |= {} if self.places is None else {"places": self.places}
        return settings | {"keep_examples": self.places is None}, arrays

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        support = Memory.unpack(arrays, saved_featuriser(settings, arrays), len(labels))
        places = None if settings["keep_examples"] else arrays["places"]
        return cls(labels, arrays["weights"], arrays["bias"], support, arrays["coefficients"], places)
