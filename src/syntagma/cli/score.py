"""`syntagma score`, for models that give sentences a probability."""

import math
from typing import Annotated

import typer

from syntagma.cli.common import Files, Output, Threads, Tokenize, Tokenizer, load_for, write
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
