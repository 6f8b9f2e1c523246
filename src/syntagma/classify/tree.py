"""Decision trees: grown by scikit-learn's CART, and kept and walked as arrays.

>>> {name: str(impurity([3, 1])) for name, impurity in IMPURITIES.items()}
{'gini': '3/8', 'entropy': '0.8112781244591328', 'error': '1/4'}
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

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
from syntagma.core.arrays import Array, Doubles, Floats, Ints
from syntagma.core.jit import kernel
from syntagma.core.model import require
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Rows
from syntagma.text.sparse import Sparse
from syntagma.working.model import Cell, Number, Step, Working
from syntagma.working.wording import left_out

SPLITS = 25  # the most that are shown
EXACT = 200  # examples at a split whose impurities are still written as fractions
IMPURITIES: dict[str, Callable[[list[int]], Any]] = {
    "gini": lambda counts: 1 - Fraction(sum(count**2 for count in counts), sum(counts) ** 2),
    "entropy": lambda counts: sum(n * math.log2(sum(counts) / n) for n in counts if n) / sum(counts),
    "error": lambda counts: 1 - Fraction(max(counts), sum(counts)),
}


class DecisionTree(MatrixClassifier):
    """A row of `nodes` is a feature, the child for values up to the threshold, and the other; or three -1s.

    `reached` counts the training examples of each label at each node.
    """

    kind = "tree"
    title = "Decision tree"
    FEATURES: ClassVar = {"weighting": "counts", "signs": True, "scaling": "none"}

    def __init__(
        self, labels: list[str], featuriser: Featuriser, nodes: Ints, thresholds: Doubles, reached: Array
    ) -> None:
        n, (splits,) = len(nodes), np.nonzero(nodes[:, 0] >= 0)
        require(
            (nodes.shape, thresholds.shape, reached.shape) == ((n, 3), (n,), (n, len(labels))), "whole nodes"
        )
        require(
            (nodes < (featuriser.width, n, n)).all() and (nodes[splits, 1:] > splits[:, None]).all(), "a tree"
        )
        require(reached.min() >= 0 and reached.any(axis=1).all(), "examples at each node")
        super().__init__(labels, featuriser, reached[0].astype(np.int64))
        self.nodes, self.thresholds, self.reached = nodes.astype(np.int64), thresholds, reached

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        features: FeatureSettings = None,
        criterion: Literal["gini", "entropy"] = "gini",
        depth: int | None = None,
        min_leaf: int = 1,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Split until the leaves are pure, or are at `depth`, or would have under `min_leaf` examples."""
        from sklearn.tree import DecisionTreeClassifier

        check_choice("criterion", criterion, "gini", "entropy")
        check(
            "examples × labels",
            cells := len(rows) * len(labels),
            cells <= MOST_WEIGHTS,
            "at most 100 million",
        )
        check(
            "depth or min_leaf", (depth, min_leaf), min_leaf > 0 and (depth is None or depth > 0), "1 or more"
        )
        featuriser, found = cls.featurise(rows, targets, features, 1)
        grower = DecisionTreeClassifier(
            criterion=criterion, max_depth=depth, min_samples_leaf=min_leaf, random_state=seed
        )
        tree = grower.fit(found.matrix(), targets).tree_
        nodes = np.column_stack([tree.feature, tree.children_left, tree.children_right]).clip(-1)
        reached = np.rint(tree.value[:, 0] * tree.n_node_samples[:, None]).astype(np.int32)
        model = cls(labels, featuriser, nodes, tree.threshold.copy(), reached)
        model.provenance = {
            "settings": {"criterion": criterion, "min_leaf": min_leaf},
            "depth": int(tree.max_depth),
        }
        return model

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "leaves": int((self.nodes[:, 0] < 0).sum())}

    def _leaves(self, matrix: Any) -> Ints:
        leaves = np.zeros(matrix.shape[0], np.int64)
        _walk(*Sparse.of(matrix), self.nodes, self.thresholds, np.zeros(matrix.shape[1], np.float32), leaves)
        return leaves

    def _scores(self, matrix: Any) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._shares_at[self._leaves(matrix)]))

    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        """Credit each test that a row passed with the rise in its label's share."""
        from scipy.sparse import coo_array

        rows, nodes, credits = np.arange(len(chosen)), self._leaves(matrix), []
        while len(rows):
            above = self._parents[nodes]
            rises = self._shares_at[nodes, chosen[rows]] - self._shares_at[above, chosen[rows]]
            passed = self.nodes[above, 2] == nodes
            credits.append((rises[passed], rows[passed], self.nodes[above[passed], 0]))
            rows, nodes = rows[above > 0], above[above > 0]
        rises, *places = map(np.concatenate, zip(*credits, strict=True))
        return coo_array((rises, places), shape=matrix.shape)

    def _working(self, title: str, matrix: Any) -> Working:
        path = self._leaves(matrix).tolist()
        while path[-1]:
            path.append(int(self._parents[path[-1]]))
        leaf = self.reached[path[0]].tolist()
        order = np.argsort(np.negative(leaf), kind="stable")
        shares = [(self.labels[at], leaf[at], Fraction(leaf[at], sum(leaf))) for at in order if leaf[at]]
        note, share = "The training examples that end here.", shares[0][2]
        steps = self._splits(path[::-1], matrix.toarray()[0])
        steps.append(first_rows("Leaf", note, ("label", "examples", "share"), shares, "labels"))
        return Working(title, answer_of(self.labels, leaf), share, [("share of the leaf", share)], steps)

    def _splits(self, path: list[int], values: Doubles) -> list[Step]:
        """Lay out a path's tests. If it is long, keep those of the row's features, then the deepest."""
        ranked = sorted(range(len(path) - 1), key=lambda at: (values[self.nodes[path[at], 0]] == 0, -at))
        tests: list[list[Cell]] = []
        impurities: list[list[Cell]] = []
        for at in sorted(ranked[:SPLITS]):
            feature, *children = self.nodes[path[at]].tolist()
            test = f"{self.featuriser.names[feature]} > {self.thresholds[path[at]]:.6g}"
            before, after = self.reached[path[at : at + 2]].tolist()
            passed = "yes" if path[at + 1] == children[1] else "no"
            tests.append([test, at + 1, float(values[feature]), passed, sum(before), sum(after)])
            impurities.append([test, *_impurities(before, self.reached[children].tolist())])
        cut, columns = left_out(len(ranked), SPLITS, "tests"), ("depth", "value", "true", "examples", "go on")
        measures = [f"{name} {when}" for name in IMPURITIES for when in ("before", "after")]
        note = "Before a split, and after it with each side weighted by its examples. Entropy is in bits."
        return [
            Step("Path", "From the root.", ["test", *columns], tests, omitted=cut, telling=True),
            Step("Impurity", note, ["test", *measures], impurities, omitted=cut, telling=True),
        ]

    @cached_property
    def _parents(self) -> Ints:
        parents, (splits,) = np.zeros(len(self.nodes), np.int64), np.nonzero(self.nodes[:, 0] >= 0)
        parents[self.nodes[splits, 1:]] = splits[:, None]
        return parents

    @cached_property
    def _shares_at(self) -> Doubles:
        return np.asarray(self.reached / self.reached.sum(axis=1, keepdims=True))

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self.packed({}, nodes=self.nodes, thresholds=self.thresholds, reached=self.reached)

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        return cls(
            labels,
            saved_featuriser(settings, arrays),
            arrays["nodes"],
            arrays["thresholds"],
            arrays["reached"],
        )


def impurity_after(impurity: Callable[[list[int]], Any], sides: list[list[int]]) -> Any:
    """Return the mean impurity of a split's sides, each weighted by its examples."""
    return sum(sum(side) * impurity(side) for side in sides if any(side)) / sum(map(sum, sides))


def _impurities(before: list[int], sides: list[list[int]]) -> Iterator[Number]:
    """Yield each impurity before a split, and after it."""
    for impurity in IMPURITIES.values():
        both = impurity(before), impurity_after(impurity, sides)
        yield from both if sum(before) <= EXACT else map(float, both)


@kernel
def _walk(
    offsets: Ints,
    columns: Ints,
    values: Doubles,
    nodes: Ints,
    thresholds: Doubles,
    dense: Floats,
    leaves: Ints,
) -> None:
    """Find each row's leaf. Values are compared in single precision, as they were when the tree was grown."""
    for row in range(len(leaves)):
        for i in range(offsets[row], offsets[row + 1]):
            dense[columns[i]] = values[i]
        node = 0
        while nodes[node, 0] >= 0:
            node = nodes[node, 1 + (dense[nodes[node, 0]] > thresholds[node])]
        leaves[row] = node
        for i in range(offsets[row], offsets[row + 1]):
            dense[columns[i]] = 0
