"""Standardise a feature's values, and scale them to lie from 0 to 1."""

import statistics

from syntagma.course.points import MOST_POINTS, read_vector, root, spell
from syntagma.course.tables import ROWS, abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working


def solve(file: Typed) -> Working:
    """Work out both scalings. The score is the variance."""
    file.expect("values", optional=("sample",))
    values, sample = read_vector(file, "values", most=MOST_POINTS), file.flag("sample", False)
    if values.min() == values.max():
        raise file.error(("values",), "are all the same, so have no scale", "Give at least two that differ")
    mean, least, spread = statistics.mean(values), values.min(), values.max() - values.min()
    squares, divisor = (values - mean) ** 2, len(values) - sample
    variance = squares.sum() / divisor
    standard, minmax = (values - mean) / root(variance), (values - least) / spread
    steps = [
        Step(
            "Spread",
            columns=("x", "x − mean", "square"),
            rows=list(zip(values, values - mean, squares, strict=True)),
            results={"mean": mean, "variance": variance, "standard deviation": root(variance)},
        ),
        Step(
            "Scaled",
            "Standardised is (x − mean) / standard deviation, and min-max is (x − least) / range.",
            ("x", "standardised", "min-max"),
            list(zip(values, standard, minmax, strict=True)),
            {"least": least, "range": spread},
        ),
    ]
    answer = f"standardised {spell(standard[:ROWS])}" + ", and so on" * (len(values) > ROWS)
    parts = [(spell([value]), each / divisor) for value, each in zip(values, squares, strict=True)]
    convention = f"The variance divides by {'n − 1' if sample else 'n'}; the key `sample` changes that."
    return Working("Scaling", answer, variance, parts, list(map(abridged, steps)), conventions=[convention])
