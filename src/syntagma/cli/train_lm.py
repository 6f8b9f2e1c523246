"""`syntagma train lm`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import (
    Dev,
    Seed,
    TextColumns,
    Threads,
    Tokenize,
    Tokenizer,
    finish,
    load_for,
    option,
    refuse_options,
)
from syntagma.cli.guard import refuse_folder
from syntagma.cli.report import format_report
from syntagma.cli.sentences import tokenizer
from syntagma.text.accents import composed


def train(
    files: Annotated[
        list[str],
        typer.Argument(metavar="DATA", help="Text with a sentence on each line; for a mixture, the models."),
    ],
    output: Annotated[
        str,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="Where to save the model: a file, or with --start a folder.",
        ),
    ],
    method: Annotated[
        Literal["kneser-ney", "mle", "add-k", "dirichlet", "mixture"] | None,
        typer.Option(help="By default, modified kneser-ney."),
    ] = None,
    order: Annotated[
        int | None, option("N", "The longest n-grams: 5 by default, and up to 32.", least=1)
    ] = None,
    dev: Dev = None,
    characters: Annotated[bool, typer.Option("--characters", help="Model characters, not words.")] = False,
    no_start: Annotated[bool, typer.Option("--no-start", help="Put no <s> before each line.")] = False,
    no_end: Annotated[bool, typer.Option("--no-end", help="Put no </s> after each line.")] = False,
    discount: Annotated[
        str | None, option("D", "Kneser-Ney with one discount: such as 3/4, or `estimated`.")
    ] = None,
    pseudocount: Annotated[
        str | None, option("K", "Add-k, Dirichlet: what is added to each count, 1 by default.")
    ] = None,
    joint: Annotated[
        bool, typer.Option("--joint", help="Dirichlet: a prior over whole n-grams, with no <s> or </s>.")
    ] = False,
    vocabulary: Annotated[str | None, option("FILE", "The model's words; any other counts as <unk>.")] = None,
    vocabulary_size: Annotated[
        int | None, option("N", "Smooth over N outcomes, seen or not.", least=1)
    ] = None,
    min_count: Annotated[int | None, option("N", "Rarer words count as <unk>.", least=1)] = None,
    closed: Annotated[bool, typer.Option("--closed", help="Unknown words are impossible.")] = False,
    prune: Annotated[
        str | None, option("COUNTS", "For each order, drop n-grams up to this count: such as 0,0,1.")
    ] = None,
    memory: Annotated[
        str | None, option("SIZE", "Such as 500M; 2G by default. The rest goes to files in TMPDIR.")
    ] = None,
    weights: Annotated[
        str | None, option("NUMBERS", "Mixture: such as 0.7,0.3. By default they are fitted on --dev.")
    ] = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    start: Annotated[
        str | None,
        option(
            "MODEL",
            "Fine-tune this Hugging Face causal model, by name or folder; DATA is a table of titles and "
            "bodies, or plain text, and -o is a folder.",
        ),
    ] = None,
    title: Annotated[str | None, option("COLUMN", "Fine-tuning: the column of titles.")] = None,
    text: TextColumns = None,
    epochs: Annotated[int | None, option("N", "Fine-tuning: passes over the data.", least=1)] = None,
    learning_rate: Annotated[
        float | None,
        option(
            "R",
            "Fine-tuning: the peak learning rate, 0.0001 by default.",
            "--rate",
            "--learning-rate",
            least=0,
        ),
    ] = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train an n-gram model, mix several, or fine-tune a causal model. An -o that ends in .arpa gets ARPA."""
    from syntagma.formats.sentences import sentence_lines

    options: dict[str, Any] = {"order": order, "characters": characters, "prune": prune, "memory": memory}
    options |= {"no_start": no_start, "no_end": no_end, "closed": closed, "min_count": min_count}
    options |= {"vocabulary": vocabulary, "vocabulary_size": vocabulary_size}
    options |= {"discount": discount, "pseudocount": pseudocount, "joint": joint}
    tuning: dict[str, Any] = {"title": title, "text": text or None}
    tuning |= {"epochs": epochs, "learning_rate": learning_rate}
    if start is not None:
        from syntagma.cli.generate import fine_tune

        refuse_options(
            "with --start", method=method, weights=weights, tokenize=tokenize, pipeline=pipeline, **options
        )
        with checkpoint_folder(checkpoints, output) as folder:
            return fine_tune(
                start, files, output, dev=dev, checkpoints=folder, seed=seed, threads=threads, **tuning
            )
    refuse_folder(output)
    refuse_options("without --start", checkpoints=checkpoints, **tuning)
    if dev is not None and dev != "-":
        Path(dev).stat()
    split = tokenizer(tokenize, pipeline)

    def source(*paths: str) -> Iterator[Any]:
        for path in paths:
            yield from split(map(composed, sentence_lines(path))) if split else [Path(path)]

    held_out = None
    if dev is not None:  # a mixture reads it twice, which standard input would not allow
        held_out = list(sentence_lines(dev) if dev == "-" and not split else source(dev))
    if method == "mixture":
        refuse_options("to a mixture", **options)
        model: Any = _mixture(files, weights, held_out, output, threads)
    else:
        refuse_options("without --method mixture", weights=weights)
        model = _counted(source(*files), options | {"method": method}, threads)

    def score() -> dict[str, Any]:
        scores = model.evaluate(held_out, threads=threads)
        if method == "mixture":
            print(format_report({"weights": model.weights}), end="", file=sys.stderr)
        return {name: scores[name] for name in ("perplexity", "perplexity_known", "unknown")}

    save = model.save if method == "mixture" or output == "-" else model.export
    finish(model, files, lambda: save(output), None if held_out is None else score)


def _counted(source: Iterator[Any], options: dict[str, Any], threads: int | None) -> Any:
    options = {name: value for name, value in options.items() if value is not None}
    options |= {"start": not options.pop("no_start"), "end": not options.pop("no_end")}
    if "prune" in options:
        options["prune"] = _numbers(options["prune"], int, "--prune")
    if "vocabulary" in options:
        options["vocabulary"] = Path(options["vocabulary"])
    model = syntagma.NgramModel.train(source, threads=threads, progress=True, **options)
    if orders := model.info().get("fallback_orders"):
        cause = f"The counts of order {', '.join(map(str, orders))} give no estimate of discounts"
        print(f"{cause}, so fixed ones are used.", file=sys.stderr)
    if empty := model.provenance["training"].get("empty_lines"):
        print(f"Empty lines count as sentences with no words, and there are {empty:,}.", file=sys.stderr)
    return model


def _mixture(files: list[str], weights: str | None, dev: Any, output: str, threads: int | None) -> Any:
    if weights is None and dev is None:
        raise typer.BadParameter("a mixture needs it, or else --weights.", param_hint="--dev")
    if ".arpa" in Path(output.lower()).suffixes:
        raise typer.BadParameter("ARPA cannot hold a mixture. Give another suffix.", param_hint="--output")
    models = [load_for(path, "counts", "n-gram models") for path in files]
    if weights is not None:
        return syntagma.Mixture(models, _numbers(weights, float, "--weights"))
    return syntagma.Mixture.train(models, dev, threads=threads)


def _numbers(text: str, kind: type, option: str) -> list[Any]:
    try:
        return [kind(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not numbers parted by commas.", param_hint=option) from None
