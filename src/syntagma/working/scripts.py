"""What every renderer must know about users' text: what cannot be shown, and what runs from right to left."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NARROW = re.compile("[ -~¡-¬®-ſΆ-ώ‐-‧←-⋿]*")  # Latin, Greek and our signs, for which Rich need not load
_LEFTWARD = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"

# Words that are read from right to left. Arrows and other signs end a run, so that `a → b` keeps its sense.
LEFTWARD_RUN = re.compile(f"([{_LEFTWARD}](?:[ \u200c\u200d'\"-]*[{_LEFTWARD}])*)")


def plain(text: str) -> str:
    """Spell out the characters that would move a terminal's cursor or turn the text round."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, most: int = 600) -> str:
    """Return a text on one line, cut if it is long."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}… ({len(line) - most:,} more characters)"


def columns_of(text: str) -> int:
    """Return how many columns of a terminal a `plain` text takes."""
    if text.isascii() or _NARROW.fullmatch(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def is_leftward(words: Sequence[str]) -> bool:
    """Say whether most of the words that have letters are read from right to left."""
    if not LEFTWARD_RUN.search("".join(words)):
        return False
    return sum(1 if LEFTWARD_RUN.search(word) else -word[:1].isalpha() for word in words) > 0
