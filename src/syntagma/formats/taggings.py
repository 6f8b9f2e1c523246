"""Tagged sentences as output: a word and its tag on each line, with a blank line after each sentence."""

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.strings import Strings


def format_columns(offsets: Ints, words: Strings, *columns: Strings) -> str:
    """Write columns side by side, parted by tabs. A sentence with no words is just its blank line.

    >>> format_columns(np.array([0, 1, 1]), Strings.of(["Hi"]), Strings.of(["INTJ"]))
    'Hi\\tINTJ\\n\\n\\n'
    """
    closed = np.bincount(offsets[1:], minlength=len(words) + 1)  # how many sentences end before each word
    breaks = Strings.repeat("\n" * int(closed.max() + 1), len(words))
    breaks.ends[:] = closed[1:] + 1
    cells = [part for column in columns for part in ("\t", column)]
    return "\n" * int(closed[0]) + Strings.join(words, *cells, breaks).text()
