"""The training loop shared by all networks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor, nn

from syntagma.core.progress import track
from syntagma.core.threads import thread_count
from syntagma.neural.layers import Dense, Output
from syntagma.neural.processor import BFLOAT16, using

Batch = TypeVar("Batch")

_MOST_THREADS = 4  # these networks are too small to keep more busy


@contextmanager
def session(seed: int, threads: int | None) -> Iterator[None]:
    """Seed PyTorch and set its threads for the block, leaving the caller's settings as they were."""
    with using(min(thread_count(threads), _MOST_THREADS)), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def optimise(
    network: nn.Module,
    batches: Sequence[Batch],
    loss: Callable[[Batch], Tensor],
    rate: float,
    decay: float,
    title: str,
    progress: bool,
    adam_rates: tuple[float, float] = (0.003, 0.006),
) -> None:
    """Take one step for each batch, at rates that rise quickly and then fall to zero.

    Hidden layers learn by Muon at `rate`, embeddings by AdaGrad, and last layers and all else by AdamW at
    `adam_rates`. `decay` pulls the matrices of layers towards zero.
    """
    layers = [layer for layer in network.modules() if isinstance(layer, Dense)]
    hidden = [layer.weight for layer in layers if not isinstance(layer, Output)]
    last = [layer.weight for layer in layers if isinstance(layer, Output)]
    tables = [layer.weight for layer in network.modules() if isinstance(layer, nn.Embedding)]
    rest = [tensor for tensor in network.parameters() if tensor not in {*hidden, *last, *tables}]
    groups = [
        {"params": last, "lr": adam_rates[0], "weight_decay": decay},
        {"params": rest, "lr": adam_rates[1], "weight_decay": 0},
    ]
    optimisers: list[torch.optim.Optimizer] = [Muon(hidden, rate, decay)] if hidden else []
    optimisers += [torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)]
    optimisers += [RowAdaGrad(table, 0.1) for table in tables]

    def share(step: int) -> float:
        return min((step + 1) / (len(batches) // 30 + 1), 1 - step / len(batches))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share) for optimiser in optimisers]
    network.train()
    for batch in track(batches, title, progress):
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            value = loss(batch)
        torch.autograd.backward(value)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    network.eval()


class Muon(torch.optim.Optimizer):
    """Momentum whose step for each matrix is made nearly orthogonal.

    PyTorch's own Muon always iterates in bfloat16, and one matrix at a time.
    """

    def __init__(self, matrices: Sequence[Tensor], rate: float, decay: float) -> None:
        shapes = dict.fromkeys(matrix.shape for matrix in matrices)
        groups = [{"params": [m for m in matrices if m.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": rate, "decay": decay, "momentum": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            gradient = torch.stack([matrix.grad for matrix in group["params"]])
            group["momentum"] = gradient.add(group["momentum"], alpha=0.9)
            updates = _orthogonal(gradient.add_(group["momentum"], alpha=0.9))
            for matrix, update in zip(group["params"], updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["decay"]).add_(update, alpha=-group["lr"])


def _orthogonal(matrices: Tensor) -> Tensor:
    """Bring the singular values of each matrix near 1, by five steps of x ← ax + b(xxᵀ)x + c(xxᵀ)²x."""
    tall = matrices.shape[1] > matrices.shape[2]
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.to(torch.bfloat16 if BFLOAT16 else x.dtype)
    x = x.mT.contiguous() if tall else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class RowAdaGrad(torch.optim.Optimizer):
    """AdaGrad for an embedding table: one step size a row, and no work for rows that a batch does not use."""

    def __init__(self, table: Tensor, rate: float) -> None:
        super().__init__([table], {"lr": rate})
        self.table, self.squares = table, torch.full((len(table),), 1e-12)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        assert self.table.grad is not None
        rows, gradient = self.table.grad._indices()[0], self.table.grad._values()
        self.squares.index_add_(0, rows, gradient.square().mean(dim=1))
        step = gradient * self.squares[rows, None].rsqrt()
        self.table.index_add_(0, rows, step, alpha=-self.param_groups[0]["lr"])
