"""A working as plain text, for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from syntagma.working.model import Step, Working
from syntagma.working.scripts import columns_of, plain
from syntagma.working.tables import Table, folded, spell

WIDTH = 110  # a wider table is folded, with its first column repeated
_INDENT = "   "


def render(working: Working) -> str:
    """Return the title, the answer, the numbered steps and the conventions."""
    lines = [plain(working.title), f"Answer: {plain(working.answer)}"]
    for number, step in enumerate(working.steps, 1):
        lines += ["", f"{number}. {plain(step.title)}"]
        lines += [_INDENT + line for line in _step(step, working.is_blank)]
    if working.conventions:
        lines += ["", "Conventions"]
        lines += [_INDENT + line for convention in working.conventions for line in _wrap(convention)]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _step(step: Step, blank: bool) -> Iterator[str]:
    yield from _wrap(step.note)
    for number, table in enumerate(folded(step, WIDTH, blank=blank)):
        yield from [""] * bool(number)
        yield _line(table, (plain(column.name) for column in table.columns))
        yield _line(table, ("-" * column.width for column in table.columns))
        yield from (_line(table, row) for row in table.texts)
    yield from _wrap(step.omitted)
    for name, value in step.results.items():
        yield f"{plain(name)}: {spell(value)}"
    yield from _wrap(step.finding)


def _line(table: Table, texts: Iterable[str]) -> str:
    """Pad each text to its column's width. Numbers go to the right."""
    cells = []
    for column, text in zip(table.columns, texts, strict=True):
        gap = " " * (column.width - columns_of(text))
        cells.append(gap + text if column.numeric else text + gap)
    return "  ".join(cells)


def _wrap(text: str) -> list[str]:
    text, room = plain(text), WIDTH - len(_INDENT)
    return textwrap.wrap(text, room) if len(text) > room else [text] * bool(text.strip())
