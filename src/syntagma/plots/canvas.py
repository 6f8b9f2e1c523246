"""The figure that every plot is drawn on, and how it is saved.

Nothing here goes through pyplot, so no window opens and no global figure is kept.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from syntagma.core.errors import OptionError, needs_extra
from syntagma.core.files import PathLike, writing

with needs_extra("plot", "Plotting"):
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure

COLOURS = [colormaps["tab20"](at) for shade in (0, 1) for at in range(shade, 20, 2)]  # the dark ones first
PANEL = 4.8  # inches

_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as $x_1$ is shown as it was typed
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": "small",
    "svg.fonttype": "none",  # text stays text, in the viewer's fonts
    "svg.hashsalt": "syntagma",  # the same plot gives the same file
}


class Plot(Figure):
    """A Matplotlib figure that saves itself safely, and draws itself in a notebook."""

    def save(self, path: PathLike) -> None:
        """Write PNG, SVG or PDF, as the name asks."""
        style = format_of(path)
        with writing(path) as file:
            self._write(file, style)

    def _repr_png_(self) -> bytes:
        self._write(file := io.BytesIO(), "png")
        return file.getvalue()

    def _write(self, file: IO[bytes], style: str) -> None:
        with rc_context(_STYLE), warnings.catch_warnings():
            if style == "svg":  # the viewer finds the glyphs that Matplotlib's font lacks
                warnings.filterwarnings("ignore", "Glyph")
            self.savefig(file, format=style, dpi=150, bbox_inches="tight", metadata=_UNDATED[style])


def format_of(path: PathLike) -> str:
    """Return the format that a file's name asks for."""
    style = Path(path).suffix.lower().removeprefix(".")
    if style not in _UNDATED:
        raise OptionError(f"{path}: the name gives no format for the plot. End it in .png, .svg or .pdf.")
    return style


@contextmanager
def drawing(widths: Sequence[float] = (PANEL,), height: float = PANEL) -> Iterator[tuple[Plot, list[Any]]]:
    """Give a figure and its panels, side by side; sizes are in inches."""
    with rc_context(_STYLE):
        plot = Plot(figsize=(sum(widths), height), layout="constrained")
        yield plot, list(plot.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0])


def short(label: object, longest: int = 32) -> str:
    """Fit a user's text on one short line.

    >>> short("card\\tlost or stolen", 12)
    'card lost o…'
    """
    text = "".join(char if char.isprintable() else " " for char in str(label)[: longest + 1])
    return text if len(text) <= longest else text[: longest - 1] + "…"
