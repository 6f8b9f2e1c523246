"""Predict a number from a text, from other numbers, or from both.

>>> line = Regressor.train([0, 1, 2], [1, 2, 2], method="least-squares")
>>> round(line.predict(3), 6), line.explain(3).score
(2.666667, Fraction(8, 3))
"""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from syntagma.classify.least_squares import MOST_STEPS, solve_dense, solve_sparse
from syntagma.classify.row_model import RowModel, has_patterns
from syntagma.classify.splits import trial_folds
from syntagma.core.arrays import Array, Doubles
from syntagma.core.errors import OptionError, SyntagmaError, warn
from syntagma.core.model import nest, part_of, require
from syntagma.core.threads import map_in_order
from syntagma.formats.examples import Wanted, read_examples
from syntagma.formats.records import Column
from syntagma.metrics.bootstrap import RESAMPLES
from syntagma.metrics.numbers import number_scores
from syntagma.metrics.summary import summary
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import LARGEST, Row, Rows
from syntagma.text.scorer import Scorer
from syntagma.working.model import Working

METHODS = {  # and the settings that each takes
    "ridge": ("features", "intercept", "l2"),
    "least-squares": ("features", "intercept"),
    "mean": (),
    "median": (),
}
EXACT_ROWS, EXACT_COLUMNS = 20, 6  # a table of numbers this small is kept, to be explained in fractions
_ENOUGH = 1000  # held-out rows; once so many are scored, the other folds are not


class Regressor(RowModel):
    """A bias plus a weight for each feature. A constant baseline has only the bias."""

    kind = "regressor"

    def __init__(
        self,
        settings: dict[str, Any],
        featuriser: Featuriser,
        weights: Doubles,
        bias: float,
        table: Doubles | None,
    ) -> None:
        self.method, self.l2, self.intercept = settings["method"], settings["l2"], settings["intercept"]
        self.featuriser, self.weights, self.bias = featuriser, weights, bias
        self.table = table  # each training row's numbers and then its target, if there were few
        self.numbers, self.reads_text = featuriser.numbers, settings["reads_text"]

    @classmethod
    def train(
        cls,
        rows: Rows | Iterable[Row],
        targets: ArrayLike,
        *,
        method: str = "ridge",
        l2: float | None = None,
        intercept: bool | None = None,
        features: Mapping[str, Any] | None = None,
        report: bool = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Minimise the summed squared error, plus for ridge `l2` times the squared weights.

        By default `l2` is 1, or with texts 0.5, and there is an `intercept`, which is never penalised.
        `features` are fields of a `Featuriser`.
        With `report`, further models are fitted to parts of the rows, for the `held_out` scores in `info()`.
        """
        given = Rows.of(rows)
        y = targets_of(targets, len(given))
        if method not in METHODS:
            raise OptionError(f"there is no method called {method!r}. Use one of {', '.join(METHODS)}.")
        for name, value in {"l2": l2, "intercept": intercept, "features": features or None}.items():
            if value is not None and name not in METHODS[method]:
                raise OptionError(f"the method {method} has no setting {name}. Leave that out.")
        if l2 is None:
            l2 = 0 if method != "ridge" else 0.5 if any(given.texts) else 1
        if not 0 <= l2 < math.inf:
            raise OptionError(f"l2 is {l2}. Give a number from 0 up.")
        settings = {"method": method, "l2": float(l2), "intercept": intercept is not False}
        settings["reads_text"] = any(given.texts) or not given.names

        def fit_without(held: Array) -> tuple[Self, Doubles]:
            kept = np.delete(np.arange(len(y)), held)
            model = cls._fit(given[kept], y[kept], settings, features or {})
            return model, model.predict_many(given[held], threads=1)

        parts = trial_folds(given.identities(), None, seed, _ENOUGH) if report else []
        threads = 1 if has_patterns(features) else threads
        fits: Iterable[tuple[Self, Doubles]] = map_in_order(fit_without, [np.arange(0), *parts], threads)
        (model, _), *trials = fits
        warnings = list(model.provenance.get("warnings", ()))
        model.provenance = {"examples": len(y), "seed": seed}
        if parts:
            guesses = np.concatenate([found for _, found in trials])
            scores = number_scores(y[np.concatenate(parts)], guesses, resamples=0)
            model.provenance["held_out"] = summary(scores)
            if METHODS[method] and scores["rmse"] >= scores["baseline_rmse"]:
                warnings.append("on held-out rows the model does no better than always giving the mean.")
        elif report:
            warnings.append("there are too few distinct examples to hold any out, so the error is not known.")
        model.provenance |= {"warnings": warnings} if warnings else {}
        return model

    @classmethod
    def _fit(cls, rows: Rows, y: Doubles, settings: dict[str, Any], features: Mapping[str, Any]) -> Self:
        method, l2, intercept = settings["method"], settings["l2"], settings["intercept"]
        wordy, converged = any(rows.texts), True
        usual: dict[str, Any] = {"ngrams": 2, "chars": (2, 5), "signs": True} if wordy else {}
        usual["scaling"] = "standard" if intercept and (wordy or l2) else "none"
        featuriser = Featuriser(**usual | dict(features) if METHODS[method] else {"ngrams": 0})
        if METHODS[method]:
            x = featuriser.fit_features(rows)
            if len(featuriser.space):
                weights, bias, converged = solve_sparse(x, y, l2, intercept)
            else:
                weights, bias = solve_dense(x.direct.values.reshape(len(y), x.width), y, l2, intercept)
        else:
            featuriser.fit(Rows([""] * len(y), rows.numbers, rows.names))
            weights = np.zeros(featuriser.width)
            bias = float(np.mean(y) if method == "mean" else np.median(y))
        small = len(y) <= EXACT_ROWS and featuriser.width == len(rows.names) <= EXACT_COLUMNS
        table = np.column_stack([rows.numbers, y]) if small else None
        model = cls(settings, featuriser, weights, bias, table)
        if not converged:
            warning = f"the weights had not settled after {MOST_STEPS:,} steps. Raise l2."
            model.provenance = {"warnings": [warning]}
        return model

    def predict(self, row: Row) -> float:
        """Return the number for one row."""
        scores = self._scorer.of_text(row)
        return float((self.predict_many([row]) if scores is None else scores).item())

    def predict_many(self, rows: Rows | Iterable[Row], *, threads: int | None = None) -> Doubles:
        """Return a number for each row. This is many times faster than calling `predict` for each."""
        return np.concatenate([np.zeros((0, 1)), *self.in_batches(self._scorer.scores, rows, threads)])[:, 0]

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.featuriser, self.weights.reshape(-1, 1), np.array([self.bias]))

    def explain(self, row: Row) -> Working:
        """Show the weights times the features. A string may end in the row's numbers."""
        from syntagma.classify.regressor_working import explain

        return explain(self, self.one_row(row))

    def evaluate(
        self,
        gold: str | PathLike[str] | Rows | Iterable[Row],
        targets: ArrayLike | None = None,
        *,
        text: Wanted = None,
        label: Column | None = None,
        skip_unlabelled: bool = False,
        resamples: int = RESAMPLES,
        seed: int = 0,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Score the model on a table, or on rows and their targets. `number_scores` lists the keys."""
        if isinstance(gold, str | PathLike):
            gold, targets, _, notes = read_examples(
                gold, text, label, numeric=True, skip_unlabelled=skip_unlabelled, usual=self.columns
            )
            for note in notes if skip_unlabelled else ():
                warn(note)
        if targets is None:
            raise SyntagmaError("there are no gold numbers. Give a table, or rows and their targets.")
        return number_scores(
            targets, self.predict_many(gold, threads=threads), resamples=resamples, seed=seed
        )

    def describe(self) -> dict[str, Any]:
        described: dict[str, Any] = {"method": self.method, "bias": self.bias}
        if METHODS[self.method]:
            described |= {"l2": self.l2, "intercept": self.intercept, "features": self.featuriser.describe()}
            own = self.weights[len(self.weights) - len(self.numbers) :].tolist()
            described |= {"weights": dict(zip(self.numbers, own, strict=True))} if own else {}
        return described

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        features, parts = self.featuriser.pack()
        settings = {name: getattr(self, name) for name in ("method", "l2", "intercept", "reads_text", "bias")}
        arrays = {"weights": self.weights} | ({} if self.table is None else {"table": self.table})
        settings |= {"features": features, "exact": self.table is not None}
        return settings, arrays | nest(features=parts)

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        featuriser = Featuriser.unpack(settings["features"], part_of(arrays, "features"))
        weights, table = arrays["weights"], arrays["table"] if settings["exact"] else None
        require(
            settings["method"] in METHODS and settings["features"]["numbers"] is not None, "a fitted method"
        )
        require(
            weights.shape == (featuriser.width,) and weights.dtype == np.float64, "a weight for each feature"
        )
        require(
            table is None or (table.size and table.shape[1:] == (featuriser.width + 1,)),
            "rows of numbers and a target",
        )
        return cls(settings, featuriser, weights, float(settings["bias"]), table)


def targets_of(targets: ArrayLike, rows: int) -> Doubles:
    """Return a finite number for each of so many rows."""
    try:
        y = np.asarray(targets, float).ravel()
    except (TypeError, ValueError) as error:
        raise SyntagmaError(f"a target is not a number ({error}). For labels, train a classifier.") from None
    if len(y) != rows or not rows:
        raise SyntagmaError(
            f"there are {rows:,} rows and {len(y):,} targets. Give some rows, and one for each."
        )
    if len(bad := np.flatnonzero(~(abs(y) <= LARGEST))):
        raise SyntagmaError(
            f"row {bad[0] + 1} has the target {y[bad[0]]}. Give a number up to {LARGEST:g} in size."
        )
    return y
