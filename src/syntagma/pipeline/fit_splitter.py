"""Train the network that finds sentences, on running text over fixed embeddings."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from syntagma.core.arrays import Ints, lengths_of, ranges
from syntagma.core.checkpoints import Stage
from syntagma.neural.embeddings import Embeddings
from syntagma.neural.export import export
from syntagma.neural.optimiser import optimise
from syntagma.pipeline.examples import Examples
from syntagma.pipeline.lessons import RELATION, with_ends
from syntagma.pipeline.networks import SplitterNetwork, summed_loss
from syntagma.pipeline.recipe import Recipe
from syntagma.pipeline.splitter import Splitter, splitter_inputs

_SAMPLE = 20_000  # words on which ranges are measured for export


def fit_splitter(
    examples: Examples,
    epoch: Ints,
    embeddings: Embeddings,
    recipe: Recipe,
    stage: Stage,
    rng: np.random.Generator,
    progress: bool,
) -> Splitter:
    """Train on the examples, of which `epoch` lists the sentences in the order of their text."""
    lessons, seed = examples.lessons, int(rng.integers(1 << 62))
    offsets, relations = lessons.offsets, (lessons.targets[RELATION] + 1).clip(0)
    network = SplitterNetwork(int(relations.max()) + 1, recipe.dropout)

    @lru_cache(1)
    def running_text(number: int) -> tuple[Ints, Ints, Ints]:
        """Return an epoch's words, their gaps, and which end a sentence. Odd epochs shuffle the sentences."""
        own = np.random.default_rng([seed, number])  # a resumed run comes here at another step
        order = own.permutation(epoch) if number % 2 else epoch
        words, last = ranges(offsets[order], offsets[order + 1]), lengths_of(offsets)[order].cumsum() - 1
        return words, *with_ends(lessons.gaps[words], last, own)

    def inputs(words: Ints, after: Ints) -> tuple[Tensor, ...]:
        vectors = embeddings(examples.noisy_rows(words, recipe.forget, rng))
        return tuple(map(torch.tensor, (vectors, *splitter_inputs(after))))

    def loss(step: tuple[int, int]) -> Tensor:
        number, start = step
        words, after, ends = (array[start : start + recipe.batch] for array in running_text(number))
        x = network.encode(*inputs(words, after))
        grammar = summed_loss(network.relations(x), torch.tensor(relations[words]))
        return (summed_loss(network.ends(x), torch.tensor(ends)) + 0.1 * grammar) / recipe.batch

    starts = np.arange(0, lengths_of(offsets)[epoch].sum(), recipe.batch)
    steps = [(number, start) for number in range(recipe.epochs) for start in rng.permutation(starts)]
    optimise(network, steps, loss, recipe.rate, recipe.decay, "Sentences", progress, resume=(stage, rng))
    words, after, _ = running_text(0)
    return Splitter(
        export(network, [inputs(np.resize(words, _SAMPLE), np.resize(after, _SAMPLE))], (1, 1, 1))
    )
