"""The training loop shared by all networks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from syntagma.core.checkpoints import Stage
from syntagma.core.progress import track
from syntagma.core.threads import thread_count
from syntagma.neural.layers import Dense, Output
from syntagma.neural.processor import BFLOAT16, using

Batch = TypeVar("Batch")

_MOST_THREADS = 4  # these networks are too small to keep more busy
_TUNING = 1e-4  # the peak rate of a pretrained transformer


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
    *,
    pretrained: nn.Module | None = None,
    resume: tuple[Stage, np.random.Generator],
) -> None:
    """Take one step for each batch, at rates that rise quickly and then fall to zero.

    Hidden layers learn by Muon at `rate`, embeddings by AdaGrad, and last layers and all else by AdamW at
    `adam_rates`. `decay` pulls the matrices of layers towards zero. A `pretrained` part is only fine-tuned.
    `resume` is where to keep checkpoints, and the generator that `loss` draws from; a run that goes on
    from a checkpoint ends as an unbroken one does.
    """
    optimisers = _optimisers(network, pretrained, rate, decay, adam_rates)
    peaks = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
    warm_up = len(batches) // (10 if pretrained else 30) + 1
    stage, rng = resume
    done = _restore(stage, network, optimisers, rng) if stage.saved else 0
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    network.train()
    for step in track(range(len(batches)), title, progress, done):
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            value = loss(batches[step])
        torch.autograd.backward(value)
        for group, peak in zip(groups, peaks, strict=True):
            group["lr"] = peak * min((step + 1) / warm_up, 1 - step / len(batches))
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        is_last = step + 1 == len(batches)
        if stage.is_due or (is_last and stage.path and (stage.saved or pretrained)):  # a brief one is redone
            _keep(stage, step + 1, network, [] if is_last else optimisers, rng)
    network.eval()


def _optimisers(
    network: nn.Module, pretrained: nn.Module | None, rate: float, decay: float, adam: tuple[float, float]
) -> list[Optimizer]:
    tuned = dict.fromkeys(pretrained.parameters() if pretrained else ())
    layers = [layer for layer in network.modules() if isinstance(layer, Dense)]
    hidden = [layer.weight for layer in layers if not isinstance(layer, Output)]
    last = [layer.weight for layer in layers if isinstance(layer, Output)]
    tables = [m.weight for m in network.modules() if isinstance(m, nn.Embedding) and m.weight not in tuned]
    rest = [tensor for tensor in network.parameters() if tensor not in {*hidden, *last, *tables, *tuned}]
    groups = [
        {"params": last, "lr": adam[0], "weight_decay": decay},
        {"params": rest, "lr": adam[1], "weight_decay": 0},
        {"params": [tensor for tensor in tuned if tensor.requires_grad], "lr": _TUNING, "weight_decay": 0},
    ]
    optimisers: list[Optimizer] = [Muon(hidden, rate, decay)] if hidden else []
    optimisers += [torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)]
    return optimisers + [RowAdaGrad(table, 0.1) for table in tables]


def _keep(
    stage: Stage, done: int, network: nn.Module, optimisers: list[Optimizer], rng: np.random.Generator
) -> None:
    states = [optimiser.state_dict() for optimiser in optimisers]
    kept = done, network.state_dict(), states, rng.bit_generator.state, torch.get_rng_state()
    with stage.saving() as file:
        try:
            torch.save(kept, file)
        except RuntimeError as error:  # PyTorch hides a full disk, or Ctrl-C, behind an error of its own
            raise (error.__context__ or error) from None


def _restore(stage: Stage, network: nn.Module, optimisers: list[Optimizer], rng: np.random.Generator) -> int:
    """Put everything back as `_keep` found it, and return the number of steps that were done."""
    with stage.loading() as path, ZipFile(path) as archive:
        if member := archive.testzip():  # PyTorch writes checksums, but does not read them
            raise BadZipFile(member)
        done, weights, states, rng.bit_generator.state, noise = torch.load(path, weights_only=True)
        network.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=False):
        optimiser.load_state_dict(state)
    torch.set_rng_state(noise)
    return int(done)


class Muon(Optimizer):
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


class RowAdaGrad(Optimizer):
    """AdaGrad for an embedding table: one step size a row, and no work for rows that a batch does not use."""

    def __init__(self, table: Tensor, rate: float) -> None:
        super().__init__([table], {"lr": rate, "squares": torch.full((len(table),), 1e-12)})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (table,), squares = group["params"], group["squares"]
        rows, gradient = table.grad._indices()[0], table.grad._values()
        squares.index_add_(0, rows, gradient.square().mean(dim=1))
        table.index_add_(0, rows, gradient * squares[rows, None].rsqrt(), alpha=-group["lr"])
