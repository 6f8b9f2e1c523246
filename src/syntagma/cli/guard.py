"""What is checked before any command starts its work."""

import os
import re
from collections.abc import Iterable, Iterator
from os.path import isdir, isfile  # unlike Path's methods, they take any text, however long
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import plain_name
from syntagma.core.progress import pulse


class Command(TyperCommand):
    """Stops at once if an input or Matplotlib is missing, or if an output cannot or must not be written."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option shown as `--unlabelled TEXT...` takes all values up to the next option, as of a glob."""
        several = [each for each in self.params if re.fullmatch(r"\w+\.\.\.", each.metavar or "")]
        flags = {flag for each in several for flag in each.opts if flag.startswith("-")}
        spelt_out: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-") and word != "-":
                flag = word if word in flags else None
            elif flag and spelt_out[-1] != flag:
                spelt_out.append(flag)
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)

    def invoke(self, ctx: Any) -> Any:
        for file in ctx.params.get("files") or ():
            if file != "-":
                Path(file).lstat()  # a broken link is reported when its turn comes
        no_inputs = {
            "method",
            "checkpoints",
            *(each.name for each in self.params if each.metavar == "COLUMN"),
        }
        others = {name: value for name, value in ctx.params.items() if name not in no_inputs}
        output, plot = others.pop("output", "-"), others.pop("plot", None)
        _check_output(output, "-o", others.values())
        if Path(output).is_dir() and _saves_one_model(ctx):
            raise SyntagmaError(f"{output}: this is a folder. Give -o the name of a file.")
        try:
            if plot is not None:
                from syntagma.plots.canvas import format_of  # which names the extra if that is missing

                format_of(plot)
                _check_output(plot, "--plot", others.values())
                if Path(plot).resolve() == Path(output).resolve():
                    raise OptionError(f"{plot}: the plot would replace the output. Give them two names.")
            with pulse():
                return super().invoke(ctx)
        except OptionError as error:
            raise typer.BadParameter(str(error), ctx) from None
        except MemoryError:
            raise SyntagmaError("there is not enough memory. Give less input, or fewer --threads.") from None


def _saves_one_model(ctx: Any) -> bool:
    fine_tunes = ctx.info_name == "lm" and ctx.params["start"]  # which makes a folder
    return (ctx.parent.info_name == "train" or ctx.info_name == "index") and not fine_tunes


def _check_output(output: str, flag: str, others: Iterable[Any]) -> None:
    path = Path("/dev/stdout" if output == "-" else output)
    if path != Path("/dev/stdout") and (path.is_file() or not path.exists()):
        if not (folder := path.resolve().parent).is_dir():
            raise SyntagmaError(f"{output}: there is no such folder to save it in. Make it first.")
        if not os.access(folder, os.W_OK):
            raise SyntagmaError(f"{output}: its folder cannot be written to. Give {flag} another.")
    for name in _names(others) if path.is_file() else ():
        if _reads(name, path.resolve()):
            if output == "-":
                raise SyntagmaError(f"{name}: the output is redirected into this input. Send it elsewhere.")
            raise SyntagmaError(f"{output}: the output would replace an input. Give {flag} another name.")


def _reads(name: str, file: Path) -> bool:
    """Say whether an input is this file, or a folder of texts that has it among them."""
    if isdir(name) and file.is_relative_to(Path(name).resolve()):  # noqa: PTH112
        from syntagma.formats.collections import TEXT_FILES

        return plain_name(file).suffix.lower() in (*TEXT_FILES, "")
    return isfile(name) and isfile(file) and file.samefile(name)  # noqa: PTH113


def _names(values: Iterable[Any]) -> Iterator[str]:
    """Yield all that may name an input: standard input, each value, and the parts of `stop-file=FILE`."""
    yield "/dev/stdin"
    for value in values:
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str):
                listed = item.partition("=")[2]
                yield from (item, listed, *listed.split(","))
