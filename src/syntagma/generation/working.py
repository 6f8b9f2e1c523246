"""Which tokens top-k and top-p keep. The sampler itself makes the cut, and fractions price it exactly."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np

from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.formats.decimals import exactly
from syntagma.generation.predictors import next_tokens, predictor_of
from syntagma.generation.sampling import Sampler, Share
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import left_out

EXACT = 1000  # the most tokens that are priced in fractions
HEAD, MARGIN = 25, 3  # rows shown from the top, and on each side of the cut


def explain_sampling(
    model: Any,
    prompt: str = "",
    *,
    temperature: float = 1,
    top_k: int | None = None,
    top_p: Share | None = None,
    draw: Share | None = None,
) -> Working:
    """Show the tokens that `generate` would choose among after the prompt.

    The score is the model's probability of those that are kept. `draw`, from 0 up to 1, stands for
    the random number, and picks one.
    """
    sampler = Sampler.of(temperature, top_k, 1 if top_p is None else top_p)
    predictor, _ = predictor_of(model)
    states = predictor.begin(predictor.encode([prompt])[0])
    table = next_tokens(predictor, states)
    shortlist = replace(sampler, top_p=None).shortlist(table)
    kept, listed = int(sampler.shortlist(table).kept[0]), int(shortlist.kept[0])
    tokens = np.argsort(-table[0], kind="stable")[: np.count_nonzero(table)]
    if not kept:
        raise SyntagmaError("the model allows no token after this prompt. Give another, or smooth the model.")

    def name(token: int) -> str:
        text = predictor.decode(np.array([token])) or "END" * bool(token == predictor.end)
        return text if text and text == text.strip() else f'"{text}"'

    needed = max(kept + MARGIN, HEAD, listed if listed <= EXACT else 0)
    exact = predictor.fractions(states, tokens[:needed]) if kept <= EXACT else None
    values: list[Any] = list(exact or table[0, tokens[:needed]].tolist())
    weights: list[Any] = shortlist.weights[0, :listed].tolist()
    if exact and (power := 1 / Fraction(str(temperature))) in range(1, 11):
        unit = 1 if temperature == 1 else values[0]  # as in the sampler, whose floats fill a long tail
        weights[: len(values)] = [(value / unit) ** int(power) for value in values[:listed]]
    totals, mass = list(accumulate(weights)), sum(values[:kept])

    def row(rank: int) -> list[Cell]:
        shares = [weights[rank] / totals[-1], totals[rank] / totals[-1]] if rank < listed else [None, None]
        rescaled = weights[rank] / totals[kept - 1] if rank < kept else None
        return [name(tokens[rank]), rank + 1, values[rank], *shares, rescaled]

    shown = [rank for rank in range(len(values[: kept + MARGIN])) if rank < HEAD or rank >= kept - MARGIN]
    results: dict[str, Cell] = {"tokens kept": kept, "their probability": mass}
    if draw is not None:
        if not 0 <= (chance := exactly(draw)) < 1:
            raise OptionError(f"{draw} is not a draw. Give a number from 0 and below 1.")
        results[f"a draw of {draw} picks"] = name(sampler.draw(table, np.array([float(chance)]))[0])
    omitted = left_out(len(tokens), len(shown), "possible tokens")
    step = Step(
        "Next token",
        "A share is a token's part of the mass that temperature and top-k leave. Tokens are kept until the "
        "running total reaches top-p, and then rescaled to sum to 1.",
        ("token", "rank", "probability", "share", "running total", "rescaled"),
        list(map(row, shown)),
        results,
        omitted,
        given=("rank", "probability"),
        aliases={omitted: f"Only the {HEAD} likeliest tokens are listed." * (len(tokens) > HEAD)},
        posed=list(map(row, range(len(values[:HEAD])))),
    )
    parts = [(name(tokens[rank]), values[rank]) for rank in range(min(kept, EXACT))]
    if kept > EXACT:
        parts.append((f"{kept - EXACT:,} more tokens", sum(values[EXACT:kept])))
    settings = {"temperature": temperature if temperature != 1 else None, "top-k": top_k, "top-p": top_p}
    title = ", ".join(f"{option} {value}" for option, value in settings.items() if value is not None)
    conventions = [
        "Temperature comes first, then top-k, then top-p.",
        "Top-p keeps the shortest run whose mass is at least p. Ties are cut in the vocabulary's order.",
    ]
    if len(predictor.unwritten):
        conventions.append("Marks such as the unknown word are never written, and have no share.")
    answer = f"{kept:,} of {len(tokens):,} tokens are kept, with probability {write_number(mass)}"
    heading = f"Sampling{title and ' with '}{title}: {prompt[-200:] or 'the first token'}"
    return Working(heading, answer, mass, parts, [step], conventions=conventions)
