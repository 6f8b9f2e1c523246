"""The options that choose features, for every command that makes them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from syntagma.cli.common import load_for, option
from syntagma.core.files import plain_name

NumberColumns = Annotated[
    list[str] | None,
    option("COLUMN", "A column of numbers to use as a feature; may be repeated.", "--number"),
]
SkipUnlabelled = Annotated[
    bool, typer.Option("--skip-unlabelled", help="Leave out rows that have no answer, and say how many.")
]
Ngrams = Annotated[int | None, option("N", "Features of up to N words; 0 leaves only --chars.", least=0)]
Chars = Annotated[str | None, option("M-N", "Character n-grams of these lengths, such as 2-5; or none.")]
Weighting = Annotated[
    Literal["counts", "binary", "tfidf", "relevance"] | None,
    typer.Option(help="What a count becomes; relevance is TF-IDF scaled by a classifier's labels."),
]
KeepCase = Annotated[bool, typer.Option("--keep-case", help="Tell capitals from small letters.")]
Signs = Annotated[
    Literal["keep", "drop"] | None, typer.Option(help="Whether punctuation marks and symbols are terms.")
]
StopWords = Annotated[str | None, option("FILE", "Leave out these words; `english` is the built-in list.")]
Patterns = Annotated[
    list[str] | None, option("TERM=REGEX", "Count each match as this term; may be repeated.", "--pattern")
]
Compounds = Annotated[str | None, option("FILE", "Join the phrase on each line into one term.")]
Entities = Annotated[
    str | None, option("PIPELINE", "Join each entity that it finds into one term; `english` is built in.")
]
WordLists = Annotated[
    list[str] | None,
    option("FILE", "Add a count of its words and phrases, one a line; may be repeated.", "--word-list"),
]
MinCount = Annotated[int | None, option("N", "Keep only features of at least N texts.", least=1)]
MaxFeatures = Annotated[int | None, option("N", "Keep only the N commonest features.", least=1)]
Scaling = Annotated[
    Literal["standard", "minmax", "none"] | None, typer.Option(help="How to scale columns of numbers.")
]


def feature_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the options above out of a command's, and return those given as fields of a `Featuriser`."""
    given = {name: options.pop(name, None) for name in _READERS}
    return {
        name: _READERS[name](value)
        for name, value in given.items()
        if value is not False and value not in _ABSENT
    }


def _chars(lengths: str) -> tuple[int, int] | None:
    if lengths.lower() in ("none", "0"):
        return None
    shortest, _, longest = lengths.partition("-")
    if not (shortest.isdecimal() and (longest or shortest).isdecimal()):
        raise typer.BadParameter(f"{lengths!r} is not a range such as 2-5.", param_hint="--chars")
    return int(shortest), int(longest or shortest)


def _patterns(options: list[str]) -> dict[str, str]:
    patterns: dict[str, str] = {}
    for given in options:
        term, _, pattern = given.partition("=")
        if not (term and pattern) or term in patterns:
            cause = f"{given!r} is not a new term and its pattern"
            raise typer.BadParameter(rf"{cause}, such as '$N=\$\d+'.", param_hint="--pattern")
        patterns[term] = pattern
    return patterns


def _word_lists(paths: list[str]) -> dict[str, list[str]]:
    stems = [plain_name(path).stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else [Path(path).as_posix() for path in paths]
    return {name: list(_entries(path)) for name, path in zip(names, paths, strict=True)}


def _stop_words(path: str) -> bool | list[str]:
    built_in = path.lower() == "english" and not Path(path).is_file()
    return built_in or [word for line in _entries(path) for word in line.split()]


def _entries(path: str) -> Iterator[str]:
    from syntagma.formats.lines import read_lines

    return filter(None, map(str.strip, read_lines(path)))


_ABSENT: tuple[Any, ...] = (None, [], ())
_READERS: dict[str, Any] = {
    "ngrams": int,
    "chars": _chars,
    "weighting": str,
    "keep_case": bool,
    "signs": lambda choice: choice == "keep",
    "stop_words": _stop_words,
    "patterns": _patterns,
    "compounds": lambda path: list(_entries(path)),
    "entities": lambda path: load_for(path, "pipe", "a pipeline"),
    "word_lists": _word_lists,
    "min_count": int,
    "max_features": int,
    "scaling": str,
}
