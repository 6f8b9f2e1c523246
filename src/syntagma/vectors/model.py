"""Word vectors, and what can be asked of them. Using them needs only NumPy.

>>> vectors = Vectors(["man", "woman", "king", "queen"], [[1, 0, 0], [0, 1, 0], [2, 0, 1], [0, 2, 1]])
>>> round(vectors.similarity("king", "queen"), 3), vectors.analogy("man", "woman", "king")[0].word
(0.2, 'queen')
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from syntagma.core.arrays import Array, Doubles, Floats, near_best
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError, SyntagmaError, several
from syntagma.core.files import PathLike, plain_name
from syntagma.core.model import Model, require
from syntagma.core.normal_forms import normalize
from syntagma.core.threads import map_in_order, thread_count
from syntagma.formats import word2vec
from syntagma.text.accents import composed, respellings
from syntagma.text.spaces import split_words
from syntagma.working.model import Working

if TYPE_CHECKING:
    from syntagma.vectors.corpus import Source

Query = str | Sequence[str]  # a word, or several

_SCORES = 1 << 23  # cosines that a thread holds at once
_ROWS = 1 << 12  # vectors that are added up at once
_SLACK = 1e-5  # more than the error of a cosine in single precision


class Neighbour(NamedTuple):
    """A word, and its cosine with a query."""

    word: str
    cosine: float


class Vectors(Model):
    """Row `i` of `matrix` is the vector of `words[i]`. `outputs`, if any, let training go on."""

    kind = "vectors"

    def __init__(self, words: Iterable[str], matrix: ArrayLike, outputs: ArrayLike | None = None) -> None:
        self.words, self.matrix = list(words), np.ascontiguousarray(matrix, np.float32)
        self.outputs = None if outputs is None else np.ascontiguousarray(outputs, np.float32)
        self.index = dict(zip(self.words, range(len(self.words)), strict=True))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            cause = f"there are {len(self.words):,} words, and the matrix has shape {self.matrix.shape}"
            raise SyntagmaError(f"{cause}. Give a row for each word.")
        if len(self.index) < len(self.words):
            twice = next(word for row, word in enumerate(self.words) if self.index[word] != row)
            raise SyntagmaError(f"{twice!r} has two vectors. Keep one.")
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix))
        if not np.isfinite(lengths).all():
            word = self.words[np.isfinite(lengths).argmin()]
            raise SyntagmaError(f"the vector of {word!r} is not finite. Mend it, or leave it out.")
        self.index |= {new: self.index[old] for old, new in respellings(self.words).items()}
        self._shrink = 1 / np.where(lengths > 0, lengths, 1)

    @classmethod
    def train(
        cls,
        text: "Source",
        *,
        method: str | None = None,
        dimensions: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        negatives: int | None = None,
        epochs: int | None = None,
        rate: float | None = None,
        sample: float | None = None,
        start: "Vectors | None" = None,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Learn by `skip-gram`, `cbow` or `ppmi`, from a file or from sentences and `Path`s.

        A sentence is a list of words, or a string with white space between them. The defaults are 100
        dimensions, a window of 5, 5 negatives, 5 epochs, a `rate` of 0.05, a `sample` of 0.001, and a
        `min_count` of 5, or of 1 for a text of under 10,000 words. With `start`, training goes on from a copy
        of those vectors, by their options, and adds new words.
        The same seed and threads give the same vectors, also when long training goes on from the folder
        `checkpoints`.
        """
        from syntagma.vectors.training import train

        given: dict[str, Any] = {"method": method, "dimensions": dimensions, "window": window}
        given |= {"min_count": min_count, "negatives": negatives, "epochs": epochs}
        given |= {"rate": rate, "sample": sample}
        trained = train(text, given, start, seed, thread_count(threads), Checkpoints(checkpoints), progress)
        model = cls(trained.words, trained.matrix, trained.outputs)
        model.provenance = {"training": trained.training} | ({"start_words": len(start)} if start else {})
        return model

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read word2vec's binary format from a `.bin` file, and its text format or GloVe's from any other."""
        binary = plain_name(path).suffix.lower() == ".bin"
        return cls(*(word2vec.read_binary if binary else word2vec.read_text)(path))

    def export(self, path: PathLike) -> None:
        """Write word2vec's binary format (`.bin`) or text format (`.vec`, `.txt`, `-`), or a `.model`."""
        if word2vec.is_named(path):
            word2vec.write(path, self.words, self.matrix, binary=plain_name(path).suffix.lower() == ".bin")
        elif plain_name(path).suffix.lower() in (".model", ""):
            self.save(path)
        else:
            raise SyntagmaError(f"{path}: its suffix names no format of vectors. Use .vec, .bin or .model.")

    @property
    def dimensions(self) -> int:
        """The length of a vector."""
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and (word in self.index or composed(word) in self.index)

    def __getitem__(self, word: str) -> Floats:
        return np.array(self.matrix[self.rows(word)[0]])

    def rows(self, query: Query) -> list[int]:
        """Return the rows of some words, each of which must have one."""
        given = [query] if isinstance(query, str) else query
        words = [word if word in self.index else composed(word) for word in given]
        for word in words:
            if word not in self.index:
                others = " or ".join(repr(self.words[row]) for row in self.spellings(word)[:5])
                raise SyntagmaError(f"{word[:80]!r} has no vector. Try {others or 'a commoner word'}.")
        return [self.index[word] for word in words]

    def spellings(self, word: str) -> list[int]:
        """Return the rows of a word in every letter case, in order."""
        return self._folded.get(_fold(word), [])

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for row, word in enumerate(self.words):
            folded.setdefault(_fold(word), []).append(row)
        return folded

    def units(self, rows: Sequence[int] | Array) -> Doubles:
        """Return some rows, each scaled to length 1."""
        return _unit(self.matrix[rows].astype(np.float64))

    def direction(self, plus: Sequence[int], minus: Sequence[int] = ()) -> Doubles:
        """Add the unit vectors of some rows and take away those of others, then scale to length 1."""
        units = self.units([*plus, *minus])
        return _unit(units[: len(plus)].sum(axis=0) - units[len(plus) :].sum(axis=0))

    def similarity(self, first: str, second: str) -> float:
        """Return the cosine of two words' vectors."""
        return float(self.units(self.rows([first, second])).prod(axis=0).sum())

    def similar(self, words: Query, k: int = 10, *, minus: Query = ()) -> list[Neighbour]:
        """Return the k words nearest to a word, or to the sum of some `minus` others. Those are left out."""
        plus, less = self.rows(words), self.rows(minus)
        return self.nearest([self.direction(plus, less)], [plus + less], k, 1)[0]

    def similar_many(
        self, queries: Iterable[Query], k: int = 10, *, threads: int | None = None
    ) -> list[list[Neighbour]]:
        """Return `similar` for each query."""
        rows = list(map(self.rows, several(queries, "words")))
        return self.nearest(list(map(self.direction, rows)), rows, k, threads)

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[Neighbour]:
        """`a` is to `b` as `c` is to what? Return the words nearest to b − a + c."""
        return self.similar([b, c], k, minus=a)

    def nearest(
        self, directions: Sequence[Doubles], banned: Sequence[Collection[int]], k: int, threads: int | None
    ) -> list[list[Neighbour]]:
        """Return the k words nearest to each unit vector, but for its banned rows. Ties go to the first."""
        if k < 1:
            raise OptionError(f"k is {k}. Ask for at least 1 word.")
        size = max(16, _SCORES // len(self))

        def search(first: int) -> list[list[Neighbour]]:
            block = directions[first : first + size]
            scores = np.array(block, np.float32) @ self.matrix.T
            return [
                self._best(*each, k) for each in zip(block, scores, banned[first : first + size], strict=True)
            ]

        return list(chain.from_iterable(map_in_order(search, range(0, len(directions), size), threads)))

    def _best(self, direction: Doubles, scores: Floats, banned: Collection[int], k: int) -> list[Neighbour]:
        """Single precision finds the contenders, and double ranks them, so a batch changes nothing."""
        scores *= self._shrink
        scores[list(banned)] = -np.inf
        if not ((k := min(k, len(self) - len(set(banned)))) and direction.any()):
            return []
        rows = near_best(scores, k, _SLACK)
        cosines = (self.units(rows) * direction).sum(axis=1)
        order = np.argsort(-cosines, stable=True)[:k]
        return list(
            map(Neighbour, map(self.words.__getitem__, rows[order].tolist()), cosines[order].tolist())
        )

    def embed(self, text: str | Sequence[str]) -> Floats:
        """Return the mean vector of a text's words. Unknown words are skipped, and if all are, it is zero."""
        words = split_words(text) if isinstance(text, str) else text
        find = self.index.get
        rows = [
            row
            for word in words
            if (row := find(word)) is not None or (row := find(composed(word))) is not None
        ]
        total: Floats = np.add.reduce(self.matrix.take(rows[:_ROWS], 0))
        for first in range(_ROWS, len(rows), _ROWS):
            total += np.add.reduce(self.matrix.take(rows[first : first + _ROWS], 0))
        return total / np.float32(len(rows) or 1)

    def embed_many(self, texts: Iterable[str | Sequence[str]]) -> Floats:
        """Return `embed` for each text, as the rows of a matrix."""
        return np.fromiter(
            map(self.embed, several(texts, "texts")), np.dtype((np.float32, (self.dimensions,)))
        )

    def evaluate(self, path: PathLike, *, threads: int | None = None) -> dict[str, Any]:
        """Score the vectors on a file of word pairs with judged similarities, or of analogies."""
        from syntagma.vectors.evaluation import evaluate

        return evaluate(self, path, threads)

    def explain(self, words: str | Sequence[str]) -> Working:
        """Work out one word's nearest neighbour, two words' cosine, or the analogy that three words pose."""
        from syntagma.vectors.explanation import explain

        return explain(self, words)

    def describe(self) -> dict[str, Any]:
        tables = 1 if self.outputs is None else 2
        return {"words": len(self), "dimensions": self.dimensions, "parameters": tables * self.matrix.size}

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays: dict[str, Array] = {"words": np.frombuffer(json.dumps(self.words).encode(), np.uint8)}
        arrays |= {"matrix": self.matrix} | ({} if self.outputs is None else {"outputs": self.outputs})
        return {"outputs": self.outputs is not None}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        words, matrix = json.loads(arrays["words"].tobytes()), arrays["matrix"]
        outputs = arrays["outputs"] if settings["outputs"] else None
        require(set(map(type, words)) == {str}, "a list of words")
        require(outputs is None or outputs.shape == matrix.shape, "an output vector for each word")
        return cls(words, matrix, outputs)


def _fold(word: str) -> str:
    return normalize("NFC", word.casefold())


def _unit(vectors: Doubles) -> Doubles:
    return np.asarray(vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-300))
