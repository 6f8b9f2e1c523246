"""Word error rate: the fewest substitutions, deletions and insertions, over the words of the references.

>>> word_error_rate(["the tide turns", "owls hunt"], ["a tide turns", "owls hunt mice"])
0.4
"""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.errors import SyntagmaError
from syntagma.core.jit import kernel
from syntagma.core.normal_forms import normalize
from syntagma.text.words import Words


def word_error_rate(references: str | Sequence[str], hypotheses: str | Sequence[str]) -> float:
    """Pool the errors of all the pairs. Words are parted by white space, and letter case counts."""
    wanted, found = ([texts] if isinstance(texts, str) else list(texts) for texts in (references, hypotheses))
    if len(wanted) != len(found):
        raise SyntagmaError(f"there are {len(wanted)} references for {len(found)} texts. Give one for each.")
    if not (words := len(words_of(wanted).ids)):
        raise SyntagmaError("the references have no words, so there is no error rate. Give some.")
    return int(word_errors(wanted, found, np.arange(len(found))).sum()) / words


def words_of(texts: Sequence[str]) -> Words:
    """Split each text into its words, with accents composed."""
    return Words.split("".join([normalize("NFC", text).replace("\n", " ") + "\n" for text in texts]))


def word_errors(references: Sequence[str], texts: Sequence[str], owners: Ints) -> Ints:
    """Return the edit distance from each text to its reference, whose number is in `owners`."""
    singles = np.arange(len(texts) + 1)
    return fewest_errors(references, texts, owners, singles, singles)


def fewest_errors(
    references: Sequence[str], texts: Sequence[str], owners: Ints, items: Ints, positions: Ints
) -> Ints:
    """Return each item's least edit distance, over all ways to choose one text at each of its positions.

    `items` are offsets into the positions, and `positions` are offsets into the texts.
    """
    words, errors = words_of([*references, *texts]), np.empty(len(owners), np.int64)
    _fewest(words.ids, words.offsets, owners, items, positions + len(references), errors)
    return errors


@kernel
def _fewest(ids: Ints, offsets: Ints, owners: Ints, items: Ints, positions: Ints, errors: Ints) -> None:
    """Levenshtein's recurrence, a row at a time. The rows of a position's texts merge by their minimum."""
    for item in range(len(owners)):
        wanted = ids[offsets[owners[item]] : offsets[owners[item] + 1]]
        n = len(wanted) + 1
        before, row, merged = np.arange(n), np.arange(n), np.arange(n)
        for position in range(items[item], items[item + 1]):
            for text in range(positions[position], positions[position + 1]):
                for j in range(n):
                    row[j] = before[j]
                for word in ids[offsets[text] : offsets[text + 1]]:
                    corner = row[0]
                    row[0] += 1
                    for j in range(1, n):
                        corner, row[j] = (
                            row[j],
                            min(corner + (word != wanted[j - 1]), row[j] + 1, row[j - 1] + 1),
                        )
                for j in range(n):
                    merged[j] = row[j] if text == positions[position] else min(merged[j], row[j])
            before, merged = merged, before
        errors[item] = before[n - 1]
