"""Scores of predicted tags: accuracy, each tag's or entity type's F1, and what was confused with what."""

from collections import Counter
from itertools import chain, zip_longest
from operator import eq
from typing import Any

import numpy as np

from syntagma.core.arrays import Bools
from syntagma.core.entities import scheme_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.formats.columns import read_tagged
from syntagma.metrics.confusion import by_class, confusion, macro
from syntagma.metrics.entities import Tags, aligned, entity_scores
from syntagma.text.accents import composed


def tag_scores(
    gold: Tags,
    predicted: Tags,
    *,
    known: Bools | None = None,
    entities: bool | None = None,
    strict: bool = False,
) -> dict[str, Any]:
    """Score predicted tags against gold tags, sentence by sentence.

    The keys are `accuracy`, `sentence_accuracy`, `words` and `confusion[gold][predicted]`; `known` and
    `unknown`, if each word is marked as one or the other; and either those of `entity_scores`, for tags
    that mark `entities` (which is detected by default), or else `macro_f1` and each of the `tags`.

    >>> tag_scores([["N", "V"]], [["N", "N"]])["confusion"]
    {'N': {'N': 1}, 'V': {'N': 1}}
    """
    gold, predicted = aligned(gold, predicted)
    wanted, found = list(chain.from_iterable(gold)), list(chain.from_iterable(predicted))
    if not wanted:
        raise SyntagmaError("there are no words to score. Give at least one tagged sentence.")
    right = np.fromiter(map(eq, wanted, found), bool)
    whole = [list(a) == list(b) for a, b in zip(gold, predicted, strict=True) if len(a)]
    scores: dict[str, Any] = {
        "accuracy": float(right.mean()),
        "sentence_accuracy": sum(whole) / len(whole),
        "words": len(wanted),
    }
    if known is not None:
        for name, part in (("known", right[known]), ("unknown", right[~known])):
            scores[name] = {"accuracy": float(part.mean()) if len(part) else None, "words": len(part)}
    pairs = Counter(zip(wanted, found, strict=True))
    if entities or (entities is None and (scheme_of(gold) or scheme_of(predicted))):
        scores = entity_scores(gold, predicted, strict=strict) | scores
    else:
        tags = by_class(pairs)
        scores |= {"macro_f1": macro(tags, "f1"), "tags": tags}
    return scores | {"confusion": confusion(pairs)}


def compare_tags(
    gold: PathLike, predicted: PathLike, *, column: str | int | None = None, strict: bool = False
) -> dict[str, Any]:
    """Score one tagged file against another that has the same words. They need not be in one format."""
    words, found = read_tagged(predicted, usual=column)
    expected, wanted = read_tagged(gold, column, usual="NER" if scheme_of(found) else None)
    for number, (ours, theirs) in enumerate(zip([*words, []], [*expected, []], strict=False), 1):
        if ours != theirs and list(map(composed, ours)) != list(map(composed, theirs)):
            pairs = zip_longest(map(composed, ours), map(composed, theirs))
            at = next(at for at, (a, b) in enumerate(pairs) if a != b)
            one, other = (repr(side[at]) if at < len(side) else "missing" for side in (ours, theirs))
            raise SyntagmaError(
                f"{name_of(predicted)}: word {at + 1} of sentence {number} is {one}, but in {name_of(gold)} "
                f"it is {other}. Give predictions for the same words, in the same order."
            )
    return tag_scores(wanted, found, strict=strict)
