"""`syntagma info` and `syntagma export`."""

from typing import Annotated

import typer

import syntagma
from syntagma.cli.common import ModelPath, Output, ReportFormat, call_with, load_for, write
from syntagma.cli.report import format_report


def info(
    model: ModelPath = "english",
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Describe a model: its labels, its data and its scores."""
    write([format_report(syntagma.load(model).info(), style)], output)


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="An n-gram model, word vectors or a grammar.")
    ],
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="Its suffix chooses the format.")
    ],
    cnf: Annotated[bool, typer.Option("--cnf", help="Put a grammar in Chomsky normal form.")] = False,
) -> None:
    """Convert a model to or from another tool's format.

    N-gram models have .arpa, word vectors .vec and .bin, and grammars .cfg and .pcfg.
    """
    loaded = load_for(model, "export", "an n-gram model, word vectors or a grammar")
    call_with(loaded.export, f"to a model of kind {loaded.kind}", output, cnf=cnf)
