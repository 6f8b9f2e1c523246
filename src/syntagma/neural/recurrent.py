"""A recurrent layer that trains in PyTorch and exports as one ONNX node."""

import torch
from torch import Tensor, nn


class Recurrent(nn.Module):
    """A bidirectional LSTM. Its weights stay floats: ONNX Runtime would take 8-bit scales from the batch."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.ahead, self.back = (nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """From (texts, words, inputs) to (texts, words, 2 * hidden). Without `lengths`, none is padded."""
        if torch.onnx.is_in_onnx_export():
            return self._node(x)
        place = torch.arange(x.shape[1]).expand(x.shape[:2])
        last = x.shape[1] - 1 if lengths is None else lengths[:, None] - 1
        mirror = torch.arange(len(x))[:, None], torch.where(place <= last, last - place, place)
        return torch.cat([self.ahead(x)[0], self.back(x[mirror])[0][mirror]], dim=2)  # padding is read last

    def _node(self, x: Tensor) -> Tensor:
        def stacked(name: str) -> Tensor:  # PyTorch orders the gates i, f, c, o, and ONNX i, o, f, c
            sides = torch.stack([getattr(side, name) for side in (self.ahead, self.back)])
            return torch.unflatten(sides, 1, (4, self.hidden))[:, [0, 3, 1, 2]].flatten(1, 2)

        biases = torch.cat([stacked("bias_ih_l0"), stacked("bias_hh_l0")], dim=1)
        states = torch.onnx.ops.symbolic(
            "LSTM",
            (x.transpose(0, 1), stacked("weight_ih_l0"), stacked("weight_hh_l0"), biases),
            {"direction": "bidirectional", "hidden_size": self.hidden},
            dtype=torch.float32,
            shape=(x.shape[1], 2, x.shape[0], self.hidden),
        )
        return states.permute(2, 0, 1, 3).flatten(2)
