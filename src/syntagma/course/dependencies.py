"""The dependency tree of a problem: each word's head, counted from 1, with 0 for ROOT."""

from syntagma.formats.typed import Key, Typed

WORDS = 60


def heads_of(file: Typed, *entry: Key, words: int) -> list[int]:
    """Return a head for each word, from a list or from a string such as "2 0 2"."""
    heads = names_of(file, *entry, words=words)
    for head in heads:
        if not (len(head) < 9 and head.isdecimal() and int(head) <= words):
            raise file.error(
                entry, f"has {head[:40]!r}", f"Give 0 for ROOT, or a word's number up to {words}"
            )
    return list(map(int, heads))


def names_of(file: Typed, *entry: Key, words: int) -> list[str]:
    """Return one item for each word."""
    names = " ".join(file.words(*entry)).replace(",", " ").split()
    if len(names) != words:
        raise file.error(entry, f"has {len(names)} items for {words} words", "Give one for each word")
    return names
