"""Run a sentence-transformers model with transformers alone. Importing this needs the extra `hub`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from syntagma.core.arrays import Floats
from syntagma.core.errors import ModelError, needs_extra
from syntagma.core.progress import track
from syntagma.neural.hub import open_pretrained, quietly

with needs_extra("hub", "dense retrieval"):
    import torch
    from torch.nn.functional import normalize
    from transformers.utils import cached_file

    from syntagma.neural.processor import BFLOAT16, using

_TEXTS = 512  # tokenized at a time, and sorted by length so that little is padded
_TOKENS = 512  # in one pass through the network; with more, its states leave the processor's cache


class Network:
    """A transformer, with the pooling, length and prompts that its makers set."""

    def __init__(self, name: str) -> None:
        self._model, self._tokenizer = open_pretrained(name, "AutoModel", "a sentence-transformers model")
        modules = {module["type"].rpartition(".")[2] for module in _settings(name, "modules.json")}
        pooling = _settings(name, "1_Pooling/config.json")
        modes = [key.removeprefix("pooling_mode_") for key in pooling if "_mode_" in key and pooling[key]]
        mode = "+".join(modes) or str(pooling.get("pooling_mode", "mean"))
        self._first_token = mode in ("cls", "cls_token")
        if modules - {"Transformer", "Pooling", "Normalize"} or not (
            self._first_token or mode in ("mean", "mean_tokens")
        ):
            cause = "this model does more than take the mean of its tokens, or the first of them"
            raise ModelError(name, cause, "Take one such as sentence-transformers/all-MiniLM-L6-v2")
        longest = _settings(name, "sentence_bert_config.json").get("max_seq_length")
        self._longest = longest or min(self._tokenizer.model_max_length, 512)
        self._prompts = _settings(name, "config_sentence_transformers.json").get("prompts") or {}

    def embed(self, texts: Sequence[str], query: bool, threads: int | None, progress: bool) -> Floats:
        """Return a vector of length 1 for each text. One that is too long gets the mean of its parts'.

        Documents are run in bfloat16 where the processor has it, as their vectors are kept in 16 bits.
        """
        roles = ["query"] if query else ["document", "passage"]
        prompt = next(filter(None, map(self._prompts.get, roles)), "")
        texts = [prompt + text.encode(errors="replace").decode() for text in texts]  # without surrogates
        starts = track(range(0, len(texts), _TEXTS), "Embedding", progress)
        with using(threads), torch.no_grad(), torch.autocast("cpu", enabled=BFLOAT16 and not query):
            return np.concatenate([self._vectors(texts[start : start + _TEXTS]) for start in starts])

    def _vectors(self, texts: list[str]) -> Floats:
        cut = self._tokenizer(
            texts, truncation=True, max_length=self._longest, return_overflowing_tokens=True
        )
        parts, owners = cut["input_ids"], torch.tensor(cut["overflow_to_sample_mapping"])
        order = sorted(range(len(parts)), key=lambda part: -len(parts[part]))
        sums = torch.zeros(len(texts), self._model.config.hidden_size)
        while order:
            size = max(_TOKENS // len(parts[order[0]]), 1)
            batch, order = order[:size], order[size:]
            ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(parts[at]) for at in batch], batch_first=True)
            lengths = torch.tensor([[len(parts[at])] for at in batch])
            mask = torch.arange(ids.shape[1]) < lengths
            states = self._model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
            pooled = states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)
            sums.index_add_(0, owners[batch], normalize(pooled) * lengths)
        vectors: Floats = normalize(sums).numpy()
        return vectors


def _settings(name: str, file: str) -> Any:
    """Read one of a model's files of settings, which it need not have."""
    try:
        with quietly():
            return json.loads(Path(cached_file(name, file) or "").read_text("utf-8"))
    except OSError:
        return {}
