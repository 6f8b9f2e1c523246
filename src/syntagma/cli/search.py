"""`syntagma index`, `syntagma search` and `syntagma similarity`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import (
    Output,
    Ranking,
    ReportFormat,
    TextColumns,
    Threads,
    load_for,
    refuse_options,
    write,
)
from syntagma.cli.report import format_report
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import plain_name, read_text


def index(
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="INDEX", help="The index to write or update.")
    ],
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DOCS", help="JSON Lines, tables, text files or folders; - is standard input."
        ),
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Add DOCS to the index that is there.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Like --add; a document replaces one with its id.")
    ] = False,
    delete: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Remove a document from the index; may be repeated."),
    ] = None,
    filters: Annotated[
        list[str] | None,
        typer.Option(
            "--filter",
            metavar="FILTER",
            help="Repeat it, in order: case, stop, stop=a,the, stop-file=FILE, stem, lemma, pos=NOUN,VERB, "
            "frequency=LOW..HIGH. For English the default is case, stop, stem.",
        ),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of the stemmer: english (default), german, ... or none."),
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Take words, lemmas and tags from this pipeline.")
    ] = None,
    passages: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Split documents into passages of up to N words.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Also embed passages with this sentence-transformers model."),
    ] = None,
    method: Ranking = None,
    k1: Annotated[
        float | None,
        typer.Option(
            "--k1", min=0, metavar="X", help="BM25: how much a term's repeats count; 1.5 by default."
        ),
    ] = None,
    b: Annotated[
        float | None,
        typer.Option("--b", min=0, max=1, metavar="X", help="BM25: how much length counts; 0.75 by default."),
    ] = None,
    title_weight: Annotated[
        int | None,
        typer.Option(min=1, max=100, metavar="N", help="A word of a title counts N times; 3 by default."),
    ] = None,
    text: TextColumns = None,
    given: Annotated[
        Literal["text", "lines"],
        typer.Option("--input", help="A text file is one document, or each line is."),
    ] = "text",
    threads: Threads = None,
) -> None:
    """Index documents for searching, or update an index."""
    options: dict[str, Any] = {"language": language, "pipeline": pipeline, "passages": passages}
    options |= {"encoder": encoder, "method": method, "k1": k1, "b": b, "title_weight": title_weight}
    reading: dict[str, Any] = {"text": text, "input": given, "threads": threads, "progress": True}
    sources = list(map(Path, files or ["-"]))
    if add or replace or delete:
        refuse_options("to an update, since an index keeps its settings", filter=filters, **options)
        with syntagma.Index.updating(output) as made:
            made.delete(delete or [])
            if files or add or replace:
                made.add(sources, replace=replace, **reading)
    else:
        if pipeline or any(each.lower().startswith(("lemma", "pos")) for each in filters or ()):
            if not pipeline and (language or "english").lower() not in ("english", "en", "eng"):
                raise typer.BadParameter(
                    "lemmas and tags need one for this language.", param_hint="--pipeline"
                )
            built_in = pipeline in (None, "english")
            options["pipeline"] = (
                syntagma.load(any_language=True)
                if built_in
                else load_for(str(pipeline), "pipe", "a pipeline")
            )
        options = {name: value for name, value in options.items() if value is not None}
        made = syntagma.Index.build(sources, filters=filters, **options, **reading)
        if not len(made):
            raise SyntagmaError("there are no documents to index. Check the files' names and contents.")
        made.save(output)
    print(f"Documents in {output}: {len(made):,}", file=sys.stderr)


def search(
    model: Annotated[str, typer.Argument(metavar="INDEX", help="An index that `syntagma index` made.")],
    query: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY", help="Plain text, with no operators; - reads it from standard input."
        ),
    ] = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="JSON Lines, a table, a query a line, or a folder.")
    ] = None,
    k: Annotated[int, typer.Option("-k", "--best", min=1, metavar="N", help="Hits for each query.")] = 10,
    style: Annotated[
        Literal["text", "table", "json", "jsonl", "trec"] | None,
        typer.Option("--format", help="By default, text for a QUERY on the screen, and otherwise a table."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="On metadata: genre=news, 'year>=2020'; may be repeated."),
    ] = None,
    method: Ranking = None,
    text: TextColumns = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Find the passages that best answer a query, or each of a file of them."""
    from syntagma.formats.records import is_table

    if bool(query) == bool(queries):
        raise typer.BadParameter("give either a QUERY or --queries FILE.")
    loaded = load_for(model, "search_many", "an index")
    asked = queries or [read_text("-") if query == ["-"] else " ".join(query or ())]
    options = {"method": method, "where": where, "threads": threads}
    style = style or ("trec" if plain_name(output).suffix.lower() in (".trec", ".run") else None)
    style = style or ("table" if queries or is_table(output) else "text")
    if style == "table":
        syntagma.write_table(loaded.answer(asked, k, text=text, **options), output)
    else:
        write(_results(loaded, syntagma.read_queries(asked, text), k, style, options), output)


def similarity(
    first: Annotated[str, typer.Argument(metavar="TEXT", help="A text itself, not the name of a file.")],
    second: Annotated[str, typer.Argument(metavar="OTHER", help="The text to compare it with.")],
    style: ReportFormat = "table",
    output: Output = "-",
) -> None:
    """Compare two texts: by the cosine and distance of their terms' counts, and by common substrings."""
    from syntagma.text.similarity import METHODS

    scores = {name.replace("-", "_"): syntagma.similarity(first, second, name) for name in METHODS}
    write([format_report(scores, style)], output)


def _results(
    loaded: "syntagma.Index", asked: dict[str, str], k: int, style: str, options: Any
) -> Iterator[str]:
    from syntagma.formats.judgements import format_run

    names, size = list(asked), 1 + 100_000 // k
    for start in range(0, len(names), size):
        batch = names[start : start + size]
        found = loaded.search_many(
            map(asked.__getitem__, batch), k, distinct="id" if style == "trec" else None, **options
        )
        for name, hits in zip(batch, found, strict=True):
            if style == "trec":
                yield format_run(name, ((hit.id, hit.score) for hit in hits), "syntagma")
            elif style in ("json", "jsonl"):
                record = {"id": name, "query": asked[name], "hits": [hit.to_dict() for hit in hits]}
                yield json.dumps(record, ensure_ascii=False) + "\n"
            else:
                yield _listing(f"{name}: {asked[name][:200]}" if len(asked) > 1 else "", hits)


def _listing(heading: str, hits: "list[syntagma.Hit]") -> str:
    from syntagma.search.hits import one_line

    if not hits and not heading:
        print("Nothing matches. `syntagma explain` shows which terms the query has.", file=sys.stderr)
    lines = [f"# {one_line(heading)}"] if heading else []
    for rank, hit in enumerate(hits, 1):
        source = hit.id + f", passage {hit.passage}" * (hit.passage > 1)
        lines += [one_line(f"{rank}. {source} ({hit.score:.4g}) {hit.title}"), f"   {hit.snippet}"]
    return "".join(f"{line}\n" for line in lines) + "\n" * bool(heading)
