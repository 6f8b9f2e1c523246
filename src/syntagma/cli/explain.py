"""`syntagma explain`."""

from functools import partial
from typing import Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import (
    Beam,
    Output,
    Ranking,
    Threads,
    Tokenize,
    Tokenizer,
    call_with,
    load_for,
    refuse_options,
    write,
)
from syntagma.cli.sentences import tokenizer
from syntagma.cli.tagging import LexiconFile
from syntagma.core.files import plain_name, read_text


def explain(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A model, `english` for the built-in one, or a TOML problem."),
    ],
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="The text to explain; - reads it from standard input."),
    ] = None,
    style: Annotated[
        Literal["text", "json", "markdown", "latex", "html"] | None,
        typer.Option("--format", help="Text, unless the output's name ends in .json, .md, .tex or .html."),
    ] = None,
    blank: Annotated[
        bool, typer.Option("--blank", help="Leave all that is computed empty, as an exercise.")
    ] = False,
    fixed: Annotated[
        list[str] | None,
        typer.Option(
            "--fix",
            metavar="N=TAG",
            help="A tagger must give word N, counted from 1, this tag; may be repeated.",
        ),
    ] = None,
    lexicon: LexiconFile = None,
    top_k: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show which tokens top-k keeps after INPUT.")
    ] = None,
    top_p: Annotated[
        str | None, typer.Option(metavar="P", help="Show which tokens top-p keeps: 0.9, or 3/4.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(min=0, metavar="T", help="Show the next token's chances at temperature T.")
    ] = None,
    method: Ranking = None,
    document: Annotated[
        str | None, typer.Option(metavar="ID", help="For an index: explain this document, not the best hit.")
    ] = None,
    beam: Beam = None,
    heads: Annotated[
        str | None,
        typer.Option(metavar="'2 0 2'", help="For a parser: show the oracle's moves for this tree."),
    ] = None,
    relations: Annotated[
        str | None, typer.Option(metavar="'nsubj root obj'", help="With --heads: each word's relation.")
    ] = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    output: Output = "-",
    threads: Threads = None,
) -> None:
    """Show how a model reaches its answer; or with no INPUT, solve the problem in a TOML file."""
    from syntagma.formats.lines import read_lexicon

    options: dict[str, Any] = {"top_k": top_k, "top_p": top_p, "temperature": temperature, "beam": beam}
    options |= {"heads": heads, "relations": relations, "method": method, "document": document}
    if not text:
        if plain_name(model).suffix.lower() != ".toml":
            raise typer.BadParameter("give the text to explain.", param_hint="INPUT")
        why = "to a problem, whose settings go in its file"
        refuse_options(why, **options, fix=fixed, lexicon=lexicon, tokenize=tokenize, pipeline=pipeline)
        _hand_out(syntagma.solve(model), style, blank, output)
        return
    _refuse_problem(model)
    loaded = load_for(model, "explain", "one that explains itself")
    given: Any = read_text("-") if text == ["-"] else " ".join(text)
    function, why = loaded.explain, f"to a model of kind {loaded.kind}"
    if not hasattr(loaded, "batch_words"):
        refuse_options(why, tokenize=tokenize, pipeline=pipeline)
    if split := tokenizer(tokenize, pipeline):
        given = next(split([given.replace("\n", " ")]))
    if (top_k, top_p, temperature) != (None, None, None) and hasattr(loaded, "predictor"):
        function = partial(syntagma.explain_sampling, loaded)
        given = given if isinstance(given, str) else " ".join(given)
    options |= {
        "lexicon": read_lexicon(lexicon) if lexicon else None,
        "fixed": _fixed(fixed) if fixed else None,
    }
    working = call_with(function, why, given, **options, threads=threads)
    _hand_out(working, style, blank, output)


def _refuse_problem(path: str) -> None:
    """Stop if a file that came with an INPUT is a problem, and no model."""
    if plain_name(path).suffix.lower() == ".toml":
        from syntagma.course.problems import problem_kinds
        from syntagma.formats.typed import Typed
        from syntagma.loading import TYPED_KINDS

        if (kind := Typed.read(path).kind) in problem_kinds() and kind not in TYPED_KINDS:
            mend = "Leave it out, and put what is given in the file"
            raise typer.BadParameter(f"a problem of kind {kind} takes none. {mend}.", param_hint="INPUT")


def _hand_out(working: "syntagma.Working", style: str | None, blank: bool, output: str) -> None:
    from syntagma.working.model import RENDERERS

    by_suffix = {suffix: name for name, suffix in RENDERERS.items()}
    style = style or by_suffix.get(plain_name(output).suffix.lower(), "text")
    write([(working.blank() if blank else working).render(style)], output)


def _fixed(options: list[str]) -> dict[int, list[str]]:
    fixed: dict[int, list[str]] = {}
    for option in options:
        position, _, tag = option.partition("=")
        if not (position.isdecimal() and int(position) > 0 and tag):
            raise typer.BadParameter(
                f"{option!r} is not a word's number and a tag, such as 2=NOUN.", param_hint="--fix"
            )
        fixed.setdefault(int(position) - 1, []).append(tag)
    return fixed
