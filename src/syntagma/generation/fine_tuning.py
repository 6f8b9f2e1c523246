"""Go on training a causal network, on texts or on titles and their bodies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from syntagma.core.arrays import Array
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.core.resuming import remaining
from syntagma.formats.examples import listed
from syntagma.formats.lines import read_lines
from syntagma.formats.records import TEXT_NAMES, Column, is_table, read_table
from syntagma.generation.windows import Windows, losses
from syntagma.neural.processor import BFLOAT16, using

TITLE_NAMES = ("title", "headline", "heading", "subject", "prompt")
BODY_NAMES = ("body", *TEXT_NAMES, "article", "abstract", "completion")


def read_texts(
    path: PathLike, title: Column | None = None, text: Column | Sequence[Column] | None = None
) -> tuple[list[str], list[str] | None]:
    """Return the texts of a table and their titles, if it has any; or the lines of a plain file."""
    columns = listed(text)
    if not (is_table(path) or title or columns):
        texts, titles = [line for line in read_lines(path) if line.strip()], None
    else:
        table = read_table(path, [*TITLE_NAMES, *BODY_NAMES, *map(str, columns), str(title or "title")])
        title = title or table.first_of(TITLE_NAMES)
        if not (columns := columns or [name for name in [table.first_of(BODY_NAMES)] if name]):
            cause = "it is not plain which column has the texts"
            raise SyntagmaError(f"{table.name}: {cause}. Give --text one of: {table.listing()}.")
        texts = ["\n".join(row).strip() for row in zip(*map(table.strings, columns), strict=True)]
        titles = table.strings(title) if title else None
        if "" in texts:
            raise table.error(texts.index(""), "this row has no text", "Fill it in, or remove the row")
    if not texts:
        raise SyntagmaError(f"{name_of(path)}: there is no text in it. Give a table, or a text a line.")
    return texts, titles


def fine_tune(
    network: Any,
    windows: Windows,
    epochs: int,
    rate: float,
    seed: int,
    threads: int | None,
    checkpoints: Checkpoints,
    progress: bool,
) -> list[float]:
    """Train by AdamW, at a rate that rises quickly and then falls to zero. Return each epoch's mean loss."""
    batches, rng, tokens = list(windows.batches()), np.random.default_rng(seed), int(windows.offsets[-1])
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(epochs)]).tolist()
    optimiser, means = (
        torch.optim.AdamW(network.parameters(), rate, weight_decay=0, fused=True),
        np.zeros(epochs),
    )
    weights = [weight.detach().numpy() for weight in network.parameters()]
    text = np.concatenate([window.tokens for window in windows.windows])
    stage = checkpoints.given(*weights, text, windows.offsets, epochs, rate, seed).stage("fine-tuning")
    state = [means, *weights, *_memory(optimiser)]
    with using(threads), torch.random.fork_rng(devices=[]):
        network.train()
        for step in remaining(range(len(order)), stage, state, rng, "fine-tuning", progress):
            torch.manual_seed(rng.integers(2**63))  # for dropout
            with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
                loss = losses(network, batches[order[step]]).sum() / tokens
            if not loss.isfinite():
                raise SyntagmaError(f"training diverged at step {step + 1}. Lower the learning rate.")
            (loss * len(batches)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            share = min((step + 1) / (len(order) // 20 + 1), 1 - step / len(order))
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
            optimiser.zero_grad()
            means[step // len(batches)] += loss.item()
    network.eval()
    return list(means.tolist())


def _memory(optimiser: torch.optim.AdamW) -> list[Array]:
    """Make AdamW's state now, as its first step would, and return views of it for checkpoints to hold."""
    for weight in optimiser.param_groups[0]["params"]:
        means = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
        optimiser.state[weight] = {"step": torch.zeros(()), **means}
    return [tensor.numpy() for state in optimiser.state.values() for tensor in state.values()]
