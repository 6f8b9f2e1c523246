"""Workings, documents and trees as HTML: a page that needs no other file, or a piece for a notebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from syntagma.formats.brackets import Tree
from syntagma.working.draw import draw, draw_step
from syntagma.working.model import Entry, Working
from syntagma.working.pictures import Arcs, Phrases
from syntagma.working.scripts import LEFTWARD_RUN, plain
from syntagma.working.svg import inline
from syntagma.working.tables import folded, spell

if TYPE_CHECKING:
    from syntagma.core.document import Sentence

NOTEBOOK = 20  # sentences of a document that a notebook draws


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


def _isolated(text: str) -> Markup:
    """Keep each right-to-left run from carrying off the numbers and arrows beside it."""
    pieces = LEFTWARD_RUN.split(plain(text))
    return Markup().join(Markup("<bdi>%s</bdi>") % run if at % 2 else run for at, run in enumerate(pieces))


_TEMPLATES = Environment(
    loader=PackageLoader("syntagma.working"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(text=_isolated, plain=plain, spell=spell, svg=inline)
_TEMPLATES.tests.update(entry=lambda cell: isinstance(cell, Entry))
_TEMPLATES.globals.update(draw=draw, draw_step=draw_step, folded=folded, arcs_of=Arcs.of)
