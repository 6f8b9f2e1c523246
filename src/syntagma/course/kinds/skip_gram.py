"""The size of skip-gram with negative sampling."""

from dataclasses import replace

from syntagma.formats.typed import Typed
from syntagma.vectors.explanation import skip_gram_size
from syntagma.working.model import Working


def solve(file: Typed) -> Working:
    """Count the parameters, and the values that one training pair moves."""
    file.expect("words", "dimensions", "negatives")
    words, dimensions, negatives = (file.whole(key, least=1) for key in ("words", "dimensions", "negatives"))
    step = skip_gram_size(words, dimensions, negatives)
    step = replace(step, note=f"{step.note} The window changes neither number.")
    parts = [(table, words * dimensions) for table in ("vectors", "output vectors")]
    total = sum(size for _, size in parts)
    return Working("Skip-gram with negative sampling", f"{total:,} parameters", total, parts, [step])
