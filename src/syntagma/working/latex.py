"""A working as a whole LaTeX document, for pdfLaTeX or XeLaTeX."""

from collections.abc import Iterator
from importlib.resources import files

from syntagma.working import tikz
from syntagma.working.draw import draw_step
from syntagma.working.model import Cell, Entry, Step, Working
from syntagma.working.tables import Column, Table, folded
from syntagma.working.tex import escape, number

_WIDTH, _WIDEST = 96, 44  # in characters, of a table and of a column
_UNBROKEN = 12  # rows of a table that stays on one page
_ROOMIER = 10  # characters by which an exercise's columns may grow
_GAP = r"\rule[-2pt]{12em}{0.4pt}"  # to write an answer on


def render(working: Working) -> str:
    """Return the title, the answer, the numbered steps and the conventions."""
    blank = working.is_blank
    blocks = [
        rf"{{\Large\bfseries {escape(working.title)}\par}}",
        rf"\textbf{{Answer:}} {_GAP if blank else escape(working.answer)}",
    ]
    for count, step in enumerate(working.steps, 1):
        blocks += [rf"\subsection*{{{count}. {escape(step.title)}}}", *_step(step, blank)]
    if working.conventions:
        blocks += [r"\subsection*{Conventions}", *map(escape, working.conventions)]
    body = "\n\n".join(filter(None, blocks))
    engine = "% !TEX program = xelatex\n" * (r"\foreign{" in body)
    preamble = (files("syntagma.working") / "templates/preamble.tex").read_text("utf-8") + tikz.PREAMBLE
    return f"{engine}{preamble}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _step(step: Step, blank: bool) -> Iterator[str]:
    drawings, undrawn = draw_step(step)
    yield escape(step.note) + r"\nopagebreak" * bool(step.note and step.rows)
    yield from map(tikz.picture, drawings)
    for table in folded(step, _WIDTH, blank=blank, widest=_WIDEST):
        yield "\n".join(_table(table, blank))
    yield escape(f"{step.omitted} {undrawn}".strip())
    for name, value in step.results.items():
        yield f"{escape(name)}: {_GAP if blank and value is None else _cell(value)}"
    yield escape(step.finding)


def _table(table: Table, blank: bool) -> Iterator[str]:
    """An exercise is ruled all over, to show where to write.

    The heading is an ordinary row, because one that repeats lines up only on a second run of TeX.
    """
    wraps = any(column.width == _WIDEST for column in table.columns)
    kind = "longtable" if len(table.rows) > _UNBROKEN or wraps else "tabular"
    bar, end = ("|", r" \\ \hline") if blank else ("", r" \\")
    top, middle, bottom = (r"\hline", "", "") if blank else (r"\toprule", r"\midrule\relax", r"\bottomrule")
    spare = (_WIDTH - sum(column.width + 2 for column in table.columns)) // len(table.columns)
    room = min(max(spare, 0), _ROOMIER) if blank else None
    layout = bar.join(["", *(_layout(column, room) for column in table.columns), ""])
    yield rf"{{\small\begin{{{kind}}}{{{layout}}}{top}"
    yield " & ".join(escape(column.name) for column in table.columns) + end + middle
    yield from (" & ".join(map(_cell, row)) + end for row in table.rows)
    yield rf"{bottom}\end{{{kind}}}}}"


def _layout(column: Column, room: int | None) -> str:
    if column.numeric:
        return "r"
    if room is not None or column.width == _WIDEST:
        return rf">{{\raggedright\arraybackslash}}p{{{(column.width + (room or 0) + 1) / 2:g}em}}"
    return "l"


def _cell(cell: Cell) -> str:
    if isinstance(cell, Entry):
        value = rf"{{\boldmath\color{{inkblue}}*{number(cell.value)}}}" if cell.chosen else number(cell.value)
        origins = escape(f" ← {' or '.join(cell.origins)}") if cell.origins else ""
        return rf"\leavevmode{{}}{value}{origins}" if cell.chosen else value + origins
    return "" if cell is None else escape(cell) if isinstance(cell, str) else number(cell)
