"""`syntagma generate`."""

from typing import Annotated

import typer

from syntagma.cli.common import Output, Seed, load_for, write

Generative = Annotated[str, typer.Argument(metavar="MODEL", help="An HMM, trained or typed as TOML.")]


def generate(
    model: Generative,
    count: Annotated[
        int, typer.Option("-n", "--count", min=0, max=10**6, metavar="N", help="Sentences to draw.")
    ] = 1,
    length: Annotated[
        int | None, typer.Option(min=1, max=10**6, metavar="N", help="The most words in each.")
    ] = None,
    tags: Annotated[bool, typer.Option("--tags", help="Write each word as word/TAG.")] = False,
    seed: Seed = 0,
    output: Output = "-",
) -> None:
    """Draw sentences from a model, one a line."""
    drawn = load_for(model, "sample", "an HMM").sample(count, length=length, seed=seed)
    lines = (map("/".join, zip(*sentence, strict=True)) if tags else sentence[0] for sentence in drawn)
    write((" ".join(line) + "\n" for line in lines), output)
