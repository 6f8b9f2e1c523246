"""How alike a vector or a text is to others: by cosine, by distance, or by Ratcliff/Obershelp."""

from collections import Counter
from difflib import SequenceMatcher
from fractions import Fraction
from typing import Any

from syntagma.core.normal_forms import normalize
from syntagma.course.points import root
from syntagma.course.tables import table
from syntagma.formats.typed import Key, Typed
from syntagma.text.similarity import METHODS, similarity
from syntagma.text.terms import Terms
from syntagma.working.model import Cell, Number, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.scripts import shortened

OTHERS, LETTERS = 20, 300
TIES = {
    "input": "Of equally long substrings the earliest in the input wins, so the order of the two matters.",
    "other": "Of equally long substrings the earliest in the other string wins, so their order matters.",
}


def solve(file: Typed) -> Working:
    """Compare `input` with each item of `against`. The score is that of the first."""
    file.expect("input", "against", optional=("method", "earliest_in"))
    method, ties, others = (
        file.choice("method", *METHODS),
        file.choice("earliest_in", *TIES),
        file.data["against"],
    )
    several = isinstance(others, list) and others and isinstance(others[0], type(file.data["input"]))
    entries: list[tuple[Key, ...]] = (
        [("against", at) for at in range(len(others))] if several else [("against",)]
    )
    if len(entries) > OTHERS:
        raise file.error(("against",), f"has {len(entries):,} items", f"Give up to {OTHERS}")
    if method == "ratcliff-obershelp":
        steps, scores = zip(*(_substrings(file, entry, ties) for entry in entries), strict=True)
        conventions = [TIES[ties], "Letter case counts."]
    else:
        steps, scores = zip(*(_vectors(file, entry, method) for entry in entries), strict=True)
        conventions = ["A vector of zeros has cosine 0."]
        conventions += ["A text is the counts of its words, without case."] * isinstance(
            file.data["input"], str
        )
    answer = ", ".join(map(write_number, scores))
    return Working(
        f"Similarity: {method}", answer, scores[0], [(method, scores[0])], steps, "sum", conventions
    )


def _vectors(file: Typed, entry: tuple[Key, ...], method: str) -> tuple[Step, Number]:
    names: list[Any]
    if isinstance(file.data["input"], str):
        texts = file.text_of("input"), file.text_of(*entry)
        terms = Terms.of(texts)
        bags = (
            Counter(terms.ids[: terms.offsets[1]].tolist()),
            Counter(terms.ids[terms.offsets[1] :].tolist()),
        )
        names, title = terms.types, " and ".join(shortened(text, 200) for text in texts)
        u, v = ([Fraction(bag[at]) for at in range(len(names))] for bag in bags)
        given: tuple[str, ...] = ()
    else:
        u = file.numbers("input")
        v, names, given = file.numbers(*entry, length=len(u)), list(range(1, len(u) + 1)), ("u", "v")
        title = " and ".join(shortened(f"({', '.join(map(write_number, w))})", 60) for w in (u, v))
    rows: list[Any] = [(name, a, b, a * b, (a - b) ** 2) for name, a, b in zip(names, u, v, strict=True)]
    dot, apart = (sum((row[at] for row in rows), Fraction(0)) for at in (3, 4))
    uu, vv = (sum(a * a for a in w) for w in (u, v))
    square = dot**2 / (uu * vv or 1)
    scale = max(map(abs, u + v), default=0) or 1  # so that no float overflows
    cosine = similarity([float(a / scale) for a in u], [float(b / scale) for b in v])
    scores = {
        "cosine": root(square) * (-1 if dot < 0 else 1) if isinstance(root(square), Fraction) else cosine,
        "euclidean": root(apart),
    }
    results: dict[str, Cell] = {"u · v": dot, "u · u": uu, "v · v": vv, "cosine squared": square}
    results |= {"cosine": scores["cosine"], "distance": scores["euclidean"]}
    note = "The cosine is u · v / √(u · u × v · v), and the distance is √ Σ (u − v)²."
    columns = ("dimension", "u", "v", "u × v", "(u − v)²")
    return table(title, note, columns, rows, results, given=given), scores[method]


def _substrings(file: Typed, entry: tuple[Key, ...], ties: str) -> tuple[Step, Number]:
    """The model counts the matched characters; `difflib`, which matches the same ones, locates them."""
    texts = [normalize("NFC", file.text_of(*each, most=LETTERS)) for each in (("input",), entry)]
    first, second = texts if ties == "input" else texts[::-1]
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()[:-1]
    rows = [(first[a : a + size], size, a + 1, b + 1) for a, b, size in sorted(blocks, key=lambda m: -m.size)]
    total = len(first) + len(second)
    score = Fraction(similarity(first, second, "ratcliff-obershelp")).limit_denominator(max(total, 1))
    note = (
        "Match the longest common substring, then do the same on each side of it. The similarity is twice "
        "the matched length over the total length."
    )
    results: dict[str, Cell] = {
        "matched length": score * total / 2,
        "total length": total,
        "similarity": score,
    }
    columns = ("substring", "length", "place in the first", "place in the second")
    return table(f"{first} and {second}", note, columns, rows, results, telling=True), score
