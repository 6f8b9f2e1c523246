"""A drawing as TikZ."""

from syntagma.working.drawing import COLOURS, WIDTH, Drawing
from syntagma.working.tex import escape

PREAMBLE = "".join(rf"\definecolor{{ink{name}}}{{HTML}}{{{code}}}" + "\n" for name, code in COLOURS.items())

_ACROSS, _DOWN = 480, 660  # the room on a page, in points


def picture(drawing: Drawing) -> str:
    """Return a `tikzpicture`, at the same scale as the others unless it would not fit the page."""
    scale = min(_ACROSS / max(drawing.width, WIDTH), _DOWN / drawing.height)

    def at(x: float, y: float) -> str:
        return f"({x * scale:.1f},{-y * scale:.1f})"

    lines = [
        r"\hspace*{\fill}" * drawing.leftward + r"\begin{tikzpicture}[x=1pt,y=1pt,>=latex,font=\sffamily]",
        rf"\useasboundingbox (0,0) rectangle {at(drawing.width, drawing.height)};",
    ]
    for x, y, width, height, colour, opacity in drawing.boxes:
        corners = f"{at(x - width / 2, y - height / 2)} rectangle {at(x + width / 2, y + height / 2)}"
        lines.append(rf"\fill[ink{colour}!{opacity * 100:.0f},rounded corners=2pt] {corners};")
    for points, arrow, chosen in sorted(drawing.lines, key=lambda line: line.chosen):
        style = ("inkblue,thick" if chosen else "inkgrey") + ",->" * arrow
        lines.append(rf"\draw[{style},rounded corners=3pt] {' -- '.join(at(*point) for point in points)};")
    for x, y, text, size in drawing.labels:
        # TeX's fonts are narrower than those that the layout allows for, so they can be larger.
        style = f"anchor=base,scale={size * scale / 8.5:.2f}"
        lines.append(rf"\node[{style}] at {at(x, y + size / 3)} {{{escape(text)}}};")
    return "\n".join([*lines, r"\end{tikzpicture}"])
