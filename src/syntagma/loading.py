"""Open any kind of model."""

from importlib import import_module
from pathlib import Path
from typing import Any

from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike, name_of
from syntagma.core.modelfile import ModelFile

ENGLISH = Path(__file__).parent / "models" / "english.model"

# The class of each kind of model, imported only when a file of that kind is opened.
KINDS = {
    "pipeline": "syntagma.pipeline.model:Pipeline",
}


def load(path: PathLike | None = None, *, any_language: bool = False) -> Any:
    """Open a model file, or with no path (or `"english"`) the English pipeline inside the package.

    That pipeline raises `LanguageError` for text that is plainly not English, unless `any_language`.
    A file that is not a whole, sound model raises `ModelError`.
    """
    if path is None or (path == "english" and not Path(path).is_file()):
        english = load(ENGLISH)
        english.english_only = not any_language
        return english
    file, name = ModelFile.read(path), name_of(path)
    if file.kind not in KINDS:
        raise ModelError(name, f"this version knows no model of kind {file.kind!r}", "Upgrade syntagma")
    module, _, attribute = KINDS[file.kind].partition(":")
    model_class = getattr(import_module(module), attribute)
    if file.format != model_class.format:
        cause = f"the model has format {file.format}, and this version reads format {model_class.format}"
        raise ModelError(name, cause, "Upgrade syntagma")
    try:
        return model_class.from_file(file)
    except (ValueError, KeyError, TypeError, IndexError) as error:
        cause = f"the parts of this {file.kind} do not fit together ({error})"
        raise ModelError(name, cause, "Train it again") from error
