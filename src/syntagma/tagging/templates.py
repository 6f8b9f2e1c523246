"""Features of words, declared as templates such as `suffix3[0]` or `lower[-1]+lower[0]`.

A template names one or more properties, each of the word that many places away. A feature is a
template with its values, held as a 64-bit hash; saved models depend on the exact hashes.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Codes, Floats, Hashes, Ints, offsets_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.text.characters import Characters, Kinds
from syntagma.text.features import FORM, SHAPE, describe, pair, prefix, shape_of, suffix
from syntagma.text.words import Words

TEMPLATES = (
    *("bias", "word[0]", "lower[0]", "shape[0]"),
    *("prefix1[0]", "prefix3[0]", "prefix4[0]"),
    *("suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]"),
    *("lower[-1]", "suffix2[-1]", "lower[1]", "suffix2[1]", "lower[-2]", "lower[2]"),
    *("lower[-1]+lower[0]", "lower[0]+lower[1]", "initial[-1]+initial[0]+initial[1]"),
)

_PART = re.compile(r"(word|lower|shape|initial|(?:prefix|suffix)[1-9][0-9]?)(?:\[([-+]?[0-9]{1,2})\])?")
# Word types as the fields of `Strings`, their hashes, and what `describe` makes of them.
_Spelling = tuple[Codes, Ints, Ints, Hashes, Hashes]


class Features(NamedTuple):
    """Bags of features, as in `rows.Bags`, before a model has numbered them."""

    offsets: Ints
    hashes: Hashes
    amounts: Floats
    members: Ints
    shared: int


class _Plan(NamedTuple):
    """The templates, in the order of their features. Those that look at a single word come first."""

    seeds: Hashes
    edges: Ints  # template t has the parts from edges[t] to edges[t + 1]
    parts: Ints  # (parts, 2): a property and a distance. The properties are word, initial, and the described
    groups: Ints  # the templates from groups[g] to groups[g + 1] look only at the word distances[g] away
    distances: Ints
    kind: Kinds
    fold: Codes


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
        parts = [(columns.index(name), distance) for parts in self._parts for name, distance in parts]
        single = np.array([reach[name][0] for name in self.names if len(reach[name]) == 1], np.int64)
        distances, groups = np.unique(single, return_index=True)
        self._plan = _Plan(
            Strings.of(self.names).hashes(),
            offsets_of(list(map(len, self._parts))),
            np.array(parts, np.int64).reshape(-1, 2),
            np.append(groups, len(single)),
            distances,
            characters.kind,
            characters.fold,
        )

    def features(self, words: Words) -> Features:
        """Return each word's features: a bag for each nearby word, then one for joint templates."""
        types, plan, n = words.types, self._plan, len(words.ids)
        kinds, single, width = len(types) + 1, int(plan.groups[-1]), len(plan.distances)
        size, shared = kinds * single + n * (len(self.names) - single), kinds * width
        offsets, members = np.zeros(shared + n + 1, np.int64), np.empty((n, width + 1), np.int64)
        features = Features(offsets, np.empty(size, np.uint64), np.empty(size, np.float32), members, shared)
        described = describe(types, self._described, self.characters)
        spelling = types.codes, types.starts, types.ends, words.hashes, described
        _fill(plan, spelling, words.ids, words.offsets, features)
        return features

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


def _described(name: str) -> tuple[int, int]:
    if name in ("lower", "shape"):
        return FORM if name == "lower" else SHAPE
    return (prefix if name.startswith("prefix") else suffix)(int(name[6:]))


@kernel
def _fill(plan: _Plan, spelling: _Spelling, ids: Ints, offsets: Ints, features: Features) -> None:
    """Fill a bag for each word type at each distance, and then one for each word."""
    seeds, edges, parts, groups, distances, kinds, fold = plan
    (codes, starts, ends, words, described), (bags, hashes, amounts, members, _) = spelling, features
    types, single, width, at = len(words) + 1, groups[-1], len(distances), np.uint64(0)
    properties = np.zeros((types, 2 + described.shape[1]), np.uint64)  # the last is beyond a sentence's edge
    for kind in range(len(words)):
        properties[kind, 0] = words[kind]
        properties[kind, 1] = shape_of(codes, starts[kind], min(starts[kind] + 1, ends[kind]), kinds, fold)
        for column in range(described.shape[1]):
            properties[kind, 2 + column] = described[kind, column]
    for kind in range(types):
        for group in range(width):
            for template in range(np.uint64(groups[group]), np.uint64(groups[group + 1])):
                state = seeds[template]
                for part in range(np.uint64(edges[template]), np.uint64(edges[template + np.uint64(1)])):
                    state = pair(state, properties[kind, np.uint64(parts[part, 0])])
                hashes[at], amounts[at], at = state, 1, at + np.uint64(1)
            bags[kind * width + group + 1] = at
    for sentence in range(len(offsets) - 1):
        first, stop = offsets[sentence], offsets[sentence + 1]
        for word in range(first, stop):
            for group in range(width):
                other = word + distances[group]
                members[word, group] = (ids[other] if first <= other < stop else types - 1) * width + group
            for template in range(np.uint64(single), np.uint64(len(seeds))):
                state = seeds[template]
                for part in range(np.uint64(edges[template]), np.uint64(edges[template + np.uint64(1)])):
                    other = word + parts[part, 1]
                    kind = ids[np.uint64(other)] if first <= other < stop else types - 1
                    state = pair(state, properties[np.uint64(kind), np.uint64(parts[part, 0])])
                hashes[at], amounts[at], at = state, 1, at + np.uint64(1)
            members[word, width], bags[types * width + word + 1] = types * width + word, at
