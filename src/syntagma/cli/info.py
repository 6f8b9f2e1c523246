"""`syntagma info`."""

import syntagma
from syntagma.cli.common import ModelPath, Output, ReportFormat, format_report, write


def info(
    model: ModelPath = "english",
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Describe a model: its labels, its data and its scores."""
    write([format_report(syntagma.load(model).info(), style)], output)
