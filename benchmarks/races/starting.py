"""What every command pays before it does its work."""

from benchmarks.commands import cli, python
from benchmarks.race import Race

RACES = [
    Race("`--help`", lambda: cli("--help"), {"spaCy": lambda: python("spacy", "--help")}),
]
