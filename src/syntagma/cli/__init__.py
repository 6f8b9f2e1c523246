"""The command line: one thin module for each group of commands, over the public API.

Modules here import models inside their commands, so that `--help` answers at once.
"""

import gc
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated

import typer

import syntagma
from syntagma.cli.guard import Command
from syntagma.cli.interrupts import interruptible
from syntagma.cli.reading import with_reading_options
from syntagma.core.errors import SyntagmaError

COMMANDS = {
    "annotate": "pipeline:annotate",
    "tag": "tagging:tag",
    "parse": "parse:parse",
    "classify": "classify:classify",
    "score": "score:score",
    "generate": "generate:generate",
    "rerank": "rerank:rerank",
    "index": "search:index",
    "search": "search:search",
    "similarity": "search:similarity",
    "similar": "vectors:similar",
    "embed": "vectors:embed",
    "cluster": "unsupervised:cluster",
    "project": "unsupervised:project",
    "recommend": "unsupervised:recommend",
    "explain": "explain:explain",
    "evaluate": "evaluate:evaluate",
    "compare": "evaluate:compare",
    "agree": "agree:agree",
    "export": "info:export",
    "info": "info:info",
    "train pipeline": "train_pipeline:train",
    "train tagger": "train_tagger:train",
    "train parser": "train_parser:train",
    "train grammar": "train_grammar:train",
    "train lm": "train_lm:train",
    "train classifier": "train_classifier:train",
    "train regressor": "train_regressor:train",
    "train vectors": "vectors:train",
    "train recommender": "unsupervised:train",
}

_FIRST_STEPS = """\b
Try:  echo "Heavy rain flooded the road." | syntagma annotate
      syntagma train classifier --help

The manual is in docs/ of the source, and the files that it uses are in examples/."""


def _show_version(asked: bool) -> None:
    if asked:
        print(f"syntagma {syntagma.__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Fast statistical NLP for ordinary CPUs, that shows its work."""


def application(arguments: Sequence[str] = ()) -> typer.Typer:
    """Return the command line, with only the command that the arguments name if they name one."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(epilog=_FIRST_STEPS)(_top)
    train = typer.Typer(help="Train a model on your own data.", no_args_is_help=True)
    app.add_typer(train, name="train")
    named = [name for name in COMMANDS if name.split() == list(arguments[: len(name.split())])]
    for name in named or COMMANDS:
        group, _, last = name.rpartition(" ")
        function = with_reading_options(name, resolve_name(f"{__name__}.{COMMANDS[name]}"))
        summary = (function.__doc__ or "").partition("\n")[0]  # Click would cut it short
        (train if group else app).command(last, cls=Command, short_help=summary)(function)
    return app


def main() -> None:
    """Run a command. Exit with 0 when done, 1 if the input or model is at fault, 2 for wrong usage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --threads is the only source of threads
    gc.set_threshold(200_000)  # Numba's start makes many objects and little garbage
    try:
        with interruptible():
            application(sys.argv[1:])(prog_name="syntagma")
    except SyntagmaError as error:
        sys.exit(f"syntagma: {error}")
    except OSError as error:
        sys.exit(f"syntagma: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    finally:
        gc.freeze()  # or Python would search those objects several times more as it exits
