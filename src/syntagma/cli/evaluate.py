"""`syntagma evaluate` and `syntagma compare`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import ModelPath, Output, ReportFormat, Threads, format_report, write

Gold = Annotated[str, typer.Argument(metavar="GOLD", help="The right answers.")]


def evaluate(
    model: ModelPath,
    gold: Gold,
    given: Annotated[
        Literal["text", "lines", "conllu"],
        typer.Option("--input", help="What a pipeline is given: raw text, gold sentences, or gold words."),
    ] = "text",
    entities: Annotated[
        str | None, typer.Option(metavar="FILE", help="Gold entities, to score a pipeline's against.")
    ] = None,
    style: ReportFormat = "table",
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Run a model on gold data, and score it."""
    pipeline = syntagma.load(model, any_language=True)
    scores = pipeline.evaluate(gold, input=given, entities=entities, threads=threads)
    write([format_report(scores, style)], output)


def compare(
    gold: Gold,
    predicted: Annotated[
        str, typer.Argument(metavar="PREDICTED", help="A system's answers for the same text.")
    ],
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Score a file of predictions against a gold file."""
    write([format_report(syntagma.compare_parses(gold, predicted), style)], output)
