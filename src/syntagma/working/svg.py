"""A drawing as SVG. Its text and lines take the colour of the text around it, so any theme will do."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from markupsafe import Markup, escape

from syntagma.working.drawing import COLOURS, LARGE, SMALL, Drawing, Line, Point
from syntagma.working.scripts import LEFTWARD_RUN

_CORNER, _HEAD = 8, 7  # the radius of a bend, and the length of an arrow's head
_PAD = 12  # round a picture that is a file of its own
_THEME = (
    "<style>:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){:root{color:#e6edf3;background:#0d1117}}</style>"
)


def inline(drawing: Drawing) -> Markup:
    """Return an element for an HTML page."""
    return Markup(_element(drawing.width, drawing.height, "".join(_shapes(drawing))))


def standalone(drawings: Sequence[Drawing]) -> str:
    """Return an SVG file, light or dark as its reader prefers, with the drawings one under another."""
    width, y, groups = max(drawing.width for drawing in drawings), float(_PAD), []
    for drawing in drawings:
        x = _PAD + (width - drawing.width) * drawing.leftward
        groups.append("\n".join([f'<g transform="translate({x:g} {y:g})">', *_shapes(drawing), "</g>"]))
        y += drawing.height + _PAD
    return _element(width + 2 * _PAD, y, "\n".join(["", _THEME, *groups, ""])) + "\n"


def _element(width: float, height: float, content: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" font-family="system-ui,sans-serif" text-anchor="middle" '
        f'direction="ltr" fill="currentColor">{content}</svg>'
    )


def _shapes(drawing: Drawing) -> Iterator[str]:
    for x, y, width, height, colour, opacity in drawing.boxes:
        yield (
            f'<rect x="{x - width / 2:g}" y="{y - height / 2:g}" width="{width:g}" height="{height:g}" '
            f'rx="4" fill="#{COLOURS[colour]}" fill-opacity="{opacity:.2f}"/>'
        )
    for chosen, colour, thickness in ((False, "grey", 1.2), (True, "blue", 2.4)):
        if lines := [line for line in drawing.lines if line.chosen == chosen]:
            stroke = f'stroke="#{COLOURS[colour]}" stroke-width="{thickness}"'
            yield f'<path d="{"".join(map(_path, lines))}" fill="none" {stroke}/>'
            if heads := "".join(_head(*line.points[-2:]) for line in lines if line.arrow):
                yield f'<path d="{heads}" fill="#{COLOURS[colour]}" {stroke} stroke-linejoin="round"/>'
    for size in (LARGE, SMALL):
        yield f'<g font-size="{size}">'
        for label in drawing.labels:
            if label.size == size:
                yield f'<text x="{label.x:g}" y="{label.y + size // 3:g}"{_content(label.text)}</text>'
        yield "</g>"


@lru_cache(1 << 14)
def _content(text: str) -> str:
    direction = ' direction="rtl"' * bool(LEFTWARD_RUN.match(text))
    return f"{direction}>{escape(text)}"


def _path(line: Line) -> str:
    points = line.points
    bends = (
        "L{:g} {:g}Q{:g} {:g} {:g} {:g}".format(*_towards(at, before), *at, *_towards(at, after))
        for before, at, after in zip(points, points[1:], points[2:], strict=False)
    )
    (x, y), (last_x, last_y) = points[0], points[-1]
    return f"M{x:g} {y:g}{''.join(bends)}L{last_x:g} {last_y:g}"


def _towards(start: Point, end: Point) -> Point:
    share = min(_CORNER / math.dist(start, end), 0.5)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _head(start: Point, tip: Point) -> str:
    scale = _HEAD / math.dist(start, tip)
    x, y = (start[0] - tip[0]) * scale, (start[1] - tip[1]) * scale
    return f"M{tip[0]:g} {tip[1]:g}l{x + y / 3:.1f} {y - x / 3:.1f}l{-y / 1.5:.1f} {x / 1.5:.1f}z"
