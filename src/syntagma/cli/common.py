"""Options and output that mean the same in every command."""

import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.report import finite, format_report
from syntagma.core.errors import ModelError, SyntagmaError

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
            model.provenance["dev"] = finite(score())
            print(format_report({"dev": model.provenance["dev"]}), end="", file=sys.stderr)
    except SyntagmaError as error:
        raise SyntagmaError(f"{error} The model is saved, without dev scores.") from None
    finally:
        save()


def write(texts: Iterable[str], output: str) -> None:
    """Write a command's result as it comes."""
    from syntagma.formats.lines import write_texts

    write_texts(texts, output)
