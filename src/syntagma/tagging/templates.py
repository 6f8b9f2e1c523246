"""Features of words, declared as templates such as `suffix3[0]` or `lower[-1]+lower[0]`.

A template names one or more properties, each of the word that many places away. A feature is a
template with its values, held as a 64-bit hash; saved models depend on the exact hashes.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Floats, Hashes, Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import inline, kernel
from syntagma.core.strings import Strings
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, SHAPE, describe, prefix, suffix
from syntagma.text.words import Words

TEMPLATES = (
    *("bias", "word[0]", "lower[0]", "shape[0]"),
    *("prefix1[0]", "prefix3[0]", "prefix4[0]"),
    *("suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]"),
    *("lower[-1]", "suffix2[-1]", "lower[1]", "suffix2[1]", "lower[-2]", "lower[2]"),
    *("lower[-1]+lower[0]", "lower[0]+lower[1]", "initial[-1]+initial[0]+initial[1]"),
)

_PART = re.compile(r"(word|lower|shape|initial|(?:prefix|suffix)[1-9][0-9]?)(?:\[([-+]?[0-9]{1,2})\])?")


class Features(NamedTuple):
    """Bags of features, as in `rows.Bags`, before a model has numbered them."""

    offsets: Ints
    hashes: Hashes
    amounts: Floats
    members: Ints
    shared: int


def parse_template(template: str) -> list[tuple[str, int]]:
    """Return a template's properties, each with the distance to its word.

    >>> parse_template("lower[-1] + suffix2")
    [('lower', -1), ('suffix2', 0)]
    """
    text = "".join(template.lower().split())
    matches = [_PART.fullmatch(part) for part in re.split(r"(?<!\[)\+", text)] if text != "bias" else []
    if not all(matches):
        raise SyntagmaError(
            f"{template[:60]!r} is not a template. Join word, lower, shape, initial, prefixN or suffixN "
            "by +, each with the distance to its word, as in lower[-1]+suffix3[0]."
        )
    return [(match[1], int(match[2] or 0)) for match in matches if match]


class Templates:
    """Makes features. What depends on a single word is worked out once for each word type."""

    def __init__(self, templates: Sequence[str], characters: Characters) -> None:
        if isinstance(templates, str) or not templates:
            raise SyntagmaError(
                "there are no templates. Give a list of them, such as ['lower[0]', 'suffix3[0]']."
            )
        parsed = {
            "+".join(f"{name}[{distance}]" for name, distance in parts) or "bias": parts
            for parts in map(parse_template, templates)
        }
        reach = {name: sorted({distance for _, distance in parts} or {0}) for name, parts in parsed.items()}
        self.names = sorted(parsed, key=lambda name: (len(reach[name]) > 1, reach[name]))
        self.characters = characters
        self._parts = [parsed[name] for name in self.names]
        affixes = sorted({name for parts in self._parts for name, _ in parts} - {"word", "initial"})
        self._described = np.array([_described(name) for name in affixes], np.int64)
        columns = ["word", "initial", *affixes]
        self._spec = np.array(
            [
                (at, columns.index(name), distance)
                for at, parts in enumerate(self._parts)
                for name, distance in parts
            ],
            np.int64,
        ).reshape(-1, 3)
        self._seeds = Strings.of(self.names).hashes()
        single = [reach[name][0] for name in self.names if len(reach[name]) == 1]
        self._single = len(single)
        self._distances, self._cuts = np.unique(np.array(single, np.int64), return_index=True)

    def features(self, words: Words) -> Features:
        """Return each word's features: a bag for each nearby word, then one for joint templates."""
        types, n = len(words.types) + 1, len(words.ids)  # the last type stands beyond the sentence's edge
        properties = np.zeros((types, 2 + len(self._described)), np.uint64)
        properties[:-1, 0] = words.hashes
        properties[:-1, 1] = initials(words.types, self.characters)
        properties[:-1, 2:] = describe(words.types, self._described, self.characters)
        single, joint, groups = self._single, len(self.names) - self._single, len(self._distances)
        hashes, members = np.empty(types * single + n * joint, np.uint64), np.empty((n, groups + 1), np.int64)
        by_type, by_word = (
            hashes[: types * single].reshape(types, single),
            hashes[types * single :].reshape(n, joint),
        )
        _hash(words.ids, words.offsets, properties, self._spec, self._seeds, by_type, by_word)
        _assign(words.ids, words.offsets, types, self._distances, members)
        starts = np.arange(types)[:, None] * single + self._cuts
        offsets = np.concatenate((starts.ravel(), types * single + np.arange(n + 1) * joint))
        return Features(offsets, hashes, np.ones(len(hashes), np.float32), members, types * groups)

    def spell(self, words: Words) -> list[list[str]]:
        """Name the features of one sentence's words, in the order of their bags."""
        value = partial(self._value, list(words.column()))
        return [
            [
                f"{name} = {' + '.join(value(kind, at + distance) for kind, distance in parts)}"
                if parts
                else name
                for name, parts in zip(self.names, self._parts, strict=True)
            ]
            for at in range(len(words.ids))
        ]

    def _value(self, sentence: list[str], name: str, at: int) -> str:
        if not 0 <= at < len(sentence):
            return "(start)" if at < 0 else "(end)"
        word = sentence[at]
        if name in ("word", "shape", "initial"):
            return word if name == "word" else f"like {word[:1] if name == 'initial' else word}"
        folded, (front, back) = self.characters.folded(word), _described(name)
        if name == "lower":
            return folded
        return "(too short)" if len(word) <= front + back else folded[:front] if front else folded[-back:]


def initials(words: Strings, characters: Characters) -> Hashes:
    """Return the shape of each word's first character."""
    firsts = Strings(words.codes, words.starts, np.minimum(words.starts + 1, words.ends))
    return describe(firsts, [SHAPE], characters)[:, 0]


def _described(name: str) -> tuple[int, int]:
    if name in ("lower", "shape"):
        return FORM if name == "lower" else SHAPE
    return (prefix if name.startswith("prefix") else suffix)(int(name[6:]))


@inline
def _mix(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state * np.uint64(0xD1342543DE82EF95) + value) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(32))


@kernel
def _hash(
    ids: Ints, offsets: Ints, properties: Hashes, spec: Ints, seeds: Hashes, by_type: Hashes, by_word: Hashes
) -> None:
    """Mix each template's seed with its properties. A row of `spec` is (template, property, distance)."""
    single, beyond = by_type.shape[1], len(properties) - 1
    for template in range(len(seeds)):
        if template < single:
            for kind in range(len(by_type)):
                by_type[kind, template] = seeds[template]
        else:
            for word in range(len(by_word)):
                by_word[word, template - single] = seeds[template]
    for part in range(len(spec)):
        template, column, distance = spec[part, 0], spec[part, 1], spec[part, 2]
        if template < single:
            for kind in range(len(by_type)):
                by_type[kind, template] = _mix(by_type[kind, template], properties[kind, column])
            continue
        template -= single
        for sentence in range(len(offsets) - 1):
            first, stop = offsets[sentence], offsets[sentence + 1]
            for word in range(first, stop):
                kind = ids[np.uint64(word + distance)] if first <= word + distance < stop else beyond
                at = np.uint64(word)
                by_word[at, template] = _mix(by_word[at, template], properties[np.uint64(kind), column])


@kernel
def _assign(ids: Ints, offsets: Ints, types: int, distances: Ints, members: Ints) -> None:
    """Give each word the bag of the word type at each distance, and last a bag of its own."""
    groups = len(distances)
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        for word in range(first, stop):
            for group in range(groups):
                other = word + distances[group]
                kind = ids[np.uint64(other)] if first <= other < stop else types - 1
                members[np.uint64(word), group] = kind * groups + group
            members[np.uint64(word), groups] = types * groups + word
