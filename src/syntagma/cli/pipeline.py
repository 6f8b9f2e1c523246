"""`syntagma annotate`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import Files, Output, Threads
from syntagma.core.files import plain_name


def annotate(
    files: Files = None,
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
            "--format", help="CoNLL-U, unless the output's name ends in .jsonl, .tsv, .csv or .html."
        ),
    ] = None,
    output: Output = "-",
    any_language: Annotated[
        bool, typer.Option("--any-language", help="Use the English pipeline on text that is not English.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Find sentences, words, tags, lemmas, trees and entities."""
    for file in files or ():
        if given is None and plain_name(file).suffix.lower() == ".conllu":
            mend = "Add --input conllu to keep its words, or --input text to read it as prose"
            raise syntagma.SyntagmaError(f"{file}: by its name this is CoNLL-U, not raw text. {mend}.")
    pipeline = syntagma.load(model, any_language=any_language)
    if not isinstance(pipeline, syntagma.Pipeline):
        mend = "Give a model that `syntagma train pipeline` made"
        raise syntagma.ModelError(model, f"this model's kind is {pipeline.kind}, not pipeline", mend)
    documents = pipeline.stream(files or "-", input=given or "text", threads=threads)
    syntagma.write_documents(documents, output, style)
