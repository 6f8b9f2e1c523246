"""What `train classifier` and `train regressor` share: holding rows out, choosing settings, and reporting."""

import math
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import syntagma
from syntagma.cli.common import finish, option, refuse_options
from syntagma.cli.features import feature_settings
from syntagma.cli.report import format_report
from syntagma.core.errors import SyntagmaError

if TYPE_CHECKING:
    from syntagma.formats.examples import Columns, Examples

Folds = Annotated[int | None, option("K", "Score the method by K-fold cross-validation.", least=2)]
LeaveOneOut = Annotated[
    bool, typer.Option("--leave-one-out", help="Cross-validate with a fold for each distinct text.")
]
Split = Annotated[
    str | None,
    option("TRAIN/DEV/TEST", "Part the rows, as 80/20 or 80/10/10: train on one part, and score the others."),
]
Tries = Annotated[
    list[str] | None,
    option("OPTION=A,B", "Try these values of an option, and keep the best; may be repeated.", "--try"),
]
Curve = Annotated[
    str | None, option("FILE", "Also draw the learning curve, as .png, .svg or .pdf.", "--plot")
]
Metric = Annotated[
    str | None, option("NAME", "What --try goes by: accuracy, macro_f1 or mcc; for numbers, rmse or mae.")
]

_REPORTED = ("chosen", "held_out", "cross_validation", "leave_one_out", "dev", "test")
_NOTHING = {"stop_words": False, "compounds": (), "entities": None, "word_lists": None, "vectors": None}
Readers = Mapping[str, Callable[[Any], Any]]


def selection_settings(context: typer.Context, options: dict[str, Any], readers: Readers) -> dict[str, Any]:
    """Take the options above out of a command's, and return arguments for `choose`; none, if none was given.

    `readers` turn the values of some other options into settings. If the command's --dev is to decide,
    `dev` is None.
    """
    folds, alone, split, tries, metric = map(
        options.pop, ("folds", "leave_one_out", "split", "tries", "metric")
    )
    if not tries:
        refuse_options("without --try", metric=metric)
    if tries or split:
        refuse_options("with --try or --split; use --dev or --folds", plot=context.params["plot"])
    if not (folds or alone or split or tries):
        return {}
    dev, test = _shares(split) if split else (0, 0)
    if alone:
        refuse_options("with --leave-one-out", folds=folds)
    if dev:
        refuse_options(
            "if --split has a dev part", folds=folds, leave_one_out=alone, dev=context.params["dev"]
        )
    by_file = context.params["dev"] and not (folds or alone)
    choices: dict[str, list[Any]] = {}
    for given in tries or ():
        name, values = _choices(context, given, readers)
        choices.setdefault(name, []).extend(values)
    settings = {
        "choices": choices,
        "folds": None if alone else folds or 5,
        "metric": metric,
        "progress": True,
    }
    return settings | {"dev": None if by_file else dev, "test": test}


def train_and_save(
    kind: Any,
    examples: "Examples",
    dev: "Examples | None",
    selection: dict[str, Any],
    settings: dict[str, Any],
    data: list[str],
    output: str,
    plot: str | None,
) -> None:
    """Train a model, or with a `selection` choose one; say how good it is, save it, and draw its curve."""
    from syntagma.metrics.summary import summary

    notes = [_read_from(examples.columns), *examples.notes, *(dev.notes if dev else ())]
    sys.stderr.writelines(f"syntagma: {note}\n" for note in notes)
    if dev and selection and selection["dev"] is None:
        selection = selection | {"dev": (dev.rows, dev.labels)}
    if selection:
        model = syntagma.choose(kind, examples.rows, examples.labels, **settings | selection)
    else:
        model = kind.train(examples.rows, examples.labels, **settings)
    told = model.provenance = {**model.provenance, "columns": examples.columns._asdict()}
    shown = {"examples": told["examples"]} | {name: told[name] for name in _REPORTED if name in told}
    sys.stderr.write(format_report(shown | ({"candidates": told["candidates"]} if "chosen" in told else {})))

    def score(held: "Examples") -> dict[str, Any]:
        return summary(model.evaluate(held.rows, held.labels, resamples=0, threads=settings["threads"]))

    finish(
        model, data, partial(model.save, output), partial(score, dev) if dev and "dev" not in told else None
    )
    sys.stderr.writelines(f"syntagma: {warning}\n" for warning in told.get("warnings", ()))
    if plot:
        held: dict[str, Any] = {"dev": (dev.rows, dev.labels)} if dev else {}
        try:
            curve = syntagma.learning_curve(kind, examples.rows, examples.labels, **settings | held)
        except SyntagmaError as error:
            raise SyntagmaError(f"{plot}: {error} The model is saved, without its plot.") from None
        sys.stderr.write(format_report(curve))
        syntagma.plot_learning(curve).save(plot)


def _read_from(columns: "Columns") -> str:
    parts = {"texts": columns.text, "numbers": columns.numbers, "answers": [columns.label]}
    listed = (
        f"{what} from {', '.join(map(repr, names[:10]))}" + ", ..." * (len(names) > 10)
        for what, names in parts.items()
        if names
    )
    return f"reading {'; '.join(listed)}."


def _shares(split: str) -> tuple[float, float]:
    parts = list(map(float, split.split("/"))) if re.fullmatch(r"\d*\.?\d+(/\d*\.?\d+){1,2}", split) else [0]
    if not (0 < parts[0] < sum(parts) < math.inf):
        raise typer.BadParameter(
            f"{split!r} is not two or three shares, such as 80/20 or 80/10/10.", param_hint="--split"
        )
    return sum(parts[1:-1]) / sum(parts), parts[-1] / sum(parts)


def _choices(context: typer.Context, given: str, readers: Readers) -> tuple[str, list[Any]]:
    """Read each value just as the option itself would."""
    flag, _, listed = given.partition("=")
    flag = "--" + flag.lstrip("-").replace("_", "-")
    found = next((each for each in context.command.params if flag in each.opts), None)
    if found is None or not listed:
        cause = f"{given!r} is not an option and its values"
        raise typer.BadParameter(f"{cause}, such as l2=0.1,1,10.", param_hint="--try")
    name = str(found.name)

    def parsed(*words: str) -> Any:
        return context.command.make_context(
            context.info_name, ["-", "-o", "-", *words], context.parent
        ).params[name]

    if context.params[name] != parsed():
        refuse_options(f"with --try {given}", **{flag[2:]: True})

    def read(text: str) -> Any:
        if text == "none" and name in _NOTHING:
            return _NOTHING[name]
        is_flag = getattr(found, "is_flag", False)
        if is_flag and text not in ("yes", "no"):
            raise typer.BadParameter(f"the values of {flag} are yes and no.", param_hint="--try")
        value = text == "yes" if is_flag else parsed(f"{flag}={text}")
        features = feature_settings({name: value})
        return features[name] if features else readers[name](value) if name in readers else value

    return name, [read(text.strip()) for text in listed.split(",")]
