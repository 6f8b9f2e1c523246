"""A working as plain text, for a terminal."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from syntagma.working.model import Cell, Entry, Step, Working
from syntagma.working.numbers import write_number

WIDTH = 110  # a wider table is folded, with its first column repeated
_INDENT = "   "
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def render(working: Working) -> str:
    """Return the title, the answer, the numbered steps and the conventions."""
    lines = [_plain(working.title), f"Answer: {_plain(working.answer)}"]
    for number, step in enumerate(working.steps, 1):
        lines += ["", f"{number}. {_plain(step.title)}", *(_INDENT + line for line in _step(step))]
    if working.conventions:
        lines += ["", "Conventions"]
        lines += [_INDENT + line for convention in working.conventions for line in _wrap(convention)]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _step(step: Step) -> Iterator[str]:
    yield from _wrap(step.note)
    if step.rows:
        yield from _table(step.columns, step.rows)
    yield from _wrap(step.omitted)
    for name, value in step.results.items():
        yield f"{_plain(name)}: {_cell(value)}"


def _table(names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    folds: list[list[list[str]]] = [[]]
    key, *others = (_column(name, cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True))
    for column in others:
        if folds[-1] and sum(len(shown[1]) + 2 for shown in (key, *folds[-1], column)) > WIDTH:
            folds.append([])
        folds[-1].append(column)
    for number, columns in enumerate(folds):
        if number:
            yield ""
        lines = zip(key, *columns, strict=True)
        yield from ("  ".join(line) for line in lines if len(folds) == 1 or "".join(line[1:]).strip())


def _column(name: str, cells: Sequence[Cell]) -> list[str]:
    """Return a column's name, rule and cells, all of one width. Numbers go to the right."""
    texts = [_plain(name), *map(_cell, cells)]
    width = max(map(cell_len, texts))
    left = any(isinstance(cell, str | Entry) for cell in cells)
    gaps = [" " * (width - cell_len(text)) for text in texts]
    padded = [text + gap if left else gap + text for text, gap in zip(texts, gaps, strict=True)]
    return [padded[0], "-" * width, *padded[1:]]


def _cell(cell: Cell) -> str:
    if isinstance(cell, Entry):
        origins = f" ← {_plain(' or '.join(cell.origins))}" if cell.origins else ""
        return f"{'*' if cell.chosen else ' '}{write_number(cell.value)}{origins}"
    return "" if cell is None else _plain(cell) if isinstance(cell, str) else write_number(cell)


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(_plain(text), WIDTH - len(_INDENT))


def _plain(text: str) -> str:
    """Spell out the characters that would move a terminal's cursor or turn its text round."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
