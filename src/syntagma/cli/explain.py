"""`syntagma explain`."""

from typing import Annotated, Any, Literal

import typer

from syntagma.cli.common import ModelPath, Output, Tokenize, Tokenizer, load_for, refuse_options, write
from syntagma.cli.sentences import tokenizer
from syntagma.cli.tagging import LexiconFile
from syntagma.core.files import read_text


def explain(
    model: ModelPath,
    text: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="The text to explain; - reads it from standard input."),
    ],
    style: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to write the working.")
    ] = "text",
    fix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N=TAG", help="A tagger must give word N, counted from 1, this tag; may be repeated."
        ),
    ] = None,
    lexicon: LexiconFile = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    output: Output = "-",
) -> None:
    """Show how a model reaches its answer."""
    from syntagma.formats.lines import read_lexicon

    loaded = load_for(model, "explain", "one that explains itself")
    given: Any = read_text("-") if text == ["-"] else " ".join(text)
    if hasattr(loaded, "tag_many"):
        if split := tokenizer(tokenize, pipeline):
            given = next(split([given.replace("\n", " ")]))
        working = loaded.explain(
            given, lexicon=read_lexicon(lexicon) if lexicon else None, fixed=_fixed(fix or [])
        )
    else:
        refuse_options(
            f"to a {loaded.kind}", fix=fix or None, lexicon=lexicon, tokenize=tokenize, pipeline=pipeline
        )
        working = loaded.explain(given)
    write([working.render(style)], output)


def _fixed(options: list[str]) -> dict[int, list[str]]:
    fixed: dict[int, list[str]] = {}
    for option in options:
        position, _, tag = option.partition("=")
        if not (position.isdecimal() and int(position) > 0 and tag):
            raise typer.BadParameter(
                f"{option!r} is not a word's number and a tag, such as 2=NOUN.", param_hint="--fix"
            )
        fixed.setdefault(int(position) - 1, []).append(tag)
    return fixed
