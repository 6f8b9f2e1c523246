"""Input of a sentence a line, for the commands that take words as they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

import typer

import syntagma
from syntagma.cli.common import load_for
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import name_of
from syntagma.core.threads import map_in_order
from syntagma.formats.lines import read_blocks

if TYPE_CHECKING:
    from syntagma.text.words import Words

T = TypeVar("T")
Tokenize = Callable[[Iterable[str]], Iterator[list[str]]]
TextModel = Annotated[
    str, typer.Argument(metavar="MODEL", help="An n-gram model, a Hugging Face model, an HMM or a grammar.")
]


class _Block(NamedTuple):
    name: str
    opens: bool  # whether it is its file's first
    text: str


def tokenizer(tokenize: bool, pipeline: str | None) -> Tokenize | None:
    """Return the tokenizer that `--tokenize` and `--pipeline` ask for, if any."""
    return (
        load_for(pipeline or "english", "tokenize", "a pipeline").tokenize if tokenize or pipeline else None
    )


def map_lines(
    job: Callable[[str], T],
    files: list[str] | None,
    tokenize: Tokenize | None,
    words: int,
    threads: int | None,
) -> Iterator[T]:
    """Run a job on the text of the files' lines, about so many `words` at a time."""
    return map_in_order(lambda block: job(_spaced(block.text, tokenize)), _blocks(files, words), threads)


def _spaced(text: str, tokenize: Tokenize | None) -> str:
    """Return whole lines, with a space between the words that any tokenizer finds in them."""
    if not tokenize:
        return text
    return "".join(" ".join(words) + "\n" for words in tokenize(text[:-1].split("\n")))


def map_sentences(
    job: "Callable[[Words], T]",
    files: list[str] | None,
    tokenize: Tokenize | None,
    words: int,
    threads: int | None,
) -> Iterator[T]:
    """Like `map_lines`, for a job that takes words. Its errors get a file and a line."""
    from syntagma.text.words import Words

    def numbered() -> Iterator[tuple[_Block, int]]:
        line = 1
        for block in _blocks(files, words):
            line = 1 if block.opens else line
            yield block, line
            line += block.text.count("\n")

    def run(item: tuple[_Block, int]) -> T:
        (name, _, text), line = item
        batch = Words.of(list(tokenize(text[:-1].split("\n")))) if tokenize else Words.split(text)
        try:
            return job(batch)
        except syntagma.ImpossibleSentence as error:
            cause = f"the sentence is impossible: {error.cause}"
            raise FormatError(name, line + error.sentence, cause, error.mend) from None
        except SyntagmaError as error:
            raise SyntagmaError(f"{name}: {error}") from None

    return map_in_order(run, numbered(), threads)


def _blocks(files: list[str] | None, words: int) -> Iterator[_Block]:
    for path in files or ["-"]:
        for number, text in enumerate(read_blocks(path, 5 * words)):
            yield _Block(name_of(path), number == 0, text)
