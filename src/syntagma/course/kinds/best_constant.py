"""The one number that best predicts all the targets, under squared and under absolute error."""

import statistics

from syntagma.course.points import MOST_POINTS, read_vector, spell
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Find the mean and the median. The score is the mean."""
    file.expect("targets")
    y = read_vector(file, "targets", most=MOST_POINTS)
    mean, median = statistics.mean(y), statistics.median(y)
    rows = [
        (name, value, ((y - value) ** 2).sum(), abs(y - value).sum())
        for name, value in (("mean", mean), ("median", median))
    ]
    note = "The summed squared error is least at the mean, and the summed absolute error at the median."
    steps = [
        abridged(Step("Targets", columns=("row", "y"), rows=list(enumerate(y, 1)), given=("y",))),
        Step("Constants", note, ("constant", "value", "squared error", "absolute error"), rows),
    ]
    answer = f"{write_number(mean)} under squared error, {write_number(median)} under absolute error"
    conventions = ["Any number between the middle two targets is as good; the median is halfway."]
    parts = [(spell([target]), target / len(y)) for target in y]
    return Working(
        "The best constant", answer, mean, parts, steps, conventions=conventions * (1 - len(y) % 2)
    )
