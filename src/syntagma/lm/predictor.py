"""A language model as generation and reranking see it: `decode.predictor.Predictor`."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, offsets_of
from syntagma.decode.predictor import NOTHING, Texts
from syntagma.lm.drawing import draw_texts
from syntagma.lm.lookup import END, GAP, START, UNKNOWN, frame
from syntagma.lm.tokens import lines_of
from syntagma.text.numbering import Ids

if TYPE_CHECKING:
    from syntagma.lm.language_model import LanguageModel
    from syntagma.lm.model import NgramModel


class NgramPredictor:
    """Its states are rows of the last `order - 1` tokens."""

    def __init__(self, model: "LanguageModel") -> None:
        self.model, self.size, self.end = model, len(model.tokens), END if model.end else NOTHING
        self.unwritten = np.array([UNKNOWN, START] + [END] * (not model.end))

    def encode(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        tokens = frame(self.model.tokens.stream(lines_of(texts), trim=False), True, True)
        is_word = (tokens != START) & (tokens != END)
        return tokens[is_word].astype(np.int64), offsets_of(is_word)[:-1][tokens == START]

    def decode(self, tokens: Ints) -> str:
        names = self.model.tokens.names
        return ("" if self.model.characters else " ").join([names[token] for token in tokens.tolist()])

    def begin(self, prompt: Ints) -> Ids:
        kept = self.model.order - 1
        tokens = [GAP] * kept + [START if self.model.start else GAP] + prompt.tolist()
        return np.array([tokens[len(tokens) - kept :]], np.int32)

    def advance(self, states: Ids, rows: Ints, tokens: Ints) -> Ids:
        longer = _followed(states[rows], tokens)
        return np.where((tokens == NOTHING)[:, None], longer[:, :-1], longer[:, 1:])

    def futures(self, states: Ids) -> Ids:
        """Tokens before the longest listed n-gram can never matter again, so each becomes one mark."""
        order = self.model.order
        _, lengths = self.model.predict(np.pad(states, ((0, 0), (1, 0)), constant_values=GAP).ravel())
        forgotten = np.arange(order - 1, 0, -1) > np.maximum(lengths[order - 1 :: order, None], 1)
        return np.where(forgotten & (states != GAP), GAP - 1, states)

    def distributions(self, states: Ids) -> Array:
        probabilities = np.empty((len(states), self.size), np.float32)
        for history, out in zip(states, probabilities, strict=True):
            self.model.spread(history, out)
        return probabilities

    def log_next(self, states: Ids, rows: Ints, tokens: Ints) -> Doubles:
        logs, _ = self.model.predict(_followed(states[rows], tokens).ravel())
        return np.where(
            tokens == START, -np.inf, logs[self.model.order - 1 :: self.model.order] * math.log(10)
        )

    def fractions(self, states: Ids, tokens: Ints) -> Sequence[Fraction] | None:
        return self.model.fractions(states[0], tokens.tolist())


class NgramDrawer(NgramPredictor):
    """The predictor of a single model, which can also sample from its trie."""

    model: "NgramModel"

    def draw(self, states: Ids, seed: int, texts: range, shortest: int, longest: int) -> Texts:
        """Return the texts that have these numbers, each continuing row 0."""
        model, lengths = self.model, (shortest if self.model.end else longest, longest)
        numbers = int(seed) % 2**63, texts.start, len(texts)
        return draw_texts(model.tables, model.running_totals, states[0], *numbers, lengths)


def _followed(histories: Ids, tokens: Ints) -> Ids:
    return np.column_stack([histories, tokens.astype(np.int32)])
