"""Cross-validation, learning curves, and choosing a method and its settings.

Each trial trains from raw rows, so no vocabulary, scale or calibration has seen the rows it is scored on.

>>> from syntagma import Regressor
>>> line = choose(Regressor, range(10), range(0, 20, 2), {"method": ["mean", "least-squares"]})
>>> line.info()["chosen"], round(line.predict(50))
('method=least-squares', 100)
"""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from syntagma.classify import regressor, splits
from syntagma.classify.classifier import Classifier, method_named
from syntagma.classify.predictions import UNDEFINED
from syntagma.classify.regressor import Regressor
from syntagma.classify.training import names_of
from syntagma.core.arrays import Array, Ints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.progress import track
from syntagma.metrics.bootstrap import RESAMPLES
from syntagma.metrics.labels import label_scores
from syntagma.metrics.numbers import number_scores
from syntagma.metrics.summary import summary
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Row, Rows

Kind = type[Classifier] | type[Regressor]
Settings = dict[str, Any]

MOST_FITS = 20_000
_LISTED = 20  # folds whose own scores are given
_HALVINGS = 5  # of the training rows, in a learning curve
_RESCORED = 2000  # training rows that give a model's score on what it has seen
_FEATURES = frozenset(Featuriser().get_params())


def cross_validate(
    kind: Kind,
    rows: Rows | Iterable[Row],
    answers: Iterable[Any],
    *,
    folds: int | None = 5,
    resamples: int = RESAMPLES,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Predict each fold with a model trained on the others, and score all the predictions together.

    `kind` is `Regressor` or a class of classifier, and `settings` go to its `train`. With None for `folds`,
    each distinct row is left out in turn. The scores are those of `evaluate`, and each fold's under `folds`.
    """
    task = _Task.of(kind, rows, answers, seed, threads)
    parts = task.folds(folds, 1)
    found = [task.predict(task.without(part), task.only(part), settings) for part in parts]
    scores = task.only(np.concatenate(parts)).scores(np.concatenate(found), resamples)
    if len(parts) <= _LISTED:
        each = (task.only(part).scores(guesses) for part, guesses in zip(parts, found, strict=True))
        scores["folds"] = {str(number): summary(own, mistakes=0) for number, own in enumerate(each, 1)}
    return scores


def learning_curve(
    kind: Kind,
    rows: Rows | Iterable[Row],
    answers: Iterable[Any],
    *,
    dev: float | tuple[Any, Any] = 0.2,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train on all the rows but `dev`, on half of those, a quarter and so on, and score each model.

    `dev` is a share of the rows, or other rows and their answers. Each of the `sizes` has the `metric` on
    those `held_out` rows and on its own `training` rows. A size too small for the method is left out.
    """
    task = _Task.of(kind, rows, answers, seed, threads)
    if isinstance(dev, tuple):
        held = _Task.of(kind, *dev, seed, threads)
    elif len(task.rows) * dev < 1:
        raise SyntagmaError(f"{len(task.rows):,} rows leave none to hold out. Give more, or some dev rows.")
    else:
        task, held, _ = task.split(dev, 0)
    order, rng = splits.interleaved(len(task.rows), task.strata, seed), np.random.default_rng(seed)
    metric, least, sizes = task.metrics[0], len(set(task.strata or ())), {}
    for size in sorted({max(len(order) >> halvings, least, 1) for halvings in range(_HALVINGS + 1)}):
        part = task.only(np.sort(order[:size]))
        try:
            model = part.trial(settings)
        except SyntagmaError:
            if size == len(order):
                raise
            continue
        seen = part.only(rng.permutation(size)[:_RESCORED])
        own, scores = (side.scores(side.answered_by(model)) for side in (seen, held))
        sizes[str(size)] = {"training": own[metric], "held_out": scores[metric]}
    baseline = scores["baseline_rmse" if task.numeric else "majority_baseline"]
    return {"metric": metric, "held_out_examples": len(held.rows), "baseline": baseline, "sizes": sizes}


def choose(
    kind: Kind,
    rows: Rows | Iterable[Row],
    answers: Iterable[Any],
    choices: Mapping[str, Sequence[Any]],
    *,
    folds: int | None = 5,
    dev: float | tuple[Any, Any] = 0,
    test: float = 0,
    metric: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Any:
    """Try each combination of `choices`, and return a model trained with the best; a tie goes to the first.

    `choices` names settings of `train`, `method` among them, or fields of a `Featuriser`. A method ignores
    those that it lacks. Candidates are scored by `metric` on `dev`, which is a share of the rows, or else
    other rows and their answers; without it, by cross-validation. A `test` share is set aside first, and
    scored once at the end. The model is trained on neither, and its `info()` has all the scores.
    """
    whole = _Task.of(kind, rows, answers, seed, threads)
    metric = metric or whole.metrics[0]
    if metric not in whole.metrics:
        raise OptionError(f"there is no metric called {metric!r}. Use one of {', '.join(whole.metrics)}.")
    candidates, share = _candidates(kind, choices, settings), 0 if isinstance(dev, tuple) else dev
    task, held, last = whole.split(share, test)
    if isinstance(dev, tuple):
        held = _Task.of(kind, *dev, seed, threads)
    parts = [] if len(held.rows) else task.folds(folds, len(candidates))
    found: dict[str, list[Array]] = {name: [] for name in candidates}
    for name, part in track(list(product(candidates, parts or [np.arange(0)])), "Trials", progress):
        sides = (task.without(part), task.only(part) if parts else held)
        found[name].append(task.predict(*sides, candidates[name]))
    scored = task.only(np.concatenate(parts)) if parts else held
    trials = {name: scored.scores(np.concatenate(guesses), RESAMPLES) for name, guesses in found.items()}
    best = (min if whole.numeric else max)(trials, key=lambda name: trials[name][metric])
    model = task.train(candidates[best], report=False)
    way = "dev" if not parts else "leave_one_out" if folds is None else "cross_validation"
    told: dict[str, Any] = {way: ({"folds": len(parts)} if parts else {}) | _summary(trials[best], metric)}
    if len(trials) > 1:
        told["chosen"] = best
        told["candidates"] = {name: {each: trials[name][each] for each in whole.metrics} for name in trials}
    if test:
        told["test"] = _summary(last.scores(last.answered_by(model), RESAMPLES), metric)
    model.provenance = {name: value for name, value in model.provenance.items() if name != "held_out"} | told
    return model


@dataclass(frozen=True)
class _Task:
    """Rows and their answers, with what differs between classifying and regression."""

    kind: Kind
    rows: Rows
    answers: Array
    seed: int
    threads: int | None

    @staticmethod
    def of(kind: Kind, rows: Any, answers: Iterable[Any], seed: int, threads: int | None) -> "_Task":
        given = Rows.of(rows)
        if issubclass(kind, Regressor):
            return _Task(kind, given, regressor.targets_of(list(answers), len(given)), seed, threads)
        return _Task(kind, given, np.array(names_of(answers, len(given)), object), seed, threads)

    @property
    def numeric(self) -> bool:
        return issubclass(self.kind, Regressor)

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("rmse", "mae") if self.numeric else ("accuracy", "macro_f1", "mcc")

    @property
    def strata(self) -> list[str] | None:
        return None if self.numeric else self.answers.tolist()

    def only(self, part: Ints) -> "_Task":
        return _Task(self.kind, self.rows[part], self.answers[part], self.seed, self.threads)

    def without(self, part: Ints) -> "_Task":
        return self.only(np.delete(np.arange(len(self.rows)), part))

    def folds(self, k: int | None, candidates: int) -> list[Ints]:
        parts = splits.folds(self.rows.identities(), self.strata, k=k, seed=self.seed)
        if len(parts) * candidates > MOST_FITS:
            cause = f"that would train {len(parts) * candidates:,} models, and the limit is {MOST_FITS:,}"
            raise SyntagmaError(f"{cause}. Use fewer folds, such as 5, or fewer choices.")
        return parts

    def split(self, dev: float, test: float) -> "list[_Task]":
        parts = splits.split(self.rows.identities(), self.strata, dev=dev, test=test, seed=self.seed)
        if any(share and not len(part) for share, part in zip((dev, test), parts[1:], strict=True)):
            cause = f"{len(self.rows):,} rows are too few to hold out such shares"
            raise SyntagmaError(f"{cause}. Use larger shares, or cross-validate.")
        return list(map(self.only, parts))

    def train(self, settings: Settings, **options: Any) -> Any:
        return self.kind.train(
            self.rows, self.answers, **settings | options, seed=self.seed, threads=self.threads
        )

    def trial(self, settings: Settings) -> Any:
        return self.train(settings, report=False, **({} if self.numeric else {"calibrate": False}))

    def predict(self, taught: "_Task", asked: "_Task", settings: Settings) -> Array:
        if not self.numeric and len(set(taught.answers)) == 1 < len(set(self.answers)):
            return taught.answers[:1].repeat(len(asked.rows))  # the only other label was held out
        return asked.answered_by(taught.trial(settings))

    def answered_by(self, model: Any) -> Array:
        if self.numeric:
            return np.asarray(model.predict_many(self.rows, threads=self.threads))
        return np.array(
            [label or UNDEFINED for label, _ in model.classify_many(self.rows, threads=self.threads)], object
        )

    def scores(self, found: Array, resamples: int = 0) -> dict[str, Any]:
        score = number_scores if self.numeric else label_scores
        return score(self.answers, found, resamples=resamples, seed=self.seed)


def _summary(scores: dict[str, Any], metric: str) -> dict[str, Any]:
    return summary(scores) | {f"{metric}_interval": list(scores["intervals"][metric].values())}


def _candidates(kind: Kind, choices: Mapping[str, Sequence[Any]], fixed: Settings) -> dict[str, Settings]:
    """Name each distinct combination, and give its arguments for `train`."""
    if bare := [name for name, values in choices.items() if isinstance(values, str) or not len(values)]:
        raise OptionError(f"there is no list of values to try for {bare[0]}. Give one or more.")
    if (count := np.prod([len(values) for values in choices.values()], dtype=float)) > MOST_FITS:
        raise OptionError(f"there are {count:,.0f} combinations, and the limit is {MOST_FITS:,}. Try fewer.")
    candidates: dict[str, Settings] = {}
    unused = {*choices, *fixed}
    for places in product(*(range(len(values)) for values in choices.values())):
        picked = {name: choices[name][at] for name, at in zip(choices, places, strict=True)}
        known = _settings_of(kind, (fixed | picked).get("method"))
        settings = {name: value for name, value in (fixed | picked).items() if name in known}
        unused -= set(settings)
        if features := {name: settings.pop(name) for name in _FEATURES.intersection(settings)}:
            settings["features"] = {**(settings.get("features") or {}), **features}
        named = (
            f"{name}={_spell(picked[name], at)}"
            for name, at in zip(choices, places, strict=True)
            if name in known
        )
        candidates.setdefault(" ".join(named), settings)
    if unused:
        raise OptionError(f"no method that is tried has a setting {min(unused)}. Leave it out.")
    return candidates


def _settings_of(kind: Kind, method: str | None) -> Collection[str]:
    if issubclass(kind, Regressor):
        names = {*regressor.METHODS.get(method or "ridge", ())}
    else:
        chosen = method_named(method or "logistic")[0] if method or kind is Classifier else kind
        names = {*inspect.signature(chosen.fit).parameters, "calibrate"} - {"seed", "threads"}
    return {"method", *names, *(_FEATURES if "features" in names else ())}


def _spell(value: Any, place: int) -> str:
    """Write a value as it would be typed, or if it is large, its place among the choices."""
    if isinstance(value, tuple) and all(isinstance(each, int) for each in value):
        return "-".join(map(str, value))
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return str(value).removesuffix(".0") if isinstance(value, str | int | float) else f"#{place + 1}"
