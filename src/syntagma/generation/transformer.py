"""A causal network and its tokenizer, as a `Predictor` whose states are its key-value cache."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from syntagma.core.arrays import Array, Doubles, Ints, offsets_of
from syntagma.decode.predictor import NOTHING
from syntagma.generation.hub import KEY
from syntagma.neural.processor import using

LONGEST_CONTEXT = 4096  # tokens; a longer window needs gigabytes for its logits
BREAK = "\n\n"  # between a title and its body


class Cached(NamedTuple):
    """What the network has read in each row, and what it expects next."""

    tokens: Ints  # (rows, columns), with NOTHING where a row had no token to take
    cache: Any
    logits: Any  # (rows, size)


@dataclass(frozen=True)
class Transformer:
    """Prompts are read as Hugging Face reads them; without one, a text opens with the start token."""

    network: Any
    tokenizer: Any
    size: int
    start: int
    end: int
    unwritten: Ints
    opening: Ints  # what the tokenizer puts before every text
    context: int
    last_only: dict[str, int]  # the argument that spares the logits of a prompt, if the network takes it
    threads: int | None = None

    @classmethod
    def of(cls, network: Any, tokenizer: Any) -> Self:
        """Read the settings of a pair from `hub.open_network`."""
        size, end = network.get_output_embeddings().weight.shape[0], tokenizer.eos_token_id
        start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        unwritten = sorted({*tokenizer.all_special_ids, *range(len(tokenizer), size)} - {end})
        opening = [token for token in tokenizer("")["input_ids"][:1] if token == start]
        context = (
            getattr(network.config.get_text_config(), "max_position_embeddings", None) or LONGEST_CONTEXT
        )
        spares = "logits_to_keep" in inspect.signature(network.forward).parameters
        arrays = np.array(unwritten, np.int64), np.array(opening, np.int64)
        last_only = {"logits_to_keep": 1} if spares else {}
        return cls(network, tokenizer, size, start, end, *arrays, min(context, LONGEST_CONTEXT), last_only)

    @property
    def settings(self) -> dict[str, Any]:
        """What fine-tuning noted in the network's configuration."""
        return getattr(self.network.config, KEY, {})

    def on(self, threads: int | None) -> Self:
        """Return the same predictor, running on this many threads."""
        return replace(self, threads=threads)

    def encode(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """The name of a special token, such as `<|endoftext|>`, is only text."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        rows = self.tokenizer(list(texts), **options)["input_ids"] if len(texts) else []
        return np.fromiter(chain.from_iterable(rows), np.int64), offsets_of(list(map(len, rows)))

    def decode(self, tokens: Ints) -> str:
        return str(self.tokenizer.decode(tokens.tolist(), clean_up_tokenization_spaces=False))

    def lead(self, prompt: Ints) -> Ints:
        """Return all that the network reads before it writes."""
        if not len(prompt):
            return np.array([self.start])
        after = self.encode([BREAK])[0] if self.settings.get("titled") else prompt[:0]
        return np.concatenate((self.opening, prompt, after))

    def begin(self, prompt: Ints) -> Cached:
        return self._read(self.lead(prompt)[None, -self.context :], None)

    def advance(self, states: Cached, rows: Ints, tokens: Ints) -> Cached:
        cache = copy.copy(states.cache)  # layers replace their tensors, and never write to them
        cache.layers = list(map(copy.copy, cache.layers))
        if not np.array_equal(rows, np.arange(len(states.tokens))):
            cache.reorder_cache(torch.tensor(rows))
        if (idle := tokens == NOTHING).all():
            return Cached(states.tokens[rows], cache, states.logits[rows])
        history = np.column_stack((states.tokens[rows], tokens))
        if history.shape[1] > self.context:  # the window is full, so read its later half afresh
            packed = np.take_along_axis(
                history, np.argsort(history != NOTHING, axis=1, kind="stable"), axis=1
            )
            return self._read(packed[:, -(self.context // 2) :], None)
        read = self._read(history, cache)
        read.logits[np.flatnonzero(idle)] = states.logits[rows[idle]]
        return read

    def _read(self, tokens: Ints, cache: Any) -> Cached:
        """Run the columns that the cache lacks: the last, or all if there is no cache."""
        present, new = tokens != NOTHING, slice(0 if cache is None else -1, None)
        with using(self.threads), torch.no_grad():
            output = self.network(
                input_ids=torch.tensor(np.maximum(tokens[:, new], 0)),
                attention_mask=torch.tensor(present.astype(np.int64)),
                position_ids=torch.tensor(np.maximum(present.cumsum(axis=1)[:, new] - 1, 0)),
                cache=cache,
                use_cache=True,
                **self.last_only,
            )
        return Cached(tokens, output.cache, output.logits[:, -1])

    def distributions(self, states: Cached) -> Array:
        with using(self.threads):
            return np.asarray(states.logits.softmax(dim=1).numpy())

    def log_next(self, states: Cached, rows: Ints, tokens: Ints) -> Doubles:
        with using(self.threads):
            return np.asarray(states.logits.log_softmax(dim=1).numpy()[rows, tokens], np.float64)

    def fractions(self, states: Cached, tokens: Ints) -> None:
        return None
