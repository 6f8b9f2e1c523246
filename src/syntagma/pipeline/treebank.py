"""Gold data for a pipeline: treebanks, with entity tags from their MISC column or from other files."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from syntagma.core.arrays import Ints, grouped
from syntagma.core.corpus import Corpus, attribute
from syntagma.core.entities import Span, scheme_of, spans_of
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, each_path, name_of
from syntagma.core.strings import Strings
from syntagma.formats.columns import read_tagged
from syntagma.formats.conllu import parse_conllu, read_treebank
from syntagma.pipeline.segmenter import LONGEST_GIVEN


@dataclass(frozen=True, eq=False)
class Treebank:
    """Sentences with trees, and after them any that have only entities."""

    corpus: Corpus
    parsed: int  # how many have trees
    entities: list[list[Span] | None]  # of each sentence; None if nobody marked them
    files: list[str]

    @staticmethod
    def read(
        treebanks: PathLike | Iterable[PathLike],
        entities: PathLike | Iterable[PathLike] = (),
        entity_types: Sequence[str] | None = None,
    ) -> "Treebank":
        """Read the files. An entity sentence with the same words as a treebank's is joined with it."""
        treebanks, entities = each_path(treebanks), each_path(entities)
        corpora = [read_treebank(path, LONGEST_GIVEN).corpus for path in treebanks]
        spans = [sentence for corpus in corpora for sentence in _marked_in(corpus)]
        parsed, waiting = len(spans), defaultdict[tuple[str, ...], deque[int]](deque)
        for i, words in enumerate(words for each in corpora for words in _by_sentence(each, each.form)):
            waiting[words].append(i)
        lines = []
        for path in entities:
            for words, marked in _read_entities(path):
                if waiting[words]:
                    spans[waiting[words].popleft()] = marked
                else:
                    spans.append(marked)
                    lines += ["\n# newpar", *(f"{i}\t{word}" + "\t_" * 8 for i, word in enumerate(words, 1))]
        corpus = Corpus.concatenate([*corpora, parse_conllu("\n".join(lines)).corpus])
        treebank = Treebank(corpus, parsed, spans, [Path(path).name for path in (*treebanks, *entities)])
        return treebank if entity_types is None else treebank.keeping(entity_types)

    @property
    def trees(self) -> Corpus:
        """The sentences that have trees."""
        return self.corpus.sentences(0, self.parsed)

    @property
    def entity_types(self) -> list[str]:
        return sorted({name for spans in self.entities for *_, name in spans or ()})

    def with_dev(self, dev: "Treebank") -> tuple["Treebank", "Treebank"]:
        """Return what to train on and what to hold out. If `dev` lacks trees or entities, it gets ours.

        It gets only a few, evenly spaced: at most 1 sentence in 40, and about 2,000 words.
        """
        if dev.parsed and (dev.entity_types or not self.entity_types):
            return self, dev
        step = max(40, int(self.corpus.is_word.sum()) // 2000)
        is_held = np.arange(len(self.corpus)) % step == step - 1
        held = self._take(np.flatnonzero(is_held))
        held = replace(held, entities=[None] * len(held.corpus)) if dev.entity_types else held
        first, second = (dev, held) if dev.parsed else (held, dev)
        corpus = Corpus.concatenate([first.corpus, second.corpus])
        held_out = Treebank(corpus, first.parsed, first.entities + second.entities, dev.files)
        return self._take(np.flatnonzero(~is_held)), held_out

    def _take(self, sentences: Ints) -> "Treebank":
        parsed, entities = int((sentences < self.parsed).sum()), [self.entities[i] for i in sentences]
        return Treebank(self.corpus.take(sentences), parsed, entities, self.files)

    def keeping(self, wanted: Sequence[str]) -> "Treebank":
        """Drop the entities of other types."""
        if missing := sorted(set(wanted) - set(self.entity_types)):
            found = ", ".join(self.entity_types) or "none"
            raise SyntagmaError(
                f"the entity data has no type {missing[0]!r}. Choose among its types: {found}."
            )
        kept = [spans and [span for span in spans if span[2] in wanted] for spans in self.entities]
        return replace(self, entities=kept)


def _by_sentence(corpus: Corpus, column: Strings) -> list[tuple[str, ...]]:
    return grouped(tuple(column[corpus.is_word]), corpus.offsets_among(corpus.is_word))


def _marked_in(corpus: Corpus) -> list[list[Span] | None]:
    """Return the entities in MISC. If a file marks any, its other words are outside all entities."""
    tags = _by_sentence(corpus, corpus.misc.map(lambda cell: attribute(cell, "NER") or "O"))
    if set().union(*tags) == {"O"}:
        return [None] * len(corpus)
    return list(map(spans_of, tags))


def _read_entities(path: PathLike) -> list[tuple[tuple[str, ...], list[Span]]]:
    sentences, tags = read_tagged(path, "NER")
    if scheme_of(tags) is None or not any(map(spans_of, tags)):
        raise SyntagmaError(
            f"{name_of(path)}: its tags mark no entities. Give tags such as B-PER, I-PER and O."
        )
    if odd := sorted({tag for row in tags for tag in row if "|" in tag}):
        raise SyntagmaError(
            f"{name_of(path)}: CoNLL-U cannot hold the tag {odd[0]!r}. Rename it without the |."
        )
    if max(map(len, sentences)) > LONGEST_GIVEN:
        number, mend = int(np.argmax(list(map(len, sentences)))) + 1, "Put a blank line after each sentence."
        raise SyntagmaError(
            f"{name_of(path)}: sentence {number} has more than {LONGEST_GIVEN:,} words. {mend}"
        )
    forms = (tuple(" ".join(word.split("\t")) or "_" for word in words) for words in sentences)
    return list(zip(forms, map(spans_of, tags), strict=True))
