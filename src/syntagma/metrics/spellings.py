"""Labels that are spelled in more than one way.

>>> similar_labels(["Card lost", "card  lost", "1", "1.0", "refund"])
[['1', '1.0'], ['Card lost', 'card  lost']]
"""

import re
import unicodedata
from collections.abc import Iterable

_WHOLE = re.compile(r"^([-+]?\d+)[.,]0{1,2}$")


def plain(label: str) -> str:
    """Return what a label is apart from its case, its spacing, and the `.0` that a data frame adds."""
    return _WHOLE.sub(r"\1", "".join(unicodedata.normalize("NFC", label).casefold().split()))


def similar_labels(labels: Iterable[str]) -> list[list[str]]:
    """Return each set of two or more labels that have the same `plain` form."""
    spellings: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        spellings.setdefault(plain(label), []).append(label)
    return [group for group in spellings.values() if len(group) > 1]
