"""Classes of words, which stand in for those that a grammar lacks. Saved grammars depend on these names.

>>> classes_of("Re-tooled", first=False)
['<unk:Xx-:ed>', '<unk:Xx-:d>', '<unk:Xx->', '<unk>']
"""

UNKNOWN = "<unk>"


def classes_of(word: str, *, first: bool) -> list[str]:
    """Return the classes of a word, from the narrowest. A capital means less at the start of a sentence."""
    case = "X" if word.isupper() else ("Fx" if first else "Xx") if word[:1].isupper() else "x"
    shape = case * any(map(str.isalpha, word)) + "d" * any(map(str.isdigit, word)) + "-" * ("-" in word)
    endings = [word[-size:].lower() for size in (2, 1) if len(word) > size + 1 and word[-size:].isalpha()]
    return [*(f"<unk:{shape}:{ending}>" for ending in endings), f"<unk:{shape}>", UNKNOWN]


def is_class(word: str) -> bool:
    """Say whether a terminal is one of these classes."""
    return word == UNKNOWN or (word.startswith("<unk:") and word.endswith(">"))
