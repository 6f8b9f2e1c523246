"""Open a model from Hugging Face, with no code or pickle of its own. Importing this needs the extra `hub`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from syntagma.core.errors import ModelError, needs_extra
from syntagma.core.files import PathLike

with needs_extra("hub", "a model from Hugging Face"):
    import torch
    import transformers


def open_pretrained(name: PathLike, auto_class: str, what: str, layers: int | None = None) -> tuple[Any, Any]:
    """Return the network, in float32 and cut to its first `layers`, and its tokenizer.

    Messages call the wanted kind of model `what`.
    """
    safely, mend = {"trust_remote_code": False}, f"Give the name or folder of {what} in safetensors"
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or the hub is asked to convert a pickle
    try:
        with quietly():
            config = transformers.AutoConfig.from_pretrained(os.fspath(name), **safely)
            if layers:
                config.num_hidden_layers = min(layers, config.num_hidden_layers)
            network, loaded = getattr(transformers, auto_class).from_pretrained(
                os.fspath(name),
                config=config,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(os.fspath(name), **safely)
    except Exception as error:  # the hub, JSON, safetensors and each architecture have errors of their own
        reason = " ".join(str(error).split()).partition(". ")[0].rstrip(".")[:300]
        raise ModelError(name, f"this cannot be opened as {what} ({reason})", mend) from error
    if missing := [key for key in loaded["missing_keys"] if not key.startswith("pooler.")]:  # never used
        raise ModelError(name, f"the weights lack {min(missing)}", mend)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(name, "its tokenizer is missing", "Save its own beside it")
    return network.eval(), tokenizer


@contextmanager
def quietly() -> Iterator[None]:
    """Keep transformers from drawing bars and logging advice."""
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
