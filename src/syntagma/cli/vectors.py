"""`syntagma train vectors`, `syntagma similar` and `syntagma embed`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import (
    Files,
    NewModel,
    Output,
    Seed,
    Threads,
    Tokenize,
    Tokenizer,
    finish,
    load_for,
    option,
    refuse_options,
)
from syntagma.cli.sentences import tokenizer
from syntagma.core.threads import map_in_order

VectorsPath = Annotated[
    str, typer.Argument(metavar="VECTORS", help="Word vectors: a model, or word2vec's .vec or .bin.")
]


def train(
    files: Annotated[list[str], typer.Argument(metavar="DATA", help="Text, with a sentence on each line.")],
    output: NewModel,
    method: Annotated[
        Literal["skip-gram", "cbow", "ppmi"] | None, typer.Option(help="By default, skip-gram.")
    ] = None,
    dev: Annotated[str | None, option("FILE", "Word pairs or analogies to report scores on.")] = None,
    dimensions: Annotated[int | None, option("N", "The length of a vector, 100 by default.", least=1)] = None,
    window: Annotated[
        int | None, option("N", "Words of context on each side, 5 by default.", least=1)
    ] = None,
    min_count: Annotated[
        int | None, option("N", "Rarer words get no vector; 5 by default, or 1 for a tiny text.", least=1)
    ] = None,
    negatives: Annotated[
        int | None, option("N", "False words for each true one, 5 by default.", least=1)
    ] = None,
    epochs: Annotated[int | None, option("N", "Passes over the text, 5 by default.", least=1)] = None,
    rate: Annotated[
        float | None,
        option("R", "The first learning rate, 0.05 by default.", "--rate", "--learning-rate", least=0),
    ] = None,
    sample: Annotated[
        float | None,
        option("SHARE", "Thin out words commoner than this, 0.001 by default; 0 keeps all.", least=0),
    ] = None,
    start: Annotated[str | None, option("VECTORS", "Go on from these vectors, and add new words.")] = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train word vectors. Name the output .vec or .bin to get word2vec's formats."""
    from syntagma.formats import word2vec
    from syntagma.formats.sentences import sentence_lines
    from syntagma.formats.word_questions import read_questions

    options: dict[str, Any] = {"negatives": negatives, "epochs": epochs, "rate": rate, "sample": sample}
    if method == "ppmi":
        refuse_options("to ppmi", **options, start=start, checkpoints=checkpoints)
    if dev:
        read_questions(dev)  # so that a fault in it is found before the training
    options |= {"method": method, "dimensions": dimensions, "window": window, "min_count": min_count}
    options["start"] = _load(start) if start else None
    split = tokenizer(tokenize, pipeline)
    text: Any = split(line for path in files for line in sentence_lines(path)) if split else map(Path, files)
    with checkpoint_folder(checkpoints, output) as folder:
        model = syntagma.Vectors.train(
            text, checkpoints=folder, seed=seed, threads=threads, progress=True, **options
        )

        def score() -> dict[str, Any]:
            scores = model.evaluate(str(dev), threads=threads)
            return {name: value for name, value in scores.items() if name != "sections"}

        save = model.export if word2vec.is_named(output) else model.save
        finish(model, files, lambda: save(output), score if dev else None)


def similar(
    vectors: VectorsPath,
    words: Annotated[list[str], typer.Argument(metavar="WORD", help="A word, or several to add up.")],
    minus: Annotated[list[str] | None, option("WORD", "Take this word away; may be repeated.")] = None,
    k: Annotated[int, typer.Option("-k", "--best", min=1, metavar="N", help="How many words to list.")] = 10,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """List the nearest words and their cosines. `king woman --minus man` solves an analogy."""
    from syntagma.formats.output import write_lines

    found = _load(vectors).similar(words, k, minus=minus or ())
    write_lines((f"{word}\t{cosine:.6f}\n" for word, cosine in found), output)


def embed(
    vectors: VectorsPath,
    files: Files = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Write the mean vector of each line's known words, with tabs between the numbers."""
    from syntagma.formats.output import write_lines
    from syntagma.formats.sentences import sentence_blocks

    model, split = _load(vectors), tokenizer(tokenize, pipeline)
    layout = "\t".join(["%.6g"] * model.dimensions) + "\n"

    def run(lines: list[str]) -> str:
        return "".join(
            layout % tuple(row) for row in model.embed_many(split(lines) if split else lines).tolist()
        )

    blocks: Iterator[list[str]] = (
        text[:-1].split("\n") for path in files or ["-"] for text in sentence_blocks(path)
    )
    write_lines(map_in_order(run, blocks, threads), output)


def _load(path: str) -> Any:
    return load_for(path, "analogy", "word vectors")
