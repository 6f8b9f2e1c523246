"""Fast statistical NLP for ordinary CPUs, that shows its work.

Public names are imported when first used, so that `import syntagma` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Document": "core.document",
    "FormatError": "core.errors",
    "ModelError": "core.errors",
    "SyntagmaError": "core.errors",
    "load": "loading",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from syntagma.core.document import Document as Document
    from syntagma.core.errors import FormatError as FormatError
    from syntagma.core.errors import ModelError as ModelError
    from syntagma.core.errors import SyntagmaError as SyntagmaError
    from syntagma.loading import load as load


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'syntagma' has no attribute {name!r}")
    return getattr(import_module(f"syntagma.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
