"""One step of backpropagation in a dense network. Linear and ReLU units keep it in fractions."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.points import MOST_DIMENSIONS, exact, read_number, read_points, read_vector, spell
from syntagma.formats.typed import Typed
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number

MOST_LAYERS = 6


def _log_softmax(z: Array) -> Any:
    return z.astype(float) - np.logaddexp.reduce(z.astype(float))


def _log_sigmoid(z: Array) -> Any:
    return -np.logaddexp(0, -z.astype(float))


_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda z: z,
    "relu": lambda z: z * (z > 0).astype(int).astype(object),
    "sigmoid": lambda z: np.exp(_log_sigmoid(z)).astype(object),
    "tanh": lambda z: np.tanh(z.astype(float)).astype(object),
    "softmax": lambda z: np.exp(_log_softmax(z)).astype(object),
}
_SLOPES: dict[str, Callable[[Array], Array]] = {  # of each activation, given its value
    "linear": np.ones_like,
    "relu": lambda a: (a > 0).astype(int).astype(object),
    "sigmoid": lambda a: a * (1 - a),
    "tanh": lambda a: 1 - a * a,
}


class _Layer(NamedTuple):
    weights: Array  # a row for each unit, with its bias last
    activation: str


def solve(file: Typed) -> Working:
    """Run the network forward, send the error back, and move each weight against its gradient."""
    file.expect("input", "target", "rate", "layers", optional=("loss",))
    x, rate = read_vector(file, "input"), read_number(file, "rate")
    layers = _read_layers(file, len(x))
    target = read_vector(file, "target", length=len(layers[-1].weights))
    loss = _read_loss(file, layers[-1].activation, target)
    sums, values = _forward(layers, x)
    losses = _losses(loss, layers[-1].activation, sums[-1], values[-1], target)
    deltas = [(values[-1] - target) * (2 if loss == "squared" else 1)]
    if loss != "cross-entropy":
        deltas[0] = deltas[0] * _SLOPES[layers[-1].activation](values[-1])
    for at in range(len(layers) - 1, 0, -1):
        deltas.insert(
            0, (deltas[0] @ layers[at].weights[:, :-1]) * _SLOPES[layers[at - 1].activation](values[at])
        )
    gradients = [np.outer(delta, np.append(a, 1)) for delta, a in zip(deltas, values, strict=False)]
    moved = [_Layer(w - rate * slope, f) for (w, f), slope in zip(layers, gradients, strict=True)]
    if max(abs(layer.weights).max() for layer in moved) > 1e20:
        raise file.error(("rate",), "sends a weight past 1e20", "Lower it, or give smaller weights")
    new_sums, new_values = _forward(moved, x)
    before, after = (
        losses.sum(),
        _losses(loss, layers[-1].activation, new_sums[-1], new_values[-1], target).sum(),
    )

    units = [f"{at}.{unit + 1}" for at, layer in enumerate(layers, 1) for unit in range(len(layer.weights))]
    functions = [layer.activation for layer in layers for _ in layer.weights]
    old, slopes, new = (
        list(zip(*((spell(row[:-1]), row[-1]) for table in tables for row in table), strict=True))
        for tables in ([each.weights for each in layers], gradients, [each.weights for each in moved])
    )
    given: dict[str, Cell] = {"input": spell(x), "target": spell(target), "rate": rate}
    columns = ("unit", "weights", "bias", "activation")
    steps = [
        Step(
            "Network",
            "Unit 2.1 is the first of layer 2.",
            columns,
            list(zip(units, *old, functions, strict=True)),
            given,
            given=(*columns, *given),
        ),
        Step(
            "Forward",
            "A unit's z is its weights times the layer below, plus its bias. Its activation of z is a.",
            ("unit", "z", "a"),
            list(zip(units, np.concatenate(sums), np.concatenate(values[1:]), strict=True)),
            {"loss": before},
        ),
        Step(
            "Backward",
            "δ is the loss's derivative by z. Below the last layer, it is the activation's slope times "
            "the sum of the δs above, each times the weight that leads there. A weight's gradient is δ "
            "times its input, and the bias's is δ.",
            ("unit", "δ", "gradient of the weights"),
            list(zip(units, slopes[1], slopes[0], strict=True))[::-1],
        ),
        Step(
            "Step",
            "Each weight less the rate times its gradient.",
            columns[:3],
            list(zip(units, *new, strict=True)),
            {"loss": after},
        ),
    ]
    conventions = [f"The loss is {loss}, summed over the outputs; the key `loss` changes that."]
    conventions += ["ReLU's slope at 0 is 0."] * ("relu" in functions)
    answer = f"the loss goes from {write_number(before)} to {write_number(after)}"
    parts = list(zip(units[-len(target) :], losses, strict=True))
    return Working("Backpropagation", answer, before, parts, steps, conventions=conventions)


def _forward(layers: list[_Layer], x: Array) -> tuple[list[Array], list[Array]]:
    """Return each layer's z, and the input followed by each layer's values."""
    sums, values = [], [x]
    for weights, activation in layers:
        sums.append(weights @ np.append(values[-1], 1))
        values.append(_ACTIVATIONS[activation](sums[-1]))
    return sums, values


def _losses(loss: str, activation: str, z: Array, a: Array, target: Array) -> Any:
    if loss != "cross-entropy":
        return (a - target) ** 2 * Fraction(1, 1 if loss == "squared" else 2)
    if activation == "softmax":
        return -target * _log_softmax(z)
    return -target * _log_sigmoid(z) - (1 - target) * _log_sigmoid(-z)


def _read_layers(file: Typed, width: int) -> list[_Layer]:
    given, layers = file.data["layers"], list[_Layer]()
    if not isinstance(given, list) or not 1 <= len(given) <= MOST_LAYERS:
        raise file.error(("layers",), f"is not 1 to {MOST_LAYERS} layers", "Begin each with [[layers]]")
    for at in range(len(given)):
        entry, keys = ("layers", at), file.table("layers", at)
        if "weights" not in keys or not set(keys) <= {"weights", "biases", "activation"}:
            mend = "Give weights, and if it has them biases and activation; plain keys go above [[layers]]"
            raise file.error(entry, f"has the keys {', '.join(keys) or 'none'}", mend)
        weights = read_points(file, *entry, "weights", width=width, most=MOST_DIMENSIONS)
        width = len(weights)
        biases = read_vector(file, *entry, "biases", length=width) if "biases" in keys else exact([0] * width)
        allowed = _ACTIVATIONS if at == len(given) - 1 else _SLOPES
        if (activation := str(keys.get("activation", "linear")).lower()) not in allowed:
            raise file.error((*entry, "activation"), f"is {activation[:40]!r}", f"Use {', '.join(allowed)}")
        layers.append(_Layer(np.column_stack([weights, biases]), activation))
    return layers


def _read_loss(file: Typed, activation: str, target: Array) -> str:
    """A softmax takes only the cross-entropy, which only it and the sigmoid take."""
    losses = ["half-squared", "squared"] * (activation != "softmax")
    loss = file.choice("loss", *losses, *["cross-entropy"] * (activation in ("sigmoid", "softmax")))
    whole = activation != "softmax" or target.sum() == 1
    if loss == "cross-entropy" and not (whole and target.min() >= 0 and target.max() <= 1):
        mend = "Give numbers from 0 to 1, which for a softmax sum to 1"
        raise file.error(("target",), "is not the true probabilities", mend)
    return loss
