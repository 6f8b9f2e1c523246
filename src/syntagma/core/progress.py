"""Progress, on standard error: the one bar for steps that can be counted, and a pulse for all other work."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from threading import Event, Thread
from typing import IO, TypeVar

T = TypeVar("T")

_LOG_PAUSE = 30  # seconds between the lines of `track` in a log; shorter work writes none

_tracked: list[str] = []  # the titles of the work that `track` is showing
_inputs: list[tuple[str, IO[bytes]]] = []  # those that are open, with their names


def track(steps: Sequence[T], title: str, show: bool, done: int = 0) -> Iterator[T]:
    """Yield the steps. If `show`, draw a bar on a terminal; in a log, write a line now and then.

    The first few may be `done` already, in a checkpoint.
    """
    if done:
        if show:
            print(f"{title}: {done / len(steps):.0%} is in a checkpoint", file=sys.stderr)
        steps, title = steps[done:], f"{title}, the rest"
    if not show or not len(steps):
        yield from steps
        return
    with _listed(_tracked, title):
        yield from (_with_bar if sys.stderr.isatty() else _with_lines)(steps, title)


def _with_bar(steps: Sequence[T], title: str) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track as bar

    console = Console(stderr=True)
    console.show_cursor = lambda show=True: False  # type: ignore[method-assign]  # a kill would leave it hidden
    return bar(steps, f"{title:<20}", console=console)


def _with_lines(steps: Sequence[T], title: str) -> Iterable[T]:
    start = shown = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if time.monotonic() - shown > _LOG_PAUSE or (done == len(steps) and shown > start):
            shown = time.monotonic()
            print(f"{title}: {done / len(steps):.0%} after {shown - start:.0f} s", file=sys.stderr)


def watched(name: str, file: IO[bytes]) -> AbstractContextManager[None]:
    """Let `pulse` say how much of this file has been read."""
    return _listed(_inputs, (name, file))


@contextmanager
def pulse(first: float = 5, longest: float = 60) -> Iterator[None]:
    """Say how far the block has come: on a terminal after `first` seconds, and in the end every `longest`.

    It keeps quiet while `track` speaks, and while the process only waits, as for a line to be typed.
    It writes whole lines, since results may be going to the same screen.
    """
    done, start = Event(), time.monotonic()

    def beat(pause: float) -> None:
        used = time.process_time()
        while not done.wait(pause):
            before, used = used, time.process_time()
            if used - before > pause / 200 and not _tracked:
                print(f"{_state()} after {time.monotonic() - start:.0f} s", file=sys.stderr)
                pause = min(2 * pause, longest)

    Thread(target=beat, args=(first if sys.stderr.isatty() else longest,), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _state() -> str:
    for name, file in _inputs[::-1]:
        with suppress(OSError, ValueError, ZeroDivisionError):  # a pipe, or a file that has just been closed
            place, size = os.lseek(file.fileno(), 0, os.SEEK_CUR), os.fstat(file.fileno()).st_size
            if place / size < 1:
                return f"{name}: {100 * place // size}% read"
    return "Still working"


@contextmanager
def _listed(items: list[T], item: T) -> Iterator[None]:
    items.append(item)
    try:
        yield
    finally:
        items.remove(item)
