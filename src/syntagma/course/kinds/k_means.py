"""The iterations of k-means from given centres, in fractions."""

from typing import Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.points import MOST_DIMENSIONS, read_points, spell
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number

SHOWN = 6  # iterations


def solve(file: Typed) -> Working:
    """Assign and move until no centre moves. The score is the squared error."""
    file.expect("points", "centres")
    points = read_points(file, "points")
    centres = read_points(file, "centres", width=points.shape[1], most=MOST_DIMENSIONS)
    names = [f"centre {at}" for at in range(1, len(centres) + 1)]
    steps = [Step("Start", results=dict(zip(names, map(spell, centres), strict=True)), given=names)]
    while True:  # the error falls whenever a centre moves, so no assignment comes twice
        squares = ((points[:, None] - centres) ** 2).sum(axis=2)
        clusters = [points[squares.argmin(axis=1) == at] for at in range(len(centres))]
        moved = np.array(
            [each.mean(axis=0) if len(each) else c for each, c in zip(clusters, centres, strict=True)]
        )
        errors = [((each - centre) ** 2).sum() for each, centre in zip(clusters, moved, strict=True)]
        stable = bool((moved == centres).all())
        results = {f"new {name}": spell(centre) for name, centre in zip(names, moved, strict=True)}
        note = "Each point joins the centre at the least squared distance, which moves to its points' mean."
        step = Step(
            f"Iteration {len(steps)}",
            note * (len(steps) == 1),
            ("point", *names, "joins"),
            [(spell(point), *row, _nearest(row)) for point, row in zip(points, squares, strict=True)],
            results | {"squared error": sum(errors)},
            finding="No centre moves, so this is a fixed point." * stable,
        )
        steps.append(abridged(step))
        if stable:
            break
        centres = moved
    if (count := len(steps) - 1) > SHOWN + 1:
        steps[SHOWN:-1] = [Step("Further iterations", omitted=f"{count - SHOWN} iterations are left out.")]
    listed = (
        " ".join(f"{{{', '.join(map(spell, each))}}}" for each in clusters) + ", with "
        if len(points) <= 12
        else ""
    )
    answer = f"{listed}centres {', '.join(map(spell, centres))} and squared error {write_number(sum(errors))}"
    conventions = ["A tie goes to the earlier centre, and a centre with no points stays where it is."]
    parts = list(zip(names, errors, strict=True))
    return Working("k-means", answer, sum(errors), parts, steps, conventions=conventions)


def _nearest(squares: Array) -> Any:
    first, *tied = (np.flatnonzero(squares == squares.min()) + 1).tolist()
    return f"{first}, in a tie" if tied else str(first)
