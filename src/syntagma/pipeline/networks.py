"""The pipeline's networks, in PyTorch. Each `forward` is what gets exported."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from syntagma.core.arrays import Ints, offsets_of
from syntagma.neural.layers import WIDTH, Dense, Dropout, Encoder, Output, rescale
from syntagma.neural.layout import REACH
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lessons import IGNORED
from syntagma.pipeline.splitter import DILATIONS

_ARC, RELATION_WIDTH, _SPLITTER = 64, 96, 64  # widths


def summed_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Return the cross-entropy of the targets that are known."""
    return functional.cross_entropy(scores.flatten(0, -2), targets, ignore_index=IGNORED, reduction="sum")


def at_heads(rows: Tensor, heads: Ints, length: int) -> Tensor:
    """Return the row of each word's head, given its position in a sentence of this length."""
    return functional.embedding(torch.tensor(np.arange(len(heads)) // length * length + heads.clip(0)), rows)


class TagScorer(Output):
    """Scores whole tags. Tags that share a UPOS, an XPOS or a feature also share weights."""

    def __init__(self, width: int, tags: list[str]) -> None:
        super().__init__(width, len(tags))
        cells = [tag.split("\t") for tag in tags]
        parts = [[f"UPOS={upos}", f"XPOS={xpos}", *feats.split("|")] for upos, xpos, feats in cells]
        names, ids = np.unique([part for tag in parts for part in tag], return_inverse=True)
        self.parts = torch.tensor(ids), torch.tensor(offsets_of([len(tag) for tag in parts])[:-1])
        self.shared = nn.Parameter(torch.zeros(len(names), width))

    def matrix(self) -> Tensor:
        return self.weight + functional.embedding_bag(self.parts[0], self.shared, self.parts[1], mode="sum")


class Scorer(nn.Module):
    """From words in context to the scores of tags, arcs and entities, and the inputs of `Labeller`."""

    def __init__(self, width: int, arc: int, relation: int, labels: Labels) -> None:
        super().__init__()
        self.widths = [arc, arc, relation, relation]
        self.tags, self.entities = TagScorer(width, labels.tags), Output(width, len(labels.entity_tags))
        self.roles = Dense(width, sum(self.widths))
        # Each word also scores the distances at which its head may stand; distance 0 is the root.
        self.reach = Output(width, 2 * REACH + 1)
        self.reach.bias.data = -torch.arange(-REACH, REACH + 1).abs().clamp(min=1).log()

    def forward(self, x: Tensor, distances: Tensor, barred: Tensor | None = None) -> tuple[Tensor, ...]:
        """Return the fields of `analyser.Scores` before any softmax. `barred` is added to the arcs."""
        length, arc = distances.shape[0], self.widths[0]
        query, key, *halves = self.roles(x).float().split(self.widths, dim=1)
        with torch.autocast("cpu", enabled=False):
            arcs = query.reshape(-1, length, arc) @ key.reshape(-1, length, arc).mT * arc**-0.5
        reach = self.reach(x).float().view(-1, length, 2 * REACH + 1)
        arcs = arcs + reach.gather(2, distances.expand(reach.shape[0], length, length))
        return self.tags(x), arcs if barred is None else arcs + barred, self.entities(x), *halves

    @torch.no_grad()
    def temper(self, tags: float, arcs: float, entities: float) -> None:
        """Divide each kind of score by its temperature from now on."""
        for layer, temperature in ((self.tags, tags), (self.reach, arcs), (self.entities, entities)):
            layer.temper(temperature)
        for parameter in self.roles.parameters():
            parameter[: self.widths[0]] /= arcs  # the queries


class Network(nn.Module):
    """The small encoder under a `Scorer`."""

    def __init__(self, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.edges = nn.Parameter(0.1 * torch.randn(4, WIDTH))
        self.encoder = Encoder(WIDTH, blocks=4, hidden=256, heads=4, head_width=16, dropout=dropout)
        self.scorer = Scorer(WIDTH, _ARC, RELATION_WIDTH, labels)

    def scores(self, vectors: Tensor, edges: Tensor, *layout: Tensor) -> tuple[Tensor, ...]:
        """Return what `Scorer` does; `Encoder.forward` takes `layout`."""
        _, distances, *padding = layout
        x = self.encoder(vectors + functional.embedding(edges, self.edges), *layout)
        return tuple(self.scorer(x, distances, *(mask[:, None] for mask in padding)))

    def forward(
        self, vectors: Tensor, edges: Tensor, neighbours: Tensor, distances: Tensor
    ) -> tuple[Tensor, ...]:
        tags, arcs, entities, *halves = self.scores(vectors, edges, neighbours, distances)
        return tags.softmax(dim=-1), arcs.log_softmax(dim=-1), entities.log_softmax(dim=-1), *halves


class Labeller(nn.Module):
    """Gives the log probability of each relation between a word and its head."""

    def __init__(self, width: int, relations: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.out = Dropout(dropout), Output(width, relations)

    def forward(self, as_dependent: Tensor, as_head: Tensor) -> Tensor:
        scores: Tensor = self.out(self.dropout((as_dependent + as_head).relu()))
        return scores.float().log_softmax(dim=-1)


class SplitterNetwork(nn.Module):
    """Dilated convolutions that give the probability of a sentence's end after each word.

    There are no norms or residual sums between them, so each hands the next its 8-bit numbers as they are.
    """

    def __init__(self, relations: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.narrow = Dropout(dropout), Dense(WIDTH, _SPLITTER)
        self.gaps = nn.Parameter(0.3 * torch.randn(16, _SPLITTER))
        layers = [Dense(_SPLITTER, _SPLITTER, window=3) for _ in DILATIONS]
        for layer in layers:  # each starts by passing its own word on
            layer.weight.data[:, _SPLITTER : 2 * _SPLITTER] += torch.eye(_SPLITTER)
        self.layers, self.ends = nn.ModuleList(layers), Output(_SPLITTER, 2)
        self.chain = list(pairwise([*layers, self.ends]))  # each layer, and the one that reads it
        self.relations = nn.Linear(_SPLITTER, relations)  # a second task, which teaches it some grammar

    def encode(self, vectors: Tensor, gaps: Tensor, neighbours: Tensor) -> Tensor:
        x: Tensor = self.narrow(self.dropout(rescale(vectors))) + functional.embedding(gaps, self.gaps)
        for i, (layer, reader) in enumerate(self.chain):
            x = layer.rectified(x, neighbours[:, i], reader)
        return x

    def forward(self, vectors: Tensor, gaps: Tensor, neighbours: Tensor) -> Tensor:
        scores: Tensor = self.ends(self.encode(vectors, gaps, neighbours))
        return scores.softmax(dim=-1)
