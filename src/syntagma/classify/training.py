"""What training does for every method: check the labels, fit, and try the method on held-out rows."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.classify.calibration import Calibration
from syntagma.classify.splits import folds
from syntagma.core.arrays import Array, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.threads import map_in_order
from syntagma.metrics.labels import label_scores
from syntagma.metrics.summary import summary
from syntagma.text.rows import Rows
from syntagma.text.spellings import similar_labels

if TYPE_CHECKING:
    from syntagma.classify.classifier import Classifier

MOST_LABELS = 5000
FOLDS = 5
ENOUGH = 500  # held-out rows; once so many are scored, the other folds are not
FEWEST_TO_REPORT, FEWEST_TO_CALIBRATE = 10, 30


def names_of(labels: Iterable[Any], rows: int) -> list[str]:
    """Return labels of any type as strings, one for each of so many rows."""
    given = list(labels)
    if len(given) != rows:
        raise SyntagmaError(f"there are {rows:,} rows and {len(given):,} labels. Give one for each.")
    for row, label in enumerate(given, 1):
        if (
            label is None
            or (isinstance(label, float) and math.isnan(label))
            or str(label).strip() in ("", "<NA>")
        ):
            raise SyntagmaError(f"row {row} has no label. Label it, or leave it out.")
    return list(map(str, given))


def train(
    method: "type[Classifier]",
    rows: Rows,
    names: list[str],
    calibrate: bool,
    report: bool,
    seed: int,
    threads: int | None,
    settings: dict[str, Any],
) -> "Classifier":
    """Fit a model to all rows. Its report and its calibration come from models that never saw their rows."""
    counts = Counter(names)
    _check(counts, len(rows))
    labels = sorted(counts)
    places = {label: place for place, label in enumerate(labels)}
    targets = np.fromiter(map(places.__getitem__, names), np.int64, len(names))

    def fit_without(held: Ints) -> "tuple[Classifier | None, Array]":
        kept = np.delete(np.arange(len(rows)), held)
        present, own = np.unique(targets[kept], return_inverse=True)
        scores = np.full((len(held), len(labels)), -np.inf)
        try:
            model = method.fit(
                rows[kept], own, [labels[at] for at in present], seed=seed, threads=threads, **settings
            )
        except SyntagmaError:
            if not len(held):
                raise
            scores[:, present] = np.log(np.bincount(own))  # a part may be too small to have any features
            return None, scores
        if len(held):
            scores[:, present] = np.concatenate(list(model.in_batches(model.scores, rows[held], 1)))
        return None if len(held) else model, scores

    parts = _held_out(rows, targets, seed, method.most_folds) if calibrate or report else []
    jobs = [targets[:0], *parts]
    (model, _), *trials = map_in_order(fit_without, jobs, threads if method.fits_in_parallel else 1)
    assert model is not None
    provenance: dict[str, Any] = {**model.provenance, "examples": len(rows), "seed": seed}
    warnings = [*_odd_labels(counts), *provenance.pop("warnings", ())]
    if parts:
        truth, scores = targets[np.concatenate(parts)], np.concatenate([scores for _, scores in trials])
        if calibrate and np.isfinite(scores.max(axis=1)).sum() >= FEWEST_TO_CALIBRATE:
            model.calibration = Calibration.fit(scores, truth)
        gold, guesses = np.array(labels, object)[[truth, scores.argmax(axis=1)],]
        provenance["held_out"] = held = summary(label_scores(gold, guesses, labels=labels, resamples=0))
        if held["accuracy"] <= held["majority_baseline"]:
            warnings.append(
                "on held-out rows the model does no better than always giving the commonest label."
            )
    elif report:
        warnings.append("there are too few distinct examples to hold any out, so accuracy is not known.")
    if calibrate and model.calibration is None:
        warnings.append("there are too few held-out examples to calibrate the probabilities.")
    model.provenance = provenance | ({"warnings": warnings} if warnings else {})
    return model


def _check(counts: Counter[str], rows: int) -> None:
    if not counts:
        raise SyntagmaError("there are no examples. Give some rows and their labels.")
    if len(counts) == 1:
        cause = f"every row has the label {next(iter(counts))[:40]!r}, so there is only one class"
        raise SyntagmaError(f"{cause}. Add examples of another, or choose the labels with --label.")
    if len(counts) > MOST_LABELS:
        cause = (
            f"there are {len(counts):,} different labels in {rows:,} rows, and the limit is {MOST_LABELS:,}"
        )
        raise SyntagmaError(f"{cause}. Choose the labels with --label; for amounts, train a regressor.")


def _held_out(rows: Rows, targets: Ints, seed: int, most: int) -> list[Ints]:
    """Return as many folds as it takes to hold out enough rows. Each leaves two labels or more to learn."""
    try:
        every = folds(rows.identities(), targets.tolist(), k=FOLDS, seed=seed)
    except SyntagmaError:  # too few distinct rows
        return []
    parts: list[Ints] = []
    for part in every:
        if len(parts) < most and sum(map(len, parts)) < ENOUGH and np.ptp(np.delete(targets, part)):
            parts.append(part)
    return parts if sum(map(len, parts)) >= FEWEST_TO_REPORT else []


def _odd_labels(counts: Counter[str]) -> Iterator[str]:
    if lone := sorted(label for label, count in counts.items() if count == 1):
        listing = ", ".join(repr(label[:40]) for label in lone[:10]) + ", ..." * (len(lone) > 10)
        subject = "1 label has" if len(lone) == 1 else f"{len(lone):,} labels have"
        yield f"{subject} only one example: {listing}. Add more, or look for a misspelling."
    for group in similar_labels(counts)[:10]:
        listing = " and ".join(f"{label!r} ({counts[label]:,})" for label in group)
        yield f"the labels {listing} differ only in case or spacing. If they are one label, spell it one way."
