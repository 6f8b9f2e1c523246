"""The pipeline's networks, in PyTorch. Each `forward` is what is exported; each `loss`, what is trained."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from syntagma.core.arrays import offsets_of
from syntagma.neural.layers import Convolution, Dense, Dropout, Encoder, Output, normalise
from syntagma.neural.layout import REACH
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.splitter import DILATIONS

WIDTH = 128  # of a word's vector
IGNORED = -100  # a target that is not known

_ARC, _RELATION, _SPLITTER = 64, 96, 64  # widths


def _loss(scores: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(scores, targets, ignore_index=IGNORED, reduction="sum")


class WordVectors(nn.Module):
    """The table behind `Embeddings`."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.table = nn.Embedding(rows, WIDTH, sparse=True)
        nn.init.normal_(self.table.weight, std=0.1)

    def forward(self, rows: Tensor) -> Tensor:
        used, places = rows.unique(return_inverse=True)  # so that the gradient has each row once
        return functional.embedding_bag(places, self.table(used), mode="sum")


class TagScorer(Output):
    """Scores whole tags. In training, tags that share a UPOS, an XPOS or a feature also share weights."""

    def __init__(self, tags: list[str]) -> None:
        super().__init__(WIDTH, len(tags))
        cells = [tag.split("\t") for tag in tags]
        parts = [[f"UPOS={upos}", f"XPOS={xpos}", *feats.split("|")] for upos, xpos, feats in cells]
        names, ids = np.unique([part for tag in parts for part in tag], return_inverse=True)
        self.parts = torch.tensor(ids), torch.tensor(offsets_of([len(tag) for tag in parts])[:-1])
        self.shared = nn.Parameter(torch.zeros(len(names), WIDTH))

    def matrix(self) -> Tensor:
        return self.weight + functional.embedding_bag(self.parts[0], self.shared, self.parts[1], mode="sum")


class Labeller(nn.Module):
    """Gives the relation of a word to its head."""

    def __init__(self, relations: int, dropout: Dropout) -> None:
        super().__init__()
        self.dropout, self.out = dropout, Output(_RELATION, relations)

    def forward(self, as_dependent: Tensor, as_head: Tensor) -> Tensor:
        scores: Tensor = self.out(self.dropout((as_dependent + as_head).relu()))
        return scores.float().log_softmax(dim=-1)


class Network(nn.Module):
    """One encoder under tags, arcs, relations and entities."""

    def __init__(self, labels: Labels, dropout: float, blocks=5, hidden=0) -> None:
        super().__init__()
        self.edges = nn.Parameter(0.1 * torch.randn(4, WIDTH))
        self.encoder = Encoder(WIDTH, blocks, hidden, heads=4, size=16, dropout=Dropout(dropout))
        self.tags, self.entities = TagScorer(labels.tags), Output(WIDTH, len(labels.entity_tags))
        self.roles, self.root = Dense(WIDTH, 2 * _ARC + 2 * _RELATION), Output(WIDTH, 2 * REACH + 1)
        self.distance = nn.Parameter(-torch.arange(-REACH, REACH + 1).abs().clamp(min=1).log())

    def scores(
        self, vectors: Tensor, edges: Tensor, neighbours: Tensor, distances: Tensor, padding: Tensor | None
    ) -> tuple[Tensor, ...]:
        """Return the fields of `analyser.Scores` before any softmax. `Encoder.forward` gives the shapes."""
        length = distances.shape[0]
        x = self.encoder(vectors + functional.embedding(edges, self.edges), neighbours, distances, padding)
        query, key, as_dependent, as_head = self.roles(x).float().split([_ARC, _ARC, _RELATION, _RELATION], 1)
        wanted = (self.root(x).float() + self.distance).view(-1, length, 2 * REACH + 1)
        with torch.autocast("cpu", enabled=False):
            arcs = query.reshape(-1, length, _ARC) @ key.reshape(-1, length, _ARC).mT * _ARC**-0.5
        arcs = arcs + wanted.gather(2, distances.expand(wanted.shape[0], length, length))
        if padding is not None:
            arcs = arcs + padding[:, None, :]
        return self.tags(x), arcs, self.entities(x), as_dependent, as_head

    def forward(
        self, vectors: Tensor, edges: Tensor, neighbours: Tensor, distances: Tensor
    ) -> tuple[Tensor, ...]:
        tags, arcs, entities, *halves = self.scores(vectors, edges, neighbours, distances, None)
        return tags.softmax(dim=-1), arcs.log_softmax(dim=-1), entities.log_softmax(dim=-1), *halves

    def loss(
        self, labeller: Labeller, inputs: tuple[Tensor, ...], head_rows: Tensor, targets: Tensor
    ) -> Tensor:
        """`targets` has a row each for tags, heads' positions, relations and entity tags."""
        tags, arcs, entities, as_dependent, as_head = self.scores(*inputs)
        relations = labeller(as_dependent, functional.embedding(head_rows, as_head))
        losses = map(_loss, (tags, arcs.flatten(0, 1), relations, entities), targets)
        return torch.stack(list(losses)).sum()


class SplitterNetwork(nn.Module):
    """Dilated convolutions that score the end of a sentence after each word."""

    def __init__(self, relations: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.narrow = Dropout(dropout), Dense(WIDTH, _SPLITTER)
        self.gaps = nn.Parameter(0.3 * torch.randn(16, _SPLITTER))
        self.layers = nn.ModuleList(Convolution(_SPLITTER, 0, self.dropout) for _ in DILATIONS)
        self.ends = Output(_SPLITTER, 2)
        self.syntax = nn.Linear(_SPLITTER, relations)  # a second task, which teaches it some grammar

    def encode(self, vectors: Tensor, gaps: Tensor, neighbours: Tensor) -> Tensor:
        x = self.narrow(self.dropout(normalise(vectors))) + functional.embedding(gaps, self.gaps)
        for i, layer in enumerate(self.layers):
            x = layer(x, neighbours[:, i])
        return normalise(x)

    def forward(self, vectors: Tensor, gaps: Tensor, neighbours: Tensor) -> Tensor:
        scores: Tensor = self.ends(self.encode(vectors, gaps, neighbours))
        return scores.softmax(dim=-1)

    def loss(self, inputs: tuple[Tensor, ...], ends: Tensor, syntax: Tensor, aux=0.1) -> Tensor:
        x = self.encode(*inputs)
        return _loss(self.ends(x), ends) + aux * _loss(self.syntax(x), syntax)
