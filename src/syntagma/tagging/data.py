"""Sentences and tags as callers give them, checked and turned into arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from syntagma.core.arrays import Bools, Ints
from syntagma.core.entities import SCHEMES, legal_moves, scheme_of, spans_of, split_tag, tags_of
from syntagma.core.errors import OptionError, SyntagmaError, several
from syntagma.tagging.items import Item, Items
from syntagma.tagging.rows import MOST_LABELS
from syntagma.text.spaces import split_words
from syntagma.text.words import Words

Sentence = str | Sequence[str] | Sequence[Item]  # a string is split at white space
Batch = Words | Items


def listed(sentences: Iterable[Sentence]) -> list[Any]:
    """Return the sentences in a list, with those that are strings split into words."""
    return [split_words(each) if isinstance(each, str) else each for each in several(sentences, "sentences")]


def words_of(sentences: Sequence[Any], verb: str = "tag") -> Words:
    """Take sentences that must be lists of strings."""
    try:
        return Words.of(sentences)
    except TypeError:
        items = chain.from_iterable(s if isinstance(s, Iterable) else [s] for s in sentences)
        odd = next((item for item in items if not isinstance(item, str)), sentences[0])
        raise SyntagmaError(
            f"this model takes a sentence as a list of strings, but found {str(odd)[:60]}. "
            f"Give `{verb}` one sentence, and `{verb}_many` a list of them."
        ) from None


def allowed_moves(labels: Sequence[str], scheme: str | None) -> Bools:
    """Say which label may follow which, as (k + 1, k + 1). Row k is the start and column k the end."""
    allowed = np.ones((len(labels) + 1,) * 2, bool)
    if scheme is not None:
        start, move, end = legal_moves(labels, scheme)
        allowed[-1, :-1], allowed[:-1, :-1], allowed[:-1, -1] = start == 0, move == 0, end == 0
    allowed[-1, -1] = False
    return allowed


def history(gold: Ints, offsets: Ints, edge: int) -> tuple[Ints, Ints, Ints]:
    """Return, for each move of each sentence, its two earlier labels and its next; `edge` stands outside."""
    padded = np.append(np.insert(gold, offsets[:-1].repeat(2), edge), edge)
    earlier, previous, following = padded[:-2], padded[1:-1], padded[2:]
    moves = (previous != edge) | (following != edge)
    return earlier[moves], previous[moves], following[moves]


@dataclass(frozen=True, eq=False)
class Examples:
    """Training data: sentences that are not empty, and the number of each word's tag."""

    batch: Batch
    gold: Ints
    labels: list[str]
    scheme: str | None

    @staticmethod
    def of(
        sentences: Iterable[Sentence], tags: Iterable[str | Sequence[str]], scheme: str | None
    ) -> "Examples":
        """Check training data. Entity tags are made well formed, in `scheme` or else in their own."""
        given, answers = listed(sentences), listed(tags)
        if len(given) != len(answers):
            cause = f"there are {len(given)} sentences and {len(answers)} lists of tags"
            raise SyntagmaError(f"{cause}. Give one list of tags for each sentence.")
        for number, (words, row) in enumerate(zip(given, answers, strict=True), 1):
            if len(words) != len(row):
                raise SyntagmaError(
                    f"sentence {number} has {len(words)} words and {len(row)} tags. Tag each word."
                )
        given, answers = (list(filter(len, side)) for side in (given, answers))
        if not given:
            raise SyntagmaError("there are no words to train on. Give at least one tagged sentence.")
        for tag in set(chain.from_iterable(answers)):
            if not isinstance(tag, str) or not tag or "\t" in tag or "\n" in tag:
                raise SyntagmaError(
                    f"{tag!r} is not a tag. Give each as a string, with no tab or line break."
                )
        answers, scheme = _in_scheme(answers, scheme)
        labels = sorted(map(str, set(chain.from_iterable(answers))))
        if len(labels) > MOST_LABELS:
            cause = f"there are {len(labels):,} different tags, and the limit is {MOST_LABELS:,}"
            raise SyntagmaError(f"{cause}. Check that the right column holds the tags.")
        numbers = {label: number for number, label in enumerate(labels)}
        gold = np.fromiter(map(numbers.__getitem__, chain.from_iterable(answers)), np.int64)
        batch = words_of(given).composed() if isinstance(given[0][0], str) else Items.of(given)
        return Examples(batch, gold, labels, scheme)

    def provenance(self, **options: Any) -> dict[str, Any]:
        """Say how much data a model was trained on, and with what options."""
        return {"training": {"sentences": len(self.batch.offsets) - 1, "words": len(self.gold), **options}}


def _in_scheme(tags: list[Sequence[str]], scheme: str | None) -> tuple[list[Sequence[str]], str | None]:
    if scheme not in (None, "none", *SCHEMES):
        raise OptionError(f"{scheme!r} is not a scheme. Choose one of {', '.join(SCHEMES)} or none.")
    found = scheme_of(tags)
    if scheme == "none" or (scheme is None and found is None):
        return tags, None
    scheme = scheme or str(found)

    def rewrite(row: Sequence[str]) -> Sequence[str]:
        written = tags_of(spans_of(row), len(row), scheme)
        if scheme != found or written == row:
            return written
        same = (
            split_tag(old) == split_tag(new) and not old.endswith("-O")
            for old, new in zip(row, written, strict=True)
        )
        return [old if keep else new for old, new, keep in zip(row, written, same, strict=True)]

    return list(map(rewrite, tags)), scheme
