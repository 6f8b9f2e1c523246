"""Go on training a causal network, on texts or on titles and their bodies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.core.progress import track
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
    network: Any, windows: Windows, epochs: int, rate: float, seed: int, threads: int | None, progress: bool
) -> list[float]:
    """Train by AdamW, at a rate that rises quickly and then falls to zero. Return each epoch's mean loss."""
    batches, rng, tokens = list(windows.batches()), np.random.default_rng(seed), int(windows.offsets[-1])
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(epochs)]).tolist()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (len(order) // 20 + 1), 1 - step / len(order))
    )
    means = [0.0] * epochs
    with using(threads), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network.train()
        for step, batch in enumerate(track(order, "fine-tuning", progress)):
            with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
                loss = losses(network, batches[batch]).sum() / tokens
            if not loss.isfinite():
                raise SyntagmaError(f"training diverged at step {step + 1}. Lower the learning rate.")
            (loss * len(batches)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            means[step // len(batches)] += loss.item()
    network.eval()
    return means
