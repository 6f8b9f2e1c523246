"""Turn a trained PyTorch module into an ONNX graph with 8-bit weights and fixed scales."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxscript  # noqa: F401, which PyTorch would find missing only after training
import torch
from torch import Tensor, nn

from syntagma.neural.layers import Dense
from syntagma.neural.runner import Graph


@torch.no_grad()
def export(module: nn.Module, samples: Sequence[tuple[Tensor, ...]], axes: Sequence[int]) -> Graph:
    """Quantise the module's `Dense` layers, in place, for the ranges seen on the samples, and export it.

    `axes` says how many leading axes of each input vary in size. The first sample is the one
    traced, so none of its varying axes may have size 1.
    """
    layers = [layer for layer in module.modules() if isinstance(layer, Dense)]
    module.eval()
    for layer in layers:
        layer.mode = "measure"
    for sample in samples:
        module(*sample)
    for layer in layers:
        layer.quantise()
    shapes = tuple(dict.fromkeys(range(count), torch.export.Dim.DYNAMIC) for count in axes)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that it lacks
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module, samples[0], dynamic_shapes=shapes, opset_version=23, verbose=False
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for item in items:
        del item.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    return Graph(np.frombuffer(model.SerializeToString(deterministic=True), np.uint8))
