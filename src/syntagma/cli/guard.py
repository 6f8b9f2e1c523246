"""What is checked before any command starts its work."""

from collections.abc import Iterable
from os.path import isfile  # unlike Path.is_file, it takes any text, however long
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from syntagma.core.errors import OptionError, SyntagmaError


class Command(TyperCommand):
    """Stops at once if a file, a folder or Matplotlib is missing, or if an output would replace an input."""

    def invoke(self, ctx: Any) -> Any:
        for file in ctx.params.get("files") or ():
            if file != "-":
                Path(file).stat()
        others = dict(ctx.params)
        output, plot = others.pop("output", "-"), others.pop("plot", None)
        _check_output(output, "-o", others.values())
        try:
            if plot is not None:
                from syntagma.plots.canvas import format_of  # which names the extra if that is missing

                format_of(plot)
                _check_output(plot, "--plot", others.values())
                if Path(plot).resolve() == Path(output).resolve():
                    raise OptionError(f"{plot}: the plot would replace the output. Give them two names.")
            return super().invoke(ctx)
        except OptionError as error:
            raise typer.BadParameter(str(error), ctx) from None


def _check_output(output: str, flag: str, others: Iterable[Any]) -> None:
    if not Path(output).parent.is_dir():
        raise SyntagmaError(f"{output}: there is no such folder to save it in. Make it first.")
    names = (name for value in others for name in (value if isinstance(value, list | tuple) else [value]))
    if output != "-" and isfile(output):  # noqa: PTH113
        for name in names:
            if isinstance(name, str) and isfile(name) and Path(name).samefile(output):  # noqa: PTH113
                raise SyntagmaError(f"{output}: the output would replace an input. Give {flag} another name.")
