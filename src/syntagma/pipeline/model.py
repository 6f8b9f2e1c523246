"""The pipeline: text in, annotated documents out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Literal, Self, get_args

from syntagma.core.arrays import Array, Ints, lengths_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.corpus import Corpus
from syntagma.core.document import Document
from syntagma.core.errors import OptionError, SyntagmaError, needs_extra
from syntagma.core.files import PathLike, each_path, name_of, read_chunks
from syntagma.core.model import Model, nest, part_of
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.formats.conllu import stream_conllu
from syntagma.pipeline.analyser import Analyser, Analysis
from syntagma.pipeline.assembly import assemble, reannotate
from syntagma.pipeline.blocks import BLOCK, Block, Piece, blocks_of, pieces_of
from syntagma.pipeline.evaluation import score
from syntagma.pipeline.explanation import explain
from syntagma.pipeline.language import require_english
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Segmenter, Words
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
        teacher: PathLike | None = None,
        unlabelled: PathLike | Sequence[PathLike] = (),
        epochs: int | None = None,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Pipeline":
        """Train on CoNLL-U files, and on files of entity tags if given. It needs the extra `train`.

        `dev` and `entities_dev` calibrate the confidences, and their scores from raw text go into
        `provenance["dev"]`. For whichever is missing, a few training sentences are held out.
        `entity_types` keeps only those types. `epochs` by default suits the data's size.
        A `teacher`, which needs the extra `hub`, is a transformer that is fine-tuned on the same files and
        labels the `unlabelled` text for the pipeline to learn from too. Each stage is saved in the folder
        `checkpoints`, and the same call goes on from what it finds there.
        """
        if (teacher is None) == bool(texts := each_path(unlabelled)):
            raise OptionError("a teacher and unlabelled text need each other. Give both, or neither.")
        treebank = Treebank.read(treebanks, entities, entity_types)
        if not treebank.parsed:
            raise ValueError("training needs at least one treebank")
        treebank, held_out = treebank.with_dev(Treebank.read(dev or (), entities_dev or ()))
        with needs_extra("train", "Training a pipeline"):
            from syntagma.pipeline.training import train_parts

            parts, record = train_parts(
                treebank, held_out, teacher, texts, epochs, Checkpoints(checkpoints), seed, threads, progress
            )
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
        numbered = enumerate(_strings(texts), 1)
        pieces = (
            piece for n, text in numbered for piece in pieces_of([text], self.segmenter, lines, number=n)
        )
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
        _check_input(input)
        if input == "conllu":
            documents = chain.from_iterable(stream_conllu(path, longest=LONGEST_GIVEN) for path in paths)
            return map_in_order(self._reannotate, documents, threads)
        lines = input == "lines"
        pieces = (pieces_of(read_chunks(path), self.segmenter, lines, name_of(path)) for path in paths)
        return (part for _, part in self._annotate_pieces(chain.from_iterable(pieces), lines, threads))

    def tokenize(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each line, and do no other work."""
        for block in blocks_of(map(Piece, _strings(lines))):
            segments = self.segmenter(block.text, lines=True)
            words = list(segments.words.forms)
            offsets = segments.token_offsets[segments.tokens_at(block.offsets)].tolist()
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
        _check_input(input)
        return score(self, Treebank.read(gold, entities or ()), input, threads)

    def explain(self, text: str) -> Working:
        """Show each word's likeliest tags and heads, how the tree was chosen from them, and its lemma."""
        return explain(self(text), self.segmenter, self.analyser, self.lemmatiser)

    def _annotate_pieces(
        self, pieces: Iterable[Piece], lines: bool, threads: int | None
    ) -> Iterator[tuple[Piece, Document]]:
        blocks = map_in_order(partial(self._annotate, lines=lines), blocks_of(pieces), threads)
        return chain.from_iterable(blocks)

    def _annotate(self, block: Block, lines: bool) -> Iterable[tuple[Piece, Document]]:
        segments = self.segmenter(block.text, lines)
        if self.english_only:  # a text is judged by its opening, and short texts by the first block of them
            names = [p.file or f"text {p.number}" if p.offset < BLOCK // 2 else None for p in block.pieces]
            offsets = segments.token_offsets[segments.tokens_at(block.offsets)]
            require_english(segments.words, offsets, names, self.segmenter.characters, block.first)
        analysis, lemmas = self._analyse(segments.words, segments.offsets)
        documents = assemble(block, segments, analysis, lemmas, self.analyser.labels, lines)
        return zip(block.pieces, documents, strict=True)

    def _reannotate(self, document: Document) -> Document:
        corpus, name = document.corpus, document.name or "the document"
        offsets = corpus.offsets_among(corpus.is_word)
        if (too_long := lengths_of(offsets) > LONGEST_GIVEN).any():
            cause = f"sentence {too_long.argmax() + 1} has more than {LONGEST_GIVEN:,} words"
            raise SyntagmaError(f"{name}: {cause}. Split it into shorter sentences.")
        words = self.segmenter.words(corpus.form[corpus.is_word].composed())
        if self.english_only and document.offset == 0:
            require_english(words, offsets[[0, -1]], [name], self.segmenter.characters, together=False)
        analysis, lemmas = self._analyse(words, offsets)
        return replace(document, corpus=reannotate(corpus, analysis, lemmas, self.analyser.labels))

    def _analyse(self, words: Words, offsets: Ints) -> tuple[Analysis, Strings | None]:
        analysis = self.analyser(self.segmenter.embeddings, words.rows, offsets)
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


def _strings(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        raise TypeError("this takes several texts, so put a single one in a list")
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise TypeError(f"text {number} must be a string, not {type(text).__name__}")
        yield text


def _check_input(input: str) -> None:
    if input not in get_args(Input):
        raise ValueError(f"input must be text, lines or conllu, not {input!r}")


def _whole(parts: list[Document]) -> Document:
    if len(parts) == 1:
        return parts[0]
    corpus = Corpus.concatenate([replace(part.corpus, span=part.corpus.span + part.offset) for part in parts])
    return Document("".join(part.text for part in parts), corpus, from_text=True)
