"""The shapes and parameters of a network that classifies a text."""

from typing import Any

from syntagma.classify.architecture import Architecture
from syntagma.formats.typed import Typed
from syntagma.working.model import Cell, Step, Working

_SIZES = {
    "cnn": ("windows", "filters"),
    "ffnn": ("hidden",),
    "rnn": ("hidden",),
    "cnn-rnn": ("windows", "filters", "hidden"),
}


def solve(file: Typed) -> Working:
    """List the layers for a text of so many `tokens`."""
    method = file.choice("method", *_SIZES)
    file.expect("tokens", "dimensions", *_SIZES[method], optional=("method", "classes"))
    tokens = file.whole("tokens", least=1)
    classes = file.whole("classes", least=2) if "classes" in file.data else 2
    keys: list[str] = [key for key in ("dimensions", "filters", "hidden") if key in file.data]
    sizes: dict[str, Any] = {key: file.whole(key, least=1, most=4096) for key in keys}
    count = len(file.numbers("windows")) if "windows" in file.data else 0
    windows = tuple(file.whole("windows", at, least=1, most=100) for at in range(count))
    if len(set(windows)) < count:
        raise file.error(("windows",), "has a size twice", "Give it once, with more filters")
    shape = Architecture(method, outputs=1 if classes == 2 else classes, windows=windows, **sizes)
    length = max(tokens, shape.shortest)
    layers = shape.layers(length)
    total = sum(layer.parameters for layer in layers)
    given: dict[str, Cell] = {"tokens": tokens, **sizes, "classes": classes}
    found: dict[str, Cell] = {"pad tokens": length - tokens, "embedded text": f"{length}×{shape.dimensions}"}
    note = "A convolution's input is its unfolded windows, and one filter is as long as one of their rows."
    steps = [
        Step("Text", results=given | found, given=tuple(given)),
        Step(
            "Layers",
            note * shape.convolves,
            ("layer", "input", "output", "parameters"),
            [tuple(layer) for layer in layers],
            {"parameters": total},
        ),
    ]
    conventions = [
        "Parameters include the biases, and not the embeddings. Two classes need one sigmoid unit."
    ]
    if shape.convolves:
        ends = "to give each word a window" if shape.recurs else "only to fill the widest window"
        conventions.append(f"Convolutions have a stride of 1, and the text is padded {ends}.")
    if shape.recurs:
        conventions.append("Each gate of the LSTM has two biases.")
    answer = f"outputs {', '.join(layer.output for layer in layers)}; {total:,} parameters"
    parts = [(layer.name, layer.parameters) for layer in layers]
    return Working(f"Network shapes ({method})", answer, total, parts, steps, conventions=conventions)
