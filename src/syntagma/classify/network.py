"""Classifiers that are networks. Training needs PyTorch; using one needs only ONNX Runtime."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol, Self

import numpy as np

from syntagma.classify import network_working
from syntagma.classify.architecture import Architecture
from syntagma.classify.classifier import Classifier
from syntagma.core.arrays import Array, Floats, Ints, lengths_of, offsets_of, ranges
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError, SyntagmaError, needs_extra
from syntagma.core.files import PathLike
from syntagma.core.model import nest, part_of, require
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.neural.layout import batches_of_one_length
from syntagma.neural.runner import Graph
from syntagma.text.featuriser import Featuriser
from syntagma.text.rows import Rows
from syntagma.text.terms import Terms
from syntagma.working.model import Working

LONGEST = 2000  # words of a text that are read; saved models depend on it
MOST_PRETRAINED = 100_000  # words whose vectors are kept though they are not in the training texts
_WORDS = 4096  # in one run of the graph
_READING = ("keep_case", "signs", "stop_words", "patterns", "compounds", "entities")
_SIZES: dict[str, dict[str, Any]] = {
    "ffnn": {"hidden": 256},
    "cnn": {"windows": (1, 2, 3), "filters": 100},
    "rnn": {"hidden": 96},
    "cnn-rnn": {"windows": (1, 3), "filters": 64, "hidden": 96},
}


class WordVectors(Protocol):
    """Pretrained vectors, commonest word first, such as a `syntagma.Vectors`."""

    @property
    def words(self) -> Sequence[str]: ...
    @property
    def matrix(self) -> Floats: ...


class NetworkClassifier(Classifier):
    """A feed-forward network, a CNN, an LSTM, or a CNN under an LSTM, over a vector for each word.

    Row 0 of `table` is zeros: it pads short texts and stands for unknown words.
    """

    kind = "network"
    most_folds = 1

    def __init__(
        self,
        labels: list[str],
        shape: Architecture,
        reader: Featuriser,
        vocabulary: Vocabulary,
        table: Array,
        graph: Graph,
    ) -> None:
        self.labels, self.shape, self.featuriser = labels, shape, reader
        self.vocabulary, self.table, self.graph = vocabulary, table, graph

    @classmethod
    def fit(
        cls,
        rows: Rows,
        targets: Ints,
        labels: list[str],
        *,
        seed: int,
        threads: int | None,
        architecture: str = "cnn",
        features: Mapping[str, Any] | None = None,
        vectors: WordVectors | None = None,
        freeze: bool = False,
        dimensions: int | None = None,
        windows: Sequence[int] | None = None,
        filters: int | None = None,
        hidden: int | None = None,
        epochs: int | None = None,
        dropout: float = 0.3,
        checkpoints: PathLike | None = None,
        progress: bool = False,
    ) -> Self:
        """Words start from `vectors`, which `freeze` keeps as they are, or else from random `dimensions`.

        A CNN has so many `filters` for each of its `windows`. `hidden` is the width of the feed-forward
        layer, or of each direction of the LSTM. Long training keeps its state in the folder `checkpoints`.
        """
        own = None if vectors is None else vectors.matrix.shape[1]
        unread = [name for name in features or {} if name not in _READING]
        faults = {
            "a network reads only text. Leave out the numbers, or use another method": rows.names,
            f"a network has no use for {', '.join(unread)}. Leave that out": unread,
            "there are no vectors to freeze. Give pretrained ones": freeze and vectors is None,
            f"the vectors have {own} dimensions, not {dimensions}. Leave the number out": own
            and dimensions not in (None, own),
            f"dropout is {dropout}. Give a share from 0 to under 1": not 0 <= dropout < 1,
            f"epochs is {epochs}. Give 1 or more": epochs is not None and epochs < 1,
        }
        for message in filter(faults.get, faults):
            raise OptionError(f"{message}.")
        sizes = {"windows": windows and tuple(windows), "filters": filters, "hidden": hidden}
        shape = _shape(architecture, own or (100 if dimensions is None else dimensions), len(labels), sizes)
        with needs_extra("train", "training a network"):
            import onnxscript  # noqa: F401  (export needs it, and that is the last step)

            from syntagma.classify.fit_network import fit_network
            from syntagma.neural.optimiser import session

        reader = Featuriser(**{"signs": True, **(features or {})})
        terms = _cut(reader.terms(rows.texts))
        met = [terms.types[at] for at in np.unique(terms.ids).tolist()]
        vocabulary, table = _first_vectors(met, reader, vectors, freeze, shape.dimensions, seed)
        words = (vocabulary.find(Strings.of(terms.types).hashes()) + 1)[terms.ids]
        if not words.any():
            raise SyntagmaError(
                "no word of the texts has a vector. Give texts, and vectors of their language."
            )
        options: dict[str, Any] = {"freeze": freeze, "epochs": epochs, "dropout": dropout}
        options |= {"seed": seed, "checkpoints": Checkpoints(checkpoints), "progress": progress}
        with session(seed, threads):
            graph = fit_network(shape, table, words, terms.offsets, targets, **options)
        model = cls(labels, shape, reader, vocabulary, table.astype(np.float16), graph)
        model.provenance = {
            "vectors": "frozen" if freeze else "learned" if vectors is None else "pretrained, then tuned"
        }
        return model

    def read(self, rows: Rows) -> tuple[Terms, Floats]:
        """Return the texts as the network sees them, and each type's vector. The last type is padding.

        A text with no known word is read as an empty one.
        """
        terms = _cut(self.featuriser.terms(rows.texts))
        places = np.append(self.vocabulary.find(Strings.of(terms.types).hashes()) + 1, 0)
        starts = terms.offsets[:-1]
        lengths = lengths_of(terms.offsets) * (
            lengths_of(offsets_of(places[terms.ids] > 0)[terms.offsets]) > 0
        )
        offsets = offsets_of(np.maximum(lengths, self.shape.shortest))
        ids = np.full(offsets[-1], len(terms.types), np.int32)
        ids[ranges(offsets[:-1], offsets[:-1] + lengths)] = terms.ids[ranges(starts, starts + lengths)]
        return Terms([*terms.types, ""], ids, offsets), self.table[places].astype(np.float32)

    def run(self, vectors: Floats, words: Array) -> Floats:
        """Score texts of one length, given as (texts, words) rows of `vectors`."""
        step = max(_WORDS // words.shape[1], 1)
        return np.concatenate(
            [self.graph(vectors.take(words[at : at + step], axis=0))[0] for at in range(0, len(words), step)]
        )

    def scores(self, rows: Rows) -> Array:
        terms, vectors = self.read(rows)
        scores = np.empty((len(rows), len(self.labels)), np.float32)
        for places in batches_of_one_length(terms.offsets, _WORDS):  # so no text is padded for another's sake
            scores[terms.offsets.searchsorted(places[:, 0])] = self.run(vectors, terms.ids[places])
        return scores

    def telling(self, rows: Rows, chosen: Ints, n: int = 3) -> list[list[str]]:
        return network_working.telling(self, rows, chosen, n)

    def _explain(self, row: Rows) -> Working:
        return network_working.explain(self, row, LONGEST)

    def describe(self) -> dict[str, Any]:
        words, width = len(self.vocabulary), self.shape.dimensions
        layers = {"embeddings": {"input": "n", "output": f"n×{width}", "parameters": words * width}}
        for name, *values in self.shape.layers():
            layers[name] = dict(zip(("input", "output", "parameters"), values, strict=True))
        return super().describe() | {
            "method": self.shape.method,
            "words": words,
            "padded_to": self.shape.shortest,
            "parameters": words * width + sum(layer.parameters for layer in self.shape.layers()),
            "layers": layers,
        }

    def _pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        reader, parts = self.featuriser.pack()
        arrays = {"keys": self.vocabulary.keys, "table": self.table, "graph": self.graph.data}
        return {"shape": asdict(self.shape), "reader": reader}, arrays | nest(reader=parts)

    @classmethod
    def _unpack(cls, labels: list[str], settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        shape = Architecture(**settings["shape"] | {"windows": tuple(settings["shape"]["windows"])})
        keys, table, graph = arrays["keys"], arrays["table"], Graph(arrays["graph"])
        require(keys.dtype == np.uint64 and keys.ndim == 1, "a hash for each word")
        require(table.shape == (len(keys) + 1, shape.dimensions), "a vector for each word")
        require(graph.widths == [len(labels)], "a score for each label")
        reader = Featuriser.unpack(settings["reader"], part_of(arrays, "reader"))
        return cls(labels, shape, reader, Vocabulary(keys), table, graph)


def _shape(method: str, dimensions: int, labels: int, sizes: dict[str, Any]) -> Architecture:
    if method not in _SIZES:
        raise OptionError(f"there is no network {method!r}. Choose one of: {', '.join(_SIZES)}.")
    given = {name: size for name, size in sizes.items() if size is not None}
    if unused := sorted(set(given) - set(_SIZES[method])):
        raise OptionError(f"the method {method} has no {' or '.join(unused)}. Leave that out.")
    return Architecture(method, dimensions, labels if labels > 2 else 1, **_SIZES[method] | given)


def _cut(terms: Terms) -> Terms:
    starts, lengths = terms.offsets[:-1], lengths_of(terms.offsets)
    if lengths.max(initial=0) <= LONGEST:
        return terms
    lengths = lengths.clip(max=LONGEST)
    return Terms(terms.types, terms.ids[ranges(starts, starts + lengths)], offsets_of(lengths))


def _first_vectors(
    met: list[str], reader: Featuriser, vectors: WordVectors | None, freeze: bool, dimensions: int, seed: int
) -> tuple[Vocabulary, Floats]:
    """Return the words that the network will know, and their vectors after a row of zeros."""
    given: dict[str, int] = {}
    if vectors is not None:
        wanted = set(met)
        for row, word in enumerate(reader.normaliser.spelled(vectors.words)):
            if row < MOST_PRETRAINED or word in wanted:
                given.setdefault(word, row)
    fresh = [] if freeze else [word for word in met if word not in given]
    table = np.zeros((1 + len(given) + len(fresh), dimensions), np.float32)
    if vectors is not None and given:
        taken = vectors.matrix[list(given.values())]
        table[1 : 1 + len(given)] = taken * (0.3 / max(float(np.sqrt(np.square(taken).mean())), 1e-12))
    table[1 + len(given) :] = np.random.default_rng(seed).normal(0, 0.1, (len(fresh), dimensions))
    return Vocabulary(Strings.of([*given, *fresh]).hashes()), table
