"""How PyTorch may use this processor."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from syntagma.core.threads import openmp_threads

# Without native bfloat16, PyTorch emulates it slowly or refuses.
BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
VNNI = bool(torch.cpu.get_capabilities().get("avx512_vnni"))  # and so with products of 8-bit numbers


@contextmanager
def using(threads: int | None) -> Iterator[None]:
    """Give PyTorch this many threads for the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(openmp_threads(threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)
