"""Which tokens top-p, top-k and temperature keep, from typed probabilities."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.course.tables import table
from syntagma.formats.typed import Typed
from syntagma.generation.sampling import Sampler
from syntagma.generation.working import explain_sampling
from syntagma.working.model import Working

TOKENS = 1000
CUTS = {
    "at-least": "Top-p keeps the shortest run whose mass is at least p. Ties are cut in the order given.",
    "above": "Top-p keeps the shortest run whose mass is above p. Ties are cut in the order given.",
    "ties": "Top-p keeps the shortest run whose mass is at least p, and every token that ties with its last.",
}


def solve(file: Typed) -> Working:
    """Make the sampler's cut, and any `draw` from what is left."""
    file.expect("probabilities", optional=("repeat", "top_p", "top_k", "temperature", "draw", "cut"))
    groups, cut = _groups(file), file.choice("cut", *CUTS)
    chances = {name: p for names, p in groups for name in names}
    if not 0 < (total := sum(chances.values())) <= 1:
        raise file.error(
            ("probabilities",), f"sum to {float(total):.10g}", "Make that above 0, and at most 1"
        )
    options: dict[str, Any] = {key: file.number(key) for key in ("temperature", "top_p") if key in file.data}
    if "top_k" in file.data:
        options["top_k"] = file.whole("top_k", least=1)
    for key, value in options.items():
        with file.blame(key):
            Sampler.of(**{key: value})
    title = ", ".join(f"{key.replace('_', '-')} {value}" for key, value in options.items())
    if cut != "at-least" and "top_p" in options:
        options["top_p"] = _equivalent(Sampler.of(**options), list(chances.values()), cut)
    draw = file.probability("draw") if "draw" in file.data else None
    with file.blame("draw"):
        working = explain_sampling(lambda _: chances, draw=draw, **options)
    rows = [(" to ".join(dict.fromkeys((names[0], names[-1]))), len(names), p) for names, p in groups]
    columns = ("tokens", "how many", "probability of each")
    picks = [f"; {name} {value}" for name, value in working.steps[-1].results.items() if "draw" in name]
    return replace(
        working,
        title=f"Sampling{title and ' with '}{title}",
        answer="".join([working.answer, *picks]),
        steps=[table("Tokens", "", columns, rows, given=columns), *working.steps],
        conventions=[CUTS[cut] if text.startswith("Top-p") else text for text in working.conventions],
    )


def _groups(file: Typed) -> list[tuple[list[str], Fraction]]:
    """Return each probability, with the names of the tokens that have it."""
    listed = isinstance(file.data["probabilities"], list)
    size = len(file.numbers("probabilities") if listed else file.table("probabilities"))
    repeats = [1] * size
    if "repeat" in file.data:
        if not listed:
            raise file.error(("repeat",), "needs a list of probabilities", "Write them as [0.2, 0.1]")
        file.numbers("repeat", length=size)
        repeats = [file.whole("repeat", at, least=1, most=TOKENS) for at in range(size)]
    if sum(repeats) > TOKENS:
        raise file.error(("probabilities",), f"has {sum(repeats):,} tokens", f"Give up to {TOKENS:,}")
    if not listed:
        return [([name], file.probability("probabilities", name)) for name in file.table("probabilities")]
    names = (f"t{number}" for number in range(1, TOKENS + 1))
    return [
        ([next(names) for _ in range(times)], file.probability("probabilities", at))
        for at, times in enumerate(repeats)
    ]


def _equivalent(sampler: Sampler, chances: list[Fraction], cut: str) -> float:
    """Return the top-p at which the sampler's own rule keeps what another convention does."""
    if cut == "above":
        return min(float(sampler.top_p or 1) * (1 + 1e-11), 1)
    row = np.array([chances], np.float64)
    weights = replace(sampler, top_p=None).shortlist(row).weights[0]
    last = weights[sampler.shortlist(row).kept[0] - 1]
    return min(float(weights[weights >= last].sum() / weights.sum()), 1)
