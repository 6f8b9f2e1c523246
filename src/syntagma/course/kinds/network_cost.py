"""Compare the cost of backpropagation in dense networks. It is in proportion to their weights."""

import math
from collections import Counter
from itertools import pairwise

from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working

MOST_NETWORKS = 20


def solve(file: Typed) -> Working:
    """Count each network's weights. The score is the cheapest's."""
    file.expect("networks")
    names = list(file.table("networks"))
    if not 1 <= len(names) <= MOST_NETWORKS:
        raise file.error(("networks",), f"has {len(names):,} entries", f"Give 1 to {MOST_NETWORKS}")
    layers = {name: _layers(file, name) for name in names}
    rows = [(name, n, a, b, n * a * b) for name in names for (a, b), n in layers[name].items()]
    costs = {name: sum(row[-1] for row in rows if row[0] == name) for name in names}
    ratio = " : ".join(str(cost // math.gcd(*costs.values())) for cost in costs.values())
    columns = ("network", "layers", "inputs", "outputs", "weights")
    note = "For one example, each weight is multiplied once going forward, and twice going back: "
    note += "for its own gradient, and for that of its input."
    steps = [
        abridged(
            Step("Layers", "A dense layer has inputs × outputs weights.", columns, rows, given=columns[:-1])
        ),
        Step(
            "Costs",
            note,
            ("network", "weights", "multiplications"),
            [(name, cost, 3 * cost) for name, cost in costs.items()],
            {"ratio": ratio} if names[1:] else {},
        ),
    ]
    least = min(costs.values())
    best = [name for name in names if costs[name] == least]
    answer = f"{' and '.join(best)} {'tie' if best[1:] else 'is cheapest'}, at {ratio}"
    parts = [(f"{n} of {a}×{b}", weights) for name, n, a, b, weights in rows if name == best[0]]
    return Working(
        "The cost of backpropagation",
        answer if names[1:] else f"{least:,} weights",
        least,
        parts,
        steps,
        conventions=["Biases and activations are left out, since they grow only with the width."],
    )


def _layers(file: Typed, name: str) -> Counter[tuple[int, int]]:
    """Count the layers of each shape."""
    entry, given = ("networks", name), file.table("networks")[name]
    if isinstance(given, dict) and set(given) == {"depth", "width"}:
        width = file.whole(*entry, "width", least=1)
        return Counter({(width, width): file.whole(*entry, "depth", least=1)})
    if not isinstance(given, list) or len(given) < 2:
        mend = "Write { depth = 3, width = 100 }, or the widths from input to output: [784, 100, 10]"
        raise file.error(entry, "is not a network", mend)
    return Counter(pairwise(file.whole(*entry, at, least=1) for at in range(len(given))))
