"""Precision at each relevant result of a ranked list, its average, and precision at 11 levels of recall."""

from fractions import Fraction

from syntagma.course.tables import stated, table
from syntagma.formats.typed import Typed
from syntagma.metrics.ranking import ranking_scores
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number

MOST = 1000  # ranks, and relevant documents
DIVISORS = {
    "relevant": "Average precision divides by all the relevant documents, retrieved or not.",
    "retrieved": "Average precision divides by the relevant documents that were retrieved.",
}
LEVELS = {
    "exact": "Recall is compared with each level exactly.",
    "trec": "A level is reached as in trec_eval, where rounding lets a recall such as 2/3 reach 0.7.",
}


def solve(file: Typed) -> Working:
    """Score a list whose `relevant` results stand at these ranks."""
    file.expect("relevant", optional=("missed", "divide_by", "levels"))
    listed = range(len(file.numbers("relevant")))
    ranks = sorted(file.whole("relevant", at, least=1, most=MOST) for at in listed)
    if len(set(ranks)) < len(ranks):
        raise file.error(("relevant",), "has a rank twice", "List the rank of each relevant result once")
    missed = file.whole("missed", most=MOST) if "missed" in file.data else 0
    divisor, levels = file.choice("divide_by", *DIVISORS), file.choice("levels", *LEVELS)
    judged = dict.fromkeys(map(str, [*ranks, *range(-missed, 0)]), 1)
    run = {str(rank): -float(rank) for rank in range(1, ranks[-1] + 1)}
    scores = ranking_scores({"query": judged}, {"query": run}, cutoffs=ranks)

    def exact(score: float) -> Fraction:
        return Fraction(score).limit_denominator(2 * MOST)  # each is a ratio of counts no larger

    points = [(rank, exact(scores[f"recall@{rank}"]), exact(scores[f"precision@{rank}"])) for rank in ranks]
    curve = [
        max((p for _, recall, p in points if recall >= Fraction(tenths, 10)), default=Fraction(0))
        for tenths in range(11)
    ]
    if levels == "trec":
        curve = list(map(exact, scores["interpolated_precision"].values()))
    parts = [(f"rank {rank}", p / len(judged if divisor == "relevant" else ranks)) for rank, _, p in points]
    average, mean = sum(part for _, part in parts), sum(curve, Fraction(0)) / len(curve)
    steps = [
        stated("Documents", {"relevant and retrieved": len(ranks), "relevant but never retrieved": missed}),
        table(
            "Relevant results",
            "Recall is the relevant results so far over all relevant documents; precision is over the rank.",
            ("rank", "recall", "precision"),
            points,
            {"average precision": average},
        ),
        Step(
            "Interpolated precision",
            "The best precision at that recall or above, or 0 if it is never reached.",
            ("recall", "precision"),
            [(f"{tenths / 10:g}", p) for tenths, p in enumerate(curve)],
            {"mean": mean},
        ),
    ]
    answer = f"average precision {write_number(average)}; mean over 11 levels {write_number(mean)}"
    conventions = [DIVISORS[divisor], LEVELS[levels]]
    return Working("Precision at recall levels", answer, average, parts, steps, conventions=conventions)
