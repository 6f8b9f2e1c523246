"""Precision, recall and F1 of entities. One is right only if its start, end and type all are."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from syntagma.core.entities import scheme_of, spans_of
from syntagma.core.errors import SyntagmaError
from syntagma.metrics.confusion import macro, precision_recall
from syntagma.text.spaces import split_words

Tags = Sequence[Sequence[str]]  # for each sentence, a list of tags or a string of them


def entity_scores(gold: Tags, predicted: Tags, *, strict: bool = False) -> dict[str, Any]:
    """Score predicted tags against gold tags, sentence by sentence. The top level is the micro average.

    By default spans are read as conlleval reads them, so the two sides may use different schemes.
    With `strict`, a span that is ill formed in the gold tags' scheme does not count as an entity.

    >>> entity_scores([["B-LOC", "O", "B-ORG"]], [["I-LOC", "O", "B-ORG"]], strict=True)["recall"]
    0.5
    """
    gold, predicted = aligned(gold, predicted)
    scheme = (scheme_of(gold) or "iob2") if strict else None
    wanted, found = (
        {(at, *span) for at, tags in enumerate(side) for span in spans_of(tags, strict=strict, scheme=scheme)}
        for side in (gold, predicted)
    )
    counts = [Counter(span[-1] for span in spans) for spans in (wanted & found, wanted, found)]
    types = {
        kind: precision_recall(*(count[kind] for count in counts)) for kind in sorted(counts[1] | counts[2])
    }
    return {
        **precision_recall(*(count.total() for count in counts)),
        "macro_f1": macro(types, "f1"),
        "mode": f"strict {scheme}" if strict else "conlleval",
        "types": types,
    }


def aligned(gold: Tags, predicted: Tags) -> tuple[Tags, Tags]:
    """Split sentences that are strings, and check that both sides have as many tags in each sentence."""
    gold, predicted = (
        [split_words(tags) if isinstance(tags, str) else tags for tags in side] for side in (gold, predicted)
    )
    mend = "Give predictions for the same words, in the same order."
    for number, (wanted, found) in enumerate(zip(gold, predicted, strict=False), 1):
        if len(wanted) != len(found):
            cause = f"sentence {number} has {len(wanted)} gold tags and {len(found)} predicted"
            raise SyntagmaError(f"{cause}. {mend}")
    if len(gold) != len(predicted):
        raise SyntagmaError(f"there are {len(gold)} gold sentences and {len(predicted)} predicted. {mend}")
    return gold, predicted
