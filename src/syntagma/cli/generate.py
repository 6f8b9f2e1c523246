"""`syntagma generate`, and the fine-tuning behind `syntagma train lm --start`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import Output, Seed, Threads, option, refuse_options, write
from syntagma.cli.report import format_report
from syntagma.cli.sentences import TextModel
from syntagma.core.errors import ModelError, SyntagmaError


def generate(
    model: TextModel,
    prompt: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PROMPT",
            help="The text to continue, or the title to write for; - reads it from standard input.",
            show_default=False,
        ),
    ] = None,
    count: Annotated[
        int, typer.Option("-n", "--count", min=0, max=10**6, metavar="N", help="Texts to write.")
    ] = 1,
    length: Annotated[
        int | None, option("N", "The most tokens to add; 200 by default.", least=1, most=10**6)
    ] = None,
    min_length: Annotated[
        int | None, option("N", "The fewest tokens before the end.", least=0, most=10**6)
    ] = None,
    greedy: Annotated[bool, typer.Option("--greedy", help="Always take the likeliest token.")] = False,
    beam: Annotated[
        int | None, option("N", "Search for the likeliest text, keeping N.", least=1, most=1000)
    ] = None,
    temperature: Annotated[
        float | None, option("T", "Below 1, likely tokens gain; above 1, rare ones do.", least=0)
    ] = None,
    top_k: Annotated[int | None, option("N", "Sample among the N likeliest tokens.", least=1)] = None,
    top_p: Annotated[str | None, option("P", "Sample among the fewest tokens that hold mass P.")] = None,
    training: Annotated[
        list[str] | None,
        option("FILE", "Report the longest run copied from this training text; may be repeated."),
    ] = None,
    tags: Annotated[
        bool, typer.Option("--tags", help="HMM: write each word as word/TAG. Grammar: write the tree.")
    ] = False,
    style: Annotated[
        Literal["text", "jsonl"], typer.Option("--format", help="The texts, or a JSON object for each.")
    ] = "text",
    seed: Seed = 0,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Write text with a model, by sampling unless --greedy or --beam is given."""
    from syntagma.core.files import read_text

    for file in training or ():
        Path(file).stat()
    loaded = syntagma.load(model)
    options: dict[str, Any] = {"min_length": min_length, "greedy": greedy, "beam": beam}
    options |= {"temperature": temperature, "top_k": top_k, "top_p": top_p}
    records: list[dict[str, Any]]
    if hasattr(loaded, "predictor"):
        refuse_options(f"to a model of kind {loaded.kind}", tags=tags)
        given = read_text("-").removesuffix("\n") if prompt == ["-"] else " ".join(prompt or ())
        options = {name: value for name, value in options.items() if value is not None}
        texts = syntagma.generate(
            loaded, given, count=count, length=length, seed=seed, threads=threads, **options
        )
        records = list(map(asdict, texts))
        written = [text.continuation for text in texts]
    elif loaded.kind in ("hmm", "grammar"):
        refuse_options(f"to a model of kind {loaded.kind}", **options)
        if prompt:
            raise typer.BadParameter("this model draws whole sentences, and takes none.", param_hint="PROMPT")
        drawn = loaded.sample(count, length=length, seed=seed)
        if loaded.kind == "hmm":
            written = [" ".join(words) for words, _ in drawn]
            marked = (" ".join(map("/".join, zip(*sentence, strict=True))) for sentence in drawn)
        else:
            written, marked = [" ".join(tree.words) for tree in drawn], (str(tree) for tree in drawn)
        records = [{"text": text} for text in (marked if tags else written)]
    else:
        cause = f"this model is of kind {loaded.kind}, and the command takes one that can write text"
        raise ModelError(model, cause, "Give one")

    copies = syntagma.longest_copies(written, list(map(Path, training))) if training else []
    for record, copy in zip(records, copies, strict=False):
        record["copied"] = copy._asdict()
    write(_lines(records, style), output)
    if copies:
        number, copy = max(enumerate(copies, 1), key=lambda pair: pair[1].words)
        where = f", in text {number}, from {copy.source}:{copy.line}: {copy.text}" if copy.words else ""
        print(f"longest copied run: {copy.words} word{'s' * (copy.words != 1)}{where}", file=sys.stderr)


def _lines(records: list[dict[str, Any]], style: str) -> Iterator[str]:
    """Several texts go one to a line, so only a lone one keeps its line breaks."""
    for record in records:
        if style == "jsonl":
            yield json.dumps(record, ensure_ascii=False) + "\n"
        else:
            yield (record["text"] if len(records) == 1 else " ".join(record["text"].splitlines())) + "\n"


def fine_tune(
    start: str,
    data: list[str],
    output: str,
    *,
    dev: str | None,
    title: str | None,
    text: list[str] | None,
    **options: Any,
) -> None:
    """Fine-tune a causal model on tables of titles and bodies, or on plain text, and save it as a folder."""
    train = syntagma.CausalModel.train  # first, as it names the extra if that is missing
    from syntagma.generation.fine_tuning import read_texts
    from syntagma.generation.hub import check_folder

    if Path(output).resolve() == Path(start).resolve():
        raise SyntagmaError(f"{output}: the output would replace an input. Give -o another name.")
    check_folder(output)
    files = [read_texts(path, title, text) for path in data]
    held_out = read_texts(dev, title, text) if dev else None
    if len(titled := {titles is not None for _, titles in files}) > 1:
        raise SyntagmaError(
            f"{', '.join(data)}: only some of these have titles. Give them to all or to none."
        )
    texts, titles = ([cell for file in files for cell in file[side] or ()] for side in (0, 1))
    options = {name: value for name, value in options.items() if value is not None}
    model = train(texts, titles if any(titled) else None, start=start, progress=True, **options)
    model.save(output)
    if held_out:
        scores = model.evaluate(*held_out, threads=options.get("threads"))
        print(format_report({"dev": scores}), end="", file=sys.stderr)
