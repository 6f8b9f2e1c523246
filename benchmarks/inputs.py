"""The public data sets, and files that are made from them once for all the races."""

import lzma
import multiprocessing
import os
import sys
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory

FORK = multiprocessing.get_context("fork")
UNSEEN = "blog_18f sgd squality_stories state_union topical_chat"  # by the English model

_temporary = TemporaryDirectory(prefix="benchmarks")
_MADE = Path(os.environ.get("BENCHMARKS_FOLDER", _temporary.name))


def data(name):
    """Return the path of a data set, whether or not it is compressed."""
    if "SYNTAGMA_DATA" not in os.environ:
        sys.exit("Set SYNTAGMA_DATA to the folder of data sets; docs/performance.md lists them.")
    path = Path(os.environ["SYNTAGMA_DATA"], name)
    return path if path.exists() else path.with_name(f"{path.name}.xz")


def text_of(name):
    """Return the text of a data set."""
    path = data(name)
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).decode()


def paragraphs(names=None):
    """Return the paragraphs of these files in `text/`, or of all, which have 4.4 million words."""
    names = names.split() if names else sorted(path.name.partition(".")[0] for path in data("text").iterdir())
    return [line for name in names for line in text_of(f"text/{name}.txt").split("\n")[:-1]]


def lines_of(path):
    return path.read_text("utf-8").split("\n")[:-1]


def write_lines(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def scratch(name):
    """Return a path that is this process's own, for an output."""
    folder = Path(_temporary.name, str(os.getpid()))
    folder.mkdir(exist_ok=True)
    return folder / name


def made(suffix):
    """Turn `make(path, *arguments)` into a function of the arguments that returns the path.

    The file or folder is made on first use, by another process, so that no race counts the memory.
    `suffix` may name arguments, as in ".{0}".
    """

    def decorate(make):
        @wraps(make)
        def path_of(*arguments):
            words = make.__module__.rpartition(".")[2], make.__name__, *arguments
            path = _MADE / ("-".join(map(str, words)).replace("/", "_") + suffix.format(*arguments))
            if not path.exists():
                with TemporaryDirectory(dir=_MADE) as drafts:
                    maker = FORK.Process(target=make, args=(Path(drafts, path.name), *arguments))
                    maker.start()
                    maker.join()
                    if maker.exitcode:
                        raise RuntimeError(f"{path.name} could not be made")
                    Path(drafts, path.name).rename(path)
            return path

        return path_of

    return decorate


@made("")
def unpacked(path, name):
    """A data set as a plain file, for peers that read no other, and so that no race times xz."""
    path.write_bytes(text_of(name).encode())
