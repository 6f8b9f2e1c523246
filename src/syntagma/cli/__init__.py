"""The command line: one thin module for each group of commands, over the public API.

Modules here import models inside their commands, so that `--help` answers at once.
"""

import gc
import os
import signal
import sys

import typer

from syntagma.cli import evaluate, explain, info, language, pipeline, tagging, train_tagger
from syntagma.cli.guard import Command
from syntagma.core.errors import SyntagmaError

app = typer.Typer(
    help="Fast statistical NLP for ordinary CPUs, that shows its work.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Train a model on your own data.", no_args_is_help=True)

app.add_typer(train, name="train")
train.command("pipeline", cls=Command)(pipeline.train)
train.command("tagger", cls=Command)(train_tagger.train)
for command in (pipeline.annotate, tagging.tag, language.score, language.generate, explain.explain):
    app.command(cls=Command)(command)
for report in (evaluate.evaluate, evaluate.compare, info.info):
    app.command(cls=Command)(report)


def main() -> None:
    """Run a command. Exit with 0 when done, 1 if the input or model is at fault, 2 for wrong usage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # --threads is the only source of threads
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    gc.set_threshold(200_000)  # Numba's start makes many objects and little garbage
    try:
        app(prog_name="syntagma")
    except SyntagmaError as error:
        sys.exit(f"syntagma: {error}")
    except OSError as error:
        sys.exit(f"syntagma: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    finally:
        gc.freeze()  # or Python would search those objects several times more as it exits
