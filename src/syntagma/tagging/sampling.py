"""Draw sentences from an HMM, all of them a word at a time."""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import grouped, offsets_of
from syntagma.core.errors import OptionError
from syntagma.tagging.emissions import Emissions
from syntagma.tagging.moves import GivenMoves


def sample(
    labels: Sequence[str], moves: GivenMoves, emissions: Emissions, count: int, length: int, seed: int
) -> list[tuple[list[str], list[str]]]:
    """Return the words and tags of `count` sentences, each cut at `length` words or where no move is left."""
    if count < 0 or length < 1:
        raise OptionError(f"cannot draw {count} sentences of up to {length} words. Give positive numbers.")
    rng, k = np.random.default_rng(seed), len(labels)
    weights = [emissions.under(label) for label in range(k)]
    emits = np.array([*(row.any() for row in weights), True])  # a state with no words is never entered
    ladder = (moves.values * emits).cumsum(axis=1)
    alive, rows, before = np.arange(count), np.full(count, k), np.full(count, -1)
    owners, states = [alive[:0]], [alive[:0]]
    while len(alive) and len(states) <= length:
        state = (ladder[rows, :k] <= (rng.random(len(alive)) * ladder[rows, k])[:, None]).sum(axis=1)
        alive, before, state = alive[state < k], before[state < k], state[state < k]
        owners.append(alive)
        states.append(state)
        rows, before = moves.context[before if len(moves.context) > 1 else -1, state], state
    owner = np.concatenate(owners)
    path = np.concatenate(states)[owner.argsort(kind="stable")]
    chosen = np.zeros(len(path), np.int64)
    for label in np.unique(path):
        chosen[path == label] = rng.choice(
            len(weights[label]), (path == label).sum(), p=weights[label] / weights[label].sum()
        )
    words, tags = list(emissions.words[chosen]), [labels[label] for label in path]
    offsets = offsets_of(np.bincount(owner, minlength=count))
    return list(zip(grouped(words, offsets), grouped(tags, offsets), strict=True))
