"""A list of tokens, as a working shows it."""

from collections import Counter

from syntagma.working.model import Step
from syntagma.working.scripts import shortened


def spelt(tokens: list[str]) -> str:
    """Return the tokens on a line, each in brackets, since one may hold a space."""
    return shortened(" ".join(f"[{token}]" for token in tokens), 2000)


def listing(title: str, note: str, tokens: list[str]) -> Step:
    """Return a step that lists and counts the tokens."""
    return Step(
        title, note, results={"result": spelt(tokens), "tokens": len(tokens), "types": len({*tokens})}
    )


def counted(tokens: list[str]) -> list[tuple[str, int]]:
    """Return each type with its count, the commonest first."""
    return Counter(tokens).most_common()
