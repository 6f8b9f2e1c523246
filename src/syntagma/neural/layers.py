"""Layers that train in PyTorch and export as 8-bit ONNX.

Words are rows of one matrix. A row's result depends only on its own sentence: every scale is fixed
before export, and every matrix product is in whole numbers or within one sentence.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntagma.neural.layout import REACH

WIDTH = 128  # of a word's vector


def normalise(x: Tensor) -> Tensor:
    """Layer norm with no gain or bias of its own, since a dense layer always follows."""
    return functional.layer_norm(x, (x.shape[-1],))


class WordVectors(nn.Module):
    """The table behind `Embeddings`."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.table = nn.Embedding(rows, WIDTH, sparse=True)
        nn.init.normal_(self.table.weight, std=0.1)

    def forward(self, rows: Tensor) -> Tensor:
        used, places = torch.unique(rows, return_inverse=True)  # the sparse gradient has each row once
        return functional.embedding_bag(places, self.table(used), mode="sum")


class Dense(nn.Linear):
    """A linear layer; with a `window` of neighbouring rows, a convolution.

    In the mode `measure` it records the range of its input. In the mode `export` it emits a product of
    8-bit inputs on that range and 7-bit weights, which cannot saturate on processors without VNNI.
    """

    mode: Literal["float", "measure", "export"] = "float"
    levels: Tensor
    steps: Tensor
    input_step: Tensor
    input_zero: Tensor

    def __init__(self, inputs: int, outputs: int, window: int = 1) -> None:
        super().__init__(inputs * window, outputs)
        self.low, self.high = 0.0, 1e-6

    def matrix(self) -> Tensor:
        """The weights, as (outputs, inputs)."""
        return self.weight

    def forward(self, x: Tensor, neighbours: Tensor | None = None) -> Tensor:
        if self.mode == "measure":
            self.low, self.high = min(self.low, float(x.min())), max(self.high, float(x.max()))
        if self.mode == "export":
            scaled = (x, self.input_step, self.input_zero)
            x = torch.onnx.ops.symbolic("QuantizeLinear", scaled, dtype=torch.uint8, shape=x.shape)
        if neighbours is not None:
            x = functional.embedding(neighbours, x).view(-1, self.in_features)
        if self.training:  # PyTorch builds and keeps a kernel for each shape, so show it few
            padded = functional.pad(x, (0, 0, 0, -len(x) % 64))
            return functional.linear(padded, self.matrix(), self.bias)[: len(x)]
        if self.mode != "export":
            return functional.linear(x, self.matrix(), self.bias)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (x, self.levels, self.input_step, self.steps, self.input_zero, None, self.bias),
            dtype=torch.float32,
            shape=(x.shape[0], self.out_features),
            version=1,
        )

    def quantise(self) -> None:
        """Fix the scales from what was measured, and enter the mode `export`."""
        matrix = self.matrix().detach()
        steps = matrix.abs().amax(dim=1).clamp(min=1e-8) / 63
        input_step = (self.high - self.low) / 255
        self.register_buffer("levels", (matrix.T / steps).round().to(torch.int8).contiguous())
        self.register_buffer("steps", steps)
        self.register_buffer("input_step", torch.tensor(input_step))
        self.register_buffer("input_zero", torch.tensor(round(-self.low / input_step), dtype=torch.uint8))
        self.mode = "export"


class Output(Dense):
    """A last layer, with a score for each label. The optimiser treats it apart from hidden layers."""


class Dropout(nn.Module):
    """Dropout that cuts its masks from one long random strip. On a CPU, drawing each afresh costs
    as much as the layers do."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self.strip = rate, torch.empty(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        if len(self.strip) < 3 * x.numel():  # a longer one begins alike, so a resumed run draws the same
            chances = torch.rand(6 * x.numel(), generator=torch.Generator().manual_seed(0))
            self.strip = (chances >= self.rate) / (1 - self.rate)
        start = int(torch.randint(2 * x.numel(), ()))
        return x * self.strip[start : start + x.numel()].view(x.shape)


class Convolution(nn.Module):
    """A residual step that mixes each word with its two neighbours, through a hidden layer if given."""

    def __init__(self, width: int, hidden: int | None, dropout: Dropout) -> None:
        super().__init__()
        self.dropout, self.mix = dropout, Dense(width, hidden or width, window=3)
        self.out = nn.Sequential(dropout, Dense(hidden, width)) if hidden else nn.Identity()

    def forward(self, x: Tensor, neighbours: Tensor) -> Tensor:
        update: Tensor = self.dropout(self.out(self.mix(normalise(x), neighbours).relu()))
        return x + update


class Attention(nn.Module):
    """A residual step of self-attention, with a learned bias for each distance."""

    def __init__(self, width: int, heads: int, size: int, dropout: Dropout) -> None:
        super().__init__()
        self.heads, self.size, self.dropout = heads, size, dropout
        self.project = Dense(width, 3 * heads * size)
        self.out = Dense(heads * size, width)
        distance = torch.arange(-REACH, REACH + 1)
        side = torch.tensor([1, -1] * (heads // 2))[:, None] * distance.sign()  # heads start left or right
        self.bias = nn.Parameter(side - distance.abs() * 0.5 ** (2 + torch.arange(heads)[:, None] // 2))

    def forward(self, x: Tensor, distances: Tensor, padding: Tensor | None) -> Tensor:
        length = distances.shape[0]
        projected = self.project(normalise(x)).float().view(-1, length, 3 * self.heads, self.size)
        query, key, value = projected.transpose(1, 2).split(self.heads, dim=1)
        with torch.autocast("cpu", enabled=False):  # these matrices are too small to gain from bfloat16
            scores = query @ key.transpose(2, 3) * self.size**-0.5 + self.bias[:, distances]
            if padding is not None:
                scores = scores + padding[:, None, None, :]
            mixed = scores.softmax(dim=-1) @ value
        update: Tensor = self.dropout(self.out(mixed.transpose(1, 2).reshape(-1, self.heads * self.size)))
        return x + update


class Encoder(nn.Module):
    """Words in context: blocks of a convolution and, from the second block on, attention."""

    def __init__(
        self, width: int, blocks: int, hidden: int, heads: int, head_width: int, dropout: float
    ) -> None:
        super().__init__()
        self.dropout = shared = Dropout(dropout)
        self.convolutions = nn.ModuleList(Convolution(width, hidden, shared) for _ in range(blocks))
        self.attentions = nn.ModuleList(
            Attention(width, heads, head_width, shared) for _ in range(blocks - 1)
        )

    def forward(
        self, x: Tensor, neighbours: Tensor, distances: Tensor, padding: Tensor | None = None
    ) -> Tensor:
        """Encode sentences of one length, or padded to it.

        x           (sentences * length, width)
        neighbours  (sentences * length, 3)      the rows before, at and after each row
        distances   (length, length)             as `encoder_inputs` gives them
        padding     (sentences, length) or None  0 for a word, -inf for padding
        """
        x = self.convolutions[0](self.dropout(normalise(x)), neighbours)
        for convolution, attention in zip(self.convolutions[1:], self.attentions, strict=True):
            x = attention(convolution(x, neighbours), distances, padding)
        return self.dropout(normalise(x))  # type: ignore[no-any-return]
