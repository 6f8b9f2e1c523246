"""Open any kind of model."""

from importlib import import_module
from pathlib import Path
from typing import Any

from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike, name_of, plain_name
from syntagma.core.modelfile import ModelFile, is_model_file

ENGLISH = Path(__file__).parent / "models" / "english.model"

# The class of each kind of model, imported only when a file of that kind is opened.
KINDS = {
    "pipeline": "syntagma.pipeline.model:Pipeline",
    "crf": "syntagma.tagging.linear:CRF",
    "structured-perceptron": "syntagma.tagging.linear:Perceptron",
    "hmm": "syntagma.tagging.hmm:HMM",
}
TYPED_KINDS = ("hmm",)  # those that a TOML file may hold; their classes have `from_typed`


def load(path: PathLike | None = None, *, any_language: bool = False) -> Any:
    """Open a model file, or with no path (or `"english"`) the English pipeline inside the package.

    That pipeline raises `LanguageError` for text that is plainly not English, unless `any_language`.
    A `.toml` file holds typed tables. A file that is not a whole, sound model raises `ModelError`.
    """
    if path is None or (path == "english" and not Path(path).is_file()):
        english = load(ENGLISH)
        english.english_only = not any_language
        return english
    if plain_name(path).suffix.lower() == ".toml" and not is_model_file(path):
        return _load_typed(path)
    file, name = ModelFile.read(path), name_of(path)
    if file.kind not in KINDS:
        raise ModelError(name, f"this version knows no model of kind {file.kind!r}", "Upgrade syntagma")
    model_class = _class_of(file.kind)
    if file.format != model_class.format:
        cause = f"the model has format {file.format}, and this version reads format {model_class.format}"
        raise ModelError(name, cause, "Upgrade syntagma")
    try:
        return model_class.from_file(file)
    except (ValueError, KeyError, TypeError, IndexError) as error:
        cause = f"the parts of this {file.kind} do not fit together ({error})"
        raise ModelError(name, cause, "Train it again") from error


def _load_typed(path: PathLike) -> Any:
    from syntagma.formats.typed import Typed

    file = Typed.read(path)
    kind = str(file.data.get("kind", "")).lower()
    if kind not in TYPED_KINDS:
        cause = (
            f"there is no typed model of kind {kind!r}"
            if kind
            else "it does not say what kind of model it is"
        )
        raise ModelError(
            file.name, cause, f"Begin it with {' or '.join(f'kind = {k!r}' for k in TYPED_KINDS)}"
        )
    return _class_of(kind).from_typed(file)


def _class_of(kind: str) -> Any:
    module, _, attribute = KINDS[kind].partition(":")
    return getattr(import_module(module), attribute)
