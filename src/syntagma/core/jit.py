"""The one way to compile a kernel.

Numba's cache watches only the kernel's own file, so kernels that call each other, and the
constants that they read, must share a file. Arrays passed in should be writable, C-contiguous and
of the annotated type: anything else compiles a second version.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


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
