"""`syntagma score`, for models that give sentences a probability."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import typer

import syntagma
from syntagma.cli.common import Files, Output, Threads, Tokenize, Tokenizer, refuse_options, write
from syntagma.cli.sentences import TextModel, map_lines, map_sentences, tokenizer
from syntagma.core.errors import ModelError


def score(
    model: TextModel,
    files: Files = None,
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
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Write the log10 probability of each line's words; -inf if they are impossible."""
    loaded, split = syntagma.load(model), tokenizer(tokenize, pipeline)
    if hasattr(loaded, "score_lines"):
        job = partial(_by_word if by_word else _by_line, loaded, not no_start, not no_end)
        return write(map_lines(job, files, split, loaded.batch_words, threads), output)
    refuse_options(f"to a model of kind {loaded.kind}", by_word=by_word, no_start=no_start, no_end=no_end)
    batches: Iterator[Any]
    if hasattr(loaded, "log_totals"):
        batches = map_sentences(loaded.log_totals, files, split, loaded.batch_words, threads)
    elif hasattr(loaded, "log_probabilities"):  # it has threads of its own
        scorer = partial(loaded.log_probabilities, threads=threads)
        batches = map_lines(lambda text: scorer(text[:-1].split("\n")), files, split, 1 << 12, 1)
    else:
        cause = f"this model is of kind {loaded.kind}, and the command takes one that scores sentences"
        raise ModelError(model, cause, "Give one")
    refused = False

    def lines(logs: Any) -> str:
        nonlocal refused
        refused |= any(map(math.isnan, logs.tolist()))  # past a grammar's limit, which it has reported
        return _lines(logs / math.log(10))

    write(map(lines, batches), output)
    if refused:
        raise typer.Exit(1)


def _lines(logs: Any) -> str:
    return "%.6f\n" * len(logs) % tuple(logs.tolist())


def _by_line(model: "syntagma.LanguageModel", bos: bool, eos: bool, text: str) -> str:
    return _lines(model.score_lines(text.encode(), bos, eos))


def _by_word(model: "syntagma.LanguageModel", bos: bool, eos: bool, text: str) -> str:
    from syntagma.core.strings import Strings
    from syntagma.formats.decimals import decimals
    from syntagma.formats.taggings import format_columns

    words, logs, lengths, unknown, offsets = model.word_scores(text.encode(), bos, eos)
    known = Strings.of(["known", "unknown"])[unknown.astype(int)]
    return format_columns(offsets, words, decimals(logs, 6), Strings.numbers(lengths.astype(int)), known)
