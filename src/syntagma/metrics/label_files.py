"""Score a file of predicted labels or numbers against a gold file."""

from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.answers import read_pair
from syntagma.formats.cells import numbers_of
from syntagma.formats.records import Column
from syntagma.metrics.bootstrap import RESAMPLES
from syntagma.metrics.labels import label_scores
from syntagma.metrics.numbers import number_scores, rmse
from syntagma.text.spellings import plain


def compare_labels(
    gold: PathLike,
    predicted: PathLike,
    *,
    label: Column | None = None,
    positive: str | None = None,
    numbers: bool = False,
    curves: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Any]:
    """Return `label_scores` for two files, or `number_scores` if they hold amounts or `numbers` is set.

    `label` is the gold column. Against two gold labels, a bare number from 0 to 1 is the probability of the
    positive one, which is predicted if that is over a half.
    """
    options: dict[str, Any] = {"curves": curves, "resamples": resamples, "seed": seed}
    wanted, found = read_pair(gold, predicted, label)
    golds, guesses = wanted.labels(), found.labels()
    known, given = sorted(set(golds)), sorted(set(guesses))
    strangers = set(map(plain, given)) - set(map(plain, known))
    amounts, values = _numbers(known), _numbers(given)
    if not numbers and found.sure is None and values is not None:
        if len(known) == 2 and strangers and values.min() >= 0 and values.max() <= 1:
            yes, shares = known[1] if positive is None else positive, found.table.numbers(found.column)
            sides = [next(name for name in known if name != yes), yes]
            guesses = [sides[over] for over in (shares > 0.5).tolist()]
            table = np.stack([1 - shares, shares], 1)
            return label_scores(golds, guesses, table, labels=sides, positive=yes, **options)
        if positive is None and amounts is not None:
            none_known = len(strangers) == len(given) and len(known) > 2
            few_known = 2 * len(strangers) > max(len(given), 4)
            numbers = bool((values % 1).any() or (amounts % 1).any() or none_known or few_known)
    if numbers:
        columns = (side.table.numbers(side.column) for side in (wanted, found))
        return number_scores(*columns, resamples=resamples, seed=seed)
    if len(strangers) == len(set(map(plain, given))) and len(known) > 1:
        cause = f"none of its answers, such as {guesses[0][:40]!r}, is a gold label"
        mend = "Spell them alike, or choose the gold column with --label"
        raise SyntagmaError(f"{found.table.name}: {cause}, such as {golds[0][:40]!r}. {mend}.")
    scores = label_scores(golds, guesses, found.probabilities(), positive=positive, **options)
    if amounts is not None and values is not None:  # such as ratings, which are both
        scores["rmse"] = rmse(numbers_of(golds), numbers_of(guesses))
    return scores


def _numbers(cells: list[str]) -> Doubles | None:
    values = numbers_of(cells)
    return None if np.isnan(values).any() else values
