"""Lay out what stands over a row of words: arcs, a chart's entries, evidence. A long row is wrapped."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise

from syntagma.working.drawing import SMALL, WIDTH, Box, Colour, Drawing, Line, bands, levels, measure
from syntagma.working.pictures import Arcs, Evidence, Spans

_LEVEL = 22  # from one arc or entry to the next above it
_MARGIN = 28  # the least room for an arc to run on to another line
_STEM = 7  # from where a word's arc arrives to where its own leave


def draw_arcs(picture: Arcs) -> Iterator[Drawing]:
    """Draw arrows from heads to dependents, with tags and entities under the words."""
    words, n = picture.words, len(picture.words)
    tags, relations = picture.tags or [""] * n, picture.relations or [""] * n
    needs = [measure(relation, SMALL) for relation in relations]
    widths = [
        max(measure(word), measure(tag, SMALL), need) + 16
        for word, tag, need in zip(words, tags, needs, strict=True)
    ]
    arcs = [(head - 1, word) for word, head in enumerate(picture.heads) if head and head - 1 != word]
    arcs.sort(key=lambda arc: abs(arc[0] - arc[1]))
    for head, word in arcs:
        if abs(head - word) <= 2 and widths[head] < needs[word] + 16:
            widths[head] = needs[word] + 16
    for start, _, label in picture.entities:
        widths[start] = max(widths[start], measure(label, SMALL) + 16)
    margin = max(_MARGIN, max(needs) // 2) if sum(widths) > WIDTH else 0
    for band in bands(widths, WIDTH - 2 * margin):
        first, stop = band.start, band.stop
        edges = list(accumulate(widths[first:stop], initial=margin))
        # Words on earlier lines are at place 0, the left edge, and those on later ones at the right edge.
        xs = [0, *((left + right) / 2 for left, right in pairwise(edges)), edges[-1] + margin]
        place = [0] * first + list(range(1, len(band) + 1)) + [len(band) + 1] * (n - stop)
        here = [(word, a, b) for head, word in arcs if (a := place[head]) != (b := place[word])]
        heights = list(levels([(a, b) if a < b else (b, a) for _, a, b in here], len(xs)))
        roots = [word for word, head in enumerate(picture.heads[first:stop], first) if head == 0]
        entities = [entity for entity in picture.entities if entity[0] < stop and entity[1] > first]
        # With no tree, there is room to draw one.
        base = (max(heights, default=0 if picture.heads else 3) + bool(roots)) * _LEVEL + 18
        below = base + 26 + 18 * any(tags)
        drawing = Drawing(xs[-1], below + 20 * bool(entities) + 2)
        for (word, source, target), level in zip(here, heights, strict=True):
            y, leaves, arrives = base - level * _LEVEL, 0 < source <= len(band), word in band
            start_x = xs[source] + leaves * (_STEM if source < target else -_STEM)
            points = [(start_x, base)] * leaves + [(start_x, y), (xs[target], y)]
            drawing.lines.append(Line(points + [(xs[target], base)] * arrives, arrives))
            length, needed = start_x - xs[target], needs[word] + 8
            if arrives:  # by its dependent, where no crossing arc is likely to be
                x = xs[target] + math.copysign(min(needed + 8, abs(length)), length) / 2
                drawing.write(x, y - 8, relations[word], SMALL)
            elif needed <= abs(length):
                drawing.write(xs[target] + length / 2, y - 8, relations[word], SMALL)
        for word in roots:
            drawing.lines.append(Line([(x := xs[word - first + 1], 18), (x, base)], arrow=True))
            drawing.write(x, 9, relations[word] or "root", SMALL)
        drawing.write_row(xs[1:-1], base + 14, words[first:stop])
        drawing.write_row(xs[1:-1], base + 34, tags[first:stop], SMALL)
        for start, end, label in entities:
            left, right = edges[max(start - first, 0)], edges[min(end, stop) - first]
            drawing.boxes.append(
                Box(x := (left + right) / 2, below + 10, right - left - 4, 18, "orange", 0.3)
            )
            drawing.write(x, below + 10, label, SMALL)
        yield drawing


def draw_spans(picture: Spans) -> Iterator[Drawing]:
    """Draw each entry of a chart as a bar over its words, with the boundaries numbered."""
    widths = [measure(word) + 24 for word in picture.words]
    spans = sorted((span for span in picture.spans if span[0] < span[1]), key=lambda span: span[1] - span[0])
    for start, end, label, _ in spans:
        widths[start] += max(measure(label, SMALL) + 12 - sum(widths[start:end]), 0)
    for band in bands(widths, WIDTH - 24):
        first, stop = band.start, band.stop
        edges = list(accumulate(widths[first:stop], initial=12))
        here = [
            (max(start, first) - first, min(end, stop) - first, label, chosen)
            for start, end, label, chosen in spans
            if start < stop and end > first
        ]
        heights = list(levels((span[:2] for span in here), len(band)))
        base = max(heights, default=0) * _LEVEL
        drawing = Drawing(edges[-1] + 12, base + 42)
        for (start, end, label, chosen), level in zip(here, heights, strict=True):
            x, y = (edges[start] + edges[end]) / 2, base - level * _LEVEL + 11
            width = edges[end] - edges[start] - 4
            drawing.boxes.append(Box(x, y, width, 19, "blue", 0.38) if chosen else Box(x, y, width, 19))
            drawing.write(x, y, label if measure(label, SMALL) <= width else "…", SMALL)
        for word, (left, right) in zip(band, pairwise(edges), strict=True):
            drawing.write((left + right) / 2, base + 14, picture.words[word])
        for boundary, x in enumerate(edges, first):
            drawing.lines.append(Line([(x, base + 4), (x, base + 24)]))
            drawing.write(x, base + 33, str(boundary), SMALL)
        yield drawing


def draw_evidence(picture: Evidence) -> Iterator[Drawing]:
    """Tint each word by its weight, which stands under it, and end with a key to the colours."""
    strongest = max(map(abs, picture.weights), default=0)
    figures = [f"{weight:+.2f}" if abs(weight) >= 0.005 else "" for weight in picture.weights]
    widths = [
        max(measure(word), measure(figure, SMALL)) + 12
        for word, figure in zip(picture.words, figures, strict=True)
    ]
    for band in bands(widths):
        edges = list(accumulate(widths[band.start : band.stop], initial=0))
        drawing = Drawing(edges[-1], 42)
        for at, (left, right) in zip(band, pairwise(edges), strict=True):
            x, weight = (left + right) / 2, picture.weights[at]
            if weight:
                tint = 0.06 + 0.54 * abs(weight) / strongest
                drawing.boxes.append(
                    Box(x, 13, right - left - 4, 24, "blue" if weight > 0 else "orange", tint)
                )
            drawing.write(x, 13, picture.words[at])
            drawing.write(x, 34, figures[at], SMALL)
        yield drawing
    sides: dict[Colour, str] = {"blue": f"+ {picture.favoured}", "orange": f"− {picture.rival}"}
    key = Drawing(0, 22)
    for colour, text in sides.items():
        width = measure(text, SMALL) + 16
        key.boxes.append(Box(key.width + width / 2, 11, width - 4, 20, colour, 0.4))
        key.write(key.width + width / 2, 11, text, SMALL)
        key.width += width
    yield key
