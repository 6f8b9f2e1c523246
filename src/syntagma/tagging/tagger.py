"""What every tagger can do. A kind of tagger supplies only its chain, its lattices and its working."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from os import PathLike
from typing import Any, Self, TypeVar

import numpy as np

from syntagma.core.arrays import Bools, Doubles, Ints, grouped, lengths_of, offsets_of, runs
from syntagma.core.entities import SCHEMES, scheme_of, spans_of, tags_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import name_of
from syntagma.core.model import Model, require
from syntagma.core.threads import map_in_order
from syntagma.decode.chain import viterbi
from syntagma.decode.kbest import top_paths
from syntagma.decode.lattice import Chain, Lattice
from syntagma.tagging.confidence import Posterior
from syntagma.tagging.constraints import Allowed, Fixed, Lexicon, allowed_labels
from syntagma.tagging.data import Batch, Sentence, listed, words_of
from syntagma.tagging.results import ImpossibleSentence, Mention, Path, Tagging
from syntagma.tagging.rows import MOST_LABELS
from syntagma.text.accents import composed, is_composed
from syntagma.text.words import Words
from syntagma.working.model import Working

T = TypeVar("T")

BATCH = 1 << 21  # words × labels in a batch, within which each word type is worked out once
PIECE = 1 << 16  # words × labels decoded at a time, so that their scores stay in the processor's cache
LONGEST = 50_000_000  # words × labels in one sentence
MOST_PATHS = 10_000
EXPLAINED = 1000  # words in a sentence to explain


class Tagger(Model):
    """Gives each word a tag. A sentence is a list of words, or a string to be split at white space.

    A `lexicon` maps words, and `fixed` maps positions, to the tag or tags that they may take.
    A sentence that no tags fit raises `ImpossibleSentence`.
    """

    labels: list[str]
    scheme: str | None  # how the tags mark entities, if they do
    chain: Chain
    composes = True  # a model that learned accents apart from their letters takes words as they are

    def __new__(cls, *parts: Any) -> Self:
        if not parts:
            raise SyntagmaError(
                f"this {cls.__name__} is not trained. Call {cls.__name__}.train, or syntagma.load."
            )
        return super().__new__(cls)

    @abstractmethod
    def lattices(
        self,
        batch: Batch,
        allowed: Allowed | None,
        pieces: Iterable[tuple[int, int]],
        best_only: bool = False,
    ) -> Iterator[Lattice]:
        """Score the labels of each run of sentences; with `best_only`, those that cannot win may go."""

    @abstractmethod
    def knows(self, words: Words) -> Bools | None:
        """Say which word types the model has seen, or return None if it cannot tell."""

    @abstractmethod
    def _explain(self, batch: Batch, allowed: Allowed | None) -> Working: ...

    def prepare(self, sentences: Sequence[Any]) -> Batch:
        """Turn sentences into columns."""
        return words_of(sentences)

    def spelt(self, batch: Batch) -> Batch:
        """Return the words as this model spells them. Results repeat them as they were given."""
        return batch.composed() if self.composes and isinstance(batch, Words) else batch

    @property
    def batch_words(self) -> int:
        """How many words to tag at a time."""
        return BATCH // max(len(self.labels), 16)

    def tag(
        self,
        sentence: Sentence,
        *,
        beam: int | None = None,
        lexicon: Lexicon | None = None,
        fixed: Fixed | None = None,
    ) -> list[str]:
        """Return the best tags. With `beam`, only that many partial paths are kept; 1 is greedy."""
        batch, allowed = self._one(sentence, lexicon, fixed)
        [(_, _, path)] = self._decoded(batch, allowed, beam, best_only=beam is None)
        return list(map(self.labels.__getitem__, path.tolist()))

    def tag_many(
        self,
        sentences: Iterable[Sentence],
        *,
        beam: int | None = None,
        lexicon: Lexicon | None = None,
        threads: int | None = None,
    ) -> list[list[str]]:
        """Return the best tags of each sentence. This is many times faster than calling `tag` for each."""

        def job(batch: Batch) -> list[list[str]]:
            return self._named(self.paths(batch, self.allow(batch, lexicon), beam), batch.offsets)

        return self._in_batches(job, sentences, threads)

    def annotate(
        self,
        sentences: Iterable[Sentence],
        *,
        beam: int | None = None,
        lexicon: Lexicon | None = None,
        threads: int | None = None,
    ) -> list[Tagging]:
        """Like `tag_many`, with confidences and entities."""
        return self._in_batches(
            lambda batch: self.taggings(batch, self.allow(batch, lexicon), beam), sentences, threads
        )

    def entities(
        self, sentence: Sentence, *, lexicon: Lexicon | None = None, fixed: Fixed | None = None
    ) -> list[Mention]:
        """Return the entities on the best path, each with the probability of just that span and type."""
        if self.scheme is None:
            raise SyntagmaError(
                "this model's tags do not mark entities. Use `tag`, or train with a `scheme`."
            )
        return self.taggings(*self._one(sentence, lexicon, fixed))[0].entities

    def best(
        self, sentence: Sentence, n: int, *, lexicon: Lexicon | None = None, fixed: Fixed | None = None
    ) -> list[Path]:
        """Return the n best paths, or as many as are possible, best first."""
        return self.rankings(*self._one(sentence, lexicon, fixed), n)[0]

    def marginals(
        self, sentence: Sentence, *, lexicon: Lexicon | None = None, fixed: Fixed | None = None
    ) -> list[dict[str, float]]:
        """Return, for each word, the probability of each tag given the whole sentence."""
        _, lattice, _ = next(self._decoded(*self._one(sentence, lexicon, fixed)))
        return [
            dict(zip(self.labels, row, strict=True)) for row in self.posterior.marginals(lattice).tolist()
        ]

    def explain(
        self, sentence: Sentence, *, lexicon: Lexicon | None = None, fixed: Fixed | None = None
    ) -> Working:
        """Show how the best tags are reached."""
        batch, allowed = self._one(sentence, lexicon, fixed)
        if not 1 <= batch.offsets[-1] <= EXPLAINED:
            raise SyntagmaError(f"there are {batch.offsets[-1]:,} words to explain. Give 1 to {EXPLAINED:,}.")
        return self._explain(self.spelt(batch), allowed)

    def evaluate(
        self,
        gold: str | PathLike[str] | Iterable[Sentence],
        tags: Iterable[str | Sequence[str]] | None = None,
        *,
        column: str | int | None = None,
        strict: bool = False,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Score the model on a tagged file, or on sentences and their tags. `tag_scores` lists the keys.

        A file's `column` is by default the one that the model was trained on.
        """
        from syntagma.formats.columns import is_conllu, read_tagged
        from syntagma.metrics.tags import tag_scores

        if isinstance(gold, str | PathLike):
            usual = self.provenance.get("column") or ("NER" if self.scheme else None)
            path = gold
            gold, tags = read_tagged(path, column, usual=usual)
            if self.scheme and not any(map(spans_of, tags)) and is_conllu(path):
                raise SyntagmaError(
                    f"{name_of(path)}: no word is in an entity, so there is nothing to score against. "
                    "Mark entities in MISC, as NER=B-PER, or choose their key with --column."
                )
        if tags is None:
            raise SyntagmaError("there are no gold tags. Give a tagged file, or sentences and their tags.")
        sentences = listed(gold)
        predicted = self.tag_many(sentences, threads=threads)
        answers = listed(tags)
        if self.scheme and (scheme := scheme_of(answers)) not in (None, self.scheme):
            predicted = [tags_of(spans_of(row), len(row), scheme) for row in predicted]
        own = {composed(label): label for label in self.labels if not is_composed(label)}
        answers = [list(map(own.get, row, row)) for row in answers] if own else answers
        batch = self.spelt(self.prepare(sentences))
        seen = self.knows(batch) if isinstance(batch, Words) else None
        known = None if seen is None else seen[batch.ids]
        return tag_scores(answers, predicted, known=known, entities=self.scheme is not None, strict=strict)

    def describe(self) -> dict[str, Any]:
        return {"labels": self.labels, **({"scheme": self.scheme} if self.scheme else {})}

    @cached_property
    def posterior(self) -> Posterior:
        """Sums over this model's paths."""
        return Posterior(self.chain, self.labels)

    def allow(self, batch: Batch, lexicon: Lexicon | None, fixed: Fixed | None = None) -> Allowed | None:
        """Turn constraints into what the methods on batches take."""
        return allowed_labels(batch, self.labels, lexicon, fixed)

    def paths(self, batch: Batch, allowed: Allowed | None = None, beam: int | None = None) -> Ints:
        """Return the number of each word's best label."""
        decoded = self._decoded(batch, allowed, beam, best_only=beam is None)
        return np.concatenate([batch.offsets[:0], *(path for *_, path in decoded)])

    def taggings(
        self, batch: Batch, allowed: Allowed | None = None, beam: int | None = None
    ) -> list[Tagging]:
        """Return each sentence's tags, confidences and entities."""
        results: list[Tagging] = []
        for first, lattice, path in self._decoded(batch, allowed, beam):
            tags, edges = self._named(path, lattice.offsets), lattice.offsets.tolist()
            sure = self.posterior.marginals(lattice)[np.arange(len(path)), path].tolist()
            piece = [Tagging(row, sure[a:b], []) for row, (a, b) in zip(tags, pairwise(edges), strict=True)]
            spans = ((at, *span) for at, row in enumerate(tags) if self.scheme for span in spans_of(row))
            while some := list(islice(spans, 256)):
                starts, ends = np.array([(edges[at] + a, edges[at] + b) for at, a, b, _ in some]).T
                shares: Doubles = self.posterior.of_spans(lattice, path, starts, ends)
                for (at, a, b, kind), share in zip(some, shares.tolist(), strict=True):
                    text = " ".join(batch[batch.offsets[first + at] + t] for t in range(a, b))
                    piece[at].entities.append(Mention(a, b, kind, text, share))
            results += piece
        return results

    def rankings(self, batch: Batch, allowed: Allowed | None, n: int) -> list[list[Path]]:
        """Return each sentence's n best paths."""
        longest = int(lengths_of(batch.offsets).max(initial=1))
        most = max(1, min(MOST_PATHS, LONGEST // max(1, longest * len(self.labels))))
        if not 1 <= n <= most:
            raise OptionError(f"cannot list {n:,} paths over {longest:,} words. Ask for 1 to {most:,}.")
        results = []
        for _, lattice, _ in self._decoded(batch, allowed):
            for at, total in enumerate(self.posterior.log_totals(lattice)):
                paths, scores = top_paths(lattice.sentences(at, at + 1), self.chain, n)
                shares = np.minimum(np.exp(scores - total), 1)
                results.append(list(map(Path, self._names[paths].tolist(), scores.tolist(), shares.tolist())))
        return results

    def _decoded(
        self, batch: Batch, allowed: Allowed | None, beam: int | None = None, best_only: bool = False
    ) -> Iterator[tuple[int, Lattice, Ints]]:
        """Yield each run of sentences: the number of its first, its lattice, and its best labels."""
        if beam is not None and beam < 1:
            raise OptionError(f"a beam of {beam} holds no path. Give 1 or more.")
        pieces = self._pieces(batch)
        lattices = self.lattices(self.spelt(batch), allowed, pieces, best_only)
        for (first, _), lattice in zip(pieces, lattices, strict=True):
            trellis = viterbi(lattice, self.chain, beam or 0)
            if trellis.best[at := int(trellis.best.argmin())] == -np.inf:
                position = viterbi(lattice.sentences(at, at + 1), self.chain, beam or 0).died_at()
                start, stop = batch.offsets[first + at : first + at + 2]
                word = batch[start + position] if start + position < stop else None
                raise ImpossibleSentence(first + at, position, word)
            yield first, lattice, trellis.path

    def _pieces(self, batch: Batch) -> list[tuple[int, int]]:
        words, size, limit = (
            batch.offsets[-1],
            PIECE // min(len(self.labels), 128),
            LONGEST // len(self.labels),
        )
        if words > limit and (longest := lengths_of(batch.offsets).max()) > limit:
            cause = f"a sentence has {longest:,} words, and this model's limit is {limit:,}"
            raise SyntagmaError(f"{cause}. Put each sentence on a line of its own.")
        return list(runs(batch.offsets, size)) if len(batch.offsets) != 2 else [(0, 1)]

    def _one(
        self, sentence: Sentence, lexicon: Lexicon | None, fixed: Fixed | None
    ) -> tuple[Batch, Allowed | None]:
        batch = self.prepare(listed([sentence]))
        return batch, self.allow(batch, lexicon, fixed)

    def _in_batches(
        self, job: Callable[[Batch], list[T]], sentences: Iterable[Sentence], threads: int | None
    ) -> list[T]:
        given = listed(sentences)

        def run(part: tuple[int, int]) -> list[T]:
            try:
                return job(self.prepare(given[part[0] : part[1]]))
            except ImpossibleSentence as error:
                raise ImpossibleSentence(part[0] + error.sentence, error.position, error.word) from None

        parts = list(runs(offsets_of(np.fromiter(map(len, given), np.int64, len(given))), self.batch_words))
        return [result for results in map_in_order(run, parts, threads) for result in results]

    @cached_property
    def _names(self) -> Any:
        return np.array(self.labels, object)

    def _named(self, path: Ints, offsets: Ints) -> list[list[str]]:
        return grouped(self._names[path].tolist(), offsets)


def saved_labels(settings: dict[str, Any]) -> tuple[list[str], str | None]:
    """Return the labels and the scheme from a model file's settings."""
    labels, scheme = settings["labels"], settings["scheme"]
    require(0 < len(labels) <= MOST_LABELS and all(isinstance(label, str) for label in labels), "labels")
    require(scheme is None or scheme in SCHEMES, "a scheme of entity tags")
    return labels, scheme
