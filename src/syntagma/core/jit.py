"""The one way to compile a kernel.

Numba's cache watches only the kernel's own file, so kernels that call each other, and the
constants that they read, must share a file. Arrays passed in should be writable, C-contiguous and
of the annotated type: anything else compiles a second version.
"""

import logging
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel of ours is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""  # users' own kernels come here too
        if not self.given and module.startswith("syntagma."):
            self.given = True
            message = "syntagma: compiling for this machine, which takes some seconds and is done once."
            logging.getLogger("syntagma").warning(message)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())

# Numba imports all of scipy.linalg, a quarter of a command's start, to choose how to compile `np.convolve`.
# No kernel of ours calls that. A user's might, so only the command line is spared it.
_BLAS = "scipy.linalg.cython_blas"
if "syntagma.cli" in sys.modules and _BLAS not in sys.modules:
    sys.modules[_BLAS] = cast(Any, None)
    import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # there is nowhere to write the cache
        return cast(F, njit(**options)(function))


def kernel(function: F) -> F:
    """Compile on first call, cached on disk and free of the GIL. Division by zero gives inf or NaN."""
    return _compile(function)


def vector_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, and so use SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inline(function: F) -> F:
    """A helper that is pasted into the kernels of its file."""
    return _compile(function, inline="always")
