"""A picture laid out as labels, lines and boxes, which SVG and TikZ both draw. Units are pixels, y down."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from syntagma.working.scripts import plain

WIDTH = 860  # of a page; a longer sentence goes on in another drawing
LARGE, SMALL = 15, 12  # the sizes of words, and of what is said about them
COLOURS = {"grey": "888888", "blue": "2F81F7", "orange": "E8730C"}  # each shows on white and on black

_LONGEST = 48  # characters in a label

Colour = Literal["grey", "blue", "orange"]
Point = tuple[float, float]
Label = tuple[float, float, str, int]  # the point that a text is centred on, the text, and its size


class Line(NamedTuple):
    """A path with rounded corners."""

    points: Sequence[Point]
    arrow: bool = False  # at its end
    chosen: bool = False


class Box(NamedTuple):
    """A tinted rectangle, centred on a point."""

    x: float
    y: float
    width: float
    height: float
    colour: Colour = "grey"
    opacity: float = 0.18


@dataclass
class Drawing:
    """Boxes, under lines, under labels."""

    width: float
    height: float
    labels: list[Label] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    leftward: bool = False  # to be read from the right

    def write(self, x: float, y: float, text: str, size: int = LARGE) -> None:
        """Add a label."""
        if text:
            self.labels.append((x, y, _shown(text), size))

    def write_row(self, xs: Sequence[float], y: float, texts: Sequence[str], size: int = LARGE) -> None:
        """Add labels side by side."""
        self.labels += [(x, y, _shown(text), size) for x, text in zip(xs, texts, strict=True) if text]

    def facing(self, leftward: bool) -> "Drawing":
        """Return it as it is, or its mirror image for a script that runs from right to left."""
        if not leftward:
            return self
        width = self.width
        labels = [(width - x, y, text, size) for x, y, text, size in self.labels]
        lines = [line._replace(points=[(width - x, y) for x, y in line.points]) for line in self.lines]
        boxes = [box._replace(x=width - box.x) for box in self.boxes]
        return Drawing(width, self.height, labels, lines, boxes, leftward)


@lru_cache(1 << 14)
def measure(text: str, size: int = LARGE) -> int:
    """Return a width that a label fits in. The reader's font is unknown, so this is for a broad one."""
    return round(size * sum(map(_ems, _shown(text))))


def bands(widths: Sequence[float], room: float = WIDTH) -> Iterator[range]:
    """Break a row of things into lines."""
    start, used = 0, 0.0
    for at, width in enumerate(widths):
        if used + width > room and at > start:
            yield range(start, at)
            start, used = at, 0
        used += width
    if widths:
        yield range(start, len(widths))


def levels(stretches: Iterable[tuple[int, int]], length: int) -> Iterator[int]:
    """Pile up slices of a row, in the order given, and yield the level of each, from 1."""
    skyline = [0] * length
    for start, stop in stretches:
        yield (level := max(skyline[start:stop]) + 1)
        skyline[start:stop] = [level] * (stop - start)


@lru_cache(1 << 14)
def _shown(text: str) -> str:
    return plain(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…")


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in "fijlrtI.,:;'!|/()[]- ":
        return 0.37
    return 0.63 if character.isascii() and character.isalnum() and not character.isupper() else 0.72
