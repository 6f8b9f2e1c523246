"""Entities as spans, and the schemes that write spans as one tag a word.

    words    New     York    Boston  met  Ada
    io       I-LOC   I-LOC   I-LOC   O    I-PER    (cannot part neighbours of one type)
    iob1     I-LOC   I-LOC   B-LOC   O    I-PER
    iob2     B-LOC   I-LOC   B-LOC   O    B-PER
    bilou    B-LOC   L-LOC   U-LOC   O    U-PER
    bioes    B-LOC   E-LOC   S-LOC   O    S-PER

>>> spans_of(["B-LOC", "L-LOC", "U-LOC", "O"])
[(0, 2, 'LOC'), (2, 3, 'LOC')]
>>> tags_of(_, 4)
['B-LOC', 'I-LOC', 'B-LOC', 'O']
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from syntagma.core.arrays import Doubles

Span = tuple[int, int, str]  # start, end (exclusive), type

# The prefixes of an entity's only word, and of its first, inner and last words.
SCHEMES = {"io": "IIII", "iob1": "IIII", "iob2": "BBII", "bilou": "UBIL", "bioes": "SBIE"}

_PREFIXED = re.compile(r"([BILUES])(?:[-_](.+))?", re.IGNORECASE)


@lru_cache(4096)
def split_tag(tag: str) -> tuple[str, str]:
    """Return a tag's role (B, I, L, U or O) and its type. A bare type, such as `PERSON`, has the role I."""
    match = _PREFIXED.fullmatch(tag)
    if tag in ("O", "o", "_") or (match and match[2] == "O"):
        return "O", ""
    if match is None:
        return "I", tag
    return match[1].upper().replace("E", "L").replace("S", "U"), match[2] or ""


def is_entity_tag(tag: str) -> bool:
    """Say whether a tag is `O`, or has the prefix of some scheme."""
    return tag in ("O", "o") or _PREFIXED.fullmatch(tag) is not None


def scheme_of(sentences: Sequence[Sequence[str]]) -> str | None:
    """Name the scheme that these sentences' tags follow, or return None if they do not mark entities.

    Bare types (`PERSON O O`) count as `io` when most words are `O`. Lone letters such as `E` and `S`
    may as well name languages, so they count only where they make well-formed spans.
    """
    counts = Counter(chain.from_iterable(sentences))
    marked = [tag for tag in counts if split_tag(tag)[0] != "O"]
    prefixes = {tag[0].upper() for tag in marked if is_entity_tag(tag)}
    bare = sum(counts[tag] for tag in marked if not is_entity_tag(tag))
    typed = sum(counts[tag] for tag in marked if is_entity_tag(tag) and len(tag) > 1)
    mostly_outside = "O" in counts and 2 * sum(counts[tag] for tag in marked) < counts.total()
    if (bare and not mostly_outside) or (not typed and "O" not in counts):
        return None
    if bare and not typed:
        return None if prefixes else "io"
    if bare > typed:
        return "io"
    if prefixes & set("LUES"):
        if not typed and not _well_formed(sentences):
            return None
        return "bilou" if prefixes & set("LU") else "bioes"
    if "B" not in prefixes:
        return "io"
    openings = Counter(
        split_tag(tags[start])[0]
        for tags in sentences
        for start, _, kind in spans_of(tags)
        if start == 0 or split_tag(tags[start - 1])[1] != kind
    )
    return "iob1" if openings["I"] > openings["B"] else "iob2"


def _well_formed(sentences: Sequence[Sequence[str]]) -> bool:
    """Say whether nine spans in ten are well formed in BILOU."""
    strict = sum(len(spans_of(tags, strict=True, scheme="bilou")) for tags in sentences)
    return 10 * strict >= 9 * sum(len(spans_of(tags)) for tags in sentences)


def spans_of(tags: Sequence[str], *, strict: bool = False, scheme: str | None = None) -> list[Span]:
    """Return the entities that a sentence's tags mark, in any scheme. `B-O` counts as `O`.

    By default a stray `I-` opens an entity, as conlleval reads it. With `strict`, a span must be
    well formed in `scheme`; if that is not given, it is BILOU where such tags occur, and else IOB2.
    """
    parts = list(map(split_tag, tags))
    spans: list[Span] = []
    start, inside = 0, None
    for at, (role, kind) in enumerate([*parts, ("O", "")]):
        if inside is not None and (role in "OBU" or kind != inside):
            spans.append((start, at, inside))
            inside = None
        if inside is None and role != "O":
            start, inside = at, kind
        if role in "LU":
            spans.append((start, at + 1, kind))
            inside = None
    if not strict:
        return spans
    scheme = scheme or ("bilou" if any(role in "LU" for role, _ in parts) else "iob2")
    written = map(split_tag, tags_of(spans, len(tags), scheme))
    agrees = [part == expected for part, expected in zip(parts, written, strict=True)]
    return [span for span in spans if all(agrees[span[0] : span[1]])]


def tags_of(spans: Iterable[Span], length: int, scheme: str = "iob2") -> list[str]:
    """Write spans that do not overlap as one tag for each of `length` words."""
    only, first, inner, last = tuple(SCHEMES[scheme])
    tags, before = ["O"] * length, None
    for start, end, kind in sorted(spans):
        prefixes = only if end - start == 1 else first + inner * (end - start - 2) + last
        if scheme == "iob1" and before == (start, kind):
            prefixes = "B" + prefixes[1:]
        tags[start:end] = [f"{prefix}-{kind}" if kind else prefix for prefix in prefixes]
        before = end, kind
    return tags


def legal_moves(labels: Sequence[str], scheme: str = "iob2") -> tuple[Doubles, Doubles, Doubles]:
    """Return scores for opening a sentence (k,), for moves (k, k) and for closing one (k,).

    Each is 0 where the scheme allows it and -inf where not. Labels that include L, U, E or S follow BILOU.
    """
    roles, kinds = np.array([split_tag(label) for label in labels], str).reshape(-1, 2).T
    continues, unfinished = np.isin(roles, ["I", "L"]), np.isin(roles, ["B", "I"])
    if scheme in ("io", "iob1"):  # I may stand anywhere, and B only after its own type
        continues = roles == "B"
    may_stop = ~unfinished if np.isin(roles, ["L", "U"]).any() else np.ones(len(labels), bool)
    move = np.where(continues, unfinished[:, None] & (kinds[:, None] == kinds), may_stop[:, None])
    return np.where(continues, -np.inf, 0.0), np.where(move, 0.0, -np.inf), np.where(may_stop, 0.0, -np.inf)
