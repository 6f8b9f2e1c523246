"""What `syntagma parse` does with a dependency parser."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import refuse_options
from syntagma.cli.sentences import Tokenize, map_sentences
from syntagma.core.files import name_of, plain_name
from syntagma.core.threads import map_in_order

Given = Annotated[
    Literal["lines", "conllu"] | None,
    typer.Option("--input", help="For a parser: a sentence a line (default), or the words of CoNLL-U."),
]


def parse_dependencies(
    parser: "syntagma.Parser",
    files: list[str] | None,
    given: str | None,
    beam: int | None,
    tokenize: Tokenize | None,
    threads: int | None,
    output: str,
) -> None:
    """Write the files' sentences with their tags and trees. A name that ends in `.conllu` says `--input`."""
    from syntagma.formats.conllu import stream_conllu
    from syntagma.parsing.documents import document_of

    annotate = partial(parser.annotate, beam=beam, threads=1)

    def documents(path: str) -> Iterator["syntagma.Document"]:
        if given == "conllu" or (given is None and plain_name(path).suffix.lower() == ".conllu"):
            refuse_options("to CoNLL-U, whose words are given", tokenize=bool(tokenize))
            yield from map_in_order(annotate, stream_conllu(path), threads)
            return
        offset, size = 0, parser.batch_words
        for part in map_sentences(
            lambda words: annotate(document_of(words)), [path], tokenize, size, threads
        ):
            yield replace(part, name="" if path == "-" else name_of(path), offset=offset)
            offset += len(part.text) + 1

    syntagma.write_documents((part for path in files or ["-"] for part in documents(path)), output)
