"""`syntagma classify`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import TextColumns, Threads, load_for, refuse_options
from syntagma.cli.corpus import Inputs, Outputs, Scheduler, run


def classify(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A classifier, a regressor, or naive Bayes typed as TOML.")
    ],
    files: Inputs = None,
    text: TextColumns = None,
    best: Annotated[
        int | None, typer.Option("-k", "--best", min=1, metavar="N", help="Give the N likeliest labels.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, metavar="P", help="Mark for review the rows whose probability is under P."
        ),
    ] = None,
    costs: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Give the cheapest label, by a table with true labels as rows and answers as columns.",
        ),
    ] = None,
    given: Annotated[
        Literal["lines", "table"] | None,
        typer.Option("--input", help="By default, a file is a table if its name or --text says so."),
    ] = None,
    style: Annotated[
        Literal["tsv", "csv", "jsonl", "xlsx"] | None,
        typer.Option("--format", help="Write a whole table in this format, even from lines."),
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    output: Outputs = "-",
) -> None:
    """Label a text a line, writing the label, a tab and its probability.

    A table (CSV, TSV, .xlsx, JSON Lines) keeps its rows and columns, and gains label, probability and words.
    """
    from syntagma.classify.costs import read_costs

    loaded = load_for(model, "rows_of", "a classifier or a regressor")
    if not hasattr(loaded, "labels"):
        refuse_options("to a regressor", costs=costs)
    matrix = read_costs(costs, loaded.labels) if costs else None
    job = syntagma.ClassifyJob(
        loaded, text=text, best=best, threshold=threshold, costs=matrix, input=given, format=style
    )
    run(job, files, output, threads, scheduler)
