"""`--encoding` and `--sheet`, which every command gains here, so that none has to pass them on."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from syntagma.core.decoding import encoding_named
from syntagma.core.errors import OptionError
from syntagma.core.files import Choices, declaring, place_of

_HELP = {
    "encoding": "Of the text that is read, if not UTF-8: cp1252, utf-16, ... "
    "With FILE=, of that file or folder alone; may be repeated.",
    "sheet": "The sheet to read from an .xlsx workbook that has several. With FILE=, from that one alone.",
}
_NO_FILES = {"similarity"}
_NO_TABLES = {"annotate", "tag", "parse", "score", "similar", "embed", "explain", "export", "info"}
_NO_TABLES |= {*_NO_FILES, "train parser", "train grammar"}


def with_reading_options(name: str, function: Callable[..., None]) -> Callable[..., None]:
    """Return the command with those of the options that bear on what it reads."""

    @wraps(function)
    def command(encoding: list[str] | None = None, sheet: list[str] | None = None, **options: Any) -> None:
        encodings = {place: encoding_named(each) for place, each in _choices(encoding, "encoding").items()}
        with declaring(encodings, _choices(sheet, "sheet")):
            function(**options)

    signature = inspect.signature(function)
    added = [_option(key) for key, but in (("encoding", _NO_FILES), ("sheet", _NO_TABLES)) if name not in but]
    vars(command)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), *added])
    return command


def _option(key: str) -> inspect.Parameter:
    option = typer.Option(f"--{key}", metavar="[FILE=]NAME", help=_HELP[key], show_default=False)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(key, kind, default=None, annotation=Annotated[list[str] | None, option])


def _choices(values: list[str] | None, key: str) -> Choices:
    choices: dict[Path | None, str] = {}
    for value in values or ():
        cuts = [(value[:at], value[at + 1 :]) for at, mark in enumerate(value) if mark == "="]
        tied = ((file, name) for file, name in reversed(cuts) if file == "-" or Path(file).exists())
        file, name = next(tied, ("", value))  # the name of a file, or of a sheet, may hold a `=`
        if cuts and not file and key == "encoding":
            cause = f"there is no file or folder {cuts[-1][0]!r}"
            raise OptionError(f"--{key} {value}: {cause}. Name one that is read.")
        if choices.setdefault(place_of(file) if file else None, name) != name:
            raise OptionError(f"--{key} is given twice. Tie each to its file: --{key} FILE=NAME.")
    return choices
