"""Part rows for training and testing, with the same mix of labels in each part.

Texts that differ only in case, spacing or punctuation stay together: a copy in the training rows would
make its twin in the test rows too easy. Each part is an array of row numbers, in their first order.

>>> [part.tolist() for part in folds(["Hi there", "bye", "hi, there!"], k=2)]
[[1], [0, 2]]
"""

import re
import string
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints, offsets_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.normal_forms import normalize

_IGNORED = (string.punctuation + string.whitespace).encode()
_TYPOGRAPHIC = re.compile(r"[\s\u00a1\u00ab\u00bb\u00bf\u200b\u2010-\u2027\u3001\u3002]+")


def duplicates(texts: Iterable[str]) -> Ints:
    """Number the texts so that copies share a number. A blank text is a copy of nothing."""
    numbers: dict[bytes | str | int, int] = {}
    keys = (_key(text) or text.strip() or row for row, text in enumerate(texts))
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def split(
    texts: Iterable[str],
    labels: Sequence[Any] | None = None,
    *,
    dev: float = 0.1,
    test: float = 0.1,
    seed: int = 0,
) -> tuple[Ints, Ints, Ints]:
    """Return the train, dev and test rows; `dev` and `test` are shares of all the rows.

    Every label keeps a text among the train rows, so with few rows the other parts may come out empty.
    """
    if not (dev >= 0 and test >= 0 and dev + test < 1):
        cause = f"shares of {dev:g} for dev and {test:g} for test leave nothing sound to train on"
        raise OptionError(f"{cause}. Give shares that add up to less than 1, such as 0.1 and 0.1.")
    rng, groups = np.random.default_rng(seed), duplicates(texts)
    order, strata, sizes = _shuffled(groups, labels, rng)
    held = _spread(len(order), dev + test, rng) & (sizes <= max((dev + test) * len(groups), 1))
    kept = np.bincount(strata, ~held)
    held[np.unique(strata, return_index=True)[1][kept == 0]] = False
    part = np.zeros(len(order), np.int64)
    part[order[held]] = 1 + _spread(int(held.sum()), test / (dev + test or 1), rng)
    train_rows, dev_rows, test_rows = _rows_of(part[groups], 3)
    return train_rows, dev_rows, test_rows


def folds(
    texts: Iterable[str], labels: Sequence[Any] | None = None, *, k: int | None = 5, seed: int = 0
) -> list[Ints]:
    """Return the rows of each of `k` folds. With None, each distinct text is a fold: leave-one-out."""
    groups = duplicates(texts)
    order, _, _ = _shuffled(groups, labels, np.random.default_rng(seed))
    if not 2 <= (len(order) if k is None else k) <= len(order):
        cause = f"cannot make {'' if k is None else f'{k:,} '}folds of {len(order):,} distinct texts"
        raise SyntagmaError(f"{cause}. Ask for at least 2 folds, and give a text or more for each.")
    if k is None:
        return _rows_of(groups, len(order))
    return _rows_of((np.argsort(order) % k)[groups], k)


def trial_folds(
    texts: Iterable[str], targets: Ints | None, seed: int, enough: int, most: int = 5
) -> list[Ints]:
    """Return as many of five folds as it takes to hold out `enough` rows, or none if they hold under ten.

    Given the number of each row's label, each fold leaves two labels or more to learn.
    """
    try:
        every = folds(texts, None if targets is None else targets.tolist(), seed=seed)
    except SyntagmaError:  # too few distinct rows
        return []
    parts: list[Ints] = []
    for part in every:
        wanted = len(parts) < most and sum(map(len, parts)) < enough
        if wanted and (targets is None or np.ptp(np.delete(targets, part))):
            parts.append(part)
    return parts if sum(map(len, parts)) >= 10 else []


def interleaved(count: int, labels: Sequence[Any] | None, seed: int) -> Ints:
    """Shuffle the rows so that one of each label comes first, and any longer opening has the same mix.

    >>> "".join("aaaabb"[row] for row in interleaved(6, "aaaabb", seed=0))
    'abaaba'
    """
    order, strata, _ = _shuffled(np.arange(count), labels, np.random.default_rng(seed))
    sizes = np.bincount(strata)
    ranks = np.arange(count) - offsets_of(sizes)[strata]
    return order[np.argsort(ranks / sizes[strata], kind="stable")]


def _key(text: str) -> bytes:
    if not text.isascii():
        text = _TYPOGRAPHIC.sub("", normalize("NFKC", text).casefold())
    return text.lower().encode(errors="surrogatepass").translate(None, _IGNORED)


def _shuffled(
    groups: Ints, labels: Sequence[Any] | None, rng: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Order the groups by label, then size, then chance. Return them, their labels and their sizes."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    strata = np.zeros(len(firsts), np.int64)
    if labels is not None:
        if len(labels) != len(groups):
            raise SyntagmaError(
                f"there are {len(groups):,} texts and {len(labels):,} labels. Give one for each."
            )
        numbers: dict[Any, int] = {}
        listed = list(labels)
        strata[:] = [numbers.setdefault(listed[row], len(numbers)) for row in firsts.tolist()]
    order = np.lexsort((rng.random(len(firsts)), sizes, strata))
    return order, strata[order], sizes[order]


def _spread(count: int, share: float, rng: np.random.Generator) -> Any:
    """Mark this share of a row of places, at even steps from a random start."""
    return np.diff(np.floor(np.arange(count + 1) * share + rng.random())) > 0


def _rows_of(parts: Ints, count: int) -> list[Ints]:
    return np.split(np.argsort(parts, kind="stable"), offsets_of(np.bincount(parts, minlength=count))[1:-1])
