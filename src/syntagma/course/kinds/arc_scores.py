"""The best dependency tree under typed arc scores, by the parser's own Chu-Liu/Edmonds.

Scores are scaled to whole numbers, on which the decoder's floats are exact.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.decode.tree import Node, best_trees, contractions
from syntagma.formats.typed import Typed
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.pictures import Arcs

WORDS, ENTRIES = 20, 8  # the most in a sentence, and the most ways into a cycle that are shown
LARGEST, FORBIDDEN = 2**24, -(2.0**40)

Arc = tuple[int, int]  # a head and its dependent


def solve(file: Typed) -> Working:
    """Find the best tree, the cycles on the way, and the tree that comes next."""
    file.expect("scores", optional=("input", "single_root"))
    problem = _Problem(file)
    if (best := problem.decode()) is None:
        raise file.error(("scores",), "allows no tree", "Forbid fewer arcs")
    nodes = contractions(problem.scaled(), single_root=problem.single_root)
    words, score = range(1, len(best) + 1), problem.score(best)
    columns = ("head", *problem.names[1:])
    given = [[name, *(problem.scores.get((h, d)) for d in words)] for h, name in enumerate(problem.names)]
    greedy = [
        (problem.names[d], problem.names[nodes[d].head], problem.scores.get((nodes[d].head, d)))
        for d in words
    ]
    note = "Each word takes its best arc." + " ROOT's are a last resort." * problem.single_root
    steps = [
        Step("Arc scores", "A row is a head, and a column its dependent.", columns, given, given=columns),
        Step("Best heads", note, ("word", "head", "score"), greedy),
        *(problem.cycle(nodes, node) for node in nodes if node > len(best)),
    ]
    parts = [(problem.spell((head, word)), problem.scores[head, word]) for word, head in enumerate(best, 1)]
    results: dict[str, Cell] = {"heads": _spelt(best), "score": score}
    answer = _spelt(best)
    if rivals := list(filter(None, (problem.decode((head, word)) for word, head in enumerate(best, 1)))):
        second = max(rivals, key=problem.score)
        results |= {"next best": _spelt(second), "its score": problem.score(second)}
        if problem.score(second) == score:
            answer = f"a tie that includes {answer} and {_spelt(second)}"
    note = "The arc that enters a cycle replaces the one that its word had; the others stay."
    picture = Arcs(problem.names[1:], best)
    steps.append(Step("Best tree", note, ("arc", "score"), parts, results, telling=True, picture=picture))
    roots = "Just one word" if problem.single_root else "Any number of words"
    conventions = [f"{roots} may stand under ROOT, which is head 0. Arcs may cross."]
    answer += f", with score {write_number(score)}"
    return Working("Chu-Liu/Edmonds", answer, score, parts, steps, conventions=conventions)


def _spelt(heads: list[int]) -> str:
    return " ".join(map(str, heads))


class _Problem:
    def __init__(self, file: Typed) -> None:
        rows: Any = file.data["scores"]
        n = len(rows) - 1 if isinstance(rows, list) else 0
        if not 1 <= n <= WORDS or any(not isinstance(row, list) or len(row) != n for row in rows):
            mend = f"Give a row for ROOT and for each of up to {WORDS} words, with a column for each word"
            raise file.error(("scores",), "has the wrong shape", mend)
        typed = {
            (h, d): file.score("scores", h, d - 1) for h in range(n + 1) for d in range(1, n + 1) if h != d
        }
        self.scores = {arc: Fraction(score) for arc, score in typed.items() if score > -math.inf}
        self.scale = math.lcm(*(score.denominator for score in self.scores.values()))
        if any(abs(score) * self.scale > LARGEST for score in self.scores.values()):
            raise file.error(("scores",), "has too many figures to compare exactly", "Round them to 7 in all")
        words = (
            file.sentence("input", most=WORDS) if "input" in file.data else list(map(str, range(1, n + 1)))
        )
        if len(words) != n:
            raise file.error(
                ("input",), f"has {len(words)} words", f"Give {n}, one for each column of scores"
            )
        self.names, self.single_root = ["ROOT", *words], file.flag("single_root", False)

    def spell(self, arc: Arc) -> str:
        return f"{self.names[arc[0]]} → {self.names[arc[1]]}"

    def score(self, heads: list[int]) -> Fraction:
        return sum((self.scores[head, word] for word, head in enumerate(heads, 1)), Fraction(0))

    def scaled(self, without: Arc | None = None) -> Any:
        """Return the scores as the decoder takes them."""
        matrix = np.full((len(self.names) - 1,) * 2, FORBIDDEN, np.float32)
        for (head, word), score in self.scores.items():
            if (head, word) != without:
                matrix[word - 1, (head or word) - 1] = int(score * self.scale)
        return matrix

    def decode(self, without: Arc | None = None) -> list[int] | None:
        """Return the best tree that lacks an arc, if there is one."""
        heads: list[int] = best_trees(self.scaled(without)[None], single_root=self.single_root)[0].tolist()
        arcs = {(head, word) for word, head in enumerate(heads, 1)}
        return heads if without not in arcs and arcs <= self.scores.keys() else None

    def cycle(self, nodes: dict[int, Node], cycle: int) -> Step:
        """Return the ways into a cycle, each with what it loses."""
        displaced: dict[int, Fraction] = {}
        for word in range(1, len(self.names)):
            node, lost = word, Fraction(0)
            while 0 < node < cycle:
                node, lost = nodes[node].inside, lost + Fraction(nodes[node].gain) / self.scale
            if node == cycle:
                displaced[word] = lost
        taken = nodes[cycle].head, nodes[cycle].entry
        ways = [(head, word) for head, word in self.scores if word in displaced and head not in displaced]
        ways.sort(key=lambda arc: (arc != taken, displaced[arc[1]] - self.scores[arc]))
        rows = [
            (self.spell(arc), self.scores[arc], displaced[arc[1]], displaced[arc[1]] - self.scores[arc])
            for arc in ways[:ENTRIES]
        ]
        return Step(
            f"Cycle {cycle - len(self.names) + 1}",
            "The cycle becomes one node. An arc into it costs what it displaces, less its own score.",
            ("arc", "score", "displaces", "cost"),
            rows,
            {"words": ", ".join(self.names[word] for word in displaced), "entered by": self.spell(taken)},
            f"{len(ways) - ENTRIES} costlier arcs are left out." * (len(ways) > ENTRIES),
            telling=True,
        )
