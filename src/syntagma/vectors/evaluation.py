"""Scores of word vectors. Letter case is ignored: a word stands for its first spelling in the model."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.formats.word_questions import Analogies, Pairs, read_questions

if TYPE_CHECKING:
    from syntagma.vectors.model import Vectors


def evaluate(vectors: "Vectors", path: PathLike, threads: int | None) -> dict[str, Any]:
    """Score on the questions whose words all have vectors; `coverage` is their share of the file."""
    questions = read_questions(path)
    rows = [list(map(vectors.spellings, words)) for words in questions.words]
    known = {number: each for number, each in enumerate(rows) if all(each)}
    if not known:
        cause = f"each of its {len(rows):,} questions has a word without a vector"
        raise SyntagmaError(f"{name_of(path)}: {cause}. Train on more text, in the same language.")
    if isinstance(questions, Pairs):
        scores = _correlations(vectors, questions, known)
    else:
        scores = _accuracy(vectors, questions, known, threads)
    return scores | {"coverage": len(known) / len(rows)}


def _correlations(vectors: "Vectors", pairs: Pairs, known: dict[int, list[list[int]]]) -> dict[str, Any]:
    from scipy.stats import rankdata

    first, second = (vectors.units([rows[side][0] for rows in known.values()]) for side in (0, 1))
    sides = np.array([(first * second).sum(axis=1), pairs.scores[list(known)]])
    varied = np.ptp(sides, axis=1).all()
    spearman, pearson = (
        float(np.corrcoef(each)[0, 1]) if varied else None for each in (rankdata(sides, axis=1), sides)
    )
    return {"spearman": spearman, "pearson": pearson, "pairs": len(known)}


def _accuracy(
    vectors: "Vectors", analogies: Analogies, known: dict[int, list[list[int]]], threads: int | None
) -> dict[str, Any]:
    directions = [vectors.direction([b[0], c[0]], [a[0]]) for a, b, c, _ in known.values()]
    answers = vectors.nearest(directions, [a + b + c for a, b, c, _ in known.values()], 1, threads)
    asked, right = Counter(analogies.sections[number] for number in known), Counter[str]()
    for (number, rows), found in zip(known.items(), answers, strict=True):
        right[analogies.sections[number]] += any(vectors.index[word] in rows[3] for word, _ in found)
    sections = {name: {"accuracy": right[name] / count, "questions": count} for name, count in asked.items()}
    scores = {"accuracy": right.total() / len(known), "questions": len(known)}
    return scores | ({"sections": sections} if any(sections) else {})
