"""Linear interpolation of n-gram models, with weights fitted on held-out text.

>>> owls, ferns = NgramModel.train(["owls hunt mice"]), NgramModel.train(["ferns like shade"])
>>> mixture = Mixture.train([owls, ferns], ["owls hunt", "owls hunt mice", "ferns like shade"])
>>> [round(weight, 2) for weight in mixture.weights]
[0.57, 0.43]
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from syntagma.core.arrays import Array, Doubles
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.model import nest, part_of
from syntagma.core.threads import map_in_order
from syntagma.lm.language_model import LanguageModel
from syntagma.lm.lookup import GAP, START, UNKNOWN, Lengths
from syntagma.lm.model import NgramModel
from syntagma.lm.text import Block, blocks_of
from syntagma.lm.tokens import Source, Tokens, inverse
from syntagma.text.numbering import LINES, Ids, Numbering

if TYPE_CHECKING:
    from syntagma.working.model import Working

_LEAST_WEIGHT = 1e-6  # of a fitted model, whose own words would otherwise become impossible
_MOST_STEPS, _TOLERANCE = 1000, 1e-7


class Mixture(LanguageModel):
    """A weighted sum of models, over all their words. Each gives 0 to a word that only the others know."""

    kind = "mixture"

    def __init__(self, models: Sequence[NgramModel], weights: Sequence[float] | None = None) -> None:
        """Mix by these weights, rescaled to sum to 1, or else equally."""
        if not models or not all(isinstance(model, NgramModel) for model in models):
            raise SyntagmaError("only n-gram models can be mixed. Give trained ones, or ARPA files.")
        if len({(model.characters, model.start, model.end) for model in models}) > 1:
            raise SyntagmaError(
                "the models differ in their kind of token, or in <s> or </s>. Train them alike."
            )
        weights = [1.0] * len(models) if weights is None else list(map(float, weights))
        if len(weights) != len(models) or not all(0 < weight < math.inf for weight in weights):
            raise OptionError(f"{weights} cannot weigh {len(models)} models. Give a number above 0 for each.")
        total = 1.0 if math.isclose(sum(weights), 1) else sum(weights)  # saved weights stay as they are
        self.models, self.weights = list(models), [weight / total for weight in weights]
        self.order, self.start, self.end = (
            max(model.order for model in models),
            models[0].start,
            models[0].end,
        )
        numbering = Numbering()
        streams = [numbering.add(model.tokens.numbering.spelling.tobytes(), LINES) for model in models]
        self.tokens = Tokens(numbering, models[0].characters, all(model.tokens.composes for model in models))
        self._shared_ids = [stream[::2] for stream in streams]  # a break follows each word
        self._own_ids = [np.append(inverse(ids, len(numbering)), np.int32(GAP)) for ids in self._shared_ids]

    @classmethod
    def train(cls, models: Sequence[NgramModel], dev: Source, *, threads: int | None = None) -> Self:
        """Find, by expectation-maximisation, the weights that make a file or some sentences likeliest."""
        mixture = cls(models)

        def probabilities(block: Block) -> Doubles:
            tokens = mixture._framed(block.data)
            logs = mixture.predict_each(tokens)[0][:, (tokens != GAP) & (tokens != START)]
            logs = logs[:, np.isfinite(logs).any(axis=0)]
            return np.asarray(10 ** (logs - logs.max(axis=0)))  # a token's scale does not move the weights

        table = np.hstack([np.zeros((len(models), 0)), *map_in_order(probabilities, blocks_of(dev), threads)])
        if not table.size:
            raise SyntagmaError(
                "there is no text to fit the weights on. Give sentences that the models allow."
            )
        weights = np.array(mixture.weights)
        for _ in range(_MOST_STEPS):
            gains = table @ (1 / (weights @ table)) / table.shape[1]
            weights = np.maximum(weights * gains, _LEAST_WEIGHT)
            if gains.max() - 1 < _TOLERANCE:  # a bound on the log likelihood that a token could still gain
                break
        mixture.weights = np.round(weights / weights.sum(), 12).tolist()
        return mixture

    def predict_each(self, tokens: Ids) -> tuple[Doubles, Lengths]:
        """Return `predict` with a row for each model."""
        shape = len(self.models), len(tokens)
        logs, lengths = np.empty(shape), np.empty(shape, np.int8)
        for row, (model, own_ids) in enumerate(zip(self.models, self._own_ids, strict=True)):
            own = own_ids[tokens]
            logs[row], lengths[row] = model.predict(own)
            logs[row, (own == UNKNOWN) & (tokens != UNKNOWN)] = -np.inf
        return logs, lengths

    def predict(self, tokens: Ids) -> tuple[Doubles, Lengths]:
        logs, lengths = self.predict_each(tokens)
        with np.errstate(divide="ignore"):
            mixed = np.log10(sum(map(np.multiply, self.weights, np.exp(logs * math.log(10)))))
        return np.where((tokens == GAP) | (tokens == START), 0, mixed), lengths.max(axis=0)

    def spread(self, history: Ids, out: Array) -> None:
        out[:] = 0
        parts = zip(self.models, self.weights, self._own_ids, self._shared_ids, strict=True)
        for model, weight, own_ids, shared_ids in parts:
            model.spread(own_ids[history], own := np.empty(len(shared_ids), out.dtype))
            out[shared_ids] += weight * own

    def _explain(self, tokens: Ids, names: list[str]) -> "Working":
        from syntagma.lm.working import explain_mixture

        return explain_mixture(self, tokens, names)

    def describe(self) -> dict[str, Any]:
        parts = zip(self.models, self.weights, strict=True)
        models = {
            str(number): {"weight": weight, "order": model.order, "vocabulary": len(model.tokens)}
            for number, (model, weight) in enumerate(parts, 1)
        }
        return super().describe() | {"models": models}

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings, arrays = zip(*(model.pack() for model in self.models), strict=True)
        parts = {f"model{number}": part for number, part in enumerate(arrays)}
        return {"models": list(settings), "weights": self.weights}, nest(**parts)

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        parts = enumerate(settings["models"])
        return cls(
            [NgramModel.unpack(part, part_of(arrays, f"model{n}")) for n, part in parts], settings["weights"]
        )
