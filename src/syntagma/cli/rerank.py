"""`syntagma rerank`."""

import sys
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import Output, Threads, load_for, write
from syntagma.cli.report import format_report
from syntagma.cli.sentences import TextModel


def _column(what: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {what}, by name or number.")


def rerank(
    model: TextModel,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A table of item, score and text, and for alternatives, their position."
        ),
    ] = "-",
    references: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A table of item and true text, to fit the mix and count errors."),
    ] = None,
    weight: Annotated[
        float | None, typer.Option(min=0, metavar="W", help="The model's weight; by default fitted, or 1.")
    ] = None,
    penalty: Annotated[
        float | None, typer.Option(metavar="C", help="The cost of each word; by default fitted, or 0.")
    ] = None,
    scale: Annotated[
        Literal["log", "probability", "cost"] | None,
        typer.Option(help="What the scores are, if their column's name and range do not say."),
    ] = None,
    beam: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Partial sentences kept at each position.")
    ] = 32,
    item: Annotated[str | None, _column("items")] = None,
    position: Annotated[str | None, _column("positions")] = None,
    score: Annotated[str | None, _column("scores")] = None,
    text: Annotated[str | None, _column("texts")] = None,
    style: Annotated[
        Literal["table", "json"],
        typer.Option("--format", help="A table, with the report on standard error; or one JSON object."),
    ] = "table",
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Choose among a recogniser's candidates: score + weight × ln P(text) − penalty × words."""
    loaded = load_for(model, "log_probabilities", "a language model")
    options: dict[str, Any] = {"references": references, "weight": weight, "penalty": penalty, "scale": scale}
    options |= {"beam": beam, "item": item, "position": position, "score": score, "text": text}
    result = syntagma.rerank(loaded, file, threads=threads, **options)
    if style == "json":
        choices = [{"item": name, "text": choice} for name, choice in result.texts.items()]
        write([format_report(result.report | {"choices": choices}, style)], output)
    else:
        syntagma.write_table(result.table, output)
        mix = {"weight": f"{result.weight:g}", "penalty": f"{result.penalty:g}"}  # however small they are
        print(format_report(result.report | mix), end="", file=sys.stderr)
