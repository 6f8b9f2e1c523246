"""N-gram models of words or characters, counted from text or read from an ARPA file.

>>> model = NgramModel.train(["owls hunt mice", "mice hide"], order=3)
>>> round(model.score("owls hide"), 4), list(model.next_words("owls", k=1))
(-2.1098, ['hunt'])
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from syntagma.core.arrays import Array, Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, plain_name
from syntagma.core.jit import direct
from syntagma.core.model import require
from syntagma.core.threads import thread_count
from syntagma.lm import drawing, lookup, walking
from syntagma.lm.contexts import Context, spread, terms_of
from syntagma.lm.language_model import REMEMBERED, LanguageModel
from syntagma.lm.lookup import BACKED_OFF, FIRST_WORD, FLAT, PRIOR, START, TOTAL, UNKNOWN, VALUE, Lengths
from syntagma.lm.predictor import NgramDrawer
from syntagma.lm.recipe import Exact, Recipe, bytes_in
from syntagma.lm.smoothing import Smoothing
from syntagma.lm.tokens import Sentence, Source, Tokens, line_of
from syntagma.lm.trie import Trie
from syntagma.text.numbering import Ids

if TYPE_CHECKING:
    from syntagma.working.model import Working


class NgramModel(LanguageModel):
    """A token's probability depends on the `order - 1` tokens before it."""

    kind = "ngram"

    def __init__(
        self, tokens: Tokens, trie: Trie, smoothing: Smoothing | None, start: bool, end: bool
    ) -> None:
        self.tokens, self.trie, self.order, self.start, self.end = tokens, trie, trie.order, start, end
        self.smoothing = smoothing  # None for a model read from ARPA, which has no counts
        self.mode = smoothing.mode if smoothing else BACKED_OFF
        rule = smoothing.rule(end) if smoothing else np.zeros((self.order + 1, PRIOR + 1))
        self.tables = trie.nodes, trie.layout, rule, self.mode

    @classmethod
    def train(
        cls,
        text: Source,
        *,
        order: int = 5,
        method: str = "kneser-ney",
        characters: bool = False,
        start: bool = True,
        end: bool = True,
        discount: Exact | None = None,
        pseudocount: Exact | None = None,
        joint: bool = False,
        vocabulary: Source | None = None,
        vocabulary_size: int | None = None,
        min_count: int = 1,
        closed: bool = False,
        prune: int | Sequence[int] = (),
        memory: int | str = "2G",
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Count a file, several `Path`s, or sentences. The defaults give the model that `lmplz` does.

        method           `kneser-ney`, `mle`, `add-k` or `dirichlet`
        start, end       whether sentences begin with `<s>`, and end with `</s>`
        discount         Kneser-Ney: one for all counts, or `"estimated"`; by default three are estimated
        pseudocount      add-k and Dirichlet: what is added to each count, 1 by default
        joint            Dirichlet: the prior is over whole n-grams, of text with no start or end
        vocabulary       a file or a list of the model's tokens; any other counts as `<unk>`
        vocabulary_size  spread the smoothing over this many outcomes, listed or not
        min_count        rarer tokens count as `<unk>`
        closed           there is no `<unk>`, so an unknown token has probability 0
        prune            for each order, the count up to which n-grams are dropped; the last repeats
        memory           such as `"500M"`; past it, the work goes to temporary files
        """
        from syntagma.lm.training import train

        start, end = start and not joint, end and not joint
        prune, min_count = np.ravel(prune).tolist(), int(min_count)  # NumPy's integers cannot be saved
        words = vocabulary, vocabulary_size and int(vocabulary_size), min_count, closed
        recipe = Recipe(order, method, characters, start, end, discount, pseudocount, joint, *words, prune)
        tokens, trie, smoothing, facts = train(
            text, recipe, bytes_in(memory), thread_count(threads), progress
        )
        model = cls(tokens, trie, smoothing, start, end)
        facts |= {"min_count": min_count} if min_count > 1 else {}
        model.provenance = {"training": facts | ({"prune": recipe.thresholds[1:]} if any(prune) else {})}
        return model

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read an ARPA file. `save` then gives a file that opens at once."""
        from syntagma.lm.from_arpa import read

        tokens, trie, start, end = read(path)
        return cls(tokens, trie, None, start, end)

    def export(self, path: PathLike) -> None:
        """Write ARPA if the name ends in `.arpa`, before any compression suffix; or else `save`."""
        from syntagma.lm.to_arpa import write

        if path == "-" or plain_name(path).suffix.lower() == ".arpa":
            write(self, path)
        else:
            self.save(path)

    def counts(self, n: int | None = None) -> dict[tuple[str, ...], int]:
        """Return the count of each n-gram. Below its highest order, Kneser-Ney counts left contexts."""
        n = self.order if n is None else n
        if not self.smoothing or not 1 <= n <= self.order:
            raise SyntagmaError(f"this model has no counts of {n}-grams. Train one of at least that order.")
        names, counts = np.array(self.vocabulary, object), self.trie.levels[n][:, VALUE]
        return {
            tuple(ngram): count
            for places, words, _ in self.trie.ngrams(n)
            for ngram, count in zip(names[words].tolist(), counts[places].tolist(), strict=True)
            if count
        }

    def predict(self, tokens: Ids) -> tuple[Doubles, Lengths]:
        values, lengths = lookup.predict(self.tables, tokens)
        with np.errstate(divide="ignore"):
            return np.log10(values, out=values) if self.smoothing else values, lengths

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        return self._score(self.tokens.parted(line_of(sentence)), bos and self.start, eos and self.end)

    def score_lines(self, data: bytes, bos: bool = True, eos: bool = True) -> Doubles:
        marks = bos and self.start, eos and self.end
        return lookup.score_lines(self.tables, self.tokens.numbering.table, self.tokens.parted(data), *marks)

    @cached_property
    def _score(self) -> Callable[[bytes, bool, bool], float]:
        given = self.tables, self.tokens.numbering.table
        return partial(direct(lookup.score_line, *given, b"", True, True), *given)

    @cached_property
    def _step(self) -> Callable[[bytes], tuple[float, int, int]]:
        return lru_cache(REMEMBERED)(partial(direct(walking.step, self.tables, b""), self.tables))

    def predictor(self) -> NgramDrawer:
        return NgramDrawer(self)

    @cached_property
    def running_totals(self) -> Doubles:
        """What sampling skips through a long list of words by. It takes one pass over the model."""
        return drawing.running_totals(self.tables)

    def contexts(self, history: Ids) -> list[Context]:
        """Return the ends of a history that bear on the next token, the shortest first."""
        position, contexts = walking.position_after(self.tables, history).tolist(), [self._root]
        for n, at in enumerate(position[1:-1], 1):
            if at and (not self.smoothing or self.trie.nodes[at + TOTAL]):
                contexts.append(Context(n + 1, *self.trie.family(n, at), self.smoothing))
        reach = min(position[0] + 1, self.order)
        return [context for context in contexts if self.mode != FLAT or context.n == reach]

    @cached_property
    def _root(self) -> Context:
        return Context(1, *self.trie.family(0, 0), self.smoothing)

    @property
    def unlisted(self) -> int:
        """How many outcomes `<unk>` stands for in a distribution. With none, it scores as an unseen word."""
        return self.smoothing.outcomes - (len(self.tokens) - FIRST_WORD) - self.end if self.smoothing else 1

    @cached_property
    def _lowest(self) -> Doubles:
        """Each token's probability before any context counts."""
        lowest: Doubles = self.tables[2][0, np.minimum(np.arange(len(self.tokens)), FIRST_WORD)]
        lowest[UNKNOWN] *= self.unlisted
        if self.mode != FLAT:
            spread([self._root], lowest, lowest)
        return lowest

    def spread(self, history: Ids, out: Array) -> None:
        spread(self.contexts(history)[self.mode != FLAT :], self._lowest, out)
        out[START] = 0

    def fractions(self, history: Ids, tokens: Sequence[int]) -> list[Fraction] | None:
        if not self.smoothing:
            return None
        contexts, uniform = self.contexts(history), self.smoothing.uniform(self.end)
        lowest = [uniform[min(token, FIRST_WORD)] for token in tokens]
        return [
            [share, *(term.probability for term in terms_of(contexts, token, share))][-1]
            for token, share in zip(tokens, lowest, strict=True)
        ]

    def _explain(self, tokens: Ids, names: list[str]) -> "Working":
        from syntagma.lm.working import explain_backed_off, explain_counted

        return (explain_counted if self.smoothing else explain_backed_off)(self, tokens, names)

    def describe(self) -> dict[str, Any]:
        sizes = {"ngrams": {str(n): size for n, size in enumerate(self.trie.sizes, 1)}}
        method = self.smoothing.describe() if self.smoothing else {"method": "arpa"}
        return super().describe() | sizes | method

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings: dict[str, Any] = {"characters": self.characters, "start": self.start, "end": self.end}
        settings |= {"sizes": self.trie.sizes, "smoothing": self.smoothing and self.smoothing.pack()}
        settings["composes"] = self.tokens.composes
        return settings, {"words": self.tokens.numbering.spelling, "nodes": self.trie.nodes}

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        tokens = Tokens.unpack(arrays["words"], settings["characters"], settings.get("composes"))
        counted = bool(settings["smoothing"])
        trie = Trie.checked(arrays["nodes"], settings["sizes"], counted)
        require(trie.sizes[0] == len(tokens), "a unigram for each word")
        smoothing = Smoothing.unpack(settings["smoothing"], trie.order) if counted else None
        return cls(tokens, trie, smoothing, bool(settings["start"]), bool(settings["end"]))
