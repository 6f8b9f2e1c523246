"""One spelling for an accented letter, which macOS and PDF files often store as a letter and a mark.

Unlike normal form C, this respells nothing that has no such mark, so other words stay as they are.

>>> composed("cafe\\u0301") == "café"
True
"""

import re
from collections.abc import Collection

from syntagma.core.normal_forms import normalize

# Combining accents, Arabic madda and hamza, the vowels and finals of Hangul, and kana's voicing marks.
_MARKS = "[\u0300-\u036f\u0653-\u0655\u1161-\u11c2\u3099\u309a]"
_RUN = re.compile(f"({_MARKS}{_MARKS}{{0,29}})")  # a pattern that begins with a set is searched for quickly
# Their first bytes in UTF-8, which are found far faster, each with the range of some pair of their bytes.
_LEADS = {0xCC: (0xCC80, 64), 0xCD: (0xCD80, 48), 0xD9: (0xD993, 3), 0xE1: (0xE185, 3), 0xE3: (0x8299, 2)}


def composed(text: str) -> str:
    """Join each letter to its accents."""
    return text if text.isascii() or not _may_have_marks(text.encode(errors="ignore")) else _joined(text)


def composed_bytes(data: bytes) -> bytes:
    """Do the same to UTF-8. Bytes that are not UTF-8 stay as they are."""
    if data.isascii() or not _may_have_marks(data):
        return data
    joined = _joined(text := data.decode(errors="surrogateescape"))
    return data if joined is text else joined.encode(errors="surrogateescape")


def is_composed(text: str) -> bool:
    """Say whether composing leaves this as it is."""
    return composed(text) == text


def has_marks(text: str) -> bool:
    """Say whether there is any accent apart from its letter, even one that cannot be joined to it."""
    return bool(_RUN.search(text))


def _may_have_marks(data: bytes) -> bool:
    leads = [lead for lead in _LEADS if lead in data]
    if not leads or len(data) < 4096:
        return bool(leads)
    import numpy as np

    pairs = np.ndarray(len(data) - 1, ">u2", data, strides=(1,))
    return any((pairs - np.uint16(first)).min() < count for first, count in map(_LEADS.__getitem__, leads))


def _joined(text: str) -> str:
    *parts, end = _RUN.split(text)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    joined = [before[:-1] + normalize("NFC", before[-1:] + marks) for before, marks in pairs]
    return "".join([*joined, end]) if parts else text


def respellings(words: Collection[str]) -> dict[str, str]:
    """Return the composed form of each word of a vocabulary that has one, unless that form is taken."""
    if is_composed(" ".join(words)):
        return {}
    taken, found = set(words), {}
    for word in words:
        if (spelling := composed(word)) not in taken:
            taken.add(spelling)
            found[word] = spelling
    return found
