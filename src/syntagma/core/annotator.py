"""What a family of models may ask of a pipeline, which is handed to it from above."""

from collections.abc import Iterable, Iterator
from pkgutil import resolve_name
from typing import Any, Protocol

from syntagma.core.arrays import Array
from syntagma.core.document import Document
from syntagma.core.model import nest, part_of
from syntagma.core.modelfile import ModelFile


class Annotator(Protocol):
    """Finds words, and their lemmas, tags and entities."""

    def pipe(self, texts: Iterable[str], *, threads: int | None = None) -> Iterator[Document]:
        """Yield a document for each text, in order."""

    def tokenize(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each line."""

    def to_file(self) -> ModelFile:
        """Return the annotator as a file, so that a model which depends on it can keep it."""


def pack_annotator(annotator: Annotator | None) -> tuple[dict[str, Any] | None, dict[str, Array]]:
    """Return settings and arrays for the file of a model that was made with this annotator.

    The model keeps a whole copy, so that its terms stay the same when the built-in pipeline changes.
    """
    if annotator is None:
        return None, {}
    file = annotator.to_file()
    return {"kind": file.kind, "format": file.format, "settings": file.settings}, nest(annotator=file.arrays)


def unpack_annotator(settings: dict[str, Any] | None, arrays: dict[str, Array]) -> Annotator | None:
    """Undo `pack_annotator`, given all the arrays of the model."""
    if settings is None:
        return None
    file = ModelFile(**settings, provenance={}, arrays=part_of(arrays, "annotator"))
    annotator: Annotator = resolve_name("syntagma.loading:model_of")(file, "its pipeline")
    return annotator
