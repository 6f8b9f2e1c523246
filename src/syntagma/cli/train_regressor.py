"""`syntagma train regressor`."""

from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli import features
from syntagma.cli.common import Dev, LabelColumn, NewModel, Seed, TextColumns, Threads, option, refuse_options
from syntagma.cli.selection import (
    Curve,
    Folds,
    LeaveOneOut,
    Metric,
    Split,
    Tries,
    selection_settings,
    train_and_save,
)


def train(
    context: typer.Context,
    data: Annotated[list[str], typer.Argument(metavar="DATA", help="CSV, TSV or JSON Lines.")],
    output: NewModel,
    method: Annotated[
        Literal["ridge", "least-squares", "mean", "median"] | None, typer.Option(help="By default, ridge.")
    ] = None,
    dev: Dev = None,
    text: TextColumns = None,
    label: LabelColumn = None,
    number: features.NumberColumns = None,
    skip_unlabelled: features.SkipUnlabelled = False,
    l2: Annotated[
        float | None,
        option("C", "Ridge: the penalty on squared weights; 1, or with texts 0.5.", least=0),
    ] = None,
    intercept: Annotated[
        bool | None, typer.Option(help="Fit an intercept, as by default, or leave it out.")
    ] = None,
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
    folds: Folds = None,
    leave_one_out: LeaveOneOut = False,
    split: Split = None,
    tries: Tries = None,
    metric: Metric = None,
    plot: Curve = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Learn to predict the number in the column --label, from texts or from other numbers."""
    from syntagma.classify.regressor import METHODS
    from syntagma.formats.examples import read_examples

    options = dict(context.params)
    selection, chosen = selection_settings(context, options, {}), features.feature_settings(options)
    given = {"l2": l2, "intercept": intercept, "features": chosen or None}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if method:
        unused = (name for name in settings if name not in METHODS[method])
        refuse_options(
            f"to {method}", **{next(iter(chosen)) if name == "features" else name: True for name in unused}
        )
    settings |= {"seed": seed, "threads": threads, **({"method": method} if method else {})}
    examples = read_examples(data, text, label, number, numeric=True, skip_unlabelled=skip_unlabelled)
    held_out = dev and read_examples(
        dev, text, label, numeric=True, skip_unlabelled=skip_unlabelled, usual=examples.columns
    )
    train_and_save(syntagma.Regressor, examples, held_out or None, selection, settings, data, output, plot)
