"""Find where tokens start, in any script.

Between two kinds of character that the treebank always or never separates, a table decides.
Elsewhere a linear model does, from the characters around. In English that is near punctuation; in
Thai it is everywhere; in Vietnamese it is also at spaces.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Codes, Hashes, Ints
from syntagma.core.jit import inline, kernel
from syntagma.core.machine import bit_length
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.pipeline.tidy import ALWAYS, JOINTS, NEVER, Tidy
from syntagma.text.characters import CONNECTOR, DIGIT, KINDS, UNSPACED, Characters, Kinds
from syntagma.text.features import form_of, pair, shape_of
from syntagma.text.ranker import Choices, Ranker

_JOIN, _SPLIT, _ASK = range(3)
_REACH = 24  # how far features look along a run of characters with no space
_AT_ONCE = 1 << 10  # places whose features are held at one time
_BLANK, _LF = b" \n"
_IS_BLANK = np.isin(np.arange(_BLANK + 2), (_BLANK, _LF))
_SIGN_BITS = np.zeros(128, np.int64)  # a bit for each sign that addresses and numbers hold
_SIGN_BITS[list(b"/@:.-_,")] = 1 << np.arange(7)

# Stretches of text, as (from, to) relative to the place in question.
_NEAR = {1: 3, 2: 3, 3: 4, 4: 4, 5: 5}  # n-grams of each length lie within this distance
_GRAMS = [(i, i + n) for n, far in _NEAR.items() for i in range(-far, far - n + 1)]
_GRAMS += [(-3, 3), (-6, 0), (0, 6)]
_SHAPES = [(-1, 1), (-2, 1), (-1, 2), (-2, 2), (-1, 3), (-3, 1), (-3, 3), (-1, 4)]
_STRETCHES = np.array(_GRAMS + _SHAPES)
_FAR = int(np.abs(_STRETCHES).max())

# Where each group of a place's features begins, after its n-grams. `_features` describes them.
_SHAPED, _WHOLE = len(_GRAMS), len(_STRETCHES)
_BY_EDGES, _BY_SHAPE, _WIDTH = _WHOLE + 8, _WHOLE + 16, _WHOLE + 24


@dataclass(frozen=True, eq=False)
class Tokenizer:
    characters: Characters
    table: NDArray[np.uint8]  # for each joint: _JOIN, _SPLIT or _ASK
    ranker: Ranker

    @staticmethod
    def train(text: Tidy, starts: Ints, characters: Characters, rng: np.random.Generator) -> "Tokenizer":
        """Learn from a text whose tokens start at these offsets in the original."""
        is_start = np.isin(text.starts(slice(None)), starts)
        splits, joins = (np.bincount(text.joints[side], minlength=JOINTS) for side in (is_start, ~is_start))
        table = _defaults()
        seen = splits + joins >= 10
        table[seen] = np.where(splits > joins, _SPLIT, _JOIN)[seen]
        table[np.minimum(splits, joins) > np.maximum((splits + joins) / 400, 2)] = _ASK
        table[NEVER], table[ALWAYS] = _JOIN, _SPLIT
        places = np.flatnonzero(table[text.joints] == _ASK)
        features = _features_at(places, text, characters)
        correct = np.stack([~is_start[places], is_start[places]], axis=1).ravel()
        return Tokenizer(characters, table, Ranker.train(Choices.among(2, features), correct, rng))

    def __call__(self, text: Tidy) -> Strings:
        """Return the tokens, as spans of the tidy text."""
        decisions = self.table.take(text.joints)
        places = (decisions == _ASK).nonzero()[0]
        for i in range(0, len(places), _AT_ONCE):
            part = places[i : i + _AT_ONCE]
            decisions[part] = self.ranker.among(2, _features_at(part, text, self.characters))
        decisions[-1] = _SPLIT
        edges = decisions.view(np.bool_).nonzero()[0]
        stops = edges[1:]
        return Strings(text.codes, edges[:-1], stops - _IS_BLANK.take(text.codes[stops - 1], mode="clip"))

    def pack(self) -> dict[str, Array]:
        return {"table": self.table} | self.ranker.pack()

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Tokenizer":
        table = arrays["table"]
        require(table.shape == (JOINTS,) and table.dtype == np.uint8, "a table of joints")
        require((table[NEVER], table[ALWAYS]) == (_JOIN, _SPLIT), "tokens that keep to their paragraphs")
        return Tokenizer(characters, table, Ranker.unpack(arrays))


def _defaults() -> NDArray[np.uint8]:
    """Decide between kinds that the treebank hardly shows together: like ones join, and unlike ones split."""
    spaced, *sides = np.unravel_index(np.arange(NEVER), (2, KINDS, KINDS))
    plain = np.array(sides) % UNSPACED
    wordlike = (plain <= DIGIT) | (plain == CONNECTOR)
    before, after = np.where(wordlike, sides - plain, sides)
    table = np.full(JOINTS, _SPLIT, np.uint8)
    table[:NEVER][(before == after) & (spaced == 0)] = _JOIN
    return table


def _features_at(places: Ints, text: Tidy, characters: Characters) -> Hashes:
    features = np.empty((len(places), _WIDTH), np.uint64)
    _features(text.codes, text.joints, places, characters.kind, characters.fold, features)
    return features


@inline
def _run_start(codes: Codes, place: int) -> int:
    while codes[place - 1] != _BLANK and codes[place - 1] != _LF:
        place -= 1
    return place


@kernel
def _features(codes: Codes, joints: Ints, places: Ints, kind: Kinds, fold: Codes, out: Hashes) -> None:
    """Make the features of places in a text, given in order. None looks beyond its paragraph.

    A run is a stretch with no space in it. How it begins and ends, and which signs it holds, tell an
    address from words that punctuation joins. After the n-grams and shapes around a place come:

    _WHOLE     its run's two ends; four signs, each with the run's size; all the signs; its joint
    _BY_EDGES  each of those, paired with how near the place is to the run's ends
    _BY_SHAPE  forms and shapes of parts of the run, each paired with the shape at the place
    """
    opening = end = signs = 0
    for p in range(len(places)):
        place, row = places[p], out[p]
        if place > end:  # in a new run
            opening = end = _run_start(codes, place)
            signs = 0
            while codes[end] != _BLANK and codes[end] != _LF:
                signs |= _SIGN_BITS[codes[end]] if codes[end] < len(_SIGN_BITS) else 0
                end += 1
        start = opening if opening < place else _run_start(codes, place - 1)  # here two runs count as one
        first, stop = place - 1, place + 1
        while first > place - _FAR and codes[first] != _LF:
            first -= 1
        while stop < place + _FAR and codes[stop - 1] != _LF:
            stop += 1

        for f in range(_WHOLE):
            a, b = max(place + _STRETCHES[f, 0], first), min(place + _STRETCHES[f, 1], stop)
            row[f] = form_of(codes, a, b, fold) if f < _SHAPED else shape_of(codes, a, b, kind, fold)
        left, right = max(start, place - _REACH), min(end, place + _REACH)
        # The run before the place, after it, around it, at its start and at its end.
        starts = left, place, left, start, max(end - 4, start)
        ends = place, right, right, min(start + 4, end), end
        for f in range(5):
            row[_BY_SHAPE + f] = form_of(codes, starts[f], ends[f], fold)
            if f < 3:
                row[_BY_SHAPE + 5 + f] = shape_of(codes, starts[f], ends[f], kind, fold)
        row[_WHOLE], row[_WHOLE + 1] = row[_BY_SHAPE + 3], row[_BY_SHAPE + 4]
        for f in range(4):
            row[_WHOLE + 2 + f] = (signs >> f & 1) + 2 * bit_length(np.uint64(end - start))
        row[_WHOLE + 6], row[_WHOLE + 7] = signs, joints[place]
        edges = 3 * min(place - start, 2) + min(end - place, 3)
        for f in range(8):
            row[_BY_EDGES + f] = pair(row[_WHOLE + f], edges)
            row[_BY_SHAPE + f] = pair(row[_BY_SHAPE + f], row[_SHAPED])
        for f in range(_WIDTH):
            row[f] += np.uint64(f) * np.uint64(0x2545F4914F6CDD1D)
