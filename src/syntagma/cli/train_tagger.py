"""`syntagma train tagger`."""

import sys
from functools import partial
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import (
    Column,
    Dev,
    NewModel,
    Seed,
    Threads,
    finish,
    load_for,
    option,
    refuse_options,
)
from syntagma.core.errors import FormatError, SyntagmaError


def train(
    data: Annotated[
        list[str], typer.Argument(metavar="DATA", help="CoNLL-U, CoNLL columns or word/TAG text.")
    ],
    output: NewModel,
    method: Annotated[
        Literal["crf", "hmm", "perceptron"] | None, typer.Option(help="By default, crf.")
    ] = None,
    dev: Dev = None,
    column: Column = None,
    scheme: Annotated[
        Literal["io", "iob1", "iob2", "bilou", "bioes", "none"] | None,
        typer.Option(help="Convert entity tags to this scheme; none treats them as plain tags."),
    ] = None,
    templates: Annotated[
        str | None,
        option("FILE", "CRF, perceptron: a feature template a line; `default` adds the built-in ones."),
    ] = None,
    epochs: Annotated[
        int | None, option("N", "Passes over the data; for Baum-Welch, the most steps.", least=1)
    ] = None,
    l1: Annotated[
        float | None, option("C", "CRF: the penalty on the sum of the weights' sizes.", least=0)
    ] = None,
    l2: Annotated[float | None, option("C", "CRF: the penalty on the sum of their squares.", least=0)] = None,
    margin: Annotated[
        float | None,
        option("M", "CRF: how much true tags must win by, 1 by default; more finds more entities.", least=0),
    ] = None,
    variant: Annotated[
        Literal["averaged", "plain"] | None,
        typer.Option(help="Perceptron: which weights answer; averaged by default."),
    ] = None,
    order: Annotated[
        int | None,
        typer.Option(
            min=1, max=2, metavar="N", help="HMM: earlier tags that a tag depends on; 2, or 1 with --states."
        ),
    ] = None,
    pseudocount: Annotated[str | None, option("K", "HMM: add K to each count, with no suffix model.")] = None,
    states: Annotated[
        int | None, option("N", "Baum-Welch on plain text, from N random states.", least=1)
    ] = None,
    start: Annotated[str | None, option("MODEL", "Baum-Welch on plain text, from this HMM.")] = None,
    hold: Annotated[
        list[str] | None,
        option("TABLE", "Baum-Welch: keep start, transitions or emissions; may be repeated."),
    ] = None,
    restarts: Annotated[
        int | None, option("N", "Baum-Welch: N more runs, from random tables; keep the likeliest.", least=0)
    ] = None,
    plot: Annotated[
        str | None, option("FILE", "Baum-Welch: draw the likelihood at each step, as .png, .svg or .pdf.")
    ] = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a CRF, an HMM or a structured perceptron. With --states or --start, DATA is a sentence a line."""
    from syntagma.core.entities import scheme_of

    unsupervised = states is not None or start is not None
    method = method or ("hmm" if unsupervised else "crf")
    options: dict[str, Any] = {"column": column, "scheme": scheme, "templates": templates, "epochs": epochs}
    options |= {"l1": l1, "l2": l2, "margin": margin, "variant": variant}
    options |= {"order": order, "pseudocount": pseudocount}
    options |= {"states": states, "start": start, "hold": hold or None, "restarts": restarts, "plot": plot}
    options = {name: value for name, value in options.items() if value is not None}
    trainer = "Baum-Welch" if unsupervised and method == "hmm" else method
    refuse_options(f"to {trainer}", **{name: True for name in options if name not in _OPTIONS[trainer]})
    if start is not None:
        refuse_options("with --start", states=states, order=order)
    options = {name: value for name, value in options.items() if name not in ("column", "plot")}
    if trainer == "hmm":
        refuse_options("to hmm, which only counts", checkpoints=checkpoints)
    sentences, tags = ([], []) if unsupervised else _read_examples(data, column)
    held_out = syntagma.read_tagged(dev, column, usual="NER" if scheme_of(tags) else None) if dev else None
    with checkpoint_folder(checkpoints, output) as folder:
        if trainer != "hmm":
            options |= {"checkpoints": folder, "seed": seed, "threads": threads, "progress": True}
        model = _baum_welch(data, options) if unsupervised else _supervised(method, sentences, tags, options)
        if column:
            model.provenance = {**model.provenance, "column": column}
        finish(
            model,
            data,
            partial(model.save, output),
            held_out and partial(_scores, model, dev, held_out, threads),
        )
    if plot:
        syntagma.plot_likelihoods(model.log_likelihoods).save(plot)


_OPTIONS = {
    "crf": ("column", "scheme", "templates", "epochs", "l1", "l2", "margin"),
    "perceptron": ("column", "scheme", "templates", "epochs", "variant"),
    "hmm": ("column", "scheme", "order", "pseudocount"),
    "Baum-Welch": ("column", "epochs", "order", "states", "start", "hold", "restarts", "plot"),
}


def _scores(model: Any, name: str | None, held_out: Any, threads: int | None) -> dict[str, float]:
    try:
        scores = model.evaluate(*held_out, threads=threads)
    except SyntagmaError as error:
        raise SyntagmaError(f"{name}: {error}") from None
    return {key: scores[key] for key in ("accuracy", "precision", "recall", "f1") if key in scores}


def _read_examples(data: list[str], column: str | None) -> tuple[list[list[str]], list[list[str]]]:
    files = [syntagma.read_tagged(path, column) for path in data]
    sentences, tags = ([row for file in files for row in file[side]] for side in (0, 1))
    if all(tag == tags[0][0] for row in tags for tag in row):
        cause = f"every word has the tag {tags[0][0]!r}, so there is nothing to learn"
        raise SyntagmaError(f"{', '.join(data)}: {cause}. Choose the tags with --column.")
    return sentences, tags


def _supervised(
    method: str, sentences: list[list[str]], tags: list[list[str]], options: dict[str, Any]
) -> Any:
    if "templates" in options:
        options["templates"] = _read_templates(options["templates"])
    if options.pop("variant", None) == "plain":
        options["averaged"] = False
    name = {"crf": "CRF", "hmm": "HMM", "perceptron": "Perceptron"}[method]
    return getattr(syntagma, name).train(sentences, tags, **options)


def _read_templates(path: str) -> list[str]:
    from syntagma.formats.lines import read_lines
    from syntagma.tagging.templates import TEMPLATES, parse_template

    templates: list[str] = []
    for number, line in enumerate(read_lines(path), 1):
        if (template := line.partition("#")[0].strip()).lower() == "default":
            templates += TEMPLATES
        elif template:
            try:
                parse_template(template)
            except SyntagmaError as error:
                raise SyntagmaError(f"{path}:{number}: {error}") from None
            templates.append(template)
    return templates


def _baum_welch(data: list[str], options: dict[str, Any]) -> Any:
    from syntagma.formats.sentences import sentence_lines

    start = options.pop("states", None) or load_for(options.pop("start"), "baum_welch", "an HMM")
    options["hold"] = [table for tables in options.get("hold", ()) for table in tables.split(",")]
    if "epochs" in options:
        options["iterations"] = options.pop("epochs")
    lines = [(path, *each) for path in data for each in enumerate(sentence_lines(path), 1)]
    try:
        model = syntagma.HMM.baum_welch([line for *_, line in lines], start, **options)
    except syntagma.ImpossibleSentence as error:
        path, number, _ = lines[error.sentence]
        raise FormatError(path, number, f"the sentence is impossible: {error.cause}", error.mend) from None
    for step, likelihood in enumerate(model.log_likelihoods):
        print(f"step {step}: log likelihood {likelihood:.4f}", file=sys.stderr)
    return model
