"""One spelling for an accented letter, which macOS and PDF files often store as a letter and a mark.

Unlike normal form C, this respells nothing that has no such mark, so other words stay as they are.

>>> composed("cafe\\u0301") == "café"
True
"""

import re
import unicodedata
from collections.abc import Collection

# Combining accents, Arabic madda and hamza, the vowels and finals of Hangul, and kana's voicing marks.
_MARKS = "[\u0300-\u036f\u0653-\u0655\u1161-\u11c2\u3099\u309a]"
_MARK, _MARKED = re.compile(_MARKS), re.compile(f".?{_MARKS}{{1,30}}")
_LEADS = b"\xcc\xcd\xd9\xe1\xe3"  # their first bytes, which are found several times faster


def composed(text: str) -> str:
    """Join each letter to its accents."""
    data = b"" if text.isascii() else text.encode(errors="ignore")
    if not (data and any(lead in data for lead in _LEADS) and _MARK.search(text)):
        return text
    return _MARKED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)


def respellings(words: Collection[str]) -> dict[str, str]:
    """Return the composed form of each word of a vocabulary that has one, unless that form is taken."""
    if composed(text := " ".join(words)) is text:
        return {}
    taken, found = set(words), {}
    for word in words:
        if (spelling := composed(word)) not in taken:
            taken.add(spelling)
            found[word] = spelling
    return found
