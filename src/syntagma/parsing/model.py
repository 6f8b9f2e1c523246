"""The transition-based dependency parser."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, lengths_of, runs
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.document import Document
from syntagma.core.errors import OptionError, SyntagmaError, warn
from syntagma.core.model import Model, require
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.decode.beam import WIDEST
from syntagma.formats.columns import is_conllu
from syntagma.formats.conllu import Treebank, read_treebank
from syntagma.parsing import search
from syntagma.parsing.documents import with_trees
from syntagma.parsing.examples import MOST_RELATIONS, Examples
from syntagma.parsing.system import arcs_of
from syntagma.parsing.working import explain_oracle, explain_parse, tree_in, words_to_explain
from syntagma.tagging.data import listed, words_of
from syntagma.text.words import Words
from syntagma.working.model import Working

Sentence = str | Sequence[str]  # a string is split at white space

SCORERS = {
    "templates": "syntagma.parsing.linear:TemplateScorer",
    "network": "syntagma.parsing.network:NetworkScorer",
}
LONGEST = 10_000_000  # words × beam in one sentence; past this, its beam is narrowed
_LONGEST_TAUGHT = 1000  # words in a sentence that a network is trained on
_SCORES = ("upos", "uas", "las", "clas", "label_accuracy", "exact_match")


class Scorer(Protocol):
    """Tags words, and scores the moves over them. Its class also has `EPOCHS`, `train` and `unpack`."""

    @property
    def tags(self) -> list[str]: ...
    def read(self, words: Words) -> search.Reading: ...
    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]: ...


class Parse(NamedTuple):
    """A sentence's tags and tree. Words count from 1, and the head 0 is ROOT."""

    words: list[str]
    tags: list[str]
    heads: list[int]
    relations: list[str]
    score: float  # the natural log of the probability of its moves


class _Analysis(NamedTuple):
    tags: Ints
    heads: Ints
    relations: Ints  # among `Parser.relations`
    scores: Doubles  # of the sentences


class Parser(Model):
    """Gives each word a tag, a head and a relation. Every result is a projective tree with one root.

    Search is greedy, unless `beam` says how many partial parses to keep. It may be shared by threads.
    """

    kind = "parser"
    batch_words = 1 << 15  # how many words to parse at a time

    def __init__(self, method: str, scorer: Scorer, relations: list[str]) -> None:
        self.method, self.scorer, self.relations = method, scorer, [*relations, "root"]

    @classmethod
    def train(
        cls,
        treebanks: Treebank | Iterable[Treebank],
        *,
        method: Literal["templates", "network"] = "templates",
        dev: Treebank | None = None,
        epochs: int | None = None,
        checkpoints: str | PathLike[str] | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Train on CoNLL-U files or documents. The method `network` needs the extra `train`.

        Non-projective trees are lifted, and counted in `provenance["training"]`. The scores on `dev` go
        into `provenance["dev"]`, and change nothing in the model. Long training keeps its state in the
        folder `checkpoints`, and goes on from there.
        """
        given = [treebanks] if isinstance(treebanks, str | PathLike | Document) else list(treebanks)
        if method not in SCORERS:
            raise OptionError(f"{method!r} is not a method. Choose {' or '.join(SCORERS)}.")
        if not given:
            raise SyntagmaError("there is nothing to train on. Give at least one treebank.")
        scorer = resolve_name(SCORERS[method])
        if (epochs := scorer.EPOCHS if epochs is None else epochs) < 1:
            raise OptionError(f"epochs is {epochs}, which is out of range. Give 1 or more.")
        documents = [read_treebank(part, _LONGEST_TAUGHT if method == "network" else None) for part in given]
        examples, held_out = Examples.of(documents), None if dev is None else read_treebank(dev)
        files = [Path(document.name).name for document in documents]
        del documents
        data = examples.forms.hashes(), examples.tags.hashes(), examples.offsets, examples.moves
        kept = Checkpoints(checkpoints).given(*data, epochs, seed)
        parser = cls(
            method, scorer.train(examples, epochs, seed, threads, kept, progress), examples.relations
        )
        parser.provenance = {
            "training": {"files": files, **examples.counts(), "epochs": epochs, "seed": seed}
        }
        if held_out is not None:
            parser.provenance = {**parser.provenance, "dev": parser._scores(held_out, None, threads)}
        return parser

    def parse(self, sentence: Sentence, *, beam: int | None = None) -> Parse:
        """Parse a list of words, or a string that is split at white space."""
        return self.parse_many([sentence], beam=beam, threads=1)[0]

    def parse_many(
        self, sentences: Iterable[Sentence], *, beam: int | None = None, threads: int | None = None
    ) -> list[Parse]:
        """Parse each sentence. This is many times faster than calling `parse` for each."""
        given = listed(sentences)
        words = words_of(given, "parse")
        found = self._analyse(words.column(), words.offsets, beam, threads)
        tags = np.array(self.scorer.tags, object)[found.tags].tolist()
        heads, relations = found.heads.tolist(), np.array(self.relations, object)[found.relations].tolist()
        rows = zip(given, pairwise(words.offsets.tolist()), found.scores.tolist(), strict=True)
        return [Parse(list(row), tags[a:b], heads[a:b], relations[a:b], score) for row, (a, b), score in rows]

    def annotate(
        self, document: Document, *, beam: int | None = None, threads: int | None = None
    ) -> Document:
        """Return a document with its words' UPOS, HEAD and DEPREL replaced, and all else kept."""
        corpus = document.corpus
        found = self._analyse(
            corpus.form[corpus.is_word], corpus.offsets_among(corpus.is_word), beam, threads
        )
        tags = None if self.scorer.tags == ["_"] else Strings.of(self.scorer.tags)[found.tags]
        return with_trees(document, tags, found.heads, Strings.of(self.relations)[found.relations])

    def evaluate(
        self, gold: Treebank, *, beam: int | None = None, threads: int | None = None
    ) -> dict[str, float]:
        """Parse a treebank's words, and return the scores of `compare_parses` for what a parser predicts."""
        return self._scores(read_treebank(gold), beam, threads)

    def explain(
        self,
        sentence: Sentence,
        *,
        beam: int | None = None,
        heads: str | Sequence[int] | None = None,
        relations: str | Sequence[str] | None = None,
    ) -> Working:
        """Show the stack, the buffer and the move at each step; with `heads`, as `explain_oracle` does.

        One sentence of CoNLL-U gives the words and, if it has them, the heads and relations.
        """
        if isinstance(sentence, str) and is_conllu("-", sentence.split("\n")):
            sentence, tree = tree_in(sentence)
            if tree and heads is None and relations is None and beam is None:
                heads, relations = tree
        if heads is not None:
            if beam is not None:
                raise OptionError("the oracle does not search. Give heads or a beam, not both.")
            return explain_oracle(sentence, heads, relations)
        if relations is not None:
            raise OptionError("relations belong to a given tree. Give its heads too.")
        given = words_to_explain(sentence)
        words = words_of([given], "parse")
        reading, moves, scores = self._search(words.column(), words.offsets, _width(beam))
        tags = [self.scorer.tags[tag] for tag in reading.tags]
        return explain_parse(given, tags, self.relations, reading, moves, float(scores[0]), beam or 1)

    def _scores(self, gold: Document, beam: int | None, threads: int | None) -> dict[str, float]:
        from syntagma.metrics.parses import compare_parses

        scores = compare_parses(gold, self.annotate(gold, beam=beam, threads=threads))
        return {name: scores[name] for name in _SCORES if name != "upos" or self.scorer.tags != ["_"]}

    def _analyse(self, forms: Strings, offsets: Ints, beam: int | None, threads: int | None) -> _Analysis:
        width = _width(beam)
        if not len(forms):
            return _Analysis(offsets[:0], offsets[:0], offsets[:0], np.zeros(len(offsets) - 1))
        alone = np.flatnonzero(lengths_of(offsets) * width > LONGEST)  # so that no other is narrowed
        stops = [stop for _, stop in runs(offsets, max(4 * self.batch_words // max(width, 4), 1))]
        parts = [offsets[a : b + 1] for a, b in pairwise(sorted({0, *stops, *alone, *(alone + 1)}))]
        done = map_in_order(partial(self._analyse_run, forms, width), parts, threads)
        return _Analysis(*map(np.concatenate, zip(*done, strict=True)))

    def _analyse_run(self, forms: Strings, width: int, edges: Ints) -> _Analysis:
        offsets = edges - edges[0]
        longest = int(lengths_of(offsets).max(initial=1))
        if (most := max(LONGEST // longest, 1)) < width:
            warn(
                f"a sentence has {longest} words, too many for a beam of {width}, so its beam is {most} wide."
            )
            width = most
        reading, moves, scores = self._search(forms[edges[0] : edges[-1]], offsets, width)
        heads, relations = arcs_of(moves, offsets)
        relations[heads == 0] = len(self.relations) - 1
        return _Analysis(reading.tags, heads, relations, scores)

    def _search(self, forms: Strings, offsets: Ints, width: int) -> tuple[search.Reading, Ints, Doubles]:
        reading = self.scorer.read(Words.from_column(forms.composed(), offsets))
        found = search.greedy(reading, offsets) if width == 1 else search.beam(reading, offsets, width)
        return reading, *found

    def describe(self) -> dict[str, Any]:
        size = sum(array.nbytes for array in self.pack()[1].values())
        return {
            "method": self.method,
            "tags": self.scorer.tags,
            "relations": len(self.relations),
            "bytes": size,
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        scorer, arrays = self.scorer.pack()
        return {"method": self.method, "relations": self.relations[:-1], "scorer": scorer}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        method, relations = settings["method"], settings["relations"]
        require(
            0 < len(relations) <= MOST_RELATIONS and all(isinstance(name, str) for name in relations),
            "relations",
        )
        return cls(
            method,
            resolve_name(SCORERS[method]).unpack(settings["scorer"], arrays, len(relations)),
            relations,
        )


def _width(beam: int | None) -> int:
    if beam is not None and not 1 <= beam <= WIDEST:
        raise OptionError(f"a beam cannot be {beam:,} wide. Give a width from 1 to {WIDEST:,}.")
    return beam or 1
