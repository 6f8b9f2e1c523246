"""Train the network that finds sentences, on running text over fixed embeddings."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from syntagma.core.arrays import Ints, lengths_of, ranges
from syntagma.neural.embeddings import Embeddings
from syntagma.neural.export import export
from syntagma.neural.optimiser import optimise
from syntagma.pipeline.examples import IGNORED, RELATION, Examples
from syntagma.pipeline.fit_analyser import Recipe, summed_loss
from syntagma.pipeline.networks import SplitterNetwork
from syntagma.pipeline.splitter import PARAGRAPH, SPACED, TIGHT, Splitter, splitter_inputs

_SAMPLE = 20_000  # words on which ranges are measured for export


def fit_splitter(
    examples: Examples,
    gaps: Ints,
    embeddings: Embeddings,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: bool,
) -> Splitter:
    """Train on the first examples: those words, whole sentences, that have `gaps`."""
    offsets, relations = (
        examples.offsets[examples.offsets <= len(gaps)],
        (examples.targets[RELATION] + 1).clip(0),
    )
    network = SplitterNetwork(int(relations.max()) + 1, recipe.dropout)

    @lru_cache(1)
    def running_text(epoch: int) -> tuple[Ints, Ints, Ints]:
        """Return an epoch's words, their gaps, and which end a sentence. Odd epochs shuffle the sentences."""
        order = rng.permutation(len(offsets) - 1) if epoch % 2 else np.arange(len(offsets) - 1)
        words, last = ranges(offsets[order], offsets[order + 1]), lengths_of(offsets)[order].cumsum() - 1
        after, ends = gaps[words], np.zeros(len(words), np.int64)
        after[last], ends[last] = vary_gaps(after[last], rng), 1
        ends[after >= PARAGRAPH] = IGNORED  # a paragraph's end or a token's inside leaves no choice
        return words, after, ends

    def inputs(words: Ints, after: Ints) -> tuple[Tensor, ...]:
        vectors = embeddings(examples.noisy_rows(words, recipe.forget, rng))
        return tuple(map(torch.tensor, (vectors, *splitter_inputs(after))))

    def loss(step: tuple[int, int]) -> Tensor:
        epoch, start = step
        words, after, ends = (array[start : start + recipe.batch] for array in running_text(epoch))
        x = network.encode(*inputs(words, after))
        grammar = summed_loss(network.relations(x), torch.tensor(relations[words]))
        return (summed_loss(network.ends(x), torch.tensor(ends)) + 0.1 * grammar) / recipe.batch

    starts = np.arange(0, len(gaps), recipe.batch)
    steps = [(epoch, start) for epoch in range(recipe.epochs) for start in rng.permutation(starts)]
    optimise(network, steps, loss, recipe.rate, recipe.decay, "Sentences", progress)
    words, after, _ = running_text(0)
    return Splitter(
        export(network, [inputs(np.resize(words, _SAMPLE), np.resize(after, _SAMPLE))], (1, 1, 1))
    )


def vary_gaps(gaps: Ints, rng: np.random.Generator) -> Ints:
    """Vary what follows sentences, since users' spacing and paragraphs are not the treebank's.

    Some treebanks mark no paragraphs, and some put no space after any sentence.
    """
    chance = rng.random(len(gaps))
    spaced = ((gaps == PARAGRAPH) & (chance < 0.2)) | ((gaps == TIGHT) & (chance < 0.5))
    return np.where(chance > 0.95, PARAGRAPH, np.where(spaced, SPACED, gaps))
