"""Open any kind of model."""

import re
from functools import cache
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from weakref import WeakSet

from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike, held, name_of, plain_name, read_chunks, reading
from syntagma.core.modelfile import ModelFile

ENGLISH = Path(__file__).parent / "models" / "english.model"
_built_in: WeakSet[Any] = WeakSet()  # the pipelines that were opened from it

# The class of each kind of model, imported only when a file of that kind is opened.
KINDS = {
    "pipeline": "syntagma.pipeline.model:Pipeline",
    "crf": "syntagma.tagging.linear:CRF",
    "structured-perceptron": "syntagma.tagging.linear:Perceptron",
    "hmm": "syntagma.tagging.hmm:HMM",
    "parser": "syntagma.parsing.model:Parser",
    "grammar": "syntagma.grammar.model:Grammar",
    "ngram": "syntagma.lm.model:NgramModel",
    "mixture": "syntagma.lm.mixture:Mixture",
    "naive-bayes": "syntagma.classify.naive_bayes:NaiveBayes",
    "logistic": "syntagma.classify.linear:LogisticRegression",
    "perceptron": "syntagma.classify.perceptron:PerceptronClassifier",
    "voted-perceptron": "syntagma.classify.perceptron:VotedPerceptron",
    "kernel-svm": "syntagma.classify.kernel_svm:KernelSVM",
    "svm": "syntagma.classify.svm:SVM",
    "knn": "syntagma.classify.neighbours:NearestNeighbours",
    "tree": "syntagma.classify.tree:DecisionTree",
    "gaussian": "syntagma.classify.gaussian:GaussianClassifier",
    "network": "syntagma.classify.network:NetworkClassifier",
    "regressor": "syntagma.classify.regressor:Regressor",
    "index": "syntagma.search.index:Index",
    "vectors": "syntagma.vectors.model:Vectors",
    "recommender": "syntagma.unsupervised.recommender:Recommender",
}
TYPED_KINDS = ("hmm", "naive-bayes")  # those that a TOML file may hold; their classes have `from_typed`
# The kind that each of other tools' formats holds; their classes have `read`.
FOREIGN = {".arpa": "ngram", ".lm": "ngram", ".vec": "vectors", ".bin": "vectors"}
FOREIGN |= {".cfg": "grammar", ".pcfg": "grammar", ".fcfg": "grammar"}
# How those formats begin, for files with a name such as model.txt.
_OPENINGS = {
    "ngram": r"(?s).*\\data\\",
    "vectors": r"\d+ \d+\s*\n\S+[ \t]-?\d|\S+([ \t]-?\d+\.\d+([eE]-?\d+)?){2}",  # word2vec's, or GloVe's
    "grammar": r"(?ms).*?^[ \t]*[^\s#]{1,200}?[ \t]*(-+>|[–—=]>|::=|[→⟶⇒])",
}
_TYPED = r"""(?im)^[ \t]*kind[ \t]*=[ \t]*["']"""


def load(path: PathLike | None = None, *, any_language: bool = False) -> Any:
    """Open a model file, or with no path (or `"english"`) the English pipeline inside the package.

    That pipeline raises `LanguageError` for text that is plainly not English, unless `any_language`.
    Typed tables (`.toml`), grammars, ARPA, word2vec's formats and Hugging Face's causal models open too.
    A file that is not a whole, sound model raises `ModelError`.
    """
    if path is None or (path == "english" and not Path(path).is_file()):
        return _english(any_language)
    if _is_on_hub(path) or Path(path, "config.json").is_file():
        return resolve_name("syntagma.generation.causal:CausalModel").load(path)
    path = held(path)
    with reading(path) as file:
        start = file.read(1 << 16)
    if start[6:10] == b'\0\0{"':  # whatever its name, a saved model begins with a length and then JSON
        return _load_saved(path)
    if start.startswith(b"mmap lm "):
        cause = "this is a KenLM binary, which only KenLM reads"
        raise ModelError(name_of(path), cause, "Give the ARPA file that it was built from")
    suffix = plain_name(path).suffix.lower()
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, which is refused unless it was named
        next(read_chunks(path), "")
    text = start.decode(path.encoding, errors="replace").removeprefix("\ufeff")
    if suffix == ".toml" or re.search(_TYPED, text):
        return _load_typed(path)
    kinds = (kind for kind, opening in _OPENINGS.items() if re.match(opening, text))
    kind = FOREIGN.get(suffix) or next(kinds, None)
    return _class_of(kind).read(path) if kind else _load_saved(path)


def _english(any_language: bool) -> Any:
    english = load(ENGLISH)
    english.english_only = not any_language
    _built_in.add(english)
    ForkingPickler.register(type(english), _sent)
    return english


def _sent(pipeline: Any) -> Any:
    """`multiprocessing` pickles a task's function with each task, so the built-in model goes by name."""
    return (_kept, (not pipeline.english_only,)) if pipeline in _built_in else pipeline.__reduce__()


@cache
def _kept(any_language: bool) -> Any:
    return _english(any_language)


def _is_on_hub(path: PathLike) -> bool:
    """A name such as `distilbert/distilgpt2`. One with a suffix, or in a local folder, is a path."""
    named = isinstance(path, str) and re.fullmatch(r"(\w[\w-]*)/\w[\w-]*(\.\d[\w-]*)*", path)
    return bool(named and not Path(named[1]).exists())


def _load_saved(path: PathLike) -> Any:
    return model_of(ModelFile.read(path), name_of(path))


def model_of(file: ModelFile, name: str) -> Any:
    """Rebuild the model that a file holds; errors call it `name`."""
    if file.kind not in KINDS:
        raise ModelError(name, f"this version knows no model of kind {file.kind!r}", "Upgrade syntagma")
    model_class = _class_of(file.kind)
    if file.format != model_class.format:
        cause = f"the model has format {file.format}, and this version reads format {model_class.format}"
        raise ModelError(name, cause, "Upgrade syntagma")
    try:
        return model_class.from_file(file)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"the parts of this {file.kind} do not fit together ({error})"
        raise ModelError(name, cause, "Train it again") from error


def _load_typed(path: PathLike) -> Any:
    from syntagma.formats.typed import Typed

    file = Typed.read(path)
    if (kind := file.kind) not in TYPED_KINDS:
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
    return resolve_name(KINDS[kind])
