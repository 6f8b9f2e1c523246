"""The pipeline: text in, annotated documents out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Literal, Self

import numpy as np

from syntagma.core.arrays import Array, group_of, offsets_of
from syntagma.core.corpus import Corpus
from syntagma.core.document import Document
from syntagma.core.errors import needs_extra
from syntagma.core.files import PathLike, each_path, name_of, read_chunks
from syntagma.core.model import Model, nest, part_of
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.formats.conllu import stream_conllu
from syntagma.pipeline.analyser import Analyser, Analysis
from syntagma.pipeline.assembly import assemble, reannotate
from syntagma.pipeline.blocks import Piece, blocks_of, pieces_of
from syntagma.pipeline.evaluation import score
from syntagma.pipeline.explanation import explain
from syntagma.pipeline.language import require_english
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Segmenter, Words
from syntagma.pipeline.splitter import PARAGRAPH, TIGHT
from syntagma.pipeline.treebank import Treebank
from syntagma.working.model import Working

Input = Literal["text", "lines", "conllu"]


class Pipeline(Model):
    """Finds sentences, tokens, words, tags, lemmas, dependency trees and entities.

    It holds no state between calls, and may be shared by threads.
    """

    kind = "pipeline"
    english_only = False  # set by `syntagma.load` for the built-in model

    def __init__(self, segmenter: Segmenter, analyser: Analyser, lemmatiser: Lemmatiser | None) -> None:
        self.segmenter, self.analyser, self.lemmatiser = segmenter, analyser, lemmatiser

    @staticmethod
    def train(
        treebanks: PathLike | Sequence[PathLike],
        *,
        dev: PathLike | None = None,
        entities: PathLike | Sequence[PathLike] = (),
        entities_dev: PathLike | None = None,
        entity_types: Sequence[str] | None = None,
        epochs: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Pipeline":
        """Train on CoNLL-U files, and on files of entity tags if given. It needs the extra `train`.

        `dev` and `entities_dev` calibrate the confidences, and their scores from raw text go into
        `provenance["dev"]`. Without them, a few training sentences are held out for that.
        `entity_types` keeps only those types. `epochs` by default suits the data's size.
        """
        treebank = Treebank.read(treebanks, entities, entity_types)
        if not treebank.parsed:
            raise ValueError("training needs at least one treebank")
        held_out = Treebank.read(dev or (), entities_dev or ())
        if not held_out.files:
            treebank, held_out = treebank.split()
        with needs_extra("train", "Training a pipeline"):
            from syntagma.pipeline.training import train_parts

            parts, record = train_parts(treebank, held_out, epochs, seed, threads, progress)
        pipeline = Pipeline(*parts)
        pipeline.provenance = record | {"dev": score(pipeline, held_out, "text", threads)}
        return pipeline

    def __call__(self, text: str | Document, *, lines: bool = False) -> Document:
        """Annotate a text; with `lines`, each line is one sentence. A document keeps its words."""
        if isinstance(text, Document):
            return self._reannotate(text)
        return next(self.pipe([text], lines=lines, threads=1))

    def pipe(
        self, texts: Iterable[str], *, lines: bool = False, threads: int | None = None
    ) -> Iterator[Document]:
        """Yield a document for each text, in order, reading only a few blocks ahead."""
        if isinstance(texts, str):
            raise TypeError("pipe takes several texts; for one, call the pipeline itself")
        pieces = (piece for text in texts for piece in pieces_of([text], "", self.segmenter, lines))
        parts: list[Document] = []
        for piece, part in self._annotate_pieces(pieces, lines, threads):
            parts.append(part)
            if piece.last:
                yield _whole(parts)
                parts = []

    def stream(
        self, paths: PathLike | Iterable[PathLike], *, input: Input = "text", threads: int | None = None
    ) -> Iterator[Document]:
        """Annotate files in constant memory. A long file comes in parts, each with its `offset`."""
        paths = each_path(paths)
        if input == "conllu":
            documents = chain.from_iterable(stream_conllu(path, longest=LONGEST_GIVEN) for path in paths)
            return map_in_order(self._reannotate, documents, threads)
        lines = input == "lines"
        pieces = (pieces_of(read_chunks(path), name_of(path), self.segmenter, lines) for path in paths)
        return (part for _, part in self._annotate_pieces(chain.from_iterable(pieces), lines, threads))

    def tokenize(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each line, and do no other work."""
        for block in blocks_of(Piece(line, "", 0) for line in lines):
            text, starts = _join(block)
            segments = self.segmenter(text, lines=True)
            tokens = segments.text.starts[segments.tokens.starts].searchsorted(starts)
            words, offsets = list(segments.words.forms), segments.token_offsets[tokens].tolist()
            yield from map(words.__getitem__, map(slice, offsets, offsets[1:]))

    def evaluate(
        self,
        gold: PathLike,
        *,
        input: Input = "text",
        entities: PathLike | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Return the CoNLL 2018 scores on a treebank, given its raw text, its sentences or its words.

        Entities are scored if `entities` names a file of entity tags, or the treebank has `NER` in MISC.
        """
        return score(self, Treebank.read(gold, entities or ()), input, threads)

    def explain(self, text: str) -> Working:
        """Show each word's likeliest tags and heads, and the tree that was chosen from them."""
        return explain(self(text), self.segmenter, self.analyser)

    def _annotate_pieces(
        self, pieces: Iterable[Piece], lines: bool, threads: int | None
    ) -> Iterator[tuple[Piece, Document]]:
        return chain.from_iterable(
            map_in_order(partial(self._annotate, lines=lines), blocks_of(pieces), threads)
        )

    def _annotate(self, block: list[Piece], lines: bool) -> list[tuple[Piece, Document]]:
        """Annotate a block of pieces as one text, and take the result apart again."""
        text, starts = _join(block)
        segments = self.segmenter(text, lines)
        tokens = segments.text.starts[segments.tokens.starts].searchsorted(starts)
        words = segments.token_offsets[tokens]
        sentences = segments.offsets.searchsorted(words)
        if self.english_only:
            require_english(segments.words, words, [piece.name for piece in block], self.segmenter.characters)

        tight = segments.gaps[segments.token_offsets[1:] - 1] == TIGHT
        newpar = (segments.gaps[segments.offsets[:-1] - 1] == PARAGRAPH) & (not lines)
        for i, piece in enumerate(block):
            if (piece.tight or piece.continued) and tokens[i] < tokens[i + 1]:
                tight[tokens[i + 1] - 1] = piece.tight
                newpar[sentences[i]] &= not piece.continued
        analysis, lemmas = self._analyse(segments.words, segments.offsets)
        corpus = assemble(segments, analysis, lemmas, self.analyser.labels, tight, newpar)
        corpus.span[:] -= starts[group_of(corpus.offsets[sentences]), None]
        return [
            (
                piece,
                Document(piece.text, corpus.sentences(*sentences[i : i + 2]), piece.name, piece.offset, True),
            )
            for i, piece in enumerate(block)
        ]

    def _reannotate(self, document: Document) -> Document:
        corpus = document.corpus
        words = self.segmenter.words(corpus.form[corpus.is_word].composed())
        if self.english_only:
            require_english(
                words, np.array([0, len(words.forms)]), [document.name], self.segmenter.characters
            )
        analysis, lemmas = self._analyse(words, corpus.offsets_among(corpus.is_word))
        return replace(document, corpus=reannotate(corpus, analysis, lemmas, self.analyser.labels))

    def _analyse(self, words: Words, offsets: Array) -> tuple[Analysis, Strings | None]:
        analysis = self.analyser(words.vectors, offsets)
        if self.lemmatiser is None:
            return analysis, None
        upos = self.analyser.labels.upos_of[analysis.tag]
        return analysis, self.lemmatiser(words.forms, words.features, analysis.tag, upos)

    def describe(self) -> dict[str, Any]:
        labels = self.analyser.labels
        return {
            "upos": sorted(set(labels.tag_columns[0])),
            "tags": len(labels.tags),
            "relations": len(labels.relations) + 1,
            "lemmas": self.lemmatiser is not None,
            "entity_types": labels.entity_types,
            "word_features": len(self.segmenter.embeddings.vocabulary),
            "bytes": sum(array.nbytes for array in self.pack()[1].values()),
        }

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        labels, analyser = self.analyser.pack()
        lemmatiser = self.lemmatiser.pack() if self.lemmatiser else {}
        return labels, nest(segmenter=self.segmenter.pack(), analyser=analyser, lemmatiser=lemmatiser)

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        segmenter, lemmas = Segmenter.unpack(part_of(arrays, "segmenter")), part_of(arrays, "lemmatiser")
        lemmatiser = Lemmatiser.unpack(lemmas, segmenter.characters) if lemmas else None
        return cls(segmenter, Analyser.unpack(settings, part_of(arrays, "analyser")), lemmatiser)

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"english_only": self.english_only}


def _join(block: list[Piece]) -> tuple[str, Array]:
    """Return the pieces as one text, a paragraph apart, and their offsets in it."""
    return "\n\n".join(piece.text for piece in block), offsets_of([len(piece.text) + 2 for piece in block])


def _whole(parts: list[Document]) -> Document:
    if len(parts) == 1:
        return parts[0]
    corpus = Corpus.concatenate([replace(part.corpus, span=part.corpus.span + part.offset) for part in parts])
    return Document("".join(part.text for part in parts), corpus, from_text=True)
