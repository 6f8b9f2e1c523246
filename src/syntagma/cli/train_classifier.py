"""`syntagma train classifier`."""

import inspect
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli import features, selection
from syntagma.cli.checkpoints import CheckpointFolder, checkpoint_folder
from syntagma.cli.common import (
    Dev,
    LabelColumn,
    NewModel,
    Seed,
    TextColumns,
    Threads,
    load_for,
    option,
    refuse_options,
)

Method = Literal[
    "logistic", "naive-bayes", "svm", "perceptron", "knn", "tree", "gaussian", "ffnn", "cnn", "rnn", "cnn-rnn"
]


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def train(
    context: typer.Context,
    data: Annotated[
        list[str], typer.Argument(metavar="DATA", help="CSV, TSV, JSON Lines or fastText lines.")
    ],
    output: NewModel,
    method: Annotated[Method | None, typer.Option(help="By default, logistic.")] = None,
    text: TextColumns = None,
    label: LabelColumn = None,
    number: features.NumberColumns = None,
    skip_unlabelled: features.SkipUnlabelled = False,
    dev: Dev = None,
    calibrate: Annotated[
        bool | None, typer.Option(help="Fit the probabilities to held-out rows, as all but naive Bayes do.")
    ] = None,
    folds: selection.Folds = None,
    leave_one_out: selection.LeaveOneOut = False,
    split: selection.Split = None,
    tries: selection.Tries = None,
    metric: selection.Metric = None,
    plot: selection.Curve = None,
    ngrams: features.Ngrams = None,
    chars: features.Chars = None,
    weighting: features.Weighting = None,
    keep_case: features.KeepCase = False,
    signs: features.Signs = None,
    stop_words: features.StopWords = None,
    patterns: features.Patterns = None,
    compounds: features.Compounds = None,
    entities: features.Entities = None,
    word_lists: features.WordLists = None,
    min_count: features.MinCount = None,
    max_features: features.MaxFeatures = None,
    scaling: features.Scaling = None,
    l1: Annotated[
        float | None, option("C", "Logistic: the penalty on the sum of the weights' sizes.", least=0)
    ] = None,
    l2: Annotated[
        float | None, option("C", "Logistic, SVM: the penalty on the sum of their squares.", least=0)
    ] = None,
    solver: Annotated[
        Literal["stochastic", "batch"] | None,
        typer.Option(help="Logistic: dual coordinate ascent (the default for texts), or L-BFGS."),
    ] = None,
    epochs: Annotated[
        int | None, option("N", "Logistic, perceptron, networks: passes over the data.", least=1)
    ] = None,
    pseudocount: Annotated[str | None, option("K", "Naive Bayes: add K to each count; 1 by default.")] = None,
    bernoulli: Annotated[bool, _flag("--bernoulli", "Naive Bayes: words are present or absent.")] = False,
    kernel: Annotated[
        Literal["linear", "rbf", "polynomial"] | None,
        typer.Option(help="SVM: how two examples are compared; linear by default."),
    ] = None,
    gamma: Annotated[float | None, option("G", "SVM: the scale inside the kernel.", least=0)] = None,
    degree: Annotated[int | None, option("N", "SVM: the polynomial's degree; 2 by default.", least=1)] = None,
    keep_examples: Annotated[
        bool, _flag("--keep-examples", "Linear SVM: save the support vectors' texts, to quote them.")
    ] = False,
    variant: Annotated[
        Literal["averaged", "plain", "voted"] | None,
        typer.Option(help="Perceptron: which weights answer; averaged by default."),
    ] = None,
    in_order: Annotated[bool, _flag("--in-order", "Perceptron: do not shuffle the examples.")] = False,
    no_bias: Annotated[bool, _flag("--no-bias", "Perceptron: learn no bias.")] = False,
    neighbours: Annotated[int | None, option("K", "kNN: how many vote; 5 by default.", least=1)] = None,
    distance: Annotated[
        Literal["cosine", "euclidean"] | None,
        typer.Option(help="kNN: by default cosine for texts alone, and else euclidean."),
    ] = None,
    criterion: Annotated[
        Literal["gini", "entropy"] | None,
        typer.Option(help="Tree: the impurity that a split lowers; gini by default."),
    ] = None,
    depth: Annotated[int | None, option("N", "Tree: the most tests on a path.", least=1)] = None,
    min_leaf: Annotated[int | None, option("N", "Tree: the fewest examples in a leaf.", least=1)] = None,
    covariance: Annotated[
        Literal["shared", "full", "diagonal"] | None,
        typer.Option(help="Gaussian: one for all labels (shared, the default), or one for each."),
    ] = None,
    shrinkage: Annotated[
        float | None, option("S", "Gaussian: from 0 to 1, towards the diagonal.", least=0)
    ] = None,
    dimensions: Annotated[
        int | None,
        option("N", "Gaussian: the most dimensions. Networks: the size of a word's vector.", least=1),
    ] = None,
    vectors: Annotated[str | None, option("FILE", "Networks: start from these word vectors.")] = None,
    freeze: Annotated[bool, _flag("--freeze", "Networks: keep those vectors as they are.")] = False,
    windows: Annotated[str | None, option("N,N", "CNN: the widths of the windows, such as 3,5.")] = None,
    filters: Annotated[int | None, option("N", "CNN: filters for each window.", least=1)] = None,
    hidden: Annotated[int | None, option("N", "Networks: the width of the hidden layer.", least=1)] = None,
    dropout: Annotated[float | None, option("P", "Networks: the share of values to drop.", least=0)] = None,
    checkpoints: CheckpointFolder = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a classifier on labelled texts, and say how well it does on rows that it has not seen."""
    from syntagma.formats.examples import read_examples

    options = {name: value for name, value in context.params.items() if name not in _NO_SETTINGS}
    choosing = selection.selection_settings(context, options, _READERS)
    settings = _settings(options, choosing) | {
        "calibrate": calibrate,
        "seed": seed,
        "threads": threads,
    }
    if dev and not choosing:
        settings["report"] = False
    examples = read_examples(data, text, label, number, skip_unlabelled=skip_unlabelled)
    columns = examples.columns
    if not columns.numbers:
        refuse_options("without columns of numbers", scaling=scaling)
    held_out = (
        read_examples(dev, text, label, skip_unlabelled=skip_unlabelled, usual=columns) if dev else None
    )
    methods = choosing.get("choices", {}).get("method", [method or "logistic"])
    with checkpoint_folder(checkpoints, output) as folder:
        if any("checkpoints" in _parameters(name) for name in methods):
            settings["checkpoints"] = folder
        selection.train_and_save(
            syntagma.Classifier, examples, held_out, choosing, settings, data, output, plot
        )


def _windows(widths: str) -> tuple[int, ...]:
    if not all(map(str.isdecimal, parts := re.split("[-,]", widths))):
        raise typer.BadParameter(f"{widths!r} is not a list of widths such as 3,5.", param_hint="--windows")
    return tuple(map(int, parts))


_READERS: dict[str, Any] = {
    "windows": _windows,
    "vectors": lambda path: load_for(path, "matrix", "word vectors"),
}
_NO_SETTINGS = (
    "data",
    "encoding",
    "sheet",
    "output",
    "text",
    "label",
    "number",
    "skip_unlabelled",
    "dev",
    "plot",
    "calibrate",
    "seed",
    "threads",
)


def _parameters(method: str) -> set[str]:
    from syntagma.classify.classifier import method_named

    return {"method", *inspect.signature(method_named(method)[0].fit).parameters}


def _settings(options: dict[str, Any], choosing: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were given as arguments for `train`, and refuse those of other methods."""
    chosen = features.feature_settings(options)
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if "method" not in choosing.get("choices", ()):
        method = given.get("method", "logistic")
        known = _parameters(method)
        refuse_options(f"to the method {method}", **{name: True for name in given if name not in known})
        given |= {"progress": True} if "progress" in known and not choosing else {}
    settings = {name: _READERS[name](value) if name in _READERS else value for name, value in given.items()}
    return settings | ({"features": chosen} if chosen else {})
