"""`syntagma classify`."""

from typing import Annotated, Literal

import typer

from syntagma.cli.common import Files, Output, TextColumns, Threads, load_for, refuse_options, write
from syntagma.core.files import plain_name


def classify(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A classifier, a regressor, or naive Bayes typed as TOML.")
    ],
    files: Files = None,
    text: TextColumns = None,
    top: Annotated[
        int | None, typer.Option("-k", "--top", min=1, metavar="N", help="Give the N likeliest labels.")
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
        Literal["tsv", "csv", "jsonl"] | None,
        typer.Option("--format", help="Write a whole table in this format, even from lines."),
    ] = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Label a text a line, writing the label, a tab and its probability.

    A table (CSV, TSV or JSON Lines) keeps its rows and columns, and gains label, probability and words.
    """
    from syntagma.classify.costs import read_costs
    from syntagma.classify.files import Answers, answer_lines, answer_tables
    from syntagma.classify.output import Amounts, Labels
    from syntagma.formats.records import SEPARATORS, is_table

    if given == "lines":
        refuse_options("to lines", text=text or None)
    loaded = load_for(model, "rows_of", "a classifier or a regressor")
    answers: Answers = Amounts(loaded)
    if hasattr(loaded, "labels"):
        answers = Labels(loaded, top or 1, threshold, read_costs(costs, loaded.labels) if costs else None)
    else:
        refuse_options("to a regressor", top=top, threshold=threshold, costs=costs)
    inputs = {path: given == "table" if given else bool(text) or is_table(path) for path in files or ["-"]}
    if style or any(inputs.values()) or SEPARATORS.get(plain_name(output).suffix.lower(), "\t") != "\t":
        listed = [(path, inputs[path]) for path in files or ["-"]]
        write(answer_tables(answers, listed, text, f"table.{style}" if style else output, threads), output)
    else:
        write(answer_lines(answers, files or ["-"], threads), output)
