"""Normalise a text by substitutions, and find its tokens with a regular expression of Python's `re`."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from syntagma.course.tables import stated, table
from syntagma.course.tokens import counted, listing, spelt
from syntagma.formats.typed import LONGEST_TEXT, Key, Typed
from syntagma.text.patterns import BACKTRACKS, SECONDS, time_limit
from syntagma.working.model import Cell, Working
from syntagma.working.scripts import shortened

RULES = 50


def solve(file: Typed) -> Working:
    """Apply each pair of `replace` to the `text`, and then list the matches of `token`."""
    file.expect("text", optional=("replace", "token", "lowercase"))
    text, lowercase = file.text_of("text"), file.flag("lowercase", False)
    steps = [stated("Text", {"text": shortened(text, 2000)})]
    text, rules = text.lower() if lowercase else text, file.data.get("replace", [])
    if not isinstance(rules, list) or len(rules) > RULES or any(not _is_pair(rule) for rule in rules):
        mend = rf"Give up to {RULES} pairs, as in [['\d+', 'NUM'], ['colour', 'color']]"
        raise file.error(("replace",), "is not a list of patterns, each with its replacement", mend)
    rows: list[list[Cell]] = []
    for at, (pattern, replacement) in enumerate(rules):
        with _checked(file, "replace", at):
            text, times = re.subn(pattern, replacement, text)
        if len(text) > 10 * LONGEST_TEXT:
            raise file.error(("replace", at), f"makes the text {len(text):,} characters long", "Replace less")
        rows.append([_visible(pattern), _visible(replacement), times, shortened(text, 200)])
    if rows:
        note, columns = (
            "Each rule sees what the one before left.",
            ("pattern", "replacement", "matches", "text"),
        )
        steps.append(table("Substitutions", note, columns, rows, given=("replacement",)))
    pattern = file.string("token") if "token" in file.data else r"\S+"
    with _checked(file, "token"):
        tokens = [match[0] for match in re.finditer(pattern, text) if match[0]]
    steps.append(listing("Tokens", f"A token is a match of {pattern}", tokens))
    conventions = [
        "Matches are found from the left and never overlap. Of alternatives, the first that fits is taken.",
        "The text is lower-cased first." if lowercase else "Letter case is kept.",
    ]
    answer = f"{len(tokens):,} tokens: {shortened(spelt(tokens), 300)}"
    return Working(
        "Regular expressions", answer, len(tokens), counted(tokens), steps, conventions=conventions
    )


def _visible(text: str) -> str:
    """Quote a text that is empty, or has a space at an end."""
    return text if text and text == text.strip() else f'"{text}"'


def _is_pair(rule: object) -> bool:
    return (
        isinstance(rule, list)
        and [isinstance(item, str) and len(item) <= 1000 for item in rule] == [True] * 2
    )


@contextmanager
def _checked(file: Typed, *entry: Key) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning), time_limit() as allow:
            allow(SECONDS)
            yield
    except TimeoutError:
        raise file.error(entry, f"has not finished matching after {SECONDS:g} seconds", BACKTRACKS) from None
    except FutureWarning:
        mend = r"Python has no [:alpha:]; use \w, \d, \s or [a-z], and put \ before a plain [, &, -, ~ or |"
        raise file.error(
            entry, "has a set that Python would not read as it seems to be meant", mend
        ) from None
    except (re.error, IndexError, OverflowError, RecursionError) as error:
        mend = r"Write it between single quotes, as in '\w+', with \1 for a group"
        raise file.error(entry, f"is not a regular expression that can be used ({error})", mend) from None
