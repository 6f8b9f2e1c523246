"""Reranking as a user of KenLM's module would write it, with a weight of 1 and no penalty.

python -m benchmarks.peers.kenlm MODEL CANDIDATES.csv
"""

import csv
import math
import sys
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import kenlm

LN_10 = math.log(10)


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        yield from islice(csv.reader(file), 1, None)


def whole(model, path):
    best = {}
    for item, score, text in rows_of(path):
        total = float(score) + model.score(text) * LN_10
        if item not in best or total > best[item][0]:
            best[item] = total, text
    return {item: text for item, (_, text) in best.items()}


def by_position(model, path):
    """Viterbi over KenLM's states, which is exact."""
    chosen = {}
    for item, rows in groupby(rows_of(path), itemgetter(0)):
        model.BeginSentenceWrite(start := kenlm.State())
        cells = {start: (0.0, "")}
        for _, slot in groupby([*rows, (item, "end", 0, "</s>")], itemgetter(1)):
            before, cells = cells, {}
            for *_, score, word in slot:
                for state, (total, text) in before.items():
                    total += float(score) + model.BaseScore(state, word, after := kenlm.State()) * LN_10
                    if after not in cells or total > cells[after][0]:
                        cells[after] = total, f"{text} {word}"
        chosen[item] = max(cells.values())[1].removesuffix("</s>").strip()
    return chosen


if __name__ == "__main__":
    csv.writer(sys.stdout).writerows(
        [("item", "text"), *whole(kenlm.Model(sys.argv[1]), sys.argv[2]).items()]
    )
