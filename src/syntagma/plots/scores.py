"""A report of scores as a confusion matrix, and as precision-recall and ROC curves."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from syntagma.core.errors import SyntagmaError
from syntagma.plots.canvas import COLOURS, PANEL, Plot, drawing, short

MOST_LABELS = 25  # in a matrix
MOST_NAMED = 10  # curves that get a colour and a name

Counts = Mapping[str, Mapping[str, int]]


def plot_scores(report: Mapping[str, Any]) -> Plot:
    """Draw what `evaluate` or a `compare_` function returned for labels, tags or rankings.

    Labels get their precision-recall and ROC curves only if they were scored with `curves=True`.
    """
    if "interpolated_precision" in report:
        return _ranking(report)
    if "confusion" not in report:
        raise SyntagmaError("these scores have no plot. Only those of labels, tags and rankings do.")
    labels, total = _most_confused(report["confusion"])
    curves = report.get("curves", {})
    side = max(PANEL - 1, 1.5 + 0.33 * len(labels)) + 0.07 * max(len(short(label)) for label in labels)
    beside = [max(PANEL, 0.6 * side)] * (2 if curves else 0)
    with drawing([side, *beside], side) as (plot, (matrix, *others)):
        _matrix(matrix, report["confusion"], labels)
        cut = f": the {len(labels)} most confused of {total:,} labels" * (len(labels) < total)
        matrix.set_title(f"Confusion matrix{cut}")
        if curves:
            _curves(*others, curves=curves)
    return plot


def _most_confused(counts: Counts) -> tuple[list[str], int]:
    """Return the labels of the commonest mistakes, in sorted order, and how many labels there are in all."""
    cells = Counter(
        {(gold, guess): n * (gold != guess) for gold, row in counts.items() for guess, n in row.items()}
    )
    labels = list(dict.fromkeys(label for pair, _ in cells.most_common() for label in pair))
    return sorted(labels[:MOST_LABELS]), len(labels)


def _matrix(axes: Any, counts: Counts, labels: list[str]) -> None:
    """A cell shows its count, and is shaded by its share of the gold label, so that rare labels show too."""
    rows = [counts.get(label, {}) for label in labels]
    table = np.array([[row.get(label, 0) for label in labels] for row in rows])
    shares = table / np.array([[sum(row.values()) or 1] for row in rows])
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    size = min(11, 130 / len(labels) ** 0.5 / max(len(str(table.max())), 3.5))
    for row, column in zip(*table.nonzero(), strict=True):
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, table[row, column], color=ink, size=size, ha="center", va="center")
    names = list(map(short, labels))
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **(slanted if max(map(len, names)) * len(names) > 30 else {}))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="Gold")
    axes.spines[:].set_visible(True)


def _curves(left: Any, right: Any, *, curves: Mapping[str, Mapping[str, Any]]) -> None:
    panels = [
        (left, "Precision and recall", "recall", "precision", "average_precision", "AP", "steps-pre"),
        (right, "ROC", "false_positive_rate", "recall", "roc_auc", "AUC", "default"),
    ]
    right.plot([0, 1], [0, 1], ":", color="grey")  # chance
    worst = sorted(curves, key=lambda label: curves[label]["average_precision"])
    for axes, title, x, y, score, called, joined in panels:
        named, lines = worst[:MOST_NAMED], []
        for label in worst[MOST_NAMED:]:
            axes.plot(curves[label][x], curves[label][y], drawstyle=joined, color="0.8", linewidth=0.5)
        for label, colour in zip(named, COLOURS, strict=False):
            lines += axes.plot(curves[label][x], curves[label][y], drawstyle=joined, color=colour)
        axes.legend(
            lines,
            [f"{short(label)} ({called} {curves[label][score]:.3f})" for label in named],
            title=f"The hardest {len(named)} of {len(worst):,}" if named != worst else None,
            loc="lower left" if axes is left else "lower right",
        )
        _unit_square(axes, title, x, y)


def _ranking(report: Mapping[str, Any]) -> Plot:
    curve = report["interpolated_precision"]
    with drawing() as (plot, (axes,)):
        axes.plot(list(map(float, curve)), list(curve.values()), "o-", color=COLOURS[0])
        title = f"Mean of {report['queries']:,} queries (MAP {report['map']:.3f})"
        _unit_square(axes, title, "recall", "interpolated_precision")
    return plot


def _unit_square(axes: Any, title: str, *keys: str) -> None:
    x, y = (key.replace("_", " ").capitalize() for key in keys)
    axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    axes.grid(color="0.92")
