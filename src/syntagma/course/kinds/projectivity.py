"""Which arcs of a dependency tree are projective, and which cross."""

from math import comb

from syntagma.course.dependencies import WORDS, heads_of
from syntagma.formats.typed import Typed
from syntagma.parsing.trees import non_projective_arcs
from syntagma.working.model import Step, Working
from syntagma.working.pictures import Arcs
from syntagma.working.scripts import shortened

TESTS = {
    "dominance": "An arc is projective if its head dominates every word that it spans. ROOT stands before "
    "the first word, so a test by crossing must include its arc.",
    "crossing": "An arc is faulted only if it crosses another between words. ROOT's arc is left out, so this "
    "passes some trees that no arc-standard moves build.",
}


def solve(file: Typed) -> Working:
    """Test each arc. The score is the number that fail."""
    file.expect("input", "heads", optional=("test",))
    words, test = file.sentence("input", most=WORDS), file.choice("test", *TESTS)
    heads, names, n = heads_of(file, "heads", words=len(words)), ["ROOT", *words], len(words)
    with file.blame("heads"):
        faulty = non_projective_arcs(heads)
    arcs = {(head, word): f"{names[head]} → {names[word]}" for word, head in enumerate(heads, 1)}
    crossed = {arc: [other for other in arcs if _cross(arc, other)] for arc in arcs}
    if test == "crossing":
        faulty = [arc for arc in arcs if arc[0] and any(head for head, _ in crossed[arc])]
    rows = [
        (
            name,
            shortened(" ".join(names[min(arc) + 1 : max(arc)]), 60) or "nothing",
            shortened(", ".join(map(arcs.__getitem__, crossed[arc])), 60) or "nothing",
            "no" if arc in faulty else "yes",
        )
        for arc, name in arcs.items()
    ]
    counts = [
        ("one", n ** (n - 1), comb(3 * n - 2, n - 1) // n),
        ("any number", (n + 1) ** (n - 1), comb(3 * n, n) // (2 * n + 1)),
    ]
    note = "With n words: n^(n−1) and C(3n − 2, n − 1)/n; then (n + 1)^(n−1) and C(3n, n)/(2n + 1)."
    columns, listed = ("id", "word", "head"), list(zip(range(1, n + 1), words, heads, strict=True))
    steps = [
        Step("Tree", "", columns, listed, given=(*columns, "picture"), picture=Arcs(words, heads)),
        Step("Arcs", columns=("arc", "spans", "crosses", "projective"), rows=rows),
        *[Step(f"Trees on {n} words", note, ("words under ROOT", "trees", "projective"), counts)] * (n <= 12),
    ]
    parts = [(arcs[arc], 1) for arc in faulty]
    answer = f"not projective: {', '.join(name for name, _ in parts)}" if parts else "projective"
    return Working(f"Projectivity: {' '.join(words)}", answer, len(parts), parts, steps, "sum", [TESTS[test]])


def _cross(first: tuple[int, int], second: tuple[int, int]) -> bool:
    (a, b), (c, d) = sorted((sorted(first), sorted(second)))
    return a < c < b < d
