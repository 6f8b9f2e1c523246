"""What is checked before any command starts its work."""

from os.path import isfile  # unlike Path.is_file, it takes any text, however long
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from syntagma.core.errors import SyntagmaError


class Command(TyperCommand):
    """A command that stops at once if an input file is missing, or if its output would replace an input."""

    def invoke(self, ctx: Any) -> Any:
        for file in ctx.params.get("files") or ():
            if file != "-":
                Path(file).stat()
        output = ctx.params.get("output", "-")
        others = (value for name, value in ctx.params.items() if name != "output")
        names = (name for value in others for name in (value if isinstance(value, list | tuple) else [value]))
        if output != "-" and isfile(output):  # noqa: PTH113
            for name in names:
                if isinstance(name, str) and isfile(name) and Path(name).samefile(output):  # noqa: PTH113
                    raise SyntagmaError(f"{output}: the output would replace an input. Give -o another name.")
        return super().invoke(ctx)
