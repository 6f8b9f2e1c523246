"""A training loop that goes on from its last checkpoint."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from syntagma.core.arrays import Array
from syntagma.core.checkpoints import Stage
from syntagma.core.progress import track


def remaining(
    steps: range, stage: Stage, arrays: Sequence[Array], rng: np.random.Generator, title: str, show: bool
) -> Iterator[int]:
    """Like `track`, but for the steps that an earlier run has done.

    The loop must change only `arrays`, in place, and `rng`. They are kept between two steps now and then,
    and put back before the first, so a run that goes on ends as an unbroken one does.
    """
    named, first = {str(at): array for at, array in enumerate(arrays)}, 0
    if saved := stage.load():
        first, rng.bit_generator.state = json.loads(saved.pop("place").tobytes())
        for name, array in named.items():
            array[...] = saved.pop(name)
    for done, step in enumerate(track(steps, title, show, first), first + 1):
        yield step
        if stage.is_due:
            place = json.dumps([done, rng.bit_generator.state]).encode()
            stage.save(named | {"place": np.frombuffer(place, np.uint8)})
