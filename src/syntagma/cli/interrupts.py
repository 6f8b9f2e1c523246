"""Ctrl-C and SIGTERM end a command within about a second, and quietly."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

GRACE = 1.0  # seconds in which to tidy up
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def interruptible() -> Iterator[None]:
    """On either signal, unwind the block and exit with 128 plus its number.

    Python acts on a signal only between two of its own steps, and a kernel or a solver may run for minutes.
    So a thread hears of the signal too, and ends the process if it is still there after the grace.
    """
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        sys.unraisablehook = lambda _: None  # the compiler's callbacks would print the exception
        sys.exit(128 + number)

    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach(), warn_on_full_buffer=False)
    Thread(target=_enforce, args=[listener], daemon=True).start()
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is for a script's background job
            signal.signal(number, stop)
    try:
        yield
    finally:
        if received:  # on its way, a library may have turned the exception into another
            sys.exit(128 + received[0])


def _enforce(listener: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in _SIGNALS:
        pass
    time.sleep(GRACE)
    os._exit(128 + number)
