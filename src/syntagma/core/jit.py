"""The one way to compile a kernel.

A kernel may call those of other files; `kernel_cache` says which constants it may read. Arrays passed
in should be writable, C-contiguous and of the annotated type: anything else compiles a second version.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, typeof
from numba.core import event

from syntagma.core.errors import warn
from syntagma.core.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel of ours is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        compiled = compilation.data["dispatcher"]
        module = compiled.py_func.__module__ or ""  # users' own kernels come here too
        if not self.given and module.startswith("syntagma."):
            self.given = True
            message = "compiling for this machine, which takes some seconds"
            if getattr(compiled._cache, "codec", None):
                message += " the first time that each kind of work is done."
            else:
                message += ". To do it only once, name a folder in NUMBA_CACHE_DIR."
            warn(message)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = njit(**options)(function)
    compiled._cache = KernelCache(function, json.dumps(options, default=sorted))
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, cached on disk and free of the GIL. Division by zero gives inf or NaN."""
    return _compile(function)


def vector_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, and so use SIMD. Infinities and NaN keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def plain_kernel(function: F) -> F:
    """A kernel that makes and returns no array, and so counts no references to those that it is given.

    Elsewhere each call of a helper that takes an array may cost two atomic instructions. It may call only
    inline helpers and other plain kernels, since Numba would compile any other in the same way.
    """
    return _compile(function, _nrt=False)


def inline(function: F) -> F:
    """A helper that is pasted into the kernels that call it."""
    return _compile(function, inline="always")


def direct(compiled: F, *like: object) -> F:
    """Return a kernel's version for arguments of these types, for calls that take about a microsecond.

    Choosing the version is most of the cost of a call: 0.1 µs an array, and 1.5 µs a `str`. Here nothing
    checks an array's type, so give only arrays that the caller made. The result cannot be pickled.
    """
    return cast(F, cast(Any, compiled).compile(tuple(map(typeof, like))))
