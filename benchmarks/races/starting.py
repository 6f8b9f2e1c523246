"""What every command pays before it does its work, and what the first one pays to compile."""

import sys

from benchmarks.commands import Command, cli
from benchmarks.inputs import scratch, write_lines
from benchmarks.race import Race, takes_threads
from benchmarks.races import classifiers, pipeline, search, tagging

COMPILING = (
    "Numba compiles each kernel for this processor when it is first called, and keeps the code on disk. "
    "Only an extension module could come compiled, and the package is all Python."
)
BARE = """
import numba, numpy, typer

@numba.njit(cache=True)
def first(values):
    return values[0]

@typer.run
def main(size: int):
    print(first(numpy.zeros(size)))
"""


def bare_command():
    return Command(sys.executable, write_lines(scratch("bare.py"), [BARE]), 1)


def first_run(job, name, table):
    """Return the race of a table's command, with nothing compiled."""
    usual = [race for race in table.RACES if race.job == name][-1]

    def ours():
        command = usual.ours(threads=1) if takes_threads(usual.ours) else usual.ours()
        return Command(*command.arguments, cold=True)

    return Race(f"First run: {job}", ours, usual.peers, limit=COMPILING)


RACES = [
    Race("`--help`", lambda: cli("--help"), {"0.15 s": lambda: Command("sleep", 0.15)}, target=1),
    Race(
        "Tag one sentence",
        lambda: tagging.our_command(tagging.one_sentence()),
        {"a Typer command with one cached Numba kernel": bare_command},
        target=1,
    ),
    first_run("annotate one line", "Annotate one line", pipeline),
    first_run("tag one sentence", "Tag one sentence", tagging),
    first_run("train a classifier", "Train on 8,000 texts with 77 labels", classifiers),
    first_run("search", "Search for one question", search),
]
