"""What every model has: a kind, a file, a description, and a way into worker processes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self

from syntagma.core.arrays import Array
from syntagma.core.files import PathLike
from syntagma.core.modelfile import ModelFile


class Model(ABC):
    """A model is its settings and its arrays: `pack` gives them, and `unpack` takes them back."""

    kind: ClassVar[str]
    format: ClassVar[int] = 1  # raised when `unpack` can no longer read what an earlier `pack` gave
    provenance: Mapping[str, Any] = MappingProxyType({})  # how it was made: data, seed, scores

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return the settings, as JSON values, and the arrays."""

    @classmethod
    @abstractmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        """Rebuild the model. Kernels do not check indexes, so `require` that the arrays fit together."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return what `syntagma info` shows for this kind of model, as JSON values."""

    def info(self) -> dict[str, Any]:
        """Describe the model and how it was made."""
        return {"kind": self.kind, "format": self.format, **self.describe(), **self.provenance}

    def to_file(self) -> ModelFile:
        """Return all that `save` writes."""
        settings, arrays = self.pack()
        return ModelFile(self.kind, self.format, settings, dict(self.provenance), arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        """Rebuild a model of this kind; `syntagma.load` picks the class."""
        model = cls.unpack(file.settings, file.arrays)
        model.provenance = file.provenance
        return model

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `syntagma.load` opens."""
        self.to_file().write(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_file, (self.to_file(),)


def require(condition: object, what: str) -> None:
    """Check one fact about a model's arrays. `syntagma.load` reports a failure with the file's name."""
    if not condition:
        raise ValueError(f"expected {what}")


def within(numbers: Array, least: int, stop: int) -> bool:
    """Say whether these are whole numbers in `range(least, stop)`."""
    return numbers.dtype.kind in "iu" and not (
        numbers.size and (numbers.min() < least or numbers.max() >= stop)
    )


def are_offsets(offsets: Array, total: int) -> bool:
    """Say whether these part `total` values into groups."""
    return (
        within(offsets, 0, total + 1)
        and (offsets[0], offsets[-1]) == (0, total)
        and bool((offsets[:-1] <= offsets[1:]).all())
    )


def nest(**parts: Mapping[str, Array]) -> dict[str, Array]:
    """Gather the arrays of a model's parts under names such as `tokenizer.weights`."""
    return {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


def part_of(arrays: Mapping[str, Array], part: str) -> dict[str, Array]:
    """Return the arrays that `nest` gathered for one part."""
    start = f"{part}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
