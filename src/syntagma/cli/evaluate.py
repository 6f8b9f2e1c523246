"""`syntagma evaluate` and `syntagma compare`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import (
    Column,
    LabelColumn,
    ModelPath,
    Output,
    ReportFormat,
    TextColumns,
    Threads,
    call_with,
    format_report,
    refuse_options,
    write,
)

Gold = Annotated[str, typer.Argument(metavar="GOLD", help="The right answers.")]
Strict = Annotated[
    bool,
    typer.Option(
        "--strict", help="Drop ill-formed entities, which by default count as conlleval reads them."
    ),
]


def evaluate(
    model: ModelPath,
    gold: Gold,
    given: Annotated[
        Literal["text", "lines", "conllu"] | None,
        typer.Option(
            "--input", help="What a pipeline is given: raw text (default), gold sentences, or gold words."
        ),
    ] = None,
    entities: Annotated[
        str | None, typer.Option(metavar="FILE", help="Gold entities, to score a pipeline's against.")
    ] = None,
    column: Column = None,
    strict: Strict = False,
    text: TextColumns = None,
    label: LabelColumn = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="For an index: the queries that GOLD judges.")
    ] = None,
    style: ReportFormat = "table",
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Run a model on gold data, and score it."""
    loaded = syntagma.load(model, any_language=True)
    options = {"input": given, "entities": entities, "column": column, "strict": strict}
    options |= {"text": text, "label": label, "queries": queries, "threads": threads}
    scores = call_with(loaded.evaluate, f"to a model of kind {loaded.kind}", gold, **options)
    write([format_report(scores, style)], output)


def compare(
    gold: Gold,
    predicted: Annotated[
        str, typer.Argument(metavar="PREDICTED", help="A system's answers for the same text.")
    ],
    column: Column = None,
    strict: Strict = False,
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Score a file of predictions against a gold file.

    Two CoNLL-U files get the CoNLL 2018 scores, unless --column picks one column of tags.
    Any other tagged files get accuracy and a confusion table, and entities get precision, recall and F1.
    """
    from syntagma.formats.columns import is_conllu

    if column is None and is_conllu(gold) and is_conllu(predicted):
        refuse_options("to parses; add --column NER", strict=strict)
        scores = syntagma.compare_parses(gold, predicted)
    else:
        scores = syntagma.compare_tags(gold, predicted, column=column, strict=strict)
    write([format_report(scores, style)], output)
