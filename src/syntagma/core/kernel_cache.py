"""Compiled kernels on disk. It differs from Numba's `cache=True` in three ways.

- Loading a kernel does not import the compiler, which would add a fifth to a short command's time.
- Code is stale when its file changes, or a whole number that it imports, or a file from which it imports
  kernels, intrinsics, named tuples or enums. A kernel may read no other constant of another file.
- Each version is one file, with no index, so processes that compile at once cannot get each other's code.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from syntagma.core.drafts import replacing


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's versions, in the folder that Numba chooses. A disk's fault only costs a compilation."""

    def __init__(self, function: Callable[..., Any], options: str) -> None:
        self.function, self.options = function, options
        self.stamp = _digest(numba.__version__, _source_digest(function.__module__)).encode()

    @cached_property
    def codec(self) -> Any:
        """Numba's way to store compiled code, or None if there is nowhere to write."""
        with suppress(RuntimeError):
            return caching.CompileResultCacheImpl(self.function)
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self.codec:
            with suppress(OSError), self._path(signature, context.codegen()).open("rb") as file:
                if file.read(len(self.stamp)) == self.stamp:
                    rtsys.initialize(context)
                    return self.codec.rebuild(context, pickle.load(file))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self.codec and self.codec.check_cachable(compiled):
            # The last part names the compiler's modules, for callees in object mode. We have none.
            *parts, _ = self.codec.reduce(compiled)
            with suppress(OSError), replacing(self._path(signature, compiled.codegen)) as file:
                file.write(self.stamp + serialize.dumps((*parts, ())))

    def _path(self, signature: Any, codegen: Any) -> Path:
        version = _digest(signature, self.options, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return Path(self.codec.locator.get_cache_path(), f"{self.codec.filename_base}.{version}.nbc")


@cache
def _source_digest(name: str) -> str:
    """This is taken as the module is imported, since an upgrade may replace its file later."""
    module = sys.modules[name]
    used = {each.__module__ for each in vars(module).values() if _is_compiled_in(each)} - {name}
    ours = sorted(other for other in used if other.partition(".")[0] == name.partition(".")[0])
    numbers = [pair for pair in vars(module).items() if isinstance(pair[1], int)]
    return _digest(Path(str(module.__file__)).read_bytes(), numbers, *map(_source_digest, ours))


def _is_compiled_in(value: object) -> bool:
    if isinstance(value, type):
        return issubclass(value, tuple | Enum)
    return type(value).__module__.startswith("numba.") and callable(value)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
