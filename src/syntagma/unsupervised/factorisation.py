"""Matrix factorisation with biases: its parameters, and what they predict.

With ratings less their mean, the loss is ½ Σ (rating − ⟨v, w⟩ − b_user − b_item)² plus λ/2 times each
squared parameter.
"""

from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Doubles, Ints


class Side(NamedTuple):
    """The parameters of all users, or of all items."""

    vectors: Doubles
    biases: Doubles


class Penalty(NamedTuple):
    """λ for each kind of parameter."""

    vectors: float
    biases: float


def predictions(users: Side, items: Side, who: Ints, what: Ints) -> Doubles:
    """Return ⟨v, w⟩ + b_user + b_item for each pair."""
    blocks = (slice(at, at + 4096) for at in range(0, len(who), 4096))
    products = [np.vecdot(users.vectors[who[block]], items.vectors[what[block]]) for block in blocks]
    return np.asarray(np.concatenate([[], *products]) + users.biases[who] + items.biases[what])


def best_bias(total: Any, count: Any, penalty: Any) -> Any:
    """Return the bias that is best for residuals with this sum. It works on fractions too."""
    return total / (count + penalty)
