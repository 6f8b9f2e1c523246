"""Find where tokens start, in any script.

Between two kinds of character that the treebank always or never separates, a table decides.
Elsewhere a linear model does, from the characters around. In English that is near punctuation; in
Thai it is everywhere; in Vietnamese it is also at spaces.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from syntagma.core.arrays import Array, Hashes, Ints
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.pipeline.tidy import ALWAYS, JOINTS, NEVER, Tidy
from syntagma.text.characters import DIGIT, KINDS, UNSPACED, Characters
from syntagma.text.features import FORM, SHAPE, combine, describe
from syntagma.text.ranker import Choices, Ranker

_JOIN, _SPLIT, _ASK = range(3)
_RUN = 40  # how far features look along a run of characters with no space
_AT_ONCE = 1 << 12  # places whose features are held at one time

# Stretches of text, as (from, to) relative to the place in question.
_GRAMS = np.array(
    [
        (i, i + n)
        for n, reach in ((1, 3), (2, 3), (3, 4), (4, 4), (5, 5))
        for i in range(-reach, reach - n + 1)
    ]
    + [(-3, 3), (-6, 0), (0, 6)]
)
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
        return Strings(
            text.codes,
            edges[:-1],
            edges[1:] - (text.codes[edges[1:] - 1] == ord(" ")) - (text.codes[edges[1:] - 1] == ord("\n")),
        )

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
    """For kinds that the treebank hardly shows together: letters and digits stay together, as do like signs."""
    spaced, before, after = np.unravel_index(np.arange(NEVER), (2, KINDS, KINDS))
    alike = (before == after) | (
        (before % UNSPACED <= DIGIT) & (after % UNSPACED <= DIGIT) & (before // UNSPACED == after // UNSPACED)
    )
    return np.append(np.where(alike & (spaced == 0), _JOIN, _SPLIT), [_JOIN, _SPLIT]).astype(np.uint8)


class _Context:
    """Makes the features of places in a text. None looks beyond its paragraph."""

    def __init__(self, text: Tidy, characters: Characters) -> None:
        self.text, self.characters = text, characters
        self.breaks = (text.codes == ord("\n")).nonzero()[0]
        self.blanks = ((text.codes == ord(" ")) | (text.codes == ord("\n"))).nonzero()[0]

    def features(self, places: Ints) -> Hashes:
        paragraph, run = self.breaks.searchsorted(places), self.blanks.searchsorted(places - 1)
        low, high = self.breaks[paragraph - 1, None], self.breaks[paragraph, None] + 1
        # The run around the place; after a space, it is the runs on both sides.
        left = np.maximum(self.blanks[run - 1] + 1, places - _RUN)
        right = np.minimum(self.blanks[self.blanks.searchsorted(places)], places + _RUN)
        runs = np.array([left, places, left, places + 1, left, np.maximum(right - 4, left)]).T
        run_ends = np.array([places, right, right, right, np.minimum(left + 4, right), right]).T

        def hashed(stretches: Ints, template: tuple[int, int], runs_used: int) -> Hashes:
            starts = np.hstack([np.maximum(places[:, None] + stretches[:, 0], low), runs[:, :runs_used]])
            ends = np.hstack([np.minimum(places[:, None] + stretches[:, 1], high), run_ends[:, :runs_used]])
            spans = Strings(self.text.codes, starts.ravel(), ends.ravel())
            return describe(spans, template, self.characters).reshape(starts.shape)

        forms, shapes = hashed(_GRAMS, FORM, 6), hashed(_SHAPES, SHAPE, 3)
        joint = self.text.joints[places, None].astype(np.uint64)
        features = np.hstack(
            [forms[:, : len(_GRAMS)], shapes, joint, combine(forms[:, len(_GRAMS) :], shapes[:, :1])]
        )
        return features + np.arange(features.shape[1], dtype=np.uint64) * np.uint64(0x2545F4914F6CDD1D)
