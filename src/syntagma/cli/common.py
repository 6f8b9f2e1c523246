"""Options and output that mean the same in every command."""

import inspect
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.core.errors import ModelError, SyntagmaError
from syntagma.metrics.summary import summary

_WIDEST = 25  # labels in a confusion table; past this, only the commonest mistakes are listed
_LONG_KEY = 32  # characters; the values beside a longer key line up only with those of its own group

Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE", help="Input files; none, or -, is standard input.", show_default=False),
]
ModelPath = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or `english` for the built-in pipeline.")
]
Output = Annotated[
    str, typer.Option("-o", "--output", metavar="FILE", help="Where to write; - is standard output.")
]
PlotFile = Annotated[
    str | None, typer.Option("--plot", metavar="FILE", help="Also draw the result, as .png, .svg or .pdf.")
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
Column = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Where the tags are: a CoNLL-U field, a key of MISC, a header's name, or a number.",
    ),
]
TextColumns = Annotated[
    list[str] | None,
    typer.Option("--text", metavar="COLUMN", help="The column of texts, by name or number; may be repeated."),
]
LabelColumn = Annotated[
    str | None, typer.Option("--label", metavar="COLUMN", help="The column of answers, by name or number.")
]
Ranking = Annotated[
    Literal["bm25", "tfidf", "dense", "fusion"] | None, typer.Option("--method", help="How an index ranks.")
]
Beam = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Keep the N best partial answers at each step.")
]
Tokenize = Annotated[bool, typer.Option("--tokenize", help="Split each line with a pipeline's tokenizer.")]
Tokenizer = Annotated[
    str | None,
    typer.Option("--pipeline", metavar="MODEL", help="Tokenize with this pipeline, not the English one."),
]


def option(
    metavar: str, help: str, *names: str, least: float | None = None, most: float | None = None
) -> Any:
    """Declare an option whose default depends on the method or the model."""
    return typer.Option(*names, metavar=metavar, help=help, min=least, max=most, show_default=False)


def load_for(path: str, verb: str, wanted: str) -> Any:
    """Open a model that must have the method `verb`; `wanted` says what kind of model that is."""
    model = syntagma.load(path)
    if not hasattr(model, verb):
        raise ModelError(
            path, f"this model is of kind {model.kind}, and the command takes {wanted}", "Give one"
        )
    return model


def refuse_options(why: str, **options: object) -> None:
    """Stop, as for wrong usage, if any of these options was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise typer.BadParameter(f"it does not apply {why}.", param_hint=_flag(name))


def _flag(name: str) -> str:
    return "--fix" if name == "fixed" else f"--{name.replace('_', '-')}"


def call_with(function: Callable[..., Any], why: str, *arguments: Any, **options: Any) -> Any:
    """Call a function with the options that were given, and refuse any that it has no parameter for.

    Only `threads` may go unused.
    """
    known = inspect.signature(function).parameters
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    refuse_options(why, **{name: True for name in given if name not in known and name != "threads"})
    return function(*arguments, **{name: value for name, value in given.items() if name in known})


def finish(
    model: Any, data: Iterable[str], save: Callable[[], None], score: Callable[[], dict[str, Any]] | None
) -> None:
    """Note a trained model's data and dev scores, and save it even if the scoring fails."""
    model.provenance = {**model.provenance, "data": [Path(path).name for path in data]}
    try:
        if score:
            model.provenance["dev"] = _finite(score())
            print(format_report({"dev": model.provenance["dev"]}), end="", file=sys.stderr)
    except SyntagmaError as error:
        raise SyntagmaError(f"{error} The model is saved, without dev scores.") from None
    finally:
        save()


def write(texts: Iterable[str], output: str) -> None:
    """Write a command's result as it comes."""
    from syntagma.formats.lines import write_texts

    write_texts(texts, output)


def format_report(report: Mapping[str, Any], style: str = "table") -> str:
    """Lay out scores or a description, as a table of keys and values or as JSON."""
    if style == "json":
        return json.dumps(_finite(report), ensure_ascii=False) + "\n"
    grids = {key: value for key, value in report.items() if _is_grid(key, value)}
    rows = list(_rows({key: value for key, value in report.items() if key not in grids}, ""))
    width = max((len(key) for key, _ in rows if len(key) <= _LONG_KEY), default=0)
    lines = [f"{key:<{width}}  {value}" for key, value in rows]
    for key, grid in grids.items():
        lines += ["", *_aligned(_confusion(grid) if key == "confusion" else _grid(key, grid))]
    return "".join(line.rstrip() + "\n" for line in lines)


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it is written as the string "inf"."""
    if isinstance(value, Mapping):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _is_grid(key: str, value: Any) -> bool:
    """A part of a report is a table of its own if it holds rows that have the same keys."""
    if not (isinstance(value, Mapping) and value and all(isinstance(row, Mapping) for row in value.values())):
        return False
    return key == "confusion" or len({tuple(row) for row in value.values()}) == 1


def _grid(title: str, grid: Mapping[str, Mapping[str, Any]]) -> list[list[Any]]:
    return [[title, *next(iter(grid.values()))], *([name, *row.values()] for name, row in grid.items())]


def _confusion(counts: Mapping[str, Mapping[str, int]]) -> list[list[Any]]:
    labels = sorted({*counts}.union(*counts.values()))
    if len(labels) <= _WIDEST:
        full = {gold: {label: row.get(label, ".") for label in labels} for gold, row in counts.items()}
        return _grid("gold \\ predicted", full)
    commonest = summary({"confusion": counts}, _WIDEST)["most_confused"] or {}
    return [["gold → predicted", "count"], *map(list, commonest.items())]


def _aligned(table: list[list[Any]]) -> Iterator[str]:
    rows = [list(map(_cell, row)) for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def _rows(report: Mapping[str, Any], indent: str) -> Iterator[tuple[str, str]]:
    width = max(map(len, report), default=0)
    for key, value in report.items():
        if isinstance(value, Mapping):
            yield indent + key, ""
            yield from _rows(value, indent + "  ")
        else:
            yield indent + key.ljust(width), _cell(value)


def _cell(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value)) or "none"
    return (
        f"{value:.4f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
    )
