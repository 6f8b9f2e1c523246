"""`syntagma cluster`, `project`, `train recommender` and `recommend`."""

import sys
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli import features
from syntagma.cli.common import (
    Dev,
    LabelColumn,
    NewModel,
    Output,
    PlotFile,
    Seed,
    TextColumns,
    Threads,
    finish,
    load_for,
    option,
    refuse_options,
    write,
)
from syntagma.cli.report import format_report
from syntagma.core.errors import SyntagmaError

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table of texts or numbers, a text on each line, or a folder; - is standard input.",
    ),
]
StopWords = Annotated[str, option("FILE", "Leave out these words; or `english`, the default; or `none`.")]
Explain = Annotated[int | None, option("ROW", "Write the working for this row, counted from 1.", least=1)]
Format = Annotated[
    Literal["table", "json"],
    typer.Option(
        "--format", help="The rows with their results, or one JSON object that has the summary too."
    ),
]
UserColumn = Annotated[str | None, option("COLUMN", "The column of users, by name or number.")]
ItemColumn = Annotated[str | None, option("COLUMN", "The column of items, by name or number.")]


def cluster(
    data: Data,
    k: Annotated[
        int | None, option("N", "How many clusters; 8 by default, or fewer for few rows.", "-k", least=1)
    ] = None,
    restarts: Annotated[int | None, option("N", "Keep the best of N runs, 10 by default.", least=1)] = None,
    centres: Annotated[str | None, option("FILE", "Start from these rows, laid out as DATA's are.")] = None,
    text: TextColumns = None,
    numbers: features.NumberColumns = None,
    scaling: features.Scaling = None,
    ngrams: features.Ngrams = None,
    chars: features.Chars = None,
    weighting: features.Weighting = None,
    stop_words: StopWords = "english",
    min_count: features.MinCount = None,
    explain: Explain = None,
    style: Format = "table",
    plot: PlotFile = None,
    seed: Seed = 0,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Group rows by k-means. Each gets a cluster, and the clusters' telling terms go to standard error."""
    if centres:
        refuse_options("with --centres", restarts=restarts)
    settings = _settings(
        stop_words, scaling=scaling, ngrams=ngrams, chars=chars, weighting=weighting, min_count=min_count
    )
    settings |= {"text": text, "numbers": numbers, "seed": seed, "threads": threads}
    found = syntagma.cluster(data, k, centres=centres, restarts=restarts, **settings)
    labels = found.labels.tolist()
    whole = {"labels": labels} | ({} if found.data.worded else {"centres": found.centres.tolist()})
    _report(found, {"cluster": labels}, whole, explain, style, output)
    if plot:
        found.plot().save(plot)


def project(
    data: Data,
    method: Annotated[Literal["pca", "kernel-pca", "svd"], typer.Option(help="How to project.")] = "pca",
    dimensions: Annotated[int | None, option("N", "How many coordinates, 2 by default.", least=1)] = None,
    kernel: Annotated[
        Literal["rbf", "linear", "polynomial", "cosine"] | None,
        typer.Option(help="For kernel-pca; rbf by default."),
    ] = None,
    gamma: Annotated[
        float | None, option("G", "For rbf and polynomial; by default, 1 / the total variance.")
    ] = None,
    text: TextColumns = None,
    numbers: features.NumberColumns = None,
    scaling: features.Scaling = None,
    ngrams: features.Ngrams = None,
    chars: features.Chars = None,
    weighting: features.Weighting = None,
    stop_words: StopWords = "english",
    min_count: features.MinCount = None,
    explain: Explain = None,
    style: Format = "table",
    plot: PlotFile = None,
    seed: Seed = 0,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Give each row a few coordinates. What each component holds goes to standard error."""
    if method != "kernel-pca":
        refuse_options(f"to {method}", kernel=kernel, gamma=gamma)
    settings = _settings(
        stop_words, scaling=scaling, ngrams=ngrams, chars=chars, weighting=weighting, min_count=min_count
    )
    settings |= {"text": text, "numbers": numbers, "seed": seed, "threads": threads}
    found = syntagma.project(data, dimensions, method=method, kernel=kernel, gamma=gamma, **settings)
    noise = abs(found.points) < 1e-12 * abs(found.points).max()
    added = {
        f"component_{at}": _short(column) for at, column in enumerate((found.points * ~noise).T.tolist(), 1)
    }
    _report(found, added, {"points": list(zip(*added.values(), strict=True))}, explain, style, output)
    if plot:
        found.plot().save(plot)


def train(
    files: Annotated[list[str], typer.Argument(metavar="DATA", help="A table of user, item and rating.")],
    output: NewModel,
    dev: Dev = None,
    factors: Annotated[
        int,
        typer.Option(
            "--factors", "--dimensions", min=0, metavar="N", help="The length of a vector; 0 leaves biases."
        ),
    ] = 20,
    l2: Annotated[float | None, option("C", "The penalty λ; by default, chosen on a tenth of DATA.")] = None,
    epochs: Annotated[int, typer.Option(min=1, metavar="N", help="Passes over the ratings.")] = 15,
    user: UserColumn = None,
    item: ItemColumn = None,
    label: LabelColumn = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Learn to predict ratings, by matrix factorisation with user and item biases."""
    columns: dict[str, Any] = {"user": user, "item": item, "label": label}
    options: dict[str, Any] = {
        "factors": factors,
        "l2": l2,
        "epochs": epochs,
        "seed": seed,
        "threads": threads,
    }
    model = syntagma.Recommender.train(files, progress=True, **columns, **options)

    def score() -> dict[str, Any]:
        scores = model.evaluate(str(dev), **columns)
        return {name: scores[name] for name in ("rmse", "baseline_rmse")}

    finish(model, files, lambda: model.save(output), score if dev else None)


def recommend(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A recommender.")],
    users: Annotated[
        list[str] | None, typer.Argument(metavar="USER", help="Whom to recommend to; none is everyone.")
    ] = None,
    k: Annotated[
        int | None, option("N", "Items for each user, 10 by default.", "-k", "--best", least=1)
    ] = None,
    pairs: Annotated[
        str | None, option("FILE", "Instead, predict a rating for each user and item here.")
    ] = None,
    user: UserColumn = None,
    item: ItemColumn = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """List the best items that each user has not rated, with the predicted ratings."""
    from syntagma.formats.ratings import ids_of, read_ratings
    from syntagma.formats.records import Table

    loaded = load_for(model, "recommend", "a recommender")
    if pairs:
        if users or k:
            raise typer.BadParameter("it takes the place of USER and -k.", param_hint="--pairs")
        table, columns = read_ratings(
            pairs, {"user": user, "item": item}, loaded.provenance.get("columns", {})
        )
        users, items = (ids_of(table, column) for column in columns.values())
        _note_unknown(loaded.items, items, "item")
        ratings = loaded.predict_many(zip(users, items, strict=True))
    else:
        refuse_options("without --pairs", user=user, item=item)
        users = users or loaded.users.names
        rows = [(each, *found) for each in users for found in loaded.recommend(each, k or 10)]
        who, what, ratings = ([row[at] for row in rows] for at in range(3))
        table = Table(model, ["user", "item"], [who, what], range(len(rows)), "\t")
    _note_unknown(loaded.users, users, "user")
    syntagma.write_table(table.with_columns(predicted=_short(ratings)), output)


def _note_unknown(party: Any, names: list[str], role: str) -> None:
    distinct = list(dict.fromkeys(names))
    if unknown := [name for name, row in zip(distinct, party.rows(distinct), strict=True) if row < 0]:
        others = f" and {len(unknown) - 1:,} more" * (len(unknown) > 1)
        print(
            f"syntagma: the {role} {unknown[0]!r}{others} had no ratings; taken as an average {role}.",
            file=sys.stderr,
        )


def _short(values: list[float]) -> list[float]:
    return [float(f"{value:.7g}") + 0.0 for value in values]


def _settings(stop_words: str, **options: Any) -> dict[str, Any]:
    kept = stop_words.lower() == "none"
    return {"stop_words": False} | features.feature_settings(
        options | ({} if kept else {"stop_words": stop_words})
    )


def _report(
    found: Any, added: dict[str, Any], whole: dict[str, Any], explain: int | None, style: str, output: str
) -> None:
    """Write one row's working, or the whole result as JSON, or the table with columns added."""
    table, used = found.data.table, found.data.describe()
    if explain:
        if explain > len(table):
            raise SyntagmaError(
                f"{table.name}: there is no row {explain:,}. Choose from 1 to {len(table):,}."
            )
        working = found.explain(found.data.rows[explain - 1 : explain])
        write([working.render("json" if style == "json" else "text")], output)
    elif style == "json":
        write([format_report(found.summary() | whole, style)], output)
    else:
        syntagma.write_table(table.with_columns(**added), output)
        columns = ", ".join(used["columns"][:20]) + ", ..." * (len(used["columns"]) > 20)
        print(f"{used['rows']:,} rows; columns used: {columns}\n{found}", file=sys.stderr)
