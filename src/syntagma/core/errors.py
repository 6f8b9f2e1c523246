"""Errors that a user can mend. Each says what is wrong, where, and what to do about it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class SyntagmaError(ValueError):
    """The input or the model is at fault. The command line prints it and exits with status 1."""


class FormatError(SyntagmaError):
    """A fault at one line of a file.

    >>> print(FormatError("train.conllu", 42, "the word has no form", "Write one in column 2"))
    train.conllu:42: the word has no form. Write one in column 2.
    """

    def __init__(self, path: object, line: int, cause: str, mend: str) -> None:
        super().__init__(path, line, cause, mend)
        self.path, self.line = str(path), line

    def __str__(self) -> str:
        return "{}:{}: {}. {}.".format(*self.args)


class ModelError(SyntagmaError):
    """A file that cannot be used as the model that was asked for."""

    def __init__(self, path: object, cause: str, mend: str) -> None:
        super().__init__(path, cause, mend)
        self.path = str(path)

    def __str__(self) -> str:
        return "{}: {}. {}.".format(*self.args)


class OptionError(SyntagmaError):
    """An option is at fault, whatever the input. The command line exits with status 2."""


class LanguageError(SyntagmaError):
    """The built-in English pipeline was given text in another language."""


def warn(message: str) -> None:
    """Say something that does not stop the work, through the logger `syntagma`."""
    import logging

    logging.getLogger("syntagma").warning(f"syntagma: {message}")


def several(items: Iterable[T], what: str) -> Iterable[T]:
    """Return the items, unless they are one string, whose letters would be taken for them."""
    if isinstance(items, str | bytes):
        raise SyntagmaError(f"this is one string, and a list of {what} is needed. Put it in a list.")
    return items


@contextmanager
def needs_extra(extra: str, job: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import requires

        # Naming the packages works however syntagma was installed: from a clone, a wheel or a git URL.
        listed = (each.partition(";") for each in requires("syntagma") or ())
        wanted = " ".join(f'"{package}"' for package, _, marker in listed if extra in marker)
        cause = f"{job} needs the extra `{extra}`, and {error.name} is not installed"
        raise SyntagmaError(f"{cause}. Run: pip install {wanted}") from error
