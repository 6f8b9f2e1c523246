"""How a model improves, with more examples or with more steps of training."""

from collections.abc import Mapping, Sequence
from typing import Any

from syntagma.plots.canvas import COLOURS, PANEL, Plot, drawing


def plot_learning(curve: Mapping[str, Any]) -> Plot:
    """Draw what `learning_curve` returned."""
    sizes, rows = list(map(int, curve["sizes"])), curve["sizes"].values()
    lines = {"training": "Training rows", "held_out": f"{curve['held_out_examples']:,} held-out rows"}
    with drawing([1.3 * PANEL]) as (plot, (axes,)):
        for (key, name), colour in zip(lines.items(), COLOURS, strict=False):
            axes.plot(sizes, [row[key] for row in rows], "o-", color=colour, label=name)
        axes.axhline(curve["baseline"], linestyle=":", color="grey", label="The best constant answer")
        axes.set(title="Learning curve", xlabel="Training examples", xscale="log")
        axes.set_ylabel({"accuracy": "Accuracy", "rmse": "RMSE"}[curve["metric"]])
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        axes.grid(color="0.92")
        axes.legend()
    return plot


def plot_likelihoods(log_likelihoods: Sequence[float]) -> Plot:
    """Draw the log likelihood at each step of Baum-Welch."""
    with drawing([1.3 * PANEL]) as (plot, (axes,)):
        axes.plot(log_likelihoods, ".-", color=COLOURS[0])
        axes.set(title="Baum-Welch", xlabel="Step", ylabel="Log likelihood")
        axes.locator_params("x", integer=True)
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.grid(color="0.92")
    return plot
