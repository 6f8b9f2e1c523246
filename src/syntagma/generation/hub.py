"""Hugging Face's causal models: opening them with no code or pickle of theirs, running and saving them."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from syntagma.core.errors import ModelError, SyntagmaError, needs_extra
from syntagma.core.files import PathLike
from syntagma.core.threads import thread_count

with needs_extra("hub", "a model from Hugging Face"):
    import torch
    import transformers
    from transformers.activations import NewGELUActivation
    from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
    from transformers.pytorch_utils import Conv1D

KEY = "syntagma"  # of our own settings in config.json


def open_network(name: PathLike) -> tuple[Any, Any]:
    """Return the network, in float32, and its tokenizer."""
    safely, mend = {"trust_remote_code": False}, "Give the name or folder of a causal model in safetensors"
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or the hub is asked to convert a pickle
    try:
        with _quietly():
            network, loaded = transformers.AutoModelForCausalLM.from_pretrained(
                os.fspath(name), use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(os.fspath(name), **safely)
            with torch.no_grad():
                output = network.eval()(torch.zeros((1, 1), dtype=torch.int64), use_cache=True)
    except Exception as error:  # the hub, JSON, safetensors and each architecture have errors of their own
        reason = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:300]
        raise ModelError(
            name, f"this cannot be opened as a causal language model ({reason})", mend
        ) from error
    if loaded["missing_keys"]:
        raise ModelError(name, f"the weights lack {min(loaded['missing_keys'])}", mend)
    layers = getattr(getattr(output, "past_key_values", None), "layers", None)
    if not layers or not all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        raise ModelError(name, "this is not a causal transformer with a key-value cache", mend)
    if not len(tokenizer.all_special_ids) < len(tokenizer) <= output.logits.shape[-1]:
        raise ModelError(name, "its tokenizer is missing, or is another model's", "Save its own beside it")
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
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@contextmanager
def using(threads: int | None) -> Iterator[None]:
    """Give PyTorch this many threads for the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count(threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
    with tempfile.TemporaryDirectory(".part", f".{folder.name[:100]}.", folder.parent) as draft, _quietly():
        network.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        folder.mkdir(exist_ok=True)
        mode = Path(draft, "config.json").stat().st_mode  # safetensors ignores the umask
        for file in Path(draft).iterdir():
            if file.is_file():
                file.chmod(mode)
                file.replace(folder / file.name)


@contextmanager
def _quietly() -> Iterator[None]:
    log = transformers.utils.logging
    level, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if bars:
            log.enable_progress_bar()
