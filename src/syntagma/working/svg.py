"""A drawing as SVG. Its text and lines take the colour of the text around it, so any theme will do."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from markupsafe import Markup, escape

from syntagma.working.drawing import COLOURS, LARGE, SMALL, Drawing, Point
from syntagma.working.scripts import LEFTWARD_RUN

_CORNER, _HEAD = 8, 7  # the radius of a bend, and the length of an arrow's head
_PAD = 12  # round a picture that is a file of its own
_THEME = (
    "<style>:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){:root{color:#e6edf3;background:#0d1117}}</style>"
)
_short = lru_cache(1 << 12)("{:g}".format)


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
        paths, heads = [], []
        for points, arrow, _ in (line for line in drawing.lines if line.chosen == chosen):
            x, y = points[0]
            start, (path, head) = f"M{_short(x)} {_short(y)}", _course(*[(a - x, b - y) for a, b in points])
            paths.append(start + path)
            if arrow:
                heads.append(start + head)
        stroke = f'stroke="#{COLOURS[colour]}" stroke-width="{thickness}"'
        if paths:
            yield f'<path d="{"".join(paths)}" fill="none" {stroke}/>'
        if heads:
            yield f'<path d="{"".join(heads)}" fill="#{COLOURS[colour]}" {stroke} stroke-linejoin="round"/>'
    for size in (LARGE, SMALL):
        yield f'<g font-size="{size}">'
        yield from [
            f'<text x="{_short(x)}" y="{_short(y + size // 3)}"{_content(text)}</text>'
            for x, y, text, own in drawing.labels
            if own == size
        ]
        yield "</g>"


@lru_cache(1 << 14)
def _content(text: str) -> str:
    direction = ' direction="rtl"' * bool(LEFTWARD_RUN.match(text))
    return f"{direction}>{escape(text)}"


@lru_cache(1 << 15)
def _course(*points: Point) -> tuple[str, str]:
    """Return a line's path and its arrow's head, as moves from its start. Most shapes recur."""
    legs = [(x - a, y - b) for (a, b), (x, y) in pairwise(points)]
    cuts = [
        (x * share, y * share) for x, y in legs for share in [min(_CORNER / (math.hypot(x, y) or 1), 0.5)]
    ]
    path = ""
    for at, ((x, y), (a, b)) in enumerate(zip(legs, cuts, strict=True)):
        bends = (at > 0) + (at + 1 < len(legs))
        path += _bend(cuts[at - 1], cuts[at]) if at else ""
        path += f"l{_short(x - bends * a)} {_short(y - bends * b)}"
    (x, y), scale = legs[-1], -_HEAD / (math.hypot(*legs[-1]) or 1)
    return path, f"m{_short(points[-1][0])} {_short(points[-1][1])}{_head(x * scale, y * scale)}"


@lru_cache(1 << 8)
def _bend(before: Point, after: Point) -> str:
    return "q{:g} {:g} {:g} {:g}".format(*before, before[0] + after[0], before[1] + after[1])


@lru_cache(1 << 8)
def _head(x: float, y: float) -> str:
    return f"l{x + y / 3:.1f} {y - x / 3:.1f}l{-y / 1.5:.1f} {x / 1.5:.1f}z"
