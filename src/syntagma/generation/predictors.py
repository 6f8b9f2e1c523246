"""Whatever gives a next-token distribution, as a `Predictor`."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, offsets_of
from syntagma.core.errors import SyntagmaError
from syntagma.decode.exact import log
from syntagma.decode.predictor import NOTHING, Predictor
from syntagma.text.spaces import split_words

History = tuple[str, ...]


def is_network(model: Any) -> bool:
    """A network has large states, and spreads even one of them over its threads."""
    return getattr(model, "kind", None) == "causal"


def predictor_of(model: Any, threads: int | None = None) -> tuple[Predictor[Any], int | None]:
    """Return a model's or a function's predictor, and how many threads should call it at once."""
    if is_network(model):
        return model.predictor(threads), 1
    if hasattr(model, "predictor"):
        return model.predictor(), threads
    if callable(model) and not hasattr(model, "kind"):
        return FunctionPredictor(model), 1
    raise SyntagmaError(
        f"a {getattr(model, 'kind', type(model).__name__)} does not predict the next token. Give a language "
        "model, or a function from the words so far to the probabilities of the next; an HMM has `sample`."
    )


def next_tokens(predictor: Predictor[Any], states: Any, *, may_end: bool = True) -> Array:
    """Return each row's distribution, with 0 for the tokens that must not be written."""
    probabilities = predictor.distributions(states)
    probabilities[:, predictor.unwritten] = 0
    if not may_end and predictor.end != NOTHING:
        probabilities[:, predictor.end] = 0
    return probabilities


class FunctionPredictor:
    """Asks a function of the words so far for each next word's probability; `</s>` ends the text.

    Words are numbered as they are met.
    """

    end = 0
    unwritten = np.zeros(0, np.int64)

    def __init__(self, function: Callable[[History], Mapping[str, Any]]) -> None:
        self._function, self._ids, self._words = function, {"</s>": 0}, ["</s>"]
        self.size = 1

    def _number(self, words: Sequence[str]) -> list[int]:
        for word in words:
            if word not in self._ids:
                self._ids[word] = self.size
                self._words.append(word)
                self.size += 1
        return [self._ids[word] for word in words]

    def encode(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        rows = [self._number(split_words(text)) for text in texts]
        return np.array([token for row in rows for token in row], np.int64), offsets_of(list(map(len, rows)))

    def decode(self, tokens: Ints) -> str:
        return " ".join(self._words[token] for token in tokens)

    def begin(self, prompt: Ints) -> list[History]:
        return [tuple(self._words[token] for token in prompt)]

    def advance(self, states: list[History], rows: Ints, tokens: Ints) -> list[History]:
        pairs = zip(rows, tokens, strict=True)
        return [states[row] + (self._words[token],) * int(token != NOTHING) for row, token in pairs]

    def distributions(self, states: list[History]) -> Array:
        answers = [self._function(history) for history in states]
        tokens = [self._number(list(answer)) for answer in answers]
        probabilities = np.zeros((len(states), self.size))
        for row, answer in enumerate(answers):
            probabilities[row, tokens[row]] = list(answer.values())
        if not ((probabilities >= 0) & (probabilities <= 1)).all():
            raise SyntagmaError("the function gave a number that is no probability. Give them from 0 to 1.")
        return probabilities

    def log_next(self, states: list[History], rows: Ints, tokens: Ints) -> Doubles:
        return log(self.distributions(states)[rows, tokens])

    def fractions(self, states: list[History], tokens: Ints) -> Sequence[Fraction] | None:
        answer = self._function(states[0])
        values = [answer.get(self._words[token], 0) for token in tokens]
        return None if any(isinstance(value, float) for value in values) else list(map(Fraction, values))
