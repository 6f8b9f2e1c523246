"""`syntagma parse`."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Annotated

import typer

import syntagma
from syntagma.cli.common import (
    Beam,
    Files,
    Output,
    Threads,
    Tokenize,
    Tokenizer,
    load_for,
    refuse_options,
    write,
)
from syntagma.cli.dependencies import Given, parse_dependencies
from syntagma.cli.sentences import Tokenize as Splitter
from syntagma.cli.sentences import tokenizer
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import name_of
from syntagma.core.threads import map_in_order

_BATCH = 32  # lines that a thread takes at a time

Job = Callable[[str], Iterable[str] | None]  # from a sentence to its lines, or None if it has no parse


class _Endless(SyntagmaError):
    """A sentence whose trees cannot all be listed."""


def parse(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A grammar, typed or trained; or a parser.")],
    files: Files = None,
    count: Annotated[
        bool, typer.Option("--count", help="Grammar: write the number of parses, or inf.")
    ] = False,
    best: Annotated[
        int | None,
        typer.Option(
            "-k",
            "--best",
            min=1,
            max=100_000,
            metavar="N",
            help="Grammar: the N best trees, with probabilities.",
        ),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Grammar: every tree, best first.")] = False,
    beam: Beam = None,
    given: Given = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Parse a sentence a line: with a grammar, into a bracketed tree a line; with a parser, into CoNLL-U.

    A sentence that a grammar cannot parse gets an empty line, and the reason goes to standard error.
    """
    refuse_options("with --count", best=count and best, all=count and every)
    refuse_options("with --all", best=every and best)
    loaded = load_for(model, "parse", "a grammar or a parser (for a pipeline, run `syntagma annotate`)")
    if loaded.kind == "parser":
        refuse_options("to a dependency parser", count=count, best=best, all=every)
        return parse_dependencies(loaded, files, given, beam, tokenizer(tokenize, pipeline), threads, output)
    refuse_options("to a grammar", beam=beam, input=given == "conllu")
    job = (
        partial(_count, loaded)
        if count
        else partial(_trees, loaded, best)
        if best or every
        else partial(_tree, loaded)
    )
    run = partial(_run, loaded, job, tokenizer(tokenize, pipeline))
    refused = False

    def lines() -> Iterator[str]:
        nonlocal refused
        for results, message, fault in chain.from_iterable(map_in_order(run, _batches(files), threads)):
            refused |= fault
            if message:
                print(f"syntagma: {message}", file=sys.stderr)
            yield from results

    write(lines(), output)
    if refused:
        raise typer.Exit(1)


def _batches(files: list[str] | None) -> Iterator[tuple[str, int, list[str]]]:
    from syntagma.formats.sentences import sentence_lines

    for path in files or ["-"]:
        lines, first = sentence_lines(path), 1
        while batch := list(islice(lines, _BATCH)):
            yield name_of(path), first, batch
            first += len(batch)


def _run(
    grammar: "syntagma.Grammar", job: Job, tokenize: Splitter | None, batch: tuple[str, int, list[str]]
) -> list[tuple[Iterable[str], str, bool]]:
    """Return each sentence's lines, any message about it, and whether it was refused."""
    from syntagma.grammar.chart import SentenceTooLong

    name, first, lines = batch
    results: list[tuple[Iterable[str], str, bool]] = []
    for number, line in enumerate(map(" ".join, tokenize(lines)) if tokenize else lines, first):
        try:
            found = job(line)
            failed = (found is None and line.strip()) or (found == ["0\n"] and grammar.unknown_words(line))
            message = f"{name}:{number}: no parse; {_cause(grammar, line)}." if failed else ""
            results.append((found or "\n", message, False))
        except (SentenceTooLong, _Endless) as error:
            results.append(("\n", f"{name}:{number}: {error}", True))
    return results


def _cause(grammar: "syntagma.Grammar", line: str) -> str:
    if not (unknown := grammar.unknown_words(line)):
        return "`syntagma explain` shows the pieces"
    unquoted = any(word in grammar.parser.nodes.numbers for word in unknown)
    return (
        f"the grammar lacks {', '.join(map(repr, unknown[:10]))}" + ". Put quotes round its words" * unquoted
    )


def _tree(grammar: "syntagma.Grammar", line: str) -> list[str] | None:
    return [f"{tree}\n"] if (tree := grammar.parse(line)) else None


def _count(grammar: "syntagma.Grammar", line: str) -> list[str]:
    count = grammar.count(line)
    return ["inf\n" if count == math.inf else f"{Decimal(count)}\n"]  # Python will not print a very long int


def _trees(grammar: "syntagma.Grammar", most: int | None, line: str) -> Iterator[str] | None:
    """The trees are made as they are written, so any number takes little memory."""
    if most is None and grammar.count(line) == math.inf:
        raise _Endless("a cycle of rules gives this sentence infinitely many parses. Use --best N.")
    parses = islice(grammar.ranked(line), most)
    if (first := next(parses, None)) is None:
        return None
    lines = (
        f"{tree}\t{_probability(log)}\n" if grammar.probabilistic else f"{tree}\n"
        for tree, log in chain([first], parses)
    )
    return chain(lines, "\n")


def _probability(log: float) -> str:
    return f"{math.exp(log):.10g}" if log > -700 else f"{Decimal(log).exp():.10g}"
