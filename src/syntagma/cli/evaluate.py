"""`syntagma evaluate` and `syntagma compare`."""

from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import (
    Beam,
    Column,
    LabelColumn,
    ModelPath,
    Output,
    PlotFile,
    Ranking,
    ReportFormat,
    TextColumns,
    Threads,
    Tokenize,
    Tokenizer,
    call_with,
    refuse_options,
    write,
)
from syntagma.cli.features import SkipUnlabelled
from syntagma.cli.report import format_report
from syntagma.cli.sentences import tokenizer
from syntagma.core.files import held

Gold = Annotated[str, typer.Argument(metavar="GOLD", help="The right answers; for search, the judgements.")]
Strict = Annotated[
    bool,
    typer.Option(
        "--strict", help="Drop ill-formed entities, which by default count as conlleval reads them."
    ),
]
Positive = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The label that precision, recall and ROC AUC are of.")
]
Resamples = Annotated[
    int | None,
    typer.Option(min=0, max=10**6, metavar="N", help="Bootstrap resamples: 1000, or 0 for no intervals."),
]
ResampleSeed = Annotated[int | None, typer.Option(min=0, metavar="N", help="Seed of the bootstrap.")]


def evaluate(
    model: ModelPath,
    gold: Gold,
    given: Annotated[
        Literal["text", "lines", "conllu"] | None,
        typer.Option(
            "--input", help="What a pipeline is given: raw text (default), gold sentences, or gold words."
        ),
    ] = None,
    entities: Annotated[
        str | None, typer.Option(metavar="FILE", help="Gold entities, to score a pipeline's against.")
    ] = None,
    column: Column = None,
    strict: Strict = False,
    text: TextColumns = None,
    label: LabelColumn = None,
    skip_unlabelled: SkipUnlabelled = False,
    positive: Positive = None,
    resamples: Resamples = None,
    seed: ResampleSeed = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="For an index: the queries that GOLD judges.")
    ] = None,
    method: Ranking = None,
    beam: Beam = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    style: ReportFormat = "table",
    plot: PlotFile = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Run a model on gold data, and score it."""
    from syntagma.formats.sentences import sentence_lines

    loaded = syntagma.load(model, any_language=True)
    options: dict[str, Any] = {"input": given, "entities": entities, "column": column, "strict": strict}
    options |= {"text": text, "label": label, "queries": queries, "method": method, "threads": threads}
    options |= {"positive": positive, "resamples": resamples, "seed": seed, "beam": beam}
    options["skip_unlabelled"] = skip_unlabelled
    why = f"to a model of kind {loaded.kind}"
    if plot and isinstance(loaded, syntagma.Classifier):
        options["curves"] = True
    elif plot and not isinstance(loaded, syntagma.Tagger | syntagma.Index):
        refuse_options(why, plot=plot)
    if loaded.kind not in ("ngram", "mixture"):
        refuse_options(why, tokenize=tokenize, pipeline=pipeline)
    split = tokenizer(tokenize, pipeline)
    scores = call_with(loaded.evaluate, why, split(sentence_lines(gold)) if split else gold, **options)
    _report(scores, style, output, plot)


def compare(
    gold: Gold,
    predicted: Annotated[
        str, typer.Argument(metavar="PREDICTED", help="A system's answers for the same text.")
    ],
    column: Column = None,
    strict: Strict = False,
    label: LabelColumn = None,
    numbers: Annotated[
        bool, typer.Option("--numbers", help="Score the answers as numbers, even if they are whole.")
    ] = False,
    positive: Positive = None,
    resamples: Resamples = None,
    seed: ResampleSeed = None,
    style: ReportFormat = "table",
    plot: PlotFile = None,
    output: Output = "-",
) -> None:
    """Score a file of predictions against a gold file.

    Two CoNLL-U files get the CoNLL 2018 scores, unless --column picks one column of tags.
    Any other tagged files get accuracy and a confusion table, and entities get precision, recall and F1.
    Labels (a table, a label a line, or what `classify` wrote) get accuracy, F1 and more; numbers get RMSE.
    A TREC run gets MAP, nDCG and more, against judgements. Bracketed trees get labelled bracket scores.
    """
    from syntagma.formats.answers import hold_labels
    from syntagma.formats.brackets import holds_trees
    from syntagma.formats.judgements import is_run

    gold, predicted = held(gold), held(predicted)
    options = {"label": label, "positive": positive, "numbers": numbers, "resamples": resamples, "seed": seed}
    if not (column or label or positive or numbers) and (holds_trees(gold) or holds_trees(predicted)):
        refuse_options("to trees", strict=strict, plot=plot, **options)
        scores = syntagma.compare_trees(gold, predicted)
    elif is_run(predicted):
        refuse_options("to a run", column=column, strict=strict, **options)
        scores = syntagma.compare_runs(gold, predicted)
    elif label or positive or numbers or (column is None and not strict and hold_labels(gold, predicted)):
        refuse_options("to labels", column=column, strict=strict)
        if numbers:
            refuse_options("to numbers", plot=plot)
        options["curves"] = bool(plot)
        scores = call_with(syntagma.compare_labels, "to labels", gold, predicted, **options)
    else:
        refuse_options("to tagged files", **options)
        scores = _compare_tagged(gold, predicted, column, strict, plot)
    _report(scores, style, output, plot)


def _report(scores: dict[str, Any], style: str, output: str, plot: str | None) -> None:
    write([format_report({key: part for key, part in scores.items() if key != "curves"}, style)], output)
    if plot:
        syntagma.plot_scores(scores).save(plot)


def _compare_tagged(
    gold: str, predicted: str, column: str | None, strict: bool, plot: str | None
) -> dict[str, Any]:
    from syntagma.formats.columns import is_conllu

    if column is None and is_conllu(gold) and is_conllu(predicted):
        refuse_options("to parses; add --column NER", strict=strict, plot=plot)
        return syntagma.compare_parses(gold, predicted)
    return syntagma.compare_tags(gold, predicted, column=column, strict=strict)
