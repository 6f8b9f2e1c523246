"""`syntagma train grammar`."""

from functools import partial
from typing import Annotated, Any

import typer

import syntagma
from syntagma.cli.common import Dev, NewModel, Seed, Threads, finish
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import plain_name


def train(
    data: Annotated[list[str], typer.Argument(metavar="DATA", help="Files of bracketed trees.")],
    output: NewModel,
    dev: Dev = None,
    markov: Annotated[
        str, typer.Option(metavar="N", help="Sisters that each child depends on; none keeps rules whole.")
    ] = "1",
    parents: Annotated[
        int | None,
        typer.Option(
            min=0, max=5, metavar="N", help="Ancestors that a phrase knows: 1, or 0 under 400 trees."
        ),
    ] = None,
    unknown: Annotated[
        bool, typer.Option("--unknown/--no-unknown", help="Guess the tags of new words from their spelling.")
    ] = True,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Count a probabilistic grammar from a treebank. If MODEL ends in .pcfg, it is in NLTK's notation.

    Nothing is random, so every seed gives the same grammar.
    """
    from syntagma.formats.brackets import read_trees

    if not (markov.isdecimal() or markov.lower() == "none"):
        raise typer.BadParameter(f"{markov!r} is neither a number from 0 nor none.", param_hint="--markov")
    trees = [tree for path in data for tree in read_trees(path)]
    held_out = read_trees(dev) if dev else None
    for name, found in ((", ".join(data), trees), (dev, held_out)):
        if found == []:
            raise SyntagmaError(f"{name}: there are no trees. Give some, such as (S (NP owls) (VP hunt)).")
    order = int(markov) if markov.isdecimal() else None
    model = syntagma.Grammar.train(trees, markov=order, parents=parents, unknown=unknown)

    def score() -> dict[str, Any]:
        scores = model.evaluate(held_out or (), threads=threads)
        return {name: scores[name] for name in ("precision", "recall", "f1", "unparsed")}

    save = model.export if plain_name(output).suffix.lower() in (".cfg", ".pcfg") else model.save
    finish(model, data, partial(save, output), score if held_out else None)
