"""Keep a run from writing over what it reads. Every command checks this, so it imports nothing heavy."""

import os
from collections.abc import Iterable
from contextlib import suppress
from stat import S_ISREG

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of

Identity = tuple[int, int]  # a file's device and inode, which all its names share


def identity_of(path: PathLike | int) -> Identity | None:
    """Return which file a path or a descriptor leads to, if any."""
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116
        return status.st_dev, status.st_ino
    return None


def refuse_replacing(inputs: Iterable[PathLike], outputs: Iterable[PathLike]) -> None:
    """Stop if an output is one of the inputs. `-` is whatever file the shell has redirected."""
    written = {identity_of(1 if output == "-" else output): output for output in outputs}
    written.pop(None, None)
    for name in inputs if written else ():
        output = written.get(identity_of(path := 0 if name == "-" else name))
        if output is None or not S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            continue
        if output == "-":
            raise SyntagmaError(
                f"{name_of(name)}: the output is redirected into this input. Send it elsewhere."
            )
        raise SyntagmaError(f"{name_of(name)}: the output would replace an input. Write it somewhere else.")
