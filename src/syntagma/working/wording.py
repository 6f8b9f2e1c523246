"""Phrases that the workings of many models share.

>>> winner(["N V"]), winner(["N V", "V N"]), left_out(1200, 8, "paths")
('N V', 'a tie between N V and V N', '1,192 of the 1,200 paths are left out.')
"""

from collections.abc import Sequence
from typing import Any

from syntagma.working.model import Step


def left_out(total: int, shown: int, things: str) -> str:
    """Say what a table leaves out, if anything."""
    return f"{total - shown:,} of the {total:,} {things} are left out." if total > shown else ""


def winner(best: Sequence[str], most: int | None = None) -> str:
    """Name the best answer, or those that tie."""
    return f"a tie between {' and '.join(best[:most])}" if best[1:] else best[0]


def square(title: str, names: Sequence[str], matrix: Any, note: str = "", given: bool = False) -> Step:
    """Lay out an array whose rows and columns have the same names."""
    rows = [(name, *row) for name, row in zip(names, matrix.tolist(), strict=True)]
    return Step(title, note, ("", *names), rows, given=names if given else ())
