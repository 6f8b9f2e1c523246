"""Input of a sentence a line, for the commands that take words as they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from syntagma.cli.common import load_for

if TYPE_CHECKING:
    from syntagma.core.annotator import Annotator

Tokenize = Callable[[Iterable[str]], Iterator[list[str]]]
TextModel = Annotated[
    str, typer.Argument(metavar="MODEL", help="An n-gram model, a Hugging Face model, an HMM or a grammar.")
]


def tokenizing_pipeline(tokenize: bool, pipeline: str | None) -> "Annotator | None":
    """Return the pipeline that `--tokenize` and `--pipeline` ask for, if any."""
    return load_for(pipeline or "english", "tokenize", "a pipeline") if tokenize or pipeline else None


def tokenizer(tokenize: bool, pipeline: str | None) -> Tokenize | None:
    """Return that pipeline's tokenizer."""
    found = tokenizing_pipeline(tokenize, pipeline)
    return None if found is None else found.tokenize
