"""`syntagma info` and `syntagma export`."""

from typing import Annotated

import typer

import syntagma
from syntagma.cli.common import ModelPath, Output, ReportFormat, format_report, load_for, write


def info(
    model: ModelPath = "english",
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Describe a model: its labels, its data and its scores."""
    write([format_report(syntagma.load(model).info(), style)], output)


def export(
    model: ModelPath,
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="Its suffix chooses the format.")
    ],
) -> None:
    """Convert a language model to or from .arpa, or word vectors to or from .vec and .bin."""
    load_for(model, "export", "an n-gram model or word vectors").export(output)
