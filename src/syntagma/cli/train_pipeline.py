"""`syntagma train pipeline`."""

import sys
from typing import Annotated

import typer

import syntagma
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import Dev, NewModel, Seed, Threads, option
from syntagma.cli.report import format_report


def train(
    treebanks: Annotated[list[str], typer.Argument(metavar="TREEBANK", help="Training data in CoNLL-U.")],
    output: NewModel,
    dev: Dev = None,
    entities: Annotated[list[str] | None, option("FILE", "Words with entity tags; may be repeated.")] = None,
    entities_dev: Annotated[str | None, option("FILE", "Held-out entity tags to report scores on.")] = None,
    entity_types: Annotated[
        str | None, option("TYPE,...", "Learn only these types, such as PER,ORG,LOC.")
    ] = None,
    teacher: Annotated[
        str | None, option("NAME", "A transformer to learn from, by its Hugging Face name or its folder.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, option("TEXT...", "Files or folders of text for the teacher to label.")
    ] = None,
    epochs: Annotated[
        int | None, option("N", "Passes over the data; by default, to suit its size.", least=1)
    ] = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a pipeline on a Universal Dependencies treebank."""
    with checkpoint_folder(checkpoints, output) as folder:
        pipeline = syntagma.Pipeline.train(
            treebanks,
            dev=dev,
            entities=entities or (),
            entities_dev=entities_dev,
            entity_types=None if entity_types is None else entity_types.replace(",", " ").split(),
            teacher=teacher,
            unlabelled=unlabelled or (),
            epochs=epochs,
            checkpoints=folder,
            seed=seed,
            threads=threads,
            progress=True,
        )
        pipeline.save(output)
    if scores := pipeline.provenance["dev"]:
        source = dev or "a few sentences held out from training"
        print(f"Scores from raw text, on {source}:\n{format_report(scores)}", end="", file=sys.stderr)
    print(f"Saved {output}.", file=sys.stderr)
