"""Embed texts with a sentence-transformers model from Hugging Face. This needs the extra `hub`."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Floats
from syntagma.core.errors import ModelError

if TYPE_CHECKING:
    from syntagma.search.network import Network


class Encoder:
    """A model that is loaded when it is first needed.

    An index saves its name and `probe`, the start of one text's vector, which tells if it has changed.
    """

    def __init__(self, name: str, probe: list[float] | None = None) -> None:
        self.name = str(Path(name).resolve()) if probe is None and Path(name).is_dir() else name
        self.probe = probe
        self._network: Network | None = None
        self._lock = threading.Lock()  # the tokenizer cannot be shared, and PyTorch has threads of its own
        if probe is None:
            self._loaded()

    def embed(self, texts: Sequence[str], query: bool, threads: int | None, progress: bool = False) -> Floats:
        """Return a vector of length 1 for each text."""
        with self._lock:
            return self._loaded().embed(texts, query, threads, progress)

    def _loaded(self) -> "Network":
        if self._network is None:
            from syntagma.search.network import Network

            network = Network(self.name)
            probe = network.embed(["Owls hunt at night."], True, 1, False)[0, :16].astype(float)
            self.probe = self.probe or probe.round(4).tolist()
            if len(probe) != len(self.probe) or not np.allclose(probe, self.probe, atol=0.005):
                raise ModelError(self.name, "this model has changed since the index was made", "Index again")
            self._network = network
        return self._network
