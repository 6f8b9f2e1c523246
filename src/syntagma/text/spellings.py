"""The distinct labels among many answers, and those that are spelled in more than one way.

>>> similar_labels(["Card lost", "card  lost", "1", "1.0", "refund"])
[['1', '1.0'], ['Card lost', 'card  lost']]
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.normal_forms import normalize

_ENDING = re.compile(r"^([-+]?\d+)[.,]0{1,2}$|(?<=\w)\.$")


def distinct(answers: Iterable[Any]) -> tuple[list[Any], Ints]:
    """Return the different answers, and the place of each answer among them.

    >>> distinct(["to", "be", "to"])
    (['to', 'be'], array([0, 1, 0]))
    """
    given: Any = np.asarray(answers) if hasattr(answers, "dtype") else list(answers)
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        if given.dtype.kind == "i" and 0 <= given.min(initial=0) <= given.max(initial=0) < len(given):
            used = np.bincount(given) > 0
            return np.flatnonzero(used).tolist(), (used.cumsum() - 1)[given]
        values = np.unique(given)
        return values.tolist(), values.searchsorted(given)
    given = given.tolist() if isinstance(given, np.ndarray) else given
    places = {answer: place for place, answer in enumerate(dict.fromkeys(given))}
    return list(places), np.fromiter(map(places.__getitem__, given), np.int64, len(given))


def plain(label: str) -> str:
    """Return a label without its case, its spacing, a full stop, or the `.0` that a data frame adds."""
    return _ENDING.sub(lambda end: end[1] or "", "".join(normalize("NFKC", label).casefold().split()))


def similar_labels(labels: Iterable[str]) -> list[list[str]]:
    """Return each set of two or more labels that have the same `plain` form."""
    spellings: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        spellings.setdefault(plain(label), []).append(label)
    return [group for group in spellings.values() if len(group) > 1]


def listed(groups: Iterable[list[str]]) -> list[str]:
    """Write each set of spellings for a report."""
    return [" / ".join(map(repr, group)) for group in groups]
