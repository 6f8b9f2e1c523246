"""Lay out a trellis from its table: a box for each entry, and an arrow from each of its origins."""

from collections.abc import Iterator
from itertools import accumulate

from syntagma.working.drawing import SMALL, WIDTH, Box, Drawing, Line, bands, measure
from syntagma.working.model import Entry, Step
from syntagma.working.numbers import write_number
from syntagma.working.tables import spell

_ROW, _GAP = 36, 40  # from one state to the next, and between columns


def draw_trellis(step: Step) -> Iterator[Drawing]:
    """Draw the columns that fit a page. The next drawing begins with the last of them again."""
    columns = [
        {spell(row[0]): cell for row in step.rows if isinstance(cell := row[at], Entry)}
        for at in range(1, len(step.columns))
    ]
    if not any(columns):
        return
    words, keys = step.columns[1:], [spell(row[0]) for row in step.rows]
    widths = [
        max(measure(word), 24, *(measure(write_number(entry.value), SMALL) for entry in column.values())) + 12
        for word, column in zip(words, columns, strict=True)
    ]
    indent = max(map(measure, keys)) + 16
    room = WIDTH - indent + _GAP
    room -= (max(widths) + _GAP) * (sum(widths) + _GAP * len(widths) > room)
    for band in bands([width + _GAP for width in widths], room):
        shown = range(max(band.start - 1, 0), band.stop)
        live = [key for key in keys if any(key in columns[at] for at in shown)]
        ys = {key: 44 + row * _ROW for row, key in enumerate(live)}
        lefts = list(accumulate((widths[at] + _GAP for at in shown), initial=indent))
        drawing = Drawing(lefts[-1] - _GAP + 2, 26 + len(live) * _ROW)
        for key, y in ys.items():
            drawing.write(indent / 2 - 6, y, key)
        for at, left in zip(shown, lefts, strict=False):
            x, before = left + widths[at] / 2, columns[at - 1] if at > shown.start else {}
            drawing.write(x, 12, words[at])
            for key, entry in columns[at].items():
                box = Box(x, ys[key], widths[at], 24)
                drawing.boxes.append(box._replace(colour="blue", opacity=0.38) if entry.chosen else box)
                drawing.write(x, ys[key], write_number(entry.value), SMALL)
                drawing.lines += [
                    Line([(left - _GAP, ys[origin]), (left, ys[key])], True, entry.chosen and source.chosen)
                    for origin in map(spell, entry.origins)
                    if (source := before.get(origin))
                ]
        yield drawing
