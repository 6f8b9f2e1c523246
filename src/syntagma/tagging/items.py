"""Features that the caller has made, in the forms that python-crfsuite takes.

>>> items = Items.of([[{"word": "owl", "length": 3, "plural": False, "next": {"tags": ["V"]}}, ["end"]]])
>>> items.spell()
[['word:owl', 'length × 3', 'plural × 0', 'next:tags:V'], ['end']]
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import Any

import numpy as np

from syntagma.core.arrays import Floats, Ints, offsets_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.strings import Strings
from syntagma.tagging.templates import Features

Item = Mapping[str, Any] | Sequence[str]  # one word's features

LARGEST = 1e12  # a feature's value; its square must fit in a float32


@dataclass(frozen=True, eq=False)
class Items:
    """Sentences of items. Word t has the features `ids[edges[t]:edges[t + 1]]`."""

    names: list[str]
    amounts: Floats  # for each name; a name occurs once for each amount that it is given
    ids: Ints
    edges: Ints
    offsets: Ints

    @staticmethod
    def of(sentences: Sequence[Sequence[Item]]) -> "Items":
        """Take sentences whose words are dictionaries, or lists of names."""
        items: list[Any] = list(chain.from_iterable(sentences))
        numbers = _Numbers()
        try:  # flat dictionaries need no Python code for a pair that has been seen before
            ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(map(dict.items, items))), np.int64)
        except TypeError:
            items = [list(_flatten(item)) for item in items]
            ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(items)), np.int64)
        edges, offsets = (offsets_of(list(map(len, groups))) for groups in (items, sentences))
        return Items(numbers.names, np.array(numbers.amounts, np.float32), ids, edges, offsets)

    def __getitem__(self, word: int) -> str:
        """Return something to call a word by: its first feature."""
        ids = self.ids[self.edges[word] : self.edges[word + 1]]
        return self.names[ids[0]] if len(ids) else "(no features)"

    def features(self) -> Features:
        """Return one bag of features for each word."""
        members = np.arange(len(self.edges) - 1).reshape(-1, 1)
        return Features(
            self.edges, Strings.of(self.names).hashes()[self.ids], self.amounts[self.ids], members, 0
        )

    def spell(self) -> list[list[str]]:
        """Name each word's features."""
        names = [
            name if amount == 1 else f"{name} × {amount:g}"
            for name, amount in zip(self.names, self.amounts, strict=True)
        ]
        return [[names[i] for i in self.ids[start:stop]] for start, stop in pairwise(self.edges)]


class _Numbers(dict[tuple[Any, Any], int]):
    """Numbers each new (key, value) pair, and notes the feature that it stands for."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.amounts: list[float] = []

    def __missing__(self, pair: tuple[Any, Any]) -> int:
        key, value = pair
        if isinstance(value, str):
            key, value = f"{key}:{value}", 1
        elif isinstance(value, tuple | frozenset):
            raise TypeError("the item needs flattening")
        elif not isinstance(value, Real | np.bool_) or not abs(float(value)) <= LARGEST:
            raise SyntagmaError(
                f"the feature {key!r} has the value {value!r}. "
                f"Give a string, a truth value, or a number no larger than {LARGEST:g}."
            )
        self[pair] = number = len(self.names)
        self.names.append(str(key))
        self.amounts.append(float(value))
        return number


def _flatten(item: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(item, str) or not isinstance(item, Iterable):
        raise SyntagmaError(
            f"this model takes a dictionary of features for each word, not {item!r}. "
            "Make them in Python, as for its training."
        )
    if not isinstance(item, Mapping):
        names = sorted(item) if isinstance(item, set | frozenset) else item
        yield from ((f"{prefix}{name}", 1) for name in names)
        return
    for key, value in item.items():
        if isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from _flatten(value, f"{prefix}{key}:")
        else:
            yield f"{prefix}{key}", value
