"""An HMM's tables in a model file.

The settings `moves` and `emissions` each have a `source`: `counts`, `floats`, or `fractions`.
Counts are saved as counts and fractions as strings, so a saved model explains as exactly as before.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.core.arrays import Array, Bools, offsets_of
from syntagma.core.model import require
from syntagma.core.strings import Strings, encode
from syntagma.core.vocabulary import Vocabulary
from syntagma.tagging.emissions import CountedEmissions, Emissions, GivenEmissions, Guesser
from syntagma.tagging.moves import CountedMoves, GivenMoves, Moves
from syntagma.tagging.rows import Rows
from syntagma.text.characters import Characters


def pack(moves: Moves, emissions: Emissions) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the settings and the arrays."""
    text = np.frombuffer(emissions.words.text().encode("utf-8", "surrogatepass"), np.uint8)
    arrays: dict[str, Array] = {
        "context": moves.context,
        "words": text,
        "words.lengths": emissions.words.lengths.astype(np.uint32),
    }
    settings: dict[str, Any] = {"end": moves.ends, "rows": moves.height}
    for name, part in (("moves", moves), ("emissions", emissions)):
        if isinstance(part, CountedMoves | CountedEmissions):
            extra = None if part.pseudocount is None else str(part.pseudocount)
            settings[name] = {"source": "counts", "pseudocount": extra}
            arrays |= part.counts.pack(name)
        elif isinstance(part, GivenMoves | GivenEmissions) and part.exact:
            settings[name] = {"source": "fractions", "values": part.values.astype(str).tolist()}
        elif isinstance(part, GivenMoves | GivenEmissions):
            settings[name], arrays[name] = {"source": "floats"}, part.values
    if isinstance(emissions, CountedEmissions) and (guesser := emissions.guesser):
        arrays |= {"clues": guesser.clues.keys} | guesser.counts.pack("clues") | guesser.characters.pack()
    return settings, arrays


def unpack(settings: dict[str, Any], arrays: dict[str, Array], allowed: Bools) -> tuple[Moves, Emissions]:
    """Undo `pack`. `allowed` is (k + 1, k + 1)."""
    k, context, height = len(allowed) - 1, arrays["context"], settings["rows"]
    require(context.dtype == np.int64 and context.shape in ((1, k), (k + 1, k)) and height > k, "contexts")
    codes, edges = (
        encode(str(arrays["words"].data, "utf-8", "surrogatepass")),
        offsets_of(arrays["words.lengths"]),
    )
    require(arrays["words.lengths"].dtype == np.uint32 and edges[-1] == len(codes), "whole words")
    words = Strings.packed(codes, edges)

    def given(name: str, *shape: int) -> Array:
        if settings[name]["source"] == "floats":
            values = arrays[name].astype(np.float64)
        else:
            values = np.array([list(map(_fraction, row)) for row in settings[name]["values"]], object)
        require(values.shape == shape and ((values >= 0) & (values <= 1)).all(), f"probabilities of {name}")
        return values

    def counted(name: str, *shape: int) -> tuple[Rows, Fraction | None]:
        rows, extra = Rows.unpack(arrays, name, *shape), settings[name]["pseudocount"]
        require((rows.values > 0).all(), f"counts of {name}")
        return rows, None if extra is None else _fraction(extra)

    moves: Moves
    if settings["moves"]["source"] == "counts":
        counts, extra = counted("moves", height, k + 1)
        moves = CountedMoves(context, counts, allowed, extra)
    else:
        moves = GivenMoves(context, given("moves", height, k + 1), bool(settings["end"]))
    if settings["emissions"]["source"] != "counts":
        return moves, GivenEmissions(words, given("emissions", len(words) + 1, k))
    counts, extra = counted("emissions", len(words), k)
    guesser = None
    if extra is None:
        clues = arrays["clues"]
        require(clues.dtype == np.uint64 and clues.ndim == 1, "hashes of clues")
        guesser = Guesser(
            Characters.unpack(arrays), Vocabulary(clues), Rows.unpack(arrays, "clues", len(clues), k)
        )
    return moves, CountedEmissions(words, counts, extra, guesser)


def _fraction(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")
    require(int(numerator) >= 0 and int(denominator or 1) > 0, "fractions")
    return Fraction(int(numerator), int(denominator or 1))
