"""`syntagma score`, for models that give sentences a probability."""

from typing import Annotated

import typer

import syntagma
from syntagma.cli.common import Threads, Tokenize, Tokenizer, load_for
from syntagma.cli.corpus import Inputs, Outputs, Scheduler, TextField, run
from syntagma.cli.sentences import TextModel, tokenizing_pipeline


def score(
    model: TextModel,
    files: Inputs = None,
    by_word: Annotated[
        bool,
        typer.Option(
            "--by-word",
            help="N-grams: each token with its log10 probability, length matched, and whether it is known.",
        ),
    ] = False,
    no_start: Annotated[bool, typer.Option("--no-start", help="N-grams: put no <s> before a line.")] = False,
    no_end: Annotated[bool, typer.Option("--no-end", help="N-grams: put no </s> after it.")] = False,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    text: TextField = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    output: Outputs = "-",
) -> None:
    """Write the log10 probability of each line's words; -inf if they are impossible."""
    job = syntagma.ScoreJob(
        load_for(model, "log_probabilities", "one that scores sentences"),
        tokenizer=tokenizing_pipeline(tokenize, pipeline),
        text=text,
        by_word=by_word,
        bos=not no_start,
        eos=not no_end,
    )
    run(job, files, output, threads, scheduler)
