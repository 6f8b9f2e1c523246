"""`syntagma train parser`."""

import sys
from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import Dev, NewModel, Seed, Threads
from syntagma.cli.report import format_report


def train(
    treebanks: Annotated[list[str], typer.Argument(metavar="TREEBANK", help="Training data in CoNLL-U.")],
    output: NewModel,
    method: Annotated[
        Literal["templates", "network"],
        typer.Option(help="How moves are scored. Training a network needs the extra `train`."),
    ] = "templates",
    dev: Dev = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Passes over the data: 6, or 20 for a network.")
    ] = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a transition-based dependency parser, with its tagger, on a treebank."""
    with checkpoint_folder(checkpoints, output) as folder:
        parser = syntagma.Parser.train(
            treebanks,
            method=method,
            dev=dev,
            epochs=epochs,
            checkpoints=folder,
            seed=seed,
            threads=threads,
            progress=True,
        )
        parser.save(output)
    lifted = "Lifted {lifted_arcs:,} non-projective arcs, in {lifted_trees:,} of {sentences:,} trees."
    print(lifted.format_map(parser.provenance["training"]), file=sys.stderr)
    if dev:
        print(format_report({"dev": parser.provenance["dev"]}), end="", file=sys.stderr)
