"""The options and the ending of the commands that run over whole corpora."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from syntagma.corpora.job import Job

Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE", help="Files or folders; none, or -, is standard input.", show_default=False
    ),
]
Outputs = Annotated[
    str,
    typer.Option(
        "-o",
        "--output",
        metavar="PATH",
        help="A file; - for standard output; or FOLDER/, for a file from each input, with resuming.",
    ),
]
TextField = Annotated[
    str | None,
    typer.Option("--text", metavar="FIELD", help="Read JSON Lines, whose texts are in this field."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]


def run(job: "Job", files: list[str] | None, output: str, threads: int | None, scheduler: str | None) -> None:
    """Run a job, and exit with status 1 if any file was at fault."""
    done, skipped, faults = job.run(files or "-", output, threads=threads, scheduler=scheduler, progress=True)
    if output != "-" and Path(output).is_dir():
        print(
            f"{output}: {done:,} written, {skipped:,} up to date, {len(faults):,} at fault.", file=sys.stderr
        )
    if faults:
        raise typer.Exit(1)
