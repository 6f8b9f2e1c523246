"""Hugging Face's causal models: checking them, making them fast, and saving them."""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from syntagma.core.errors import ModelError, SyntagmaError, needs_extra
from syntagma.core.files import PathLike
from syntagma.neural.hub import open_pretrained, quietly

with needs_extra("hub", "a model from Hugging Face"):
    import torch
    from transformers.activations import NewGELUActivation
    from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
    from transformers.pytorch_utils import Conv1D

KEY = "syntagma"  # of our own settings in config.json
_ROWS = 4  # oneDNN multiplies this many rows faster than it does fewer


def open_network(name: PathLike) -> tuple[Any, Any]:
    """Return the network, in float32, and its tokenizer."""
    network, tokenizer = open_pretrained(name, "AutoModelForCausalLM", "a causal language model")
    with quietly(), torch.no_grad():
        output = network(torch.zeros((1, 1), dtype=torch.int64), use_cache=True)
    layers = getattr(getattr(output, "cache", None), "layers", None)
    if not layers or not all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        raise ModelError(name, "this is not a causal transformer with a key-value cache", "Give one")
    if len(tokenizer) > output.logits.shape[-1]:
        raise ModelError(name, "its tokenizer is another model's", "Save its own beside it")
    if tokenizer.eos_token_id is None:
        raise ModelError(name, "its tokenizer has no token that ends a text", "Set its eos_token")
    return network, tokenizer


def speed_up(network: Any) -> None:
    """Run linear layers in oneDNN, on copies of the weights that are laid out for it. Training must be over.

    Generation multiplies a few rows at a time, which PyTorch's usual BLAS does at a third of the speed.
    """
    for layer in network.modules() if torch.backends.mkldnn.is_available() else ():  # type: ignore[no-untyped-call]
        if type(layer) in (torch.nn.Linear, Conv1D):
            weight = layer.weight if isinstance(layer, torch.nn.Linear) else layer.weight.T
            packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 8)
            layer.forward = partial(_linear, packed, layer.bias)
        elif type(layer) is NewGELUActivation:
            layer.forward = partial(torch.nn.functional.gelu, approximate="tanh")


def _linear(weight: Any, bias: Any, inputs: Any) -> Any:
    rows = inputs.reshape(-1, inputs.shape[-1])
    count = len(rows)
    if count < _ROWS:
        rows = torch.nn.functional.pad(rows, (0, 0, 0, _ROWS - count))
    outputs = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return outputs[:count].view(*inputs.shape[:-1], outputs.shape[-1])


def check_folder(path: PathLike) -> None:
    """Refuse a place to save in, unless it is new, empty, or holds a model that was saved here."""
    folder = Path(path)
    if path == "-" or not folder.resolve().parent.is_dir():
        raise SyntagmaError(f"{path}: a folder cannot be made there. Name one inside a folder that exists.")
    if folder.exists() and not (folder.is_dir() and (not any(folder.iterdir()) or _is_ours(folder))):
        raise SyntagmaError(
            f"{path}: this holds something else, which saving could replace. Name a new folder."
        )


def _is_ours(folder: Path) -> bool:
    try:
        return KEY in json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def save_network(network: Any, tokenizer: Any, path: PathLike) -> None:
    """Write a Hugging Face folder. Files take their places only once all are whole."""
    check_folder(path)
    folder = Path(path).resolve()
    with tempfile.TemporaryDirectory(".part", f".{folder.name[:100]}.", folder.parent) as draft, quietly():
        network.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        folder.mkdir(exist_ok=True)
        mode = Path(draft, "config.json").stat().st_mode  # safetensors ignores the umask
        for file in Path(draft).iterdir():
            if file.is_file():
                file.chmod(mode)
                file.replace(folder / file.name)
