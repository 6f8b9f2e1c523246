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


def rescale(x: Tensor) -> Tensor:
    """Give each row a root mean square of 1. Without these gains, the export would make one a cell."""
    return functional.rms_norm(x, (x.shape[-1],), torch.ones(x.shape[-1]), eps=1e-5)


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
    levels: Tensor  # (inputs, outputs)
    filters: Tensor  # the same, as (outputs, inputs, 1)
    steps: Tensor
    bias_levels: Tensor
    input_step: Tensor
    input_zero: Tensor
    zero: Tensor

    def __init__(self, inputs: int, outputs: int, window: int = 1) -> None:
        super().__init__(inputs * window, outputs)
        self.low, self.high = 0.0, 1e-6

    def matrix(self) -> Tensor:
        """The weights, as (outputs, inputs)."""
        return self.weight

    def forward(self, x: Tensor, neighbours: Tensor | None = None) -> Tensor:
        x = self._input(x, neighbours)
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

    def rectified(self, x: Tensor, neighbours: Tensor | None, reader: "Dense") -> Tensor:
        """Return the ReLU of this layer's output, for `reader` alone to take.

        On export the product is rounded straight to the reader's 8 bits, whose range starts at zero.
        """
        if self.mode != "export":
            return self.forward(x, neighbours).relu()
        x = self._input(x, neighbours).view(1, -1, self.in_features)
        factors = x, self.input_step, self.input_zero, self.filters, self.steps, self.zero
        return torch.onnx.ops.symbolic(
            "com.microsoft::QLinearConv",  # the only product whose kernel rounds its sums in the registers
            (*factors, reader.input_step, reader.input_zero, self.bias_levels),
            {"channels_last": 1},
            dtype=torch.uint8,
            shape=(1, x.shape[1], self.out_features),
            version=1,
        ).view(-1, self.out_features)

    def _input(self, x: Tensor, neighbours: Tensor | None) -> Tensor:
        """Return the rows to multiply. They are narrowed first, so that there is less to copy."""
        if self.mode == "measure":
            self.low, self.high = min(self.low, float(x.min())), max(self.high, float(x.max()))
        elif self.mode == "export" and x.is_floating_point():
            scaled = (x, self.input_step, self.input_zero)
            x = torch.onnx.ops.symbolic("QuantizeLinear", scaled, dtype=torch.uint8, shape=x.shape)
        elif torch.is_autocast_enabled("cpu"):
            x = x.bfloat16()
        return x if neighbours is None else functional.embedding(neighbours, x).view(-1, self.in_features)

    def quantise(self) -> None:
        """Fix the scales from what was measured, and enter the mode `export`."""
        matrix, input_step = self.matrix().detach(), (self.high - self.low) / 255
        bias = self.bias.detach() / input_step
        steps = torch.maximum(matrix.abs().amax(dim=1) / 63, bias.abs() / 2**30).clamp(min=1e-10)
        levels = (matrix / steps[:, None]).round().to(torch.int8)
        self.register_buffer("levels", levels.T.contiguous())
        self.register_buffer("filters", levels[:, :, None].clone())
        self.register_buffer("steps", steps)
        self.register_buffer("bias_levels", (bias / steps).round().int())
        self.register_buffer("input_step", torch.tensor(input_step))
        self.register_buffer("input_zero", torch.tensor(round(-self.low / input_step), dtype=torch.uint8))
        self.register_buffer("zero", torch.tensor(0, dtype=torch.int8))
        self.mode = "export"


class Output(Dense):
    """A last layer, with a score for each label. The optimiser treats it apart from hidden layers."""

    @torch.no_grad()
    def temper(self, temperature: float) -> None:
        """Divide all scores by this from now on, at no cost in use."""
        for parameter in self.parameters():
            parameter.div_(temperature)


class Update(Dense):
    """The last layer of a residual step. Only layer norms read the sum of such steps, and they ignore a
    row's mean; so on export it is taken out of the weights, once for all rows."""

    def quantise(self) -> None:
        for parameter in self.parameters():
            parameter.sub_(parameter.mean(dim=0))
        super().quantise()


def _renormalise(x: Tensor) -> Tensor:
    """`normalise` a normalised row plus `Update`s. On export its mean is zero, which halves the work."""
    return rescale(x) if torch.onnx.is_in_onnx_export() else normalise(x)


class Dropout(nn.Module):
    """Dropout that cuts its masks from one long random strip. On a CPU, drawing each afresh costs
    as much as the layers do."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.strips: dict[torch.dtype, Tensor] = {}

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        size = x.numel()
        if len(self.strips.get(x.dtype, ())) < 3 * size:  # a longer one begins alike, so a run can resume
            chances = torch.rand(6 * size, generator=torch.Generator().manual_seed(0))
            self.strips[x.dtype] = ((chances >= self.rate) / (1 - self.rate)).to(x.dtype)
        start = int(torch.randint(2 * size, ()))
        return x * self.strips[x.dtype][start : start + size].view(x.shape)


class Convolution(nn.Module):
    """A residual step that mixes each word with its two neighbours, through a hidden layer."""

    def __init__(self, width: int, hidden: int, dropout: Dropout) -> None:
        super().__init__()
        self.dropout, self.mix, self.out = dropout, Dense(width, hidden, window=3), Update(hidden, width)

    def forward(self, x: Tensor, neighbours: Tensor) -> Tensor:
        hidden = self.mix.rectified(_renormalise(x), neighbours, self.out)
        update: Tensor = self.dropout(self.out(self.dropout(hidden)))
        return x + update


class Attention(nn.Module):
    """A residual step of self-attention, with a learned bias for each distance."""

    def __init__(self, width: int, heads: int, size: int, dropout: Dropout) -> None:
        super().__init__()
        self.heads, self.size, self.dropout = heads, size, dropout
        self.project = Dense(width, 3 * heads * size)
        self.out = Update(heads * size, width)
        distance = torch.arange(-REACH, REACH + 1)
        side = torch.tensor([1, -1] * (heads // 2))[:, None] * distance.sign()  # heads start left or right
        self.bias = nn.Parameter(side - distance.abs() * 0.5 ** (2 + torch.arange(heads)[:, None] // 2))

    def forward(self, x: Tensor, distances: Tensor, padding: Tensor | None) -> Tensor:
        width = self.heads * self.size
        parts = self.project(_renormalise(x)).float().view(-1, distances.shape[0], 3 * width)
        bias = functional.embedding(distances[None], self.bias.T).permute(0, 3, 1, 2)
        mixed = self._attend(parts, bias if padding is None else bias + padding[:, None, None, :])
        update: Tensor = self.dropout(self.out(mixed.reshape(-1, width)))
        return x + update

    def _attend(self, parts: Tensor, bias: Tensor) -> Tensor:
        """Mix the values. `parts` is (sentences, length, queries + keys + values)."""
        if torch.onnx.is_in_onnx_export():  # one node, which finds each head in place
            return torch.onnx.ops.symbolic(
                "Attention",
                (*parts.chunk(3, dim=2), bias),
                {"q_num_heads": self.heads, "kv_num_heads": self.heads},
                dtype=parts.dtype,
                shape=(*parts.shape[:2], self.heads * self.size),
            )
        query, key, value = parts.view(len(parts), -1, 3 * self.heads, self.size).transpose(1, 2).chunk(3, 1)
        with torch.autocast("cpu", enabled=False):  # these matrices are too small to gain from bfloat16
            scores = torch.add(bias, query @ key.mT, alpha=self.size**-0.5)
            return (scores.softmax(dim=-1) @ value).transpose(1, 2)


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
        return self.dropout(_renormalise(x))  # type: ignore[no-any-return]
