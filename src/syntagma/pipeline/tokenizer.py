"""Find where tokens start, in any script.

Between two kinds of character that the treebank always or never separates, a table decides.
Elsewhere a linear model does, from the characters around. In English that is near punctuation; in
Thai it is everywhere; in Vietnamese it is also at spaces.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Bools, Codes, Hashes, Ints
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.pipeline.tidy import ALWAYS, JOINTS, NEVER, Tidy
from syntagma.text.characters import CONNECTOR, DIGIT, KINDS, UNSPACED, Characters
from syntagma.text.features import FORM, SHAPE, combine, describe
from syntagma.text.ranker import Choices, Ranker

_JOIN, _SPLIT, _ASK = range(3)
_REACH = 24  # how far features look along a run of characters with no space
_AT_ONCE = 1 << 12  # places whose features are held at one time
_SIGN_BITS = np.zeros(129, np.uint8)  # a bit for each sign that addresses and numbers hold
_SIGN_BITS[list(b"/@:.-_,")] = 1 << np.arange(7)

# Stretches of text, as (from, to) relative to the place in question.
_NEAR = {1: 3, 2: 3, 3: 4, 4: 4, 5: 5}  # n-grams of each length lie within this distance
_GRAMS = np.array([(i, i + n) for n, far in _NEAR.items() for i in range(-far, far - n + 1)])
_GRAMS = np.vstack([_GRAMS, (-3, 3), (-6, 0), (0, 6)])
_SHAPES = np.array([(-1, 1), (-2, 1), (-1, 2), (-2, 2), (-1, 3), (-3, 1), (-3, 3), (-1, 4)])


@dataclass(frozen=True, eq=False)
class Tokenizer:
    characters: Characters
    table: NDArray[np.uint8]  # for each joint: _JOIN, _SPLIT or _ASK
    ranker: Ranker

    @staticmethod
    def train(text: Tidy, starts: Ints, characters: Characters, rng: np.random.Generator) -> "Tokenizer":
        """Learn from a text whose tokens start at these offsets in the original."""
        is_start = np.isin(text.starts, starts)
        splits, joins = (np.bincount(text.joints[side], minlength=JOINTS) for side in (is_start, ~is_start))
        table = _defaults()
        seen = splits + joins >= 10
        table[seen] = np.where(splits > joins, _SPLIT, _JOIN)[seen]
        table[np.minimum(splits, joins) > np.maximum((splits + joins) / 400, 2)] = _ASK
        table[NEVER], table[ALWAYS] = _JOIN, _SPLIT
        places = np.flatnonzero(table[text.joints] == _ASK)
        context = _Context(text, characters)
        features = np.concatenate([context.features(part) for part in np.array_split(places, 64)])
        correct = np.stack([~is_start[places], is_start[places]], axis=1).ravel()
        return Tokenizer(characters, table, Ranker.train(Choices.among(2, features), correct, rng))

    def __call__(self, text: Tidy) -> Strings:
        """Return the tokens, as spans of the tidy text."""
        decisions = self.table[text.joints]
        places = (decisions == _ASK).nonzero()[0]
        if len(places):
            context = _Context(text, self.characters)
            for i in range(0, len(places), _AT_ONCE):
                part = places[i : i + _AT_ONCE]
                decisions[part] = self.ranker.choose(Choices.among(2, context.features(part)))
        decisions[-1] = _SPLIT
        edges = decisions.nonzero()[0]
        return Strings(text.codes, edges[:-1], edges[1:] - _is_blank(text.codes[edges[1:] - 1]))

    def pack(self) -> dict[str, Array]:
        return {"table": self.table} | self.ranker.pack()

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Tokenizer":
        table = arrays["table"]
        require(
            table.shape == (JOINTS,) and (table[NEVER], table[ALWAYS]) == (_JOIN, _SPLIT), "a table of joints"
        )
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


class _Context:
    """Makes the features of places in a text. None looks beyond its paragraph.

    A run is a stretch with no space in it. How it begins and ends, and which signs it holds, tell an
    address from words that punctuation joins.
    """

    def __init__(self, text: Tidy, characters: Characters) -> None:
        self.text, self.characters = text, characters
        codes = text.codes
        self.breaks, self.blanks = (codes == ord("\n")).nonzero()[0], _is_blank(codes).nonzero()[0]
        self.signs = np.bitwise_or.reduceat(_SIGN_BITS.take(codes, mode="clip"), self.blanks)

    def features(self, places: Ints) -> Hashes:
        run = self.blanks.searchsorted(places)
        start = (
            self.blanks[self.blanks.searchsorted(places - 1) - 1] + 1
        )  # after a space, two runs count as one
        end = self.blanks[run]
        left, right = np.maximum(start, places - _REACH), np.minimum(end, places + _REACH)
        # The run before the place, after it, around it, at its start and at its end.
        starts = np.column_stack([left, places, left, start, np.maximum(end - 4, start)])
        ends = np.column_stack([places, right, right, np.minimum(start + 4, end), end])
        runs, run_shapes = self._hashed(starts, ends, FORM), self._hashed(starts[:, :3], ends[:, :3], SHAPE)
        grams, shapes = self._near(places, _GRAMS, FORM), self._near(places, _SHAPES, SHAPE)

        signs, size = self.signs[run - 1, None], np.frexp(end - start)[1][:, None]
        numbers = np.hstack([(signs >> np.arange(4) & 1) + 2 * size, signs, self.text.joints[places, None]])
        whole = np.hstack([runs[:, 3:], numbers.astype(np.uint64)])
        edges = 3 * np.minimum(places - start, 2) + np.minimum(end - places, 3)  # how near the run's ends are
        paired = combine(whole, edges[:, None]), combine(np.hstack([runs, run_shapes]), shapes[:, :1])
        features: Hashes = np.hstack([grams, shapes, whole, *paired])
        return features + np.arange(features.shape[1], dtype=np.uint64) * np.uint64(0x2545F4914F6CDD1D)

    def _near(self, places: Ints, stretches: Ints, template: tuple[int, int]) -> Hashes:
        paragraph = self.breaks.searchsorted(places)
        starts = np.maximum(places[:, None] + stretches[:, 0], self.breaks[paragraph - 1, None])
        ends = np.minimum(places[:, None] + stretches[:, 1], self.breaks[paragraph, None] + 1)
        return self._hashed(starts, ends, template)

    def _hashed(self, starts: Ints, ends: Ints, template: tuple[int, int]) -> Hashes:
        spans = Strings(self.text.codes, starts.ravel(), ends.ravel())
        return describe(spans, template, self.characters).reshape(starts.shape)


def _is_blank(codes: Codes) -> Bools:
    blank: Bools = (codes == ord(" ")) | (codes == ord("\n"))
    return blank
