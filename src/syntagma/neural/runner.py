"""Run an exported network. It needs ONNX Runtime, and not PyTorch."""

import numpy as np
import onnxruntime

from syntagma.core.arrays import Array


class Graph:
    """An ONNX graph, which may be called from several threads at once."""

    def __init__(self, data: Array) -> None:
        """Load the bytes of a graph, given as an array."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the runtime's own threads would hang a forked child
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        options.log_severity_level = 4
        self.data = data
        try:
            self._session = onnxruntime.InferenceSession(data.tobytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors have no common class
            raise ValueError(f"ONNX Runtime cannot load the network: {error}") from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    @property
    def input_width(self) -> int:
        """The last dimension of the first input, which holds words' vectors."""
        return int(self._session.get_inputs()[0].shape[-1])

    @property
    def widths(self) -> list[int | str]:
        """The last dimension of each output; a name, if it varies."""
        return [node.shape[-1] for node in self._session.get_outputs()]

    def __call__(self, *inputs: Array) -> list[Array]:
        feed = dict(zip(self._inputs, map(np.ascontiguousarray, inputs), strict=True))
        outputs: list[Array] = self._session.run(self._outputs, feed)
        return outputs
