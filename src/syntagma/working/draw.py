"""Choose the layout for a picture, and turn it to face the way that its words are read."""

from collections.abc import Iterable

from syntagma.working.draw_tree import draw_tree
from syntagma.working.draw_trellis import draw_trellis
from syntagma.working.draw_words import draw_arcs, draw_evidence, draw_spans
from syntagma.working.drawing import Drawing
from syntagma.working.model import Step
from syntagma.working.pictures import LONGEST, Arcs, Evidence, Phrases, Picture, Spans
from syntagma.working.scripts import is_leftward


def draw(picture: Picture) -> list[Drawing]:
    """Return a drawing for each line of a picture."""
    drawings: Iterable[Drawing]
    match picture:
        case Arcs():
            drawings = draw_arcs(picture)
        case Phrases():
            drawings = map(draw_tree, picture.trees)
        case Spans():
            drawings = draw_spans(picture)
        case Evidence():
            drawings = draw_evidence(picture)
    leftward = is_leftward(picture.words)
    return [drawing.facing(leftward) for drawing in drawings]


def draw_step(step: Step) -> tuple[list[Drawing], str]:
    """Return a step's drawings, or why there are none."""
    if step.picture and len(step.picture.words) > LONGEST:
        return [], f"A picture of over {LONGEST} words is left out."
    if step.picture:
        return draw(step.picture), ""
    if step.shape != "trellis":
        return [], ""
    leftward = is_leftward(step.columns[1:])
    return [drawing.facing(leftward) for drawing in draw_trellis(step)], ""
