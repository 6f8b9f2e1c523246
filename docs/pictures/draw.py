"""Draw the manual's pictures. A test checks that the files are current."""

from pathlib import Path

import syntagma
from syntagma.working.draw import draw, draw_step
from syntagma.working.pictures import Arcs
from syntagma.working.svg import standalone

HERE = Path(__file__).parent


def pictures() -> dict[Path, str]:
    """Return what each file should hold."""
    [sentence] = syntagma.load()("Heavy rain flooded the road from York to Leeds.").sentences
    working = syntagma.load(HERE / "../../examples/code_switching.toml").explain("pie a la carte")
    trellis, _ = draw_step(working["Viterbi trellis"])
    return {
        HERE / "parse.svg": standalone(draw(Arcs.of(sentence))),
        HERE / "trellis.svg": standalone(trellis),
    }


if __name__ == "__main__":
    for path, picture in pictures().items():
        path.write_text(picture, encoding="utf-8")
