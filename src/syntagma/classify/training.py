"""What training does for every method: check the labels, fit, and try the method on held-out rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.classify.calibration import Calibration
from syntagma.classify.row_model import has_patterns
from syntagma.classify.splits import trial_folds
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
ENOUGH = 500  # held-out rows; once so many are scored, the other folds are not
FEWEST_TO_CALIBRATE = 30


def names_of(labels: Iterable[Any], rows: int) -> list[str]:
    """Return labels of any type as strings, one for each of so many rows."""
    given = list(labels)
    if len(given) != rows:
        raise SyntagmaError(f"there are {rows:,} rows and {len(given):,} labels. Give one for each.")
    names = list(map(str, given))
    if doubtful := {name for name in set(names) if name.strip() in ("", "<NA>", "None", "nan")}:
        for row, (label, name) in enumerate(zip(given, names, strict=True), 1):
            if name in doubtful and not (isinstance(label, str) and name.strip() in ("None", "nan")):
                raise SyntagmaError(f"row {row} has no label. Label it, or leave it out.")
    return names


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

    most = method.most_folds if calibrate or report else 0
    parts = trial_folds(rows.identities(), targets, seed, ENOUGH, most) if most else []
    at_once = method.fits_in_parallel and not has_patterns(settings.get("features"))
    (model, _), *trials = map_in_order(fit_without, [targets[:0], *parts], threads if at_once else 1)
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


def _odd_labels(counts: Counter[str]) -> Iterator[str]:
    if lone := sorted(label for label, count in counts.items() if count == 1):
        listing = ", ".join(repr(label[:40]) for label in lone[:10]) + ", ..." * (len(lone) > 10)
        subject = "1 label has" if len(lone) == 1 else f"{len(lone):,} labels have"
        yield f"{subject} only one example: {listing}. Add more, or look for a misspelling."
    for group in similar_labels(counts)[:10]:
        listing = " and ".join(f"{label!r} ({counts[label]:,})" for label in group)
        yield f"the labels {listing} differ only in case or spacing. If they are one label, spell it one way."
