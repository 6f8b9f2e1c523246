"""Rows as points in a plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles, Ints
from syntagma.plots.canvas import COLOURS, PANEL, Plot, drawing, short

MOST_NAMED = 25  # points that get their text beside them
_TEXT, _LINES = 0.35, 32  # about how much of a plot's width a text takes, and how many fit in its height


def plot_points(
    points: Doubles,
    title: str,
    axis_names: Sequence[str],
    texts: Sequence[str],
    groups: Ints | None = None,
    group_names: Sequence[str] = (),
) -> Plot:
    """Draw the first two columns of (n, d) points; a lone column is drawn against the rows' numbers.

    Point `i` has `texts[i]` beside it if there are few, and the colour of `groups[i]`. Among many,
    each group's number stands at its mean.
    """
    n, listed = len(points), 0 < len(group_names) <= len(COLOURS)
    x, y = np.column_stack([points[:, :2], np.arange(1, n + 1)]).T[:2]
    with drawing([PANEL * (2.1 if listed else 1.5)], 1.25 * PANEL) as (plot, (axes,)):
        size, dots = float(np.clip(12_000 / n, 2, 40)), []
        for group in range(len(group_names) or 1):
            own = slice(None) if groups is None else groups == group
            colour = COLOURS[group % len(COLOURS)]
            dots.append(
                axes.scatter(x[own], y[own], size, color=colour, lw=0, alpha=0.8, rasterized=n > 5000)
            )
            if groups is not None and (n > MOST_NAMED or not listed):
                ring = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour, "alpha": 0.8}
                axes.text(x[own].mean(), y[own].mean(), group, size=8, ha="center", va="center", bbox=ring)
        if n <= MOST_NAMED:
            _name(axes, texts, x, y)
        if listed:
            names = [short(name, 48) for name in group_names]
            plot.legend(dots, names, loc="outside right center", markerscale=(40 / size) ** 0.5)
        across, up, *_ = (short(name, 64) for name in [*axis_names, "Row"])
        axes.set(title=title, xlabel=across, ylabel=up)
        axes.margins(0.08)
    return plot


def _name(axes: Any, texts: Sequence[str], x: Doubles, y: Doubles) -> None:
    """Write each text towards the middle of the plot, and a line higher for each that is in its way."""
    across, up = ((side - side.min()) / (np.ptp(side) or 1) for side in (x, y))
    placed: list[tuple[float, float]] = []  # each text's middle, and its height in lines
    for row in np.argsort(y, stable=True):
        text, way = short(texts[row]), -1 if across[row] > 0.5 else 1
        middle, own = across[row] + way * _TEXT / 2, up[row] * _LINES
        line = max([own, *(height + 1 for other, height in placed if abs(other - middle) < _TEXT)])
        placed.append((middle, line))
        offset = {"xytext": (6 * way, 4 + 10 * (line - own)), "textcoords": "offset points"}
        axes.annotate(text, (x[row], y[row]), size=8, ha="left" if way > 0 else "right", **offset)
