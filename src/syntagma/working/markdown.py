"""A working as Markdown, with GitHub's tables. It has no pictures, since most viewers drop inline SVG."""

import re
from collections.abc import Iterable, Iterator

from syntagma.working.model import Cell, Entry, Step, Working
from syntagma.working.scripts import plain
from syntagma.working.tables import folded, spell

_WIDTH, _WIDEST = 120, 45  # in characters, of a table and of a column
_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~^#@]|^[-+=]+(?= |$)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def render(working: Working) -> str:
    """Return the title, the answer, the numbered steps and the conventions."""
    blocks = [f"# {_text(working.title)}", f"**Answer:** {_text(working.answer)}"]
    for number, step in enumerate(working.steps, 1):
        blocks += [f"## {number}. {_text(step.title)}", *_step(step, working.is_blank)]
    if working.conventions:
        blocks += ["## Conventions", _list(map(_text, working.conventions))]
    return "\n\n".join(block.rstrip() for block in blocks if block) + "\n"


def _step(step: Step, blank: bool) -> Iterator[str]:
    yield _text(step.note)
    for columns, rows, texts in folded(step, _WIDTH, blank=blank, widest=_WIDEST):
        names = (_text(column.name) for column in columns)
        rules = ("---:" if column.numeric else ":---" for column in columns)
        lines = [names, rules, *(map(_cell, *pair) for pair in zip(rows, texts, strict=True))]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    yield _text(step.omitted)
    yield _list(f"{_text(name)}: {_cell(value, spell(value))}" for name, value in step.results.items())
    yield _text(step.finding)


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}".rstrip() for item in items)


def _cell(cell: Cell, text: str) -> str:
    return f"**{_text(text)}**" if isinstance(cell, Entry) and cell.chosen else _text(text)


def _text(text: str) -> str:
    text = _MARKUP.sub(lambda mark: f"\\{mark[0]}", plain(text).strip())
    return _LIST_NUMBER.sub(lambda item: f"{item[1]}\\{item[2]}", text)
