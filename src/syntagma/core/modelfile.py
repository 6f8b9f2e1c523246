"""The one model file: safetensors, with a JSON description under the metadata key `syntagma`.

The description holds `kind`, `format`, `settings`, `provenance` and `crc32`. The checksum covers
the rest of the description and each array's name, type, shape and bytes. Nothing in the file is code.
"""

import json
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from zlib_ng.zlib_ng import crc32

from syntagma.core.arrays import Array
from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike, is_compressed, name_of, reading, writing

_DTYPES = {"BOOL": "?"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8)
}
_NAMES = {np.dtype(code): name for name, code in _DTYPES.items() if name != "F8"}
_SLICE = 1 << 22

Stamp = tuple[int, ...] | None


@dataclass(frozen=True)
class ModelFile:
    """What a model file holds. Settings and provenance are JSON values."""

    kind: str
    format: int
    settings: dict[str, Any]
    provenance: dict[str, Any]
    arrays: dict[str, Array]
    read_from: dict[Path, Stamp] = field(default_factory=dict, compare=False)  # never written

    def to_bytes(self) -> bytes:
        """Return the file's bytes; the same model always gives the same bytes."""
        return b"".join(self.pieces())

    def write(self, path: PathLike) -> None:
        """Write the file whole, or leave an earlier one as it was."""
        with writing(path) as file:
            for piece in self.pieces():
                file.write(piece)

    def pieces(self) -> Iterator[bytes | memoryview]:
        """Yield the file in pieces, since the safetensors library would hold all of it in memory."""
        # With the widest first, every array is aligned.
        order = sorted(self.arrays, key=lambda name: (-self.arrays[name].itemsize, name))
        arrays = {name: np.ascontiguousarray(self.arrays[name]) for name in order}
        described = {key: getattr(self, key) for key in ("kind", "format", "settings", "provenance")}
        described = json.loads(json.dumps(described))  # as a reader will see it
        described["crc32"] = _checksum(described, arrays)
        header: dict[str, Any] = {"__metadata__": {"syntagma": json.dumps(described, sort_keys=True)}}
        end = 0
        for name, array in arrays.items():
            start, end = end, end + array.nbytes
            header[name] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": (start, end)}
        head = json.dumps(header, separators=(",", ":")).encode()
        head += b" " * (-(8 + len(head)) % 64)  # the arrays begin on a cache line
        yield len(head).to_bytes(8, "little") + head
        for array in arrays.values():
            yield from _slices(array)

    @staticmethod
    def read(path: PathLike) -> "ModelFile":
        """Map a file and check it. Its arrays are copied only if written to."""
        data: Array
        read_from = {Path(path).resolve(): stamp_of(path)}
        if Path(path).is_file() and Path(path).stat().st_size and not is_compressed(path):
            data = np.asarray(np.memmap(Path(path), np.uint8, mode="c"))
        else:
            with reading(path) as file:
                data = np.frombuffer(bytearray(file.read()), np.uint8)
        size = int.from_bytes(data[:8].tobytes(), "little")
        head = data[8 : 8 + min(size, len(data))].tobytes() if data[8:10].tobytes() == b'{"' else b""
        if b'"syntagma"' not in head:
            cause = "this is not a syntagma model" if len(data) else "the file is empty, so it is not a model"
            raise ModelError(name_of(path), cause, "Give a file that `syntagma train` or `save` wrote")
        try:
            return replace(_parse(json.loads(head), data[8 + size :]), read_from=read_from)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = "the model is cut short or damaged"
            raise ModelError(name_of(path), cause, "Copy it again, or train it again") from error


def stamp_of(path: PathLike) -> Stamp:
    """Return what changes whenever this file is replaced, or None if there is no such file."""
    status = Path(path).stat() if Path(path).is_file() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _parse(header: dict[str, Any], body: Array) -> ModelFile:
    described = json.loads(header.pop("__metadata__")["syntagma"])
    arrays = {
        name: body[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in header.items()
    }
    if described.pop("crc32") != _checksum(described, arrays):
        raise ValueError("the checksum does not match")
    return ModelFile(**described, arrays=arrays)


def _checksum(described: dict[str, Any], arrays: dict[str, Array]) -> int:
    crc = crc32(json.dumps(described, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        crc = crc32(f"{name} {array.dtype.str} {array.shape}".encode(), crc)
        for piece in _slices(array):
            crc = crc32(piece, crc)
    return crc


def _slices(array: Array) -> Iterator[memoryview]:
    """Yield an array's bytes. One that was spilled to a shared mapping does not stay in memory."""
    flat, owner = array.reshape(-1).view(np.uint8), array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    spilled = isinstance(owner, np.memmap) and owner.mode == "r+" and hasattr(mmap, "MADV_DONTNEED")
    for start in range(0, len(flat), _SLICE):
        yield flat[start : start + _SLICE].data
        if spilled and isinstance(owner.base, mmap.mmap):
            owner.base.madvise(mmap.MADV_DONTNEED)
