"""The one progress bar. It writes to standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def track(steps: Sequence[T], title: str, show: bool) -> Iterator[T]:
    """Yield the steps. If `show`, draw a bar on a terminal; in a log, write a line now and then."""
    if show and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track as bar

        yield from bar(steps, f"{title:<20}", console=Console(stderr=True))
        return
    start = shown = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if show and (done == len(steps) or time.monotonic() - shown > 30):
            shown = time.monotonic()
            print(f"{title}: {done / len(steps):.0%} after {shown - start:.0f} s", file=sys.stderr)
