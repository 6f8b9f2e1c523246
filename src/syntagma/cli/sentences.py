"""Input of a sentence a line, for the commands that take words as they are."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import syntagma
from syntagma.cli.common import load_for
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import name_of
from syntagma.core.threads import map_in_order

if TYPE_CHECKING:
    from syntagma.text.words import Words

T = TypeVar("T")
Tokenize = Callable[[list[str]], Iterator[list[str]]]


class _Block(NamedTuple):
    name: str
    line: int
    text: str


def tokenizer(tokenize: bool, pipeline: str | None) -> Tokenize | None:
    """Return the tokenizer that `--tokenize` and `--pipeline` ask for, if any."""
    return (
        load_for(pipeline or "english", "tokenize", "a pipeline").tokenize if tokenize or pipeline else None
    )


def map_sentences(
    job: "Callable[[Words], T]",
    files: list[str] | None,
    tokenize: Tokenize | None,
    words: int,
    threads: int | None,
) -> Iterator[T]:
    """Run a job on the files' lines, about so many `words` at a time. Its errors get a file and a line."""
    from syntagma.formats.lines import read_blocks
    from syntagma.text.words import Words

    def blocks() -> Iterator[_Block]:
        for path in files or ["-"]:
            line = 1
            for text in read_blocks(path, 5 * words):
                yield _Block(name_of(path), line, text)
                line += text.count("\n")

    def run(block: _Block) -> T:
        batch = Words.of(list(tokenize(block.text[:-1].split("\n")))) if tokenize else Words.split(block.text)
        try:
            return job(batch)
        except syntagma.ImpossibleSentence as error:
            cause = f"the sentence is impossible: {error.cause}"
            raise FormatError(block.name, block.line + error.sentence, cause, error.mend) from None
        except SyntagmaError as error:
            raise SyntagmaError(f"{block.name}: {error}") from None

    return map_in_order(run, blocks(), threads)
