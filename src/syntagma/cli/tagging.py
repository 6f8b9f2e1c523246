"""`syntagma tag`."""

from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import Threads, Tokenize, Tokenizer, load_for
from syntagma.cli.corpus import Inputs, Outputs, Scheduler, TextField, run
from syntagma.cli.sentences import tokenizing_pipeline

LexiconFile = Annotated[
    str | None,
    typer.Option("--lexicon", metavar="FILE", help="Lines of a word and the only tags that it may take."),
]


def tag(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A trained tagger, or an HMM typed as TOML.")],
    files: Inputs = None,
    style: Annotated[
        Literal["tsv", "jsonl"] | None,
        typer.Option(
            "--format",
            help="A word a line; or, as for JSON Lines, a sentence a line with confidences and entities.",
        ),
    ] = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add a column of each tag's probability.")
    ] = False,
    best: Annotated[
        int | None, typer.Option("-k", "--best", min=1, metavar="N", help="Give the N best paths.")
    ] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep only N partial paths; 1 is greedy decoding.")
    ] = None,
    lexicon: LexiconFile = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    text: TextField = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    output: Outputs = "-",
) -> None:
    """Tag a sentence a line, writing each word, a tab and its tag, and a blank line after each sentence."""
    from syntagma.formats.lines import read_lexicon

    job = syntagma.TagJob(
        load_for(model, "tag_many", "a tagger (for a pipeline, run `syntagma annotate`)"),
        tokenizer=tokenizing_pipeline(tokenize, pipeline),
        text=text,
        format=style,
        confidence=confidence,
        best=best,
        beam=beam,
        lexicon=read_lexicon(lexicon) if lexicon else None,
    )
    run(job, files, output, threads, scheduler)
