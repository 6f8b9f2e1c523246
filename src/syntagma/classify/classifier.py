"""What every classifier can do. A method supplies its fitting, its scores, its working and its arrays."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from syntagma.classify.calibration import Calibration, likeliest
from syntagma.classify.costs import Costs, cost_matrix
from syntagma.classify.predictions import UNDEFINED, Prediction, Predictions
from syntagma.classify.row_model import RowModel
from syntagma.core.arrays import Array, Doubles, Ints
from syntagma.core.errors import OptionError, SyntagmaError, warn
from syntagma.core.files import name_of
from syntagma.core.jit import direct
from syntagma.core.model import require
from syntagma.formats.examples import Wanted, read_examples
from syntagma.formats.records import Column
from syntagma.text.rows import Row, Rows
from syntagma.text.spellings import plain
from syntagma.working.model import Cell, Step, Working
from syntagma.working.wording import left_out, winner

_NETWORK = "syntagma.classify.network:NetworkClassifier"
METHODS = {
    "logistic": "syntagma.classify.linear:LogisticRegression",
    "naive-bayes": "syntagma.classify.naive_bayes:NaiveBayes",
    "svm": "syntagma.classify.svm:SVM",
    "perceptron": "syntagma.classify.perceptron:PerceptronClassifier",
    "knn": "syntagma.classify.neighbours:NearestNeighbours",
    "tree": "syntagma.classify.tree:DecisionTree",
    "gaussian": "syntagma.classify.gaussian:GaussianClassifier",
    **dict.fromkeys(("ffnn", "cnn", "rnn", "cnn-rnn"), _NETWORK),  # its `fit` is told the `architecture`
}
SHOWN = 8  # labels in a table of a working
_SOFTMAX = Calibration()
_prediction = partial(tuple.__new__, Prediction)  # the class's own constructor takes three times as long


class Classifier(RowModel):
    """Gives a row one of its `labels`."""

    labels: list[str]
    calibration: Calibration | None = None

    calibrated: ClassVar[bool] = True  # by default
    most_folds: ClassVar[int] = 5  # further models that training may fit, for its report and calibration
    fits_in_parallel: ClassVar[bool] = False  # whether threads may fit them at once

    @classmethod
    @abstractmethod
    def fit(
        cls, rows: Rows, targets: Ints, labels: list[str], *, seed: int, threads: int | None
    ) -> "Classifier":
        """Fit one model, given the number of each row's label. Settings are further keywords."""

    @abstractmethod
    def scores(self, rows: Rows) -> Array:
        """Return (rows, labels) scores, whose softmax is the probabilities before calibration."""

    @abstractmethod
    def telling(self, rows: Rows, chosen: Ints, n: int = 3) -> list[list[str]]:
        """Return up to n words of each row that most favour the label chosen for it."""

    @abstractmethod
    def _explain(self, row: Rows) -> Working: ...

    @abstractmethod
    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]: ...

    @classmethod
    @abstractmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self: ...

    @classmethod
    def train(
        cls,
        rows: Rows | Iterable[Row],
        labels: Iterable[Any],
        *,
        method: str | None = None,
        calibrate: bool | None = None,
        report: bool = True,
        seed: int = 0,
        threads: int | None = None,
        **settings: Any,
    ) -> "Classifier":
        """Train this class, or one of the `METHODS`, with the settings that its `fit` takes.

        To calibrate, and to report `held_out` scores in `info()`, the method is also fitted to parts of the
        rows. With neither, it is fitted once. Naive Bayes is calibrated only if that is asked for.
        """
        from syntagma.classify import training

        if method or cls is Classifier:
            chosen, preset = method_named(method or "logistic")
            settings |= preset | {"calibrate": calibrate, "report": report}
            return chosen.train(rows, labels, seed=seed, threads=threads, **settings)
        given = Rows.of(rows)
        names = training.names_of(labels, len(given))
        calibrate = cls.calibrated if calibrate is None else calibrate
        return training.train(cls, given, names, calibrate, report, seed, threads, settings)

    def classify(self, row: Row, *, threshold: float = 0, costs: Costs | None = None) -> Prediction:
        """Return the likeliest label; or with `costs[true label][answer]`, that of least expected cost."""
        if costs is not None:
            return self.classify_many([row], threshold=threshold, costs=costs)[0]
        scores, (temperature, doubt) = self._scores_of(row), self.calibration or _SOFTMAX
        best, share = self._likeliest(scores, temperature, doubt)
        return _prediction((self.labels[best] if share >= threshold else None, share))

    def classify_many(
        self,
        rows: Rows | Iterable[Row],
        *,
        threshold: float = 0,
        costs: Costs | None = None,
        threads: int | None = None,
    ) -> Predictions:
        """Classify each row. This is many times faster than calling `classify` for each."""
        matrix = None if costs is None else cost_matrix(costs, self.labels)
        labels, probabilities = [], [np.zeros(0)]
        for chosen, shares in self.in_batches(partial(self.decide, costs=matrix), rows, threads):
            labels += self._names[np.where(shares >= threshold, chosen, -1)[:, 0]].tolist()
            probabilities.append(shares[:, 0])
        return Predictions(labels, np.concatenate(probabilities))

    def top(self, row: Row, k: int = 3) -> list[Prediction]:
        """Return the k likeliest labels, best first."""
        chosen, shares = _ranked(self._calibrated(self._scores_of(row)), k)
        return list(map(Prediction, self._names[chosen[0]].tolist(), shares[0].tolist()))

    def probabilities(self, row: Row) -> dict[str, float]:
        """Return the probability of each label."""
        return dict(zip(self.labels, self._calibrated(self._scores_of(row))[0].tolist(), strict=True))

    def probabilities_many(self, rows: Rows | Iterable[Row], *, threads: int | None = None) -> Doubles:
        """Return a (rows, labels) array."""
        return np.concatenate(
            [np.zeros((0, len(self.labels))), *self.in_batches(self._shares, rows, threads)]
        )

    def explain(self, row: Row) -> Working:
        """Show how the likeliest label is reached. A string may end in the row's numbers."""
        given = self.one_row(row)
        working, scores = self._explain(given), self.scores(given)[0]
        shares = self._calibrated(scores[None])[0]
        if np.isnan(shares[0]):
            return working
        note, results = "The softmax of the scores. It was not calibrated.", {}
        if self.calibration:
            note = "The softmax of score / temperature, with a share of doubt spread over all labels. "
            note, results = note + "Both were fitted on held-out rows.", self.calibration._asdict()
        order = np.argsort(-scores, kind="stable")[:SHOWN]
        table = [(self.labels[at], float(scores[at]), float(shares[at])) for at in order]
        cut = left_out(len(self.labels), SHOWN, "labels")
        step = Step("Probabilities", note, ("label", "score", "probability"), table, results, cut)
        step = replace(step, given=list(results), telling=True)
        return replace(working, steps=[*working.steps, step])

    def evaluate(
        self,
        gold: str | PathLike[str] | Rows | Iterable[Row],
        labels: Iterable[Any] | None = None,
        *,
        text: Wanted = None,
        label: Column | None = None,
        skip_unlabelled: bool = False,
        positive: str | None = None,
        curves: bool = False,
        resamples: int = 1000,
        seed: int = 0,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Score the model on a labelled file, or on rows and their labels. `label_scores` lists the keys."""
        from syntagma.classify.training import names_of
        from syntagma.metrics.labels import label_scores

        if isinstance(gold, str | PathLike):
            name = name_of(gold)
            gold, labels, columns, notes = read_examples(
                gold, text, label, skip_unlabelled=skip_unlabelled, usual=self.columns, known=self.labels
            )
            for note in notes if skip_unlabelled else ():
                warn(note)
            found = set(map(plain, set(labels)))
            if len(found) > 1 and found.isdisjoint(map(plain, self.labels)):
                cause = (
                    f"column {columns.label!r} holds none of the model's labels, such as {self.labels[0]!r}"
                )
                raise SyntagmaError(f"{name}: {cause}. Spell them alike, or choose the column with --label.")
        if labels is None:
            raise SyntagmaError("there are no gold labels. Give a labelled file, or rows and their labels.")
        shares = self.probabilities_many(gold, threads=threads)
        names, undefined = names_of(labels, len(shares)), np.isnan(shares[:, 0])
        guesses = np.array([*self.labels, UNDEFINED], object)[np.where(undefined, -1, shares.argmax(axis=1))]
        known = None if undefined.any() else shares
        options: dict[str, Any] = {"positive": positive, "curves": curves, "resamples": resamples}
        return label_scores(names, guesses, known, labels=self.labels, seed=seed, **options)

    @property
    def batch_size(self) -> int:
        return super().batch_size * 128 // max(len(self.labels), 128)

    def decide(self, rows: Rows, k: int = 1, costs: Doubles | None = None) -> tuple[Ints, Doubles]:
        """Return the numbers of each row's k best labels, and their probabilities. Ties go to the first.

        If every label is impossible, the numbers are -1 and the probabilities NaN.
        """
        return _ranked(self._shares(rows), k, costs)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings, arrays = self._pack()
        calibration = self.calibration._asdict() if self.calibration else None
        return {**settings, "labels": self.labels, "calibration": calibration}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        labels = settings["labels"]
        require(len(labels) > 1 and all(isinstance(label, str) for label in labels), "two labels or more")
        model = cls._unpack(labels, settings, arrays)
        if settings["calibration"]:
            model.calibration = fitted = Calibration(**settings["calibration"])
            require(0 < fitted.temperature < math.inf and 0 <= fitted.doubt < 1, "a calibration")
        return model

    def describe(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "calibration": self.calibration._asdict() if self.calibration else None,
        }

    def _shares(self, rows: Rows) -> Doubles:
        return self._calibrated(self.scores(rows))

    def _calibrated(self, scores: Array) -> Doubles:
        return (self.calibration or _SOFTMAX).probabilities(scores)

    def _scores_of(self, row: Row) -> Array:
        """Return the `scores` of one row, as contiguous doubles."""
        return np.ascontiguousarray(self.scores(self.rows_of([row])), np.float64)

    @cached_property
    def _likeliest(self) -> Callable[[Array, float, float], tuple[int, float]]:
        return direct(likeliest, np.zeros((1, 1)), 1.0, 0.0)

    @cached_property
    def _names(self) -> Any:
        return np.array([*self.labels, None], object)


def _ranked(shares: Doubles, k: int, costs: Doubles | None = None) -> tuple[Ints, Doubles]:
    if k < 1:
        raise OptionError(f"cannot list {k} labels. Ask for 1 or more.")
    gains = shares if costs is None else -np.einsum("rt,ta->ra", shares, costs)
    chosen = gains.argmax(axis=1)[:, None] if k == 1 else np.argsort(-gains, kind="stable")[:, :k]
    found = shares[np.arange(len(shares))[:, None], chosen]
    return np.where(np.isnan(found), -1, chosen), found


def method_named(name: str) -> tuple[type[Classifier], dict[str, Any]]:
    """Return the class of one of the `METHODS`, and the settings that its name implies."""
    if name not in METHODS:
        raise OptionError(f"there is no method called {name!r}. Use one of {', '.join(METHODS)}.")
    return resolve_name(METHODS[name]), {"architecture": name} if METHODS[name] == _NETWORK else {}


def answer_of(labels: list[str], scores: Iterable[Any]) -> str:
    """Name the label of the highest score, or those that tie for it."""
    values = list(scores)
    top = max(values)
    best = [label for label, score in zip(labels, values, strict=True) if score == top]
    if len(best) > SHOWN:
        return f"a tie between {len(best):,} labels"
    return winner(best)


def first_rows(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    what: str,
    most: int = SHOWN,
) -> Step:
    """Make a step of a ranking's first rows, which says how many more of `what` there are."""
    return Step(title, note, columns, rows[:most], omitted=left_out(len(rows), most, what), telling=True)
