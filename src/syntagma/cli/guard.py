"""What is checked before any command starts its work."""

from os.path import isfile  # unlike Path.is_file, it takes any text, however long
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from syntagma.core.errors import OptionError, SyntagmaError


class Command(TyperCommand):
    """Stops at once if a file or folder is missing, or if the output would replace an input."""

    def invoke(self, ctx: Any) -> Any:
        for file in ctx.params.get("files") or ():
            if file != "-":
                Path(file).stat()
        output = ctx.params.get("output", "-")
        if not Path(output).parent.is_dir():
            raise SyntagmaError(f"{output}: there is no such folder to save it in. Make it first.")
        others = (value for name, value in ctx.params.items() if name != "output")
        names = (name for value in others for name in (value if isinstance(value, list | tuple) else [value]))
        if output != "-" and isfile(output):  # noqa: PTH113
            for name in names:
                if isinstance(name, str) and isfile(name) and Path(name).samefile(output):  # noqa: PTH113
                    raise SyntagmaError(f"{output}: the output would replace an input. Give -o another name.")
        try:
            return super().invoke(ctx)
        except OptionError as error:
            raise typer.BadParameter(str(error), ctx) from None
