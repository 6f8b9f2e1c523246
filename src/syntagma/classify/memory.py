"""Training examples that a model keeps: neighbours, support vectors, a perceptron's mistakes.

They are saved as they were given, so that an explanation can quote them, and featurised when first needed.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Rows
from syntagma.text.sparse import Sparse
from syntagma.working.model import Cell, Step

SHOWN = 10  # examples in a table of a working


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows, the numbers of their labels, and the featuriser that reads them."""

    rows: Rows
    targets: Ints
    featuriser: Featuriser

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def matrix(self) -> Any:
        """The examples' features."""
        return self.featuriser.transform(self.rows)

    @cached_property
    def squares(self) -> Doubles:
        """The examples' squared lengths."""
        return squares_of(self.matrix)

    @cached_property
    def _by_feature(self) -> Sparse:
        return Sparse.of(self.matrix.T.tocsr())

    def dots(self, matrix: Any) -> Doubles:
        """Return the dot product of each row with each example."""
        dots = np.zeros((matrix.shape[0], len(self)))
        _add_dots(Sparse.of(matrix), self._by_feature, dots)
        return dots

    def squared_distances(self, matrix: Any) -> Doubles:
        """Return the squared distance from each row to each example."""
        table = self.dots(matrix * -2)
        table += self.squares
        table += squares_of(matrix)[:, None]
        return table.clip(0, out=table)

    def shared(self, matrix: Any, weights: Doubles) -> Any:
        """Multiply each row's features by those of its own weighted sum of the examples."""
        from scipy.sparse import csr_array

        return matrix.multiply(csr_array(weights) @ self.matrix)

    def support(
        self, note: str, labels: list[str], coefficients: Array, kernels: Doubles, bias: float
    ) -> Step:
        """Lay out the terms of Σ coefficient × kernel + bias, the largest first."""
        terms, (used,) = coefficients * kernels, np.nonzero(coefficients)
        order = used[np.argsort(-np.abs(terms[used]), kind="stable")].tolist()
        rows: list[list[Cell]] = [
            [
                self.rows.spell(at, 50),
                labels[self.targets[at]],
                *map(float, (coefficients[at], kernels[at], terms[at])),
            ]
            for at in order[:SHOWN]
        ]
        sums = [(f"({len(order) - SHOWN:,} more)", terms[order[SHOWN:]].sum())] * (len(order) > SHOWN)
        sums += [("(bias)", bias), ("(score)", terms.sum() + bias)]
        rows += [[name, None, None, None, float(value)] for name, value in sums]
        columns = ("example", "label", "coefficient", "kernel", "product")
        neutral = "The score is the sum of coefficient × kernel, plus the bias."
        return Step("Support vectors", note, columns, rows, telling=True, aliases={note: neutral})

    def pack(self) -> dict[str, Array]:
        """Return the arrays for a model file. The rows are JSON: for each, its text and its numbers."""
        rows = [
            [text, *numbers]
            for text, numbers in zip(self.rows.texts, self.rows.numbers.tolist(), strict=True)
        ]
        spelled = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
        return {"examples": np.frombuffer(spelled, np.uint8), "targets": self.targets}

    @staticmethod
    def unpack(arrays: dict[str, Array], featuriser: Featuriser, labels: int) -> "Memory":
        """Undo `pack`."""
        listed, targets = json.loads(arrays["examples"].tobytes()), arrays["targets"].astype(np.int64)
        numbers = np.array([row[1:] for row in listed], np.float64).reshape(
            len(listed), len(featuriser.numbers)
        )
        require(
            targets.shape == (len(listed),) and ((targets >= 0) & (targets < labels)).all(), "their labels"
        )
        return Memory(Rows([str(row[0]) for row in listed], numbers, featuriser.numbers), targets, featuriser)


def squares_of(matrix: Any) -> Doubles:
    """Return the squared length of each row of a sparse array."""
    return np.asarray(matrix.power(2).sum(axis=1))


@kernel
def _add_dots(rows: Sparse, by_feature: Sparse, dots: Doubles) -> None:
    """Multiply two sparse matrices into a dense one, which SciPy would first build as sparse."""
    offsets, examples, values = by_feature
    for row in range(len(dots)):
        for i in range(rows.offsets[row], rows.offsets[row + 1]):
            column, value = rows.columns[i], rows.values[i]
            for j in range(np.uint64(offsets[column]), np.uint64(offsets[column + 1])):
                dots[np.uint64(row), np.uint64(examples[j])] += value * values[j]
