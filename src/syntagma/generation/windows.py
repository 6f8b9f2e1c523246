"""Whole texts as a causal network reads them: in windows that fit its context, and batches of like length."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from syntagma.core.arrays import Doubles, Ints, offsets_of
from syntagma.decode.predictor import NOTHING
from syntagma.generation.transformer import Transformer
from syntagma.neural.processor import using

TOKENS = 512  # in a batch


class Window(NamedTuple):
    """Tokens to read, of which the last few are to be predicted."""

    tokens: Ints
    predicted: int
    place: int  # of the first of those, among the predicted tokens of all the texts


class Windows(NamedTuple):
    """Every token of each text, and its end, is predicted in exactly one window."""

    windows: list[Window]
    offsets: Ints  # of each text's predicted tokens

    @staticmethod
    def of(model: Transformer, texts: Sequence[str], titles: Sequence[str] | None = None) -> "Windows":
        """A title is read and not predicted. Each later window of a text rereads half of the one before."""
        tokens, edges = model.encode(texts)
        prompts, prompt_edges = model.encode(
            [""] * len(texts) if titles is None else [title.strip() for title in titles]
        )
        windows, offsets = [], offsets_of(np.diff(edges) + 1)
        for text in range(len(texts)):
            lead = model.lead(prompts[prompt_edges[text] : prompt_edges[text + 1]])
            whole, done = (
                np.concatenate((lead, tokens[edges[text] : edges[text + 1]], [model.end])),
                len(lead),
            )
            while done < len(whole):
                start = max(done - model.context // 2, 0)
                window = whole[start : start + model.context + 1]
                predicted = start + len(window) - done
                windows.append(Window(window, predicted, int(offsets[text]) + done - len(lead)))
                done += predicted
        return Windows(windows, offsets)

    def batches(self) -> Iterator[list[Window]]:
        """Group the windows by length."""
        batch: list[Window] = []
        for window in sorted(self.windows, key=lambda window: len(window.tokens)):
            if batch and (len(batch) + 1) * len(window.tokens) > TOKENS:
                yield batch
                batch = []
            batch.append(window)
        if batch:
            yield batch

    def logs(self, model: Transformer) -> Doubles:
        """Return the natural log probability of every predicted token."""
        logs = np.zeros(self.offsets[-1])
        with using(model.threads), torch.no_grad():
            for batch in self.batches():
                for window, row in zip(batch, losses(model.network, batch).numpy(), strict=True):
                    own = row[: len(window.tokens) - 1][-window.predicted :]
                    logs[window.place : window.place + window.predicted] = -own
        return logs


def losses(network: Any, batch: Sequence[Window]) -> Any:
    """Return −ln P of the token after each of a batch's columns, or 0 where none is to be predicted."""
    shape = len(batch), max(len(window.tokens) for window in batch) - 1
    inputs, targets = np.zeros(shape, np.int64), np.full(shape, NOTHING)
    for row, (tokens, predicted, _) in enumerate(batch):  # no token sees the padding on its right
        inputs[row, : len(tokens) - 1] = tokens[:-1]
        targets[row, len(tokens) - 1 - predicted : len(tokens) - 1] = tokens[-predicted:]
    logits = network(input_ids=torch.tensor(inputs), use_cache=False).logits.flatten(0, 1)
    flat = torch.nn.functional.cross_entropy(
        logits, torch.tensor(targets.ravel()), ignore_index=NOTHING, reduction="none"
    )
    return flat.view(shape)
