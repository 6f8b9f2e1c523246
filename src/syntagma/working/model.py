"""A `Working` is an answer with the steps that led to it, as data.

>>> parts = (("start", Fraction(1, 2)), ("emit rain", Fraction(1, 3)))
>>> step = Step("Factors", columns=("factor", "value"), rows=parts)
>>> working = Working("A tiny model", "WET", Fraction(1, 6), parts, (step,), combine="product")
>>> working.total() == working.score, working["Factors"].cell("start", "value")
(True, Fraction(1, 2))
>>> print(working)
A tiny model
Answer: WET
<BLANKLINE>
1. Factors
   factor     value
   ---------  -----
   start        1/2
   emit rain    1/3
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any, Literal

from syntagma.core.errors import OptionError
from syntagma.working.pictures import Arcs, Picture

Number = int | float | Fraction | Decimal  # a Decimal is rounded, but never underflows

# Each format is a module of this package with a function `render(working) -> str`. These are their suffixes.
RENDERERS = {"text": ".txt", "json": ".json", "markdown": ".md", "latex": ".tex", "html": ".html"}


@dataclass(frozen=True)
class Entry:
    """A cell of a trellis or chart: its value, where that came from, and whether the answer uses it."""

    value: Number
    origins: tuple[str, ...] = ()  # the keys of rows or columns; several if they tie
    chosen: bool = False


Cell = str | Number | Entry | None


@dataclass(frozen=True)
class Step:
    """One titled step: a note, then a table, then named results. Any of the three may be missing."""

    title: str
    note: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()  # the first cell of a row is its key
    results: Mapping[str, Cell] = field(default_factory=dict)
    omitted: str = ""  # what was cut to keep the step short
    shape: Literal["table", "trellis", "chart"] = "table"  # what the table may be drawn as
    picture: Picture | None = None
    finding: str = ""  # a sentence on what came out; the note says only how
    given: Sequence[str] = ()  # what an exercise keeps: columns, rows and results by name, and "picture"
    telling: bool = False  # the keys of the rows, or their order, would give an exercise away
    # What an exercise writes for a title, note or name that would tell. With no title, a step is left out.
    aliases: Mapping[str, str] = field(default_factory=dict)
    posed: Sequence[Sequence[Cell]] = ()  # an exercise's rows, where the choice of `rows` would tell

    def cell(self, key: Cell, column: str) -> Cell:
        """Return a cell of the first row that has this key."""
        for row in self.rows:
            if row[0] == key:
                return row[self.columns.index(column)]
        raise KeyError(key)

    def blank(self) -> "Step":
        """Return what an exercise shows of it."""

        def alias(text: str) -> str:
            return self.aliases.get(text, text)

        kept = [name in self.given or not (at or self.telling) for at, name in enumerate(self.columns)]
        keys = {*self.given} - {*self.columns, *self.results, "picture"}  # a row's key may be any word
        rows = [
            [_bare(cell) if keep or row[0] in keys else None for cell, keep in zip(row, kept, strict=True)]
            for row in self.posed or self.rows
        ]
        results = {alias(name): value if name in self.given else None for name, value in self.results.items()}
        picture = self.picture
        if picture and "picture" not in self.given:
            picture = Arcs(picture.words) if isinstance(picture, Arcs) else None
        texts = alias(self.title), alias(self.note), list(map(alias, self.columns))
        return Step(*texts, rows, results, alias(self.omitted), self.shape, picture)


def _bare(cell: Cell) -> Cell:
    """A number may be given, but not that the answer uses it."""
    return cell.value if isinstance(cell, Entry) else cell


@dataclass(frozen=True, repr=False)
class Working:
    """An explanation. Its `parts`, added or multiplied, give its `score`, which is the model's own."""

    title: str
    answer: str
    score: Number
    parts: Sequence[tuple[str, Number]]
    steps: Sequence[Step]
    combine: Literal["sum", "product"] = "sum"
    conventions: Sequence[str] = ()  # choices on which textbooks differ

    def total(self) -> Number:
        """Add or multiply the parts."""
        values: list[Any] = [value for _, value in self.parts]
        total: Number = sum(values) if self.combine == "sum" else math.prod(values)
        return total

    def __getitem__(self, title: str) -> Step:
        return {step.title: step for step in self.steps}[title]

    @property
    def is_blank(self) -> bool:
        """Whether this is an exercise."""
        return isinstance(self.score, float) and math.isnan(self.score) and not self.answer

    def blank(self) -> "Working":
        """Return it as an exercise: the same tables, with all that was computed left empty."""
        steps = [step for step in map(Step.blank, self.steps) if step.title]
        return replace(self, answer="", score=math.nan, parts=(), steps=steps)

    def render(self, format: str = "text") -> str:
        """Write the working in one of the formats of `RENDERERS`."""
        if format not in RENDERERS:
            raise OptionError(f"format must be one of {', '.join(RENDERERS)}, not {format!r}")
        return str(import_module(f"syntagma.working.{format}").render(self))

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return str(import_module("syntagma.working.html").render(self, page=False))
