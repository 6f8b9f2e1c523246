"""Train a parser's network on the oracle's moves, and export it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from syntagma.core.arrays import Ints, ranges
from syntagma.core.checkpoints import Stage
from syntagma.neural.embeddings import TEMPLATES, Embeddings, frequent, rows_of
from syntagma.neural.export import export
from syntagma.neural.layers import WIDTH, Dense, Dropout, Encoder, Output, WordVectors
from syntagma.neural.layout import batches_of_one_length, layout_of, padded, shuffled_batches
from syntagma.neural.optimiser import optimise
from syntagma.neural.runner import Graph
from syntagma.parsing.examples import Examples
from syntagma.parsing.network import RELATIONS, WORDS
from syntagma.parsing.system import Views, choices, legal
from syntagma.text.characters import Characters
from syntagma.text.features import describe

_HIDDEN = 256
_BATCH = 1000  # words, unless that would make an epoch of under 50 steps
_RATE, _DECAY, _DROPOUT = 0.02, 0.04, 0.2
_FORGET = 0.1  # the least chance that a word's feature is taken as unknown; the rarer, the higher
_SAMPLES = 20  # batches on which ranges are measured for export


class Reader(nn.Module):
    """The encoder, with a layer of tags."""

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.edges, self.tags = nn.Parameter(0.1 * torch.randn(4, WIDTH)), Output(WIDTH, tags)
        self.encoder = Encoder(WIDTH, blocks=4, hidden=256, heads=4, head_width=16, dropout=_DROPOUT)

    def forward(
        self,
        vectors: Tensor,
        edges: Tensor,
        neighbours: Tensor,
        distances: Tensor,
        padding: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        states = self.encoder(
            vectors + functional.embedding(edges, self.edges), neighbours, distances, padding
        )
        return states, self.tags(states)


class Chooser(nn.Module):
    """One hidden layer over the states of a configuration's `WORDS`, and its `RELATIONS`."""

    def __init__(self, relations: int) -> None:
        super().__init__()
        self.hidden, self.dropout = Dense(len(WORDS) * WIDTH, _HIDDEN), Dropout(_DROPOUT)
        self.relations = nn.Parameter(torch.zeros(len(RELATIONS) * (relations + 1), _HIDDEN))
        self.starts = 1 + torch.arange(len(RELATIONS)) * (relations + 1)  # a missing relation is -1
        self.out = Output(_HIDDEN, 3 + 2 * relations)

    def forward(self, states: Tensor, relations: Tensor) -> Tensor:
        named = functional.embedding(relations + self.starts, self.relations).sum(1)
        x = self.hidden(states.flatten(1)) + named
        scores: Tensor = self.out(self.dropout(x.relu()))
        return scores


def fit(
    examples: Examples, epochs: int, rng: np.random.Generator, stage: Stage, progress: bool
) -> tuple[list[str], Characters, Embeddings, Graph, Graph]:
    """Learn tags and moves together, and return the fields of a `NetworkScorer`."""
    characters, (names, tags), count = Characters.current(), examples.tags.types(), len(examples.relations)
    features = describe(examples.forms, TEMPLATES, characters)
    vocabulary, size = frequent(features), min(_BATCH, 1 + len(tags) // 50)
    rows = rows_of(vocabulary, features)
    forget = _FORGET + 0.5 / np.bincount(rows.ravel())[rows]
    vectors = WordVectors(len(vocabulary) + len(TEMPLATES))
    reader, chooser = Reader(len(names)), Chooser(count)

    def loss(sentences: Ints) -> Tensor:
        words, is_word, layout = padded(examples.offsets, sentences)
        seen = np.where(rng.random(rows[words].shape) < forget[words], np.arange(len(TEMPLATES)), rows[words])
        states, tag_scores = reader(vectors(torch.tensor(seen)), *map(torch.tensor, layout))
        views, moves = _decisions(examples, sentences)
        (relation, kind), real = np.divmod(moves, 3), is_word.ravel()
        scores = chooser(*_inputs(states[real], words[real], views)).float()
        arcs = np.flatnonzero(kind)
        tasks = (
            (tag_scores[real], tags[words[real]]),
            (scores[:, :3].masked_fill(torch.tensor(~legal(views)), -np.inf), kind),
            (scores[:, 3:].unflatten(1, (2, count))[arcs, kind[arcs] - 1], relation[arcs]),
        )
        losses = [functional.cross_entropy(x, torch.tensor(answers), reduction="sum") for x, answers in tasks]
        return torch.stack(losses).sum() / size

    batches = [batch for _ in range(epochs) for batch in shuffled_batches(examples.offsets, size, rng)]
    whole = nn.ModuleList([vectors, reader, chooser])
    optimise(whole, batches, loss, _RATE, _DECAY, "Tags and moves", progress, resume=(stage, rng))
    embeddings = Embeddings.quantise(vocabulary, vectors.table.weight.detach().numpy())
    return names, characters, embeddings, *_exported(reader, chooser, embeddings, rows, examples, rng)


def _decisions(examples: Examples, sentences: Ints) -> tuple[Views, Ints]:
    """Return the views in which these sentences have a choice, and the oracle's moves there."""
    places = ranges(2 * examples.offsets[sentences], 2 * examples.offsets[sentences + 1])
    views = examples.configurations.view(examples.before[places])
    free = choices(views) > 0
    return views[free], examples.moves[places][free]


def _inputs(states: Tensor, words: Ints, views: Views) -> tuple[Tensor, Tensor]:
    """Return what a chooser takes, given the states of the words that the views name."""
    named = np.append(words, -1)
    order = named.argsort()
    rows = torch.tensor(order[named.searchsorted(views[:, WORDS], sorter=order)])
    relations = torch.tensor(views[:, RELATIONS]).long()
    return functional.embedding(rows, functional.pad(states, (0, 0, 0, 1))), relations


@torch.no_grad()
def _exported(
    reader: Reader,
    chooser: Chooser,
    embeddings: Embeddings,
    rows: Ints,
    examples: Examples,
    rng: np.random.Generator,
) -> tuple[Graph, Graph]:
    def sample(batch: Ints) -> tuple[Tensor, ...]:
        layout = layout_of(batch.size, batch.shape[1])
        return tuple(map(torch.tensor, (embeddings(rows[batch.ravel()]), *layout)))

    for_reader = [sample(np.zeros((2, 3), np.int64))]  # each graph is traced on its first sample
    for_chooser = [(torch.zeros(2, len(WORDS), WIDTH), torch.zeros(2, len(RELATIONS), dtype=torch.int64))]
    batches = batches_of_one_length(examples.offsets, _BATCH)
    for batch in (batches[i] for i in rng.permutation(len(batches))[:_SAMPLES]):
        for_reader.append(sample(batch))
        views, _ = _decisions(examples, examples.offsets.searchsorted(batch[:, 0]))
        if len(views):
            for_chooser.append(_inputs(reader(*for_reader[-1])[0], batch.ravel(), views))
    return export(reader, for_reader, (1, 1, 1, 2)), export(chooser, for_chooser, (1, 1))
