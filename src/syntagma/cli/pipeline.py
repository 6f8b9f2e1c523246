"""`syntagma annotate`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import Threads
from syntagma.cli.corpus import Inputs, Outputs, Scheduler, TextField, run


def annotate(
    files: Inputs = None,
    model: Annotated[
        str | None,
        typer.Option("-m", "--model", metavar="MODEL", help="A pipeline; by default, the English one."),
    ] = None,
    given: Annotated[
        Literal["text", "lines", "conllu"] | None,
        typer.Option(
            "--input", help="Paragraphs between blank lines (default); a sentence a line; or CoNLL-U."
        ),
    ] = None,
    style: Annotated[
        Literal["conllu", "jsonl", "table", "html"] | None,
        typer.Option(
            "--format",
            help="By default, as the output is named; else CoNLL-U, or JSON Lines from JSON Lines.",
        ),
    ] = None,
    only: Annotated[
        Literal["tokens", "tags"] | None,
        typer.Option(help="Stop at sentences and words, or at their tags and lemmas, which is faster."),
    ] = None,
    text: TextField = None,
    output: Outputs = "-",
    any_language: Annotated[
        bool, typer.Option("--any-language", help="Use the English pipeline on text that is not English.")
    ] = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Find sentences, words, tags, lemmas, trees and entities."""
    pipeline = syntagma.load(model, any_language=any_language)
    if not isinstance(pipeline, syntagma.Pipeline):
        mend = "Give a model that `syntagma train pipeline` made"
        raise syntagma.ModelError(model, f"this model's kind is {pipeline.kind}, not pipeline", mend)
    job = syntagma.AnnotateJob(pipeline, input=given, format=style, only=only, text=text)
    run(job, files, output, threads, scheduler)
