"""`syntagma agree`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import Output, ReportFormat, Seed, write
from syntagma.cli.report import format_report


def agree(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="A row for each item and a column for each annotator."),
    ] = "-",
    annotator: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Compare only these columns, by name or number; repeat it."),
    ] = None,
    level: Annotated[
        Literal["nominal", "ordinal", "interval"],
        typer.Option(help="For Krippendorff's alpha: whether answers are labels, ranks or measurements."),
    ] = "nominal",
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A cell that, like a blank, is no answer; may be repeated."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Keep apart labels that differ in case, and take NA as a label.")
    ] = False,
    resamples: Annotated[
        int, typer.Option(min=0, metavar="N", help="Bootstrap resamples; 0 gives no intervals.")
    ] = 1000,
    seed: Seed = 0,
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Measure agreement between annotators: raw, and by Cohen, Scott, Fleiss and Krippendorff."""
    scores = syntagma.agreement(
        file,
        annotators=annotator or None,
        level=level,
        missing=missing or (),
        exact=exact,
        resamples=resamples,
        seed=seed,
    )
    write([format_report(scores, style)], output)
