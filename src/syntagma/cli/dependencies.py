"""What `syntagma parse` does with a dependency parser."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Annotated, Literal

import typer

import syntagma
from syntagma.cli.common import refuse_options
from syntagma.cli.sentences import Tokenize
from syntagma.core.files import name_of
from syntagma.core.threads import map_in_order
from syntagma.formats.lines import saved_blocks

Given = Annotated[
    Literal["lines", "conllu"] | None,
    typer.Option("--input", help="For a parser: a sentence a line, or CoNLL-U; by default, as it looks."),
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
    """Write the files' sentences with their tags and trees."""
    from syntagma.formats.columns import is_conllu
    from syntagma.formats.conllu import stream_conllu
    from syntagma.parsing.documents import document_of
    from syntagma.text.words import Words

    annotate = partial(parser.annotate, beam=beam, threads=1)

    def parse_lines(text: str) -> "syntagma.Document":
        words = Words.of(list(tokenize(text[:-1].split("\n")))) if tokenize else Words.split(text)
        return annotate(document_of(words))

    def documents(path: str) -> Iterator["syntagma.Document"]:
        blocks = saved_blocks(path, 5 * parser.batch_words)
        seen = [] if given else [next(blocks, "\n")]
        if given == "conllu" or (seen and is_conllu(path, seen[0].split("\n"))):
            refuse_options("to CoNLL-U, whose words are given", tokenize=bool(tokenize))
            yield from map_in_order(annotate, stream_conllu(path, chunks=chain(seen, blocks)), threads)
            return
        offset = 0
        for part in map_in_order(parse_lines, chain(seen, blocks), threads):
            yield replace(part, name="" if path == "-" else name_of(path), offset=offset)
            offset += len(part.text) + 1

    syntagma.write_documents((part for path in files or ["-"] for part in documents(path)), output)
