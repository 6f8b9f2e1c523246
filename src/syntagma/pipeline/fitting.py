"""Fit the pipeline's networks to gold words, and export them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from syntagma.core.arrays import Doubles, Hashes, Ints, lengths_of, neighbours_in_group, offsets_of, ranges
from syntagma.core.vocabulary import Vocabulary
from syntagma.neural.export import export
from syntagma.neural.layout import batches_of_one_length, distances_within, edges_of
from syntagma.neural.optimiser import optimise
from syntagma.neural.runner import Graph
from syntagma.pipeline.analyser import Analyser
from syntagma.pipeline.embeddings import TEMPLATES, Embeddings, rows_of
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.networks import IGNORED, Labeller, Network, SplitterNetwork, WordVectors
from syntagma.pipeline.splitter import PARAGRAPH, SPACED, TIGHT, splitter_inputs

_MOST_FEATURES = 50_000
_SAMPLE = 20_000  # words on which the ranges of activations are measured


@dataclass(frozen=True)
class Recipe:
    """The settings of training."""

    epochs: int
    batch: int  # words
    dropout: float
    forget: float  # the chance that even a common feature is taken as unknown
    rate: float = 0.04
    decay: float = 0.1
    fewest: int = 2
    alpha: float = 0.5
    blocks: int = 5
    hidden: int = 0


class Features:
    """The rows of the training words among the embeddings."""

    def __init__(self, features: Hashes, recipe: Recipe) -> None:
        keys, counts = np.unique(features, return_counts=True)
        kept = np.argsort(-counts, kind="stable")[: min((counts >= recipe.fewest).sum(), _MOST_FEATURES)]
        self.vocabulary = Vocabulary(keys[kept])
        self.rows = rows_of(self.vocabulary, features)
        chance: Doubles = recipe.forget + (1 - recipe.forget) * recipe.alpha / (recipe.alpha + counts[kept])
        self.chance = np.append(np.zeros(len(TEMPLATES)), chance)

    def noisy(self, words: Ints, rng: np.random.Generator) -> Ints:
        """Return these words' rows with some features, and mostly rare ones, taken as unknown."""
        rows = self.rows[words]
        return np.where(rng.random(rows.shape) < self.chance[rows], np.arange(len(TEMPLATES)), rows)


def fit_analyser(
    features: Features,
    offsets: Ints,
    targets: Ints,
    labels: Labels,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Embeddings, Analyser]:
    """`targets` is (4, words): tag, position of the head (its own for the root), relation and entity tag."""
    vectors, network = (
        WordVectors(len(features.chance)),
        Network(labels, recipe.dropout, recipe.blocks, recipe.hidden),
    )
    labeller, lengths = Labeller(len(labels.relations), network.encoder.dropout), lengths_of(offsets)

    def loss(sentences: Ints) -> Tensor:
        length, sizes = int(lengths[sentences].max()), lengths[sentences, None]
        position, first_row = np.arange(length), np.arange(len(sentences))[:, None] * length
        is_word = position < sizes
        words = (offsets[sentences, None] + np.minimum(position, sizes - 1)).ravel()
        # Each sentence's padding is a group of its own, so no word has it for a neighbour.
        neighbours = neighbours_in_group(offsets_of(np.hstack([sizes, length - sizes]).ravel()))
        padding = np.where(is_word, np.float32(0), np.float32(-np.inf))
        layout = map(torch.tensor, (edges_of(neighbours), neighbours, distances_within(length), padding))
        wanted = np.where(is_word.ravel(), targets[:, words], IGNORED)
        head_rows = (first_row + wanted[1].reshape(-1, length).clip(0)).ravel()
        inputs = (vectors(torch.tensor(features.noisy(words, rng))), *layout)
        return network.loss(labeller, inputs, torch.tensor(head_rows), torch.tensor(wanted)) / recipe.batch

    batches = [batch for _ in range(recipe.epochs) for batch in _similar_lengths(lengths, recipe.batch, rng)]
    optimise(
        nn.ModuleList([vectors, network, labeller]),
        batches,
        loss,
        recipe.rate,
        recipe.decay,
        "Tags and trees",
        progress,
    )
    embeddings = Embeddings.quantise(features.vocabulary, vectors.table.weight.detach().numpy())
    return embeddings, _export_analyser(
        network, labeller, labels, embeddings, features, offsets, targets[1], rng
    )


def _similar_lengths(lengths: Ints, words: int, rng: np.random.Generator) -> list[Ints]:
    """Return one epoch's batches of sentences, in random order."""
    order = np.argsort(lengths * rng.lognormal(0, 0.03, len(lengths)))
    batches = np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // words)) + 1)
    return [batches[i] for i in rng.permutation(len(batches))]


@torch.no_grad()
def _export_analyser(
    network: Network,
    labeller: Labeller,
    labels: Labels,
    embeddings: Embeddings,
    features: Features,
    offsets: Ints,
    heads: Ints,
    rng: np.random.Generator,
) -> Analyser:
    batches = batches_of_one_length(offsets, 256)
    chosen = [batches[i] for i in rng.permutation(len(batches))[: _SAMPLE // 256]]
    samples, halves = [], []
    for batch in [np.zeros((2, 3), np.int64), *chosen]:
        words, length = batch.ravel(), batch.shape[1]
        neighbours = neighbours_in_group(np.arange(0, len(words) + 1, length))
        inputs = embeddings(features.rows[words]), edges_of(neighbours), neighbours, distances_within(length)
        samples.append(tuple(map(torch.tensor, inputs)))
        *_, as_dependent, as_head = network(*samples[-1])
        head_rows = np.arange(len(words)) // length * length + heads[words].clip(0, length - 1)
        halves.append((as_dependent.clone(), as_head[head_rows]))
    return Analyser(labels, export(network, samples, (1, 1, 1, 2)), export(labeller, halves, (1, 1)))


def fit_splitter(
    features: Features,
    embeddings: Embeddings,
    offsets: Ints,
    gaps: Ints,
    syntax: Ints,
    rng: np.random.Generator,
    progress: bool,
    epochs=15,
    dropout=0.1,
    aux=0.1,
    rate=0.02,
    decay=0.1,
    merge=0.2,
    shuffle=0.5,
    batch=1024,
    raw=False,
) -> Graph:
    """Train on running text, over fixed embeddings. `syntax` is any label of each word that reflects its role."""
    network = SplitterNetwork(int(syntax.max()) + 1, dropout)
    lengths, text = lengths_of(offsets), {}

    def running_text(epoch: int) -> tuple[Ints, Ints, Ints]:
        """Return one epoch's words, their gaps, and which of them end a sentence."""
        if epoch not in text:
            order = rng.permutation(len(lengths)) if rng.random() < shuffle else np.arange(len(lengths))
            words, last = ranges(offsets[order], offsets[order + 1]), lengths[order].cumsum() - 1
            after, ends = gaps[words], np.zeros(len(words), np.int64)
            after[last], ends[last] = _varied(after[last], rng, merge), 1
            ends[after >= PARAGRAPH] = (
                IGNORED  # the end of a paragraph or the inside of a token leaves no choice
            )
            text.clear()
            text[epoch] = words, after, ends
        return text[epoch]

    def inputs(words: Ints, after: Ints) -> tuple[Tensor, ...]:
        return tuple(map(torch.tensor, (embeddings(features.noisy(words, rng)), *splitter_inputs(after))))

    def loss(step: tuple[int, int]) -> Tensor:
        epoch, start = step
        words, after, ends = (array[start : start + batch] for array in running_text(epoch))
        return (
            network.loss(inputs(words, after), torch.tensor(ends), torch.tensor(syntax[words]), aux) / batch
        )

    steps = [
        (epoch, start) for epoch in range(epochs) for start in rng.permutation(range(0, offsets[-1], batch))
    ]
    optimise(network, steps, loss, rate, decay, "Sentences", progress)
    if raw:
        return network
    words, after, _ = running_text(epochs - 1)
    return export(network, [inputs(np.resize(words, _SAMPLE), np.resize(after, _SAMPLE))], (1, 1, 1))


def _varied(gaps: Ints, rng: np.random.Generator, merge) -> Ints:
    """Vary what follows sentences, since users' paragraphs and spacing are not the treebank's."""
    chance = rng.random(len(gaps))
    spaced = ((gaps == PARAGRAPH) & (chance < merge)) | ((gaps == TIGHT) & (chance < 0.5))
    return np.where(chance > 0.95, PARAGRAPH, np.where(spaced, SPACED, gaps))
