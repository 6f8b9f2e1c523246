"""Users' regular expressions, which may backtrack for ever.

>>> matches({"$N": compiled("$N", r"\\$\\d+")}, ["$5 or $10", "free"])
[[(0, 2, '$N'), (6, 9, '$N')], []]
"""

import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from syntagma.core.errors import OptionError, SyntagmaError

SECONDS = 5.0  # for a pattern and a text, and as much again for each million characters
BACKTRACKS = "It backtracks, so take out a repeat within a repeat, as in (a+)+, or write it (a++)+"


def compiled(term: str, pattern: str) -> re.Pattern[str]:
    """Compile the pattern of a term, or say what is wrong with it."""
    if not term.strip() or not term.isprintable():
        raise OptionError(f"the pattern {pattern!r} has no term to stand for it. Give one, such as $N.")
    try:
        return re.compile(pattern)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        cause = f"the pattern of {term!r} is not a regular expression ({error})"
        raise OptionError(f"{cause}. Write it as Python's `re` takes it.") from None


def matches(patterns: Mapping[str, re.Pattern[str]], texts: list[str]) -> list[list[tuple[int, int, str]]]:
    """List the start, the end and the term of each match in each text."""
    found: list[list[tuple[int, int, str]]] = [[] for _ in texts]
    with time_limit() as allow:
        for term, pattern in patterns.items():
            for text, spans in zip(texts, found, strict=True):
                try:
                    allow(SECONDS * (1 + len(text) / 1e6))
                    spans += [(*match.span(), term) for match in pattern.finditer(text)]
                except TimeoutError:
                    cause = f"the pattern of {term!r} has not finished with {text[:40]!r}"
                    raise SyntagmaError(f"{cause} after {SECONDS:g} seconds. {BACKTRACKS}.") from None
    return found


@contextmanager
def time_limit() -> Iterator[Callable[[float], object]]:
    """Give a function that allows so many more seconds of work, after which `TimeoutError` is raised.

    Only a signal stops `re`, so there is no limit on Windows or off the main thread.
    """

    def expire(*_: object) -> None:
        raise TimeoutError

    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield lambda seconds: None
        return
    handler = signal.signal(signal.SIGVTALRM, expire)
    try:
        yield lambda seconds: signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
