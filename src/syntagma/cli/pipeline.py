"""`syntagma annotate` and `syntagma train pipeline`."""

import sys
from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import Dev, Files, NewModel, Output, Seed, Threads, format_report
from syntagma.core.files import plain_name, writing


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


def train(
    treebanks: Annotated[list[str], typer.Argument(metavar="TREEBANK", help="Training data in CoNLL-U.")],
    output: NewModel,
    dev: Dev = None,
    entities: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Words with entity tags; may be repeated.")
    ] = None,
    entities_dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="Held-out entity tags to report scores on.")
    ] = None,
    entity_types: Annotated[
        str | None, typer.Option(metavar="TYPE,...", help="Learn only these types, such as PER,ORG,LOC.")
    ] = None,
    epochs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Passes over the data; by default, to suit its size."),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a pipeline on a Universal Dependencies treebank."""
    with writing(output) as file:  # opened first, so that a wrong path shows before the long work
        pipeline = syntagma.Pipeline.train(
            treebanks,
            dev=dev,
            entities=entities or (),
            entities_dev=entities_dev,
            entity_types=None if entity_types is None else entity_types.replace(",", " ").split(),
            epochs=epochs,
            seed=seed,
            threads=threads,
            progress=True,
        )
        file.write(pipeline.to_file().to_bytes())
    if scores := pipeline.provenance["dev"]:
        source = dev or "a few sentences held out from training"
        print(f"Scores from raw text, on {source}:\n{format_report(scores)}", end="", file=sys.stderr)
    print(f"Saved {output}.", file=sys.stderr)
