"""The one way to compile a kernel.

Numba's cache watches only the kernel's own file, so kernels that call each other, and the
constants that they read, must share a file. Arrays passed in should be writable, C-contiguous and
of the annotated type: anything else compiles a second version. Only a function whose values saved
models fix, such as `text.features.form_of`, may be called from another file's kernels.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, event

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel of ours is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        compiled = compilation.data["dispatcher"]
        module = compiled.py_func.__module__ or ""  # users' own kernels come here too
        if not self.given and module.startswith("syntagma."):
            self.given = True
            message = "syntagma: compiling for this machine, which takes some seconds"
            once = isinstance(compiled._cache, _Cache)
            message += (
                " and is done once." if once else ". To do it only once, name a folder in NUMBA_CACHE_DIR."
            )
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


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """What `cache=True` gives, but a full disk does not stop the kernel from running."""

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            with suppress(OSError):
                self.flush()  # the index is written first, and may now name an older version's code


def _compile(function: F, **options: Any) -> F:
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # there is nowhere to write the cache
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, cached on disk and free of the GIL. Division by zero gives inf or NaN."""
    return _compile(function)


def vector_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, and so use SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inline(function: F) -> F:
    """A helper that is pasted into the kernels of its file."""
    return _compile(function, inline="always")
