"""Classifiers that see a row through the featuriser."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from syntagma.classify.classifier import Classifier, answer_of, first_rows
from syntagma.classify.row_model import FeatureSettings as FeatureSettings
from syntagma.core.arrays import Array, Doubles, Ints, group_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.jit import kernel
from syntagma.core.model import nest, part_of, require, within
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Rows
from syntagma.text.sparse import Features
from syntagma.working.model import Step, Working

MOST_WEIGHTS = 100_000_000  # features × labels; past this, the rarest features are left out
BLOCK = 1 << 19  # numbers in a dense block of intermediate results


class FeatureClassifier(Classifier):
    """A classifier with a fitted featuriser, which it saves."""

    FEATURES: ClassVar[Mapping[str, Any]] = {}  # how its features differ from a `Featuriser()`
    fits_in_parallel = True

    def __init__(self, labels: list[str], featuriser: Featuriser) -> None:
        self.labels, self.featuriser, self.numbers = labels, featuriser, featuriser.numbers
        self.reads_text = featuriser.width > len(self.numbers) or not self.numbers

    @classmethod
    def featurise(
        cls, rows: Rows, targets: Ints, settings: FeatureSettings, columns: int
    ) -> tuple[Featuriser, Features]:
        """Fit a new featuriser, for a model that keeps so many numbers for each feature."""
        wanted = (
            settings
            if isinstance(settings, Featuriser)
            else Featuriser(**{**cls.FEATURES, **(settings or {})})
        )
        most = MOST_WEIGHTS // columns
        featuriser = replace(wanted, max_features=min(most, wanted.max_features or most))
        features = featuriser.fit_features(rows, targets)
        if not features.width:
            mend = "Choose the texts with --text, or leave out fewer words"
            raise SyntagmaError(f"the texts have no features to learn from. {mend}.")
        return featuriser, features

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "features": self.featuriser.describe()}

    def packed(self, settings: dict[str, Any], **arrays: Array) -> tuple[dict[str, Any], dict[str, Array]]:
        """Add the featuriser to a method's own settings and arrays."""
        described, parts = self.featuriser.pack()
        return {**settings, "features": described}, arrays | nest(features=parts)


class MatrixClassifier(FeatureClassifier):
    """A method that needs its features multiplied out. A text with none gets the priors."""

    title: ClassVar[str]

    def __init__(self, labels: list[str], featuriser: Featuriser, counts: Ints) -> None:
        require(counts.shape == (len(labels),) and within(counts, 1, 1 << 40), "a count of each label")
        super().__init__(labels, featuriser)
        self.counts, self.log_priors = counts, np.log(counts / counts.sum())

    @abstractmethod
    def _scores(self, matrix: Any) -> Doubles: ...

    @abstractmethod
    def _pulls(self, matrix: Any, chosen: Ints) -> Any:
        """Return how much each feature of each row favours the chosen label, as a sparse array."""

    @abstractmethod
    def _working(self, title: str, matrix: Any) -> Working: ...

    @property
    def breadth(self) -> int:
        """How many numbers it takes to score one row."""
        return len(self.labels)

    def scores(self, rows: Rows) -> Doubles:
        scores = np.tile(self.log_priors, (len(rows), 1))
        for places, block in self._blocks(rows):
            scores[places] = self._scores(block)
        return scores

    def telling(self, rows: Rows, chosen: Ints, n: int = 3) -> list[list[str]]:
        words: list[list[str]] = [[] for _ in range(len(rows))]
        for places, block in self._blocks(rows):
            pulls = self._pulls(block, chosen[places]).tocsr()
            best = strongest(group_of(pulls.indptr), pulls.data, pulls.indices, len(places), n)
            for place, columns in zip(places.tolist(), best, strict=True):
                words[place] = [self.featuriser.names[column] for column in columns]
        return words

    def _explain(self, row: Rows) -> Working:
        title = f"{self.title}: {row.spell(0)}"
        for _, block in self._blocks(row):
            return self._working(title, block)
        shares = [Fraction(count, int(self.counts.sum())) for count in self.counts.tolist()]
        table = [(self.labels[at], shares[at]) for at in np.argsort(-self.counts, kind="stable")]
        note = "No feature of the text is known, so the answer comes from the labels' shares in training."
        step = first_rows("Priors", note, ("label", "prior"), table, "labels")
        return Working(title, answer_of(self.labels, shares), max(shares), [("prior", max(shares))], [step])

    def _pulling(self, note: str, matrix: Any, label: int) -> Step:
        """Lay out the features of one row that pull hardest for or against a label."""
        pulls = self._pulls(matrix, np.array([label])).tocoo()
        order = np.argsort(-np.abs(pulls.data), kind="stable")
        rows = [(self.featuriser.names[pulls.col[at]], float(pulls.data[at])) for at in order]
        step = first_rows("Features", note, ("feature", "product"), rows, "features")
        return replace(step, aliases={note: ""})  # it names the label

    def _blocks(self, rows: Rows) -> Iterator[tuple[Ints, Any]]:
        """Yield the rows that have features, a few at a time, with their places."""
        matrix = self.featuriser.transform(rows)
        places, step = np.flatnonzero(np.diff(matrix.indptr) + len(self.numbers)), 1 + BLOCK // self.breadth
        for start in range(0, len(places), step):
            yield places[start : start + step], matrix[places[start : start + step]]


def saved_featuriser(settings: dict[str, Any], arrays: dict[str, Array]) -> Featuriser:
    """Return the featuriser that `FeatureClassifier.packed` saved."""
    require(settings["features"]["numbers"] is not None, "a fitted featuriser")
    return Featuriser.unpack(settings["features"], part_of(arrays, "features"))


def strongest(rows: Ints, pulls: Array, items: Array, count: int, n: int) -> list[list[int]]:
    """For each of `count` rows, list its n items of greatest pull, leaving out those that do not pull."""
    best = np.full((count, n), -1)
    _keep_strongest(rows, pulls.astype(np.float64), items.astype(np.int64), np.full((count, n), 1e-6), best)
    return [row if row[-1] >= 0 else row[: row.index(-1)] for row in best.tolist()] if n else best.tolist()


@kernel
def _keep_strongest(rows: Ints, pulls: Doubles, items: Ints, strengths: Doubles, best: Ints) -> None:
    """Insert each item among its row's best so far. Of two that pull alike, the earlier stays ahead."""
    for i in range(len(rows)):
        pull, item = pulls[i], items[i]
        for rank in range(best.shape[1]):
            if pull > strengths[rows[i], rank] or item != items[i]:
                pull, strengths[rows[i], rank] = strengths[rows[i], rank], pull
                item, best[rows[i], rank] = best[rows[i], rank], item


def check_choice(name: str, value: Any, *choices: str | None) -> None:
    """Refuse a setting that is none of the choices."""
    check(name, value, value in choices, " or ".join(filter(None, choices)))


def check(name: str, value: Any, allowed: bool, mend: str) -> None:
    """Refuse a setting."""
    if not allowed:
        raise OptionError(f"{name} is {value!r}. Give {mend}.")
