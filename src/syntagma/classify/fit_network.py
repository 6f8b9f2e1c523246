"""The networks that classify texts, in PyTorch, and their training. `TextNetwork.forward` is exported."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from syntagma.classify.architecture import Architecture
from syntagma.core.arrays import Floats, Ints, lengths_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.neural.export import export
from syntagma.neural.layers import Dense, Dropout, Output
from syntagma.neural.optimiser import optimise
from syntagma.neural.recurrent import Recurrent
from syntagma.neural.runner import Graph

_BATCH = 64  # texts
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 8, 60, 4000  # by default; much data gets fewer passes, and little more
_RATE, _ADAM_RATES, _DECAY, _SMOOTHING = 0.01, (0.015, 0.015), 0.1, 0.1
_FORGET, _BLANK = 0.1, 0.01  # the shares of words, and of whole texts, that are hidden in training
_SAMPLE = 50_000  # words on which ranges are measured for export
_POOL = 16  # batches whose texts are sorted by length together, to need little padding


class TextNetwork(nn.Module):
    """From the vectors of a text's words to a score for each label."""

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.shape, self.dropout = shape, Dropout(dropout)
        self.filters = nn.ModuleList(Dense(shape.dimensions, shape.filters, size) for size in shape.windows)
        self.recurrent = Recurrent(shape.word_width, shape.hidden) if shape.recurs else None
        self.hidden = Dense(shape.dimensions, shape.hidden) if shape.method == "ffnn" else None
        self.output = Output(shape.text_width, shape.outputs)

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """`x` is (texts, words, dimensions). Zeros pad it past `lengths`, which change no score."""
        x = self.dropout(x)
        if self.hidden is not None:
            text = self.hidden(x.mean(dim=1) if lengths is None else x.sum(dim=1) / lengths[:, None]).relu()
        elif self.recurrent is not None:
            if self.filters:  # zeros at the end give each word a window of every size
                ends = (functional.pad(x, (0, 0, 0, size - 1)) for size in self.shape.windows)
                x = torch.cat([self._convolve(*each) for each in enumerate(ends)], dim=2)
            text = _most(self.recurrent(x, lengths), lengths)
        else:
            spans = (None if lengths is None else lengths - size + 1 for size in self.shape.windows)
            text = torch.cat([_most(self._convolve(at, x), span) for at, span in enumerate(spans)], dim=1)
        scores: Tensor = self.output(self.dropout(text))
        return functional.pad(scores, (1, 0)) if self.shape.outputs == 1 else scores  # σ(z) = softmax(0, z)

    def _convolve(self, branch: int, x: Tensor) -> Tensor:
        size = self.shape.windows[branch]
        steps = x.shape[1] - size + 1
        windows = torch.cat([x[:, at : at + steps] for at in range(size)], dim=2)
        found: Tensor = self.filters[branch](windows.flatten(0, 1))
        return found.relu().view(-1, steps, self.shape.filters)


def _most(x: Tensor, lengths: Tensor | None) -> Tensor:
    """Max-pool over each text's own places."""
    if lengths is None:
        return x.amax(dim=1)
    beyond = torch.arange(x.shape[1]) >= lengths[:, None]
    return (x - 1e4 * beyond[:, :, None].to(x.dtype)).max(dim=1).values


def fit_network(
    shape: Architecture,
    table: Floats,
    rows: Ints,
    offsets: Ints,
    targets: Ints,
    *,
    freeze: bool,
    epochs: int | None,
    dropout: float,
    seed: int,
    checkpoints: Checkpoints,
    progress: bool,
) -> Graph:
    """Train on texts whose words are `rows` of `table`, which learns in place unless frozen.

    Row 0 is all zeros and stays so. It pads, and stands for an unknown word.
    """
    rng, sizes = np.random.default_rng(seed), lengths_of(offsets)
    network, padded = TextNetwork(shape, dropout), np.append(rows, 0)
    embedding = nn.Embedding.from_pretrained(torch.from_numpy(table), freeze, 0, sparse=True)  # type: ignore[no-untyped-call]

    def inputs(texts: Ints, noisy: bool) -> tuple[Tensor, Tensor]:
        own = sizes[texts] * (rng.random(len(texts)) >= _BLANK * noisy)
        lengths = np.maximum(own, shape.shortest)
        place = np.arange(-(-lengths.max() // 4) * 4)  # PyTorch keeps a kernel for each shape, so show it few
        kept = (place < own[:, None]) & (rng.random((len(texts), len(place))) >= _FORGET * noisy)
        used, where = np.unique(padded[np.where(kept, offsets[texts, None] + place, -1)], return_inverse=True)
        vectors = embedding(torch.from_numpy(used))  # the sparse gradient has each row once
        return functional.embedding(torch.from_numpy(where), vectors), torch.from_numpy(lengths)

    def loss(texts: Ints) -> Tensor:
        scores = network(*inputs(texts, noisy=True)).float()
        return functional.cross_entropy(scores, torch.from_numpy(targets[texts]), label_smoothing=_SMOOTHING)

    each = -(-len(sizes) // _BATCH)
    epochs = epochs or max(min(_EPOCHS, _MOST_STEPS // each), _FEWEST_STEPS // each, 2)
    steps = [batch for _ in range(epochs) for batch in _batches(sizes, rng)]
    whole = network if freeze else nn.ModuleList([network, embedding])
    stage = checkpoints.given(shape, table, rows, offsets, targets, freeze, epochs, dropout, seed).stage(
        "network"
    )
    optimise(whole, steps, loss, _RATE, _DECAY, "Network", progress, _ADAM_RATES, resume=(stage, rng))
    traced = torch.zeros(2, max(shape.windows, default=1) + 2, shape.dimensions)
    sample = steps[-min(1 + _SAMPLE * each // max(len(rows), 1), 32) :]
    with torch.no_grad():
        return export(network, [(traced,), *(inputs(texts, noisy=False) for texts in sample)], (2,))


def _batches(sizes: Ints, rng: np.random.Generator) -> list[Ints]:
    """Return one pass over the texts, in batches of like length."""
    pools = np.array_split(rng.permutation(len(sizes)), -(-len(sizes) // (_BATCH * _POOL)))
    order = np.concatenate([pool[np.argsort(sizes[pool], kind="stable")] for pool in pools])
    batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
    return [batches[at] for at in rng.permutation(len(batches))]
