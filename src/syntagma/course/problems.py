"""Solve a problem that a person typed."""

from pkgutil import iter_modules, resolve_name

from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike
from syntagma.course import kinds
from syntagma.formats.typed import Typed
from syntagma.working.model import Working


def problem_kinds() -> list[str]:
    """Return the kinds of problem."""
    return [module.name.replace("_", "-") for module in iter_modules(kinds.__path__)]


def solve(path: PathLike) -> Working:
    """Solve the problem in a TOML file, whose `kind` names the calculation."""
    file = Typed.read(path)
    if (kind := file.kind) not in problem_kinds():
        mend = f"Set kind to one of: {', '.join(problem_kinds())}"
        if not kind:
            raise ModelError(file.name, "it does not say what kind of problem it is", mend)
        raise file.error(("kind",), f"is {kind[:40]!r}, and there is no problem of that kind", mend)
    working: Working = resolve_name(f"{kinds.__name__}.{kind.replace('-', '_')}:solve")(file)
    return working
