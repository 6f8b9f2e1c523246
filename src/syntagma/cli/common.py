"""Options and output that mean the same in every command."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

import typer

from syntagma.core.files import writing

Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE]...", help="Input files; none, or -, is standard input.", show_default=False
    ),
]
ModelPath = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or `english` for the built-in pipeline.")
]
Output = Annotated[
    str, typer.Option("-o", "--output", metavar="FILE", help="Where to write; - is standard output.")
]
NewModel = Annotated[str, typer.Option("-o", "--output", metavar="MODEL", help="Where to save the model.")]
Dev = Annotated[str | None, typer.Option(metavar="FILE", help="Held-out data to report scores on.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seed of all random choices.")]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use; by default, one for each core.")
]
ReportFormat = Annotated[
    Literal["table", "json"], typer.Option("--format", help="A table, or one JSON object.")
]


def write(texts: Iterable[str], output: str) -> None:
    """Write a command's result as it comes."""
    with writing(output) as file:
        for text in texts:
            file.write(text.encode())


def format_report(report: Mapping[str, Any], style: str = "table") -> str:
    """Lay out scores or a description, as a table of keys and values or as JSON."""
    if style == "json":
        return json.dumps(report, ensure_ascii=False) + "\n"
    rows = list(_rows(report, ""))
    width = max(len(key) for key, _ in rows)
    return "".join(f"{key:<{width}}  {value}".rstrip() + "\n" for key, value in rows)


def _rows(report: Mapping[str, Any], indent: str) -> Iterator[tuple[str, str]]:
    for key, value in report.items():
        if isinstance(value, Mapping):
            yield indent + key, ""
            yield from _rows(value, indent + "  ")
        else:
            yield indent + key, _cell(value)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value)) or "none"
    return (
        f"{value:.4f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
    )
