"""What is checked before any command starts its work. It goes by the metavars that `--help` shows."""

import os
import re
from collections.abc import Iterable, Iterator
from os.path import isdir, lexists  # unlike Path's methods, they take any text, however long
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import plain_name
from syntagma.core.progress import pulse
from syntagma.corpora.overwriting import refuse_replacing

_NOT_READ = (None, "COLUMN", "FOLDER")  # a choice, a column, and a folder of checkpoints
_FILE_OR_FOLDER = "PATH"


class Command(TyperCommand):
    """Stops at once if an input or Matplotlib is missing, or if an output cannot or must not be written."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Show an argument as FILE, and not as Typer's `FILE <list[str]>`."""
        for each in self.params:
            if each.param_type_name == "argument":
                vars(each)["display_type_rich"] = lambda ctx: None
        super().format_options(ctx, formatter)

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
            _check_input(file, ctx.command_path)
        shown = {each.name: each.metavar for each in self.params}
        values = {name: value for name, value in ctx.params.items() if shown[name] not in _NOT_READ}
        output, plot = values.pop("output", "-"), values.pop("plot", None)
        inputs = list(_names(values.values()))
        _check_output(output, "-o", inputs)
        if shown.get("output") != _FILE_OR_FOLDER:
            refuse_folder(output)
        try:
            if plot is not None:
                from syntagma.plots.canvas import format_of  # which names the extra if that is missing

                format_of(plot)
                _check_output(plot, "--plot", inputs)
                if Path(plot).resolve() == Path(output).resolve():
                    raise OptionError(f"{plot}: the plot would replace the output. Give them two names.")
            with pulse():
                return super().invoke(ctx)
        except OptionError as error:
            raise typer.BadParameter(str(error), ctx) from None
        except MemoryError:
            raise SyntagmaError("there is not enough memory. Give less input, or fewer --threads.") from None


def refuse_folder(output: str) -> None:
    """Stop if an output that is one file names a folder. Only a command with `-o PATH` need call this."""
    if output != "-" and Path(output).is_dir():
        raise SyntagmaError(f"{output}: this is a folder. Give -o the name of a file.")


def _check_input(file: str, command: str) -> None:
    if " " in file and not lexists(file) and not re.search(r"\.\w+$", file):
        mend = f"To give the text itself, pipe it in: echo TEXT | {command} ..."
        raise SyntagmaError(f"{file[:60]}: No such file or directory. {mend}")
    if file != "-":
        Path(file).lstat()  # a broken link is reported when its turn comes


def _check_output(output: str, flag: str, inputs: list[str]) -> None:
    path = Path("/dev/stdout" if output == "-" else output)
    if path != Path("/dev/stdout") and (path.is_file() or not path.exists()):
        if not (folder := path.resolve().parent).is_dir():
            raise SyntagmaError(f"{output}: there is no such folder to save it in. Make it first.")
        if not os.access(folder, os.W_OK):
            raise SyntagmaError(f"{output}: its folder cannot be written to. Give {flag} another.")
    if path.is_file():
        among_texts = any(_is_text_in(name, path.resolve()) for name in inputs)
        refuse_replacing([str(path.resolve())] if among_texts else inputs, [output])


def _is_text_in(folder: str, file: Path) -> bool:
    """Say whether an input is a folder of texts that has this file among them."""
    if not (isdir(folder) and file.is_relative_to(Path(folder).resolve())):  # noqa: PTH112
        return False
    from syntagma.formats.collections import TEXT_FILES

    return plain_name(file).suffix.lower() in (*TEXT_FILES, "")


def _names(values: Iterable[Any]) -> Iterator[str]:
    """Yield all that may name an input: standard input, each value, and the parts of `stop-file=FILE`."""
    yield "-"
    for value in values:
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str):
                listed = item.partition("=")[2]
                yield from (item, listed, *listed.split(","))
