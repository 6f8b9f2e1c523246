"""Workings, documents and trees as HTML: a page that needs no other file, or a piece for a notebook."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from syntagma.formats.brackets import Tree
from syntagma.working.draw import draw, draw_step
from syntagma.working.model import Cell, Entry, Working
from syntagma.working.pictures import Arcs, Phrases
from syntagma.working.scripts import LEFTWARD_RUN, plain
from syntagma.working.svg import inline
from syntagma.working.tables import Column, Table, folded, spell

if TYPE_CHECKING:
    from syntagma.core.document import Sentence

NOTEBOOK = 20  # sentences of a document that a notebook draws
WIDTH, WIDEST = 108, 40  # in characters, of a table and of a column


def render(working: Working, *, page: bool = True) -> str:
    """Return a working as a whole page, or as a piece of one."""
    return _TEMPLATES.get_template("working.html").render(working=working, title=working.title, page=page)


def page_sentence(sentence: "Sentence", heading: str = "") -> str:
    """Return one sentence as it stands on a page."""
    macros: Any = _TEMPLATES.get_template("sentence.html").module
    return str(macros.drawn(sentence, heading))


def page_ends() -> tuple[str, str]:
    """Return what a page has before its sentences, and what after them."""
    template = _TEMPLATES.get_template("sentences.html")
    before, after = template.render(sentences="\0", more=0, title="Annotated text", page=True).split("\0")
    return before, after


def show_sentences(sentences: Sequence["Sentence"]) -> str:
    """Return what a notebook shows of some sentences."""
    drawn, template = map(page_sentence, sentences[:NOTEBOOK]), _TEMPLATES.get_template("sentences.html")
    return template.render(sentences=Markup("".join(drawn)), more=len(sentences) - NOTEBOOK, page=False)


def show_tree(tree: Tree) -> str:
    """Return what a notebook shows of a phrase tree."""
    return _TEMPLATES.get_template("picture.html").render(picture=Phrases(tree.words, [tree]), page=False)


def _isolated(text: str) -> str:
    """Escape a text, and keep each right-to-left run from carrying off the numbers and arrows beside it."""
    pieces = [plain(text)] if text.isascii() else LEFTWARD_RUN.split(plain(text))
    return "".join([f"<bdi>{escape(run)}</bdi>" if at % 2 else escape(run) for at, run in enumerate(pieces)])


def _content(cell: Cell, text: str) -> str:
    if not isinstance(cell, Entry):
        return _isolated(text) if isinstance(cell, str) else text
    origins = f' <span class="origins">← {_isolated(" or ".join(cell.origins))}</span>' * bool(cell.origins)
    return f"{'*' * cell.chosen}{spell(cell.value)}{origins}"


def _table(table: Table) -> Markup:
    """A template takes five times as long over the cells."""

    def tag(name: str, column: Column, chosen: bool = False) -> str:
        names = ["number"] * column.numeric + ["long"] * (column.width >= WIDEST) + ["chosen"] * chosen
        return f'<{name} class="{" ".join(names)}">' if names else f"<{name}>"

    def cell(tags: tuple[str, str], cell: Cell, text: str) -> str:
        return f"{tags[isinstance(cell, Entry) and cell.chosen]}{_content(cell, text)}</td>"

    head = "".join(f"{tag('th', column)}{_isolated(column.name)}</th>" for column in table.columns)
    tags = [(tag("td", column), tag("td", column, True)) for column in table.columns]
    rows = (
        f"<tr>{''.join(map(cell, tags, *pair))}</tr>\n" for pair in zip(table.rows, table.texts, strict=True)
    )
    return Markup(f"<thead><tr>{head}</tr></thead>\n<tbody>\n{''.join(rows)}</tbody>")


_TEMPLATES = Environment(
    loader=PackageLoader("syntagma.working"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(plain=plain, svg=inline, table=_table, text=lambda text: Markup(_isolated(text)))
_TEMPLATES.filters.update(content=lambda cell: Markup(_content(cell, spell(cell))))
_TEMPLATES.globals.update(draw=draw, draw_step=draw_step, arcs_of=Arcs.of)
_TEMPLATES.globals.update(folded=partial(folded, room=WIDTH, widest=WIDEST))
