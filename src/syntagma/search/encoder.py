"""Embed texts with a sentence-transformers model from Hugging Face. This needs the extra `hub`."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Floats
from syntagma.core.errors import ModelError, needs_extra
from syntagma.core.progress import track
from syntagma.core.threads import thread_count

_PROBE = "Owls hunt at night."
_TEXTS = 512  # tokenized at a time, and sorted by length so that little is padded
_TOKENS = 2048  # in one pass through the network


class _Network(NamedTuple):
    tokenizer: Any
    model: Any
    longest: int  # tokens that it takes at once
    first_token: bool  # whether that stands for the text; otherwise the mean of all does
    prompts: dict[str, str]


class Encoder:
    """A model that is loaded when it is first needed.

    An index saves its name and `probe`, the start of one text's vector, which tells if it has changed.
    """

    def __init__(self, name: str, probe: list[float] | None = None) -> None:
        self.name = str(Path(name).resolve()) if probe is None and Path(name).is_dir() else name
        self._network: _Network | None = None
        self._lock = threading.Lock()  # the tokenizer cannot be shared, and PyTorch has threads of its own
        self.probe = probe or self._probe(self._loaded(None))

    def embed(
        self, texts: Sequence[str], *, query: bool, threads: int | None, progress: bool = False
    ) -> Floats:
        """Return a vector of length 1 for each text. One too long for the model gets the mean of its parts."""
        with self._lock:
            network = self._loaded(self.probe)
            roles = ("query",) if query else ("document", "passage")
            prompt = "".join(network.prompts.get(role, "") for role in roles if network.prompts.get(role))
            import torch

            before, vectors = torch.get_num_threads(), []
            fast = not query and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
            torch.set_num_threads(thread_count(threads))
            try:
                with torch.autocast("cpu", torch.bfloat16, enabled=fast):
                    for start in track(range(0, len(texts), _TEXTS), "Embedding", progress):
                        vectors.append(
                            _embed(network, [prompt + text for text in texts[start : start + _TEXTS]])
                        )
            finally:
                torch.set_num_threads(before)
        return np.concatenate(vectors)

    def _loaded(self, probe: list[float] | None) -> _Network:
        if self._network is None:
            network = _load(self.name)
            if probe and not np.allclose(self._probe(network), probe, atol=0.005):
                raise ModelError(self.name, "this model has changed since the index was made", "Index again")
            self._network = network
        return self._network

    @staticmethod
    def _probe(network: _Network) -> list[float]:
        return [round(value, 4) for value in _embed(network, [_PROBE])[0, :16].tolist()]


def _load(name: str) -> _Network:
    with needs_extra("hub", "Dense retrieval"):
        import torch  # noqa: F401
        import transformers

    def settings(file: str) -> Any:
        try:
            return json.loads(Path(transformers.utils.cached_file(name, file)).read_text("utf-8"))
        except (OSError, TypeError):
            return {}

    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, dtype="float32"
        )
    except (OSError, ValueError) as error:
        cause = f"this cannot be opened as a model ({str(error).splitlines()[0].rstrip('.')})"
        raise ModelError(
            name, cause, "Give the name or the folder of a sentence-transformers model"
        ) from error
    modules = {module["type"].rpartition(".")[2] for module in settings("modules.json")}
    pooling = settings("1_Pooling/config.json")
    modes = {key.removeprefix("pooling_mode_")[:3] for key, on in pooling.items() if "mode_" in key and on}
    modes = modes or {pooling.get("pooling_mode", "mean")[:3]}
    if modules - {"Transformer", "Pooling", "Normalize"} or modes not in ({"mea"}, {"cls"}):
        cause = "this model does more than take the mean of its tokens, or the first of them"
        raise ModelError(name, cause, "Take one such as sentence-transformers/all-MiniLM-L6-v2")
    longest = settings("sentence_bert_config.json").get("max_seq_length") or min(
        tokenizer.model_max_length, 512
    )
    prompts = settings("config_sentence_transformers.json").get("prompts") or {}
    return _Network(tokenizer, model.eval(), longest, modes == {"cls"}, prompts)


def _embed(network: _Network, texts: list[str]) -> Floats:
    import torch

    texts = [text.encode(errors="replace").decode() for text in texts]  # the tokenizer refuses surrogates
    encoded = network.tokenizer(
        texts, truncation=True, max_length=network.longest, return_overflowing_tokens=True
    )
    windows, owners = encoded["input_ids"], torch.tensor(encoded["overflow_to_sample_mapping"])
    order = sorted(range(len(windows)), key=lambda window: -len(windows[window]))
    sums = torch.zeros(len(texts), network.model.config.hidden_size)
    with torch.no_grad():
        while order:
            size = max(_TOKENS // len(windows[order[0]]), 1)
            batch, order = order[:size], order[size:]
            ids = torch.nn.utils.rnn.pad_sequence(
                [torch.tensor(windows[at]) for at in batch], batch_first=True
            )
            lengths = torch.tensor([[len(windows[at])] for at in batch])
            mask = torch.arange(ids.shape[1]) < lengths
            states = network.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
            pooled = states[:, 0] if network.first_token else (states * mask[..., None]).sum(1)
            sums.index_add_(0, owners[batch], torch.nn.functional.normalize(pooled) * lengths)
    return np.asarray(torch.nn.functional.normalize(sums))
