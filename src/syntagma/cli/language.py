"""`syntagma score` and `syntagma generate`, for models that give sentences a probability."""

import math
from typing import Annotated

import typer

from syntagma.cli.common import Files, Output, Seed, Threads, Tokenize, Tokenizer, load_for, write
from syntagma.cli.sentences import map_sentences, tokenizer

Generative = Annotated[str, typer.Argument(metavar="MODEL", help="An HMM, trained or typed as TOML.")]


def score(
    model: Generative,
    files: Files = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Write the log10 probability of each line's words; -inf if they are impossible."""
    hmm = load_for(model, "log_totals", "an HMM")
    batches = map_sentences(hmm.log_totals, files, tokenizer(tokenize, pipeline), hmm.batch_words, threads)
    write(("".join(f"{value:.6f}\n" for value in (logs / math.log(10)).tolist()) for logs in batches), output)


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
