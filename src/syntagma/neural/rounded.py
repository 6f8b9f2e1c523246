"""Make a large PyTorch network cheaper to run, once it has been trained."""

import torch
from torch import Tensor, nn

from syntagma.neural.processor import VNNI


def round_layers(network: nn.Module) -> None:
    """Give the network's linear layers 8-bit products, in place, if this processor gains by them."""
    for parent in list(network.modules()) if VNNI else ():
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, _Rounded(child))


class _Rounded(nn.Module):
    """Each row of the input has its own scale, so that one word's outliers cost no other its precision."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.levels, steps = _rounded(layer.weight.detach())
        self.steps, self.bias = steps.T, torch.zeros(1) if layer.bias is None else layer.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        levels, steps = _rounded(x.flatten(0, -2))
        products = torch._int_mm(levels, self.levels.T).float().mul_(steps)
        return torch.addcmul(self.bias, products, self.steps, out=products).view(*x.shape[:-1], -1)


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    largest = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    steps = largest.float().clamp(min=1e-8) / 127
    return (rows * steps.reciprocal()).round_().to(torch.int8), steps
