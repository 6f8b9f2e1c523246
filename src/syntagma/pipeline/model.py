"""The pipeline: text in, annotated documents out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from syntagma.core.arrays import Array, Floats, Ints, grouped, lengths_of
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.corpus import Corpus
from syntagma.core.document import Document
from syntagma.core.errors import OptionError, SyntagmaError, needs_extra, several
from syntagma.core.files import PathLike, each_path, name_of, read_chunks
from syntagma.core.model import Model, nest, part_of
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.formats.conllu import stream_conllu
from syntagma.pipeline.analyser import Analyser, Analysis
from syntagma.pipeline.assembly import Assembly, reannotate
from syntagma.pipeline.blocks import BLOCK, Block, Piece, block_of, blocks_of, pieces_of
from syntagma.pipeline.language import ENOUGH, require_english
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.parts import parts_of
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Segmenter, Tokens, find_words
from syntagma.pipeline.tidy import tidy
from syntagma.pipeline.words import Words

if TYPE_CHECKING:
    from syntagma.working.model import Working

Input = Literal["text", "lines", "conllu"]
Only = Literal["tokens", "tags"] | None

_INPUTS = get_args(Input)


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
        from syntagma.pipeline.evaluation import score
        from syntagma.pipeline.treebank import Treebank

        if (teacher is None) == bool(texts := each_path(unlabelled)):
            raise OptionError("a teacher and unlabelled text need each other. Give both, or neither.")
        treebank = Treebank.read(treebanks, entities, entity_types)
        if not treebank.parsed:
            raise OptionError("there is no treebank to train on. Give at least one.")
        treebank, held_out = treebank.with_dev(Treebank.read(dev or (), entities_dev or ()))
        with needs_extra("train", "Training a pipeline"):
            from syntagma.pipeline.training import train_parts

            parts, record = train_parts(
                treebank, held_out, teacher, texts, epochs, Checkpoints(checkpoints), seed, threads, progress
            )
        pipeline = Pipeline(*parts)
        pipeline.provenance = record | {"dev": score(pipeline, held_out, "text", threads)}
        return pipeline

    def __call__(self, text: str | Document, *, lines: bool = False, only: Only = None) -> Document:
        """Annotate a text; with `lines`, each line is one sentence. A document keeps its words.

        `only="tokens"` stops after sentences, tokens and words, and `only="tags"` after tags and lemmas.
        """
        if isinstance(text, Document):
            return self._reannotate(text, only)
        pieces = pieces_of(_strings([text]), self.segmenter, lines, number=1)
        blocks = [block_of([piece], first=True) for piece in pieces]
        return _whole([self.annotate_block(block, lines=lines, only=only)[0] for block in blocks])

    def pipe(
        self, texts: Iterable[str], *, lines: bool = False, only: Only = None, threads: int | None = None
    ) -> Iterator[Document]:
        """Yield a document for each text, in order, reading only a few blocks ahead."""
        numbered = enumerate(_strings(texts), 1)
        pieces = (
            piece for n, text in numbered for piece in pieces_of([text], self.segmenter, lines, number=n)
        )
        parts: list[Document] = []
        for piece, part in self._annotate_pieces(pieces, lines, only, threads):
            parts.append(part)
            if piece.last:
                yield _whole(parts)
                parts = []

    def stream(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        input: Input = "text",
        only: Only = None,
        threads: int | None = None,
    ) -> Iterator[Document]:
        """Annotate files in constant memory. A long file comes in parts, each with its `offset`."""
        paths = each_path(paths)
        check_options(input, only)
        if input == "conllu":
            documents = chain.from_iterable(stream_conllu(path, longest=LONGEST_GIVEN) for path in paths)
            return map_in_order(partial(self._reannotate, only=only), documents, threads)
        lines = input == "lines"
        pieces = (pieces_of(read_chunks(path), self.segmenter, lines, name_of(path)) for path in paths)
        return (part for _, part in self._annotate_pieces(chain.from_iterable(pieces), lines, only, threads))

    def tokenize(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each line, and do no other work."""
        segmenter = self.segmenter
        for block in blocks_of(map(Piece, _strings(lines))):
            tidied = tidy(block.text, segmenter.characters, lines=True)
            tokens = find_words(tidied, segmenter.tokenizer, segmenter.expander)
            words = list(map(list(tokens.words.types).__getitem__, tokens.words.ids.tolist()))
            yield from grouped(words, tokens.words_at(block.offsets))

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
        from syntagma.pipeline.evaluation import score
        from syntagma.pipeline.treebank import Treebank

        check_options(input)
        return score(self, Treebank.read(gold, entities or ()), input, threads)

    def explain(self, text: str) -> "Working":
        """Show each word's likeliest tags and heads, how the tree was chosen from them, and its lemma."""
        from syntagma.pipeline.working import explain

        return explain(self, text)

    def annotate_block(
        self, block: Block, *, lines: bool = False, only: Only = None
    ) -> tuple[Document, Ints]:
        """Return a block as one document, and its pieces' offsets among the sentences."""
        check_options(only=only)
        tokens, vectors, offsets = self.segmenter(block.text, lines)
        pieces = tokens.words_at(block.offsets)
        if self.english_only and len(block.text) >= ENOUGH:
            self._require_english(block, tokens, pieces)
        analysis, lemmas = self._analyse(tokens.words, vectors, offsets, only)
        bounds = offsets.searchsorted(pieces)
        columns = Assembly(
            block.pieces, bounds, tokens, offsets, analysis, lemmas, self.analyser.labels, lines
        )
        return Document(block.text, Corpus.deferred(columns), from_text=True), bounds

    def _annotate_pieces(
        self, pieces: Iterable[Piece], lines: bool, only: Only, threads: int | None
    ) -> Iterator[tuple[Piece, Document]]:
        def annotate(block: Block) -> list[tuple[Piece, Document]]:
            whole, bounds = self.annotate_block(block, lines=lines, only=only)
            parts = zip(block.pieces, parts_of(whole.corpus, bounds, block.offsets), strict=True)
            return [
                (own, Document(own.text, part, own.file, own.offset, from_text=True)) for own, part in parts
            ]

        return chain.from_iterable(map_in_order(annotate, blocks_of(pieces), threads))

    def _require_english(self, block: Block, tokens: Tokens, pieces: Ints) -> None:
        """A text is judged by its opening, and short texts by the first block of them."""
        names = [_name_of(piece) if piece.offset < BLOCK // 2 else None for piece in block.pieces]
        if any(names):
            firsts = [i for i, name in enumerate(names) if i == 0 or name != names[i - 1]]
            offsets, names = pieces[[*firsts, -1]], [names[i] for i in firsts]
            require_english(tokens.words, offsets, names, self.segmenter, block.first)

    def _reannotate(self, document: Document, only: Only) -> Document:
        check_options(only=only)
        if only == "tokens":
            return document
        corpus, name = document.corpus, document.name or "the document"
        offsets = corpus.offsets_among(corpus.is_word)
        if (too_long := lengths_of(offsets) > LONGEST_GIVEN).any():
            cause = f"sentence {too_long.argmax() + 1} has more than {LONGEST_GIVEN:,} words"
            raise SyntagmaError(f"{name}: {cause}. Split it into shorter sentences.")
        words = Words.of(corpus.form[corpus.is_word].composed(), self.segmenter.characters)
        if self.english_only and document.offset == 0:
            require_english(words, offsets[[0, -1]], [name], self.segmenter, together=False)
        analysis, lemmas = self._analyse(words, self.segmenter.vectors(words), offsets, only)
        return replace(document, corpus=reannotate(corpus, analysis, lemmas, self.analyser.labels))

    def _analyse(
        self, words: Words, vectors: Floats, offsets: Ints, only: Only
    ) -> tuple[Analysis, Strings | None]:
        if only == "tokens":
            return Analysis.blank(len(words.ids)), None
        analysis = self.analyser(vectors, words.ids, offsets, parse=only is None)
        if self.lemmatiser is None:
            return analysis, None
        tags = analysis.tag[:-1]
        return analysis, self.lemmatiser(words, tags, self.analyser.labels.upos_of[tags])[0]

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


def check_options(input: str = "text", only: str | None = None) -> None:
    """Refuse a value that is not an `Input`, or not an `Only`."""
    if input not in _INPUTS:
        raise OptionError(f"input must be text, lines or conllu, not {input!r}.")
    if only not in (None, "tokens", "tags"):
        raise OptionError(f"only must be tokens, tags or None, not {only!r}.")


def _strings(texts: Iterable[str]) -> Iterator[str]:
    for number, text in enumerate(several(texts, "texts"), 1):
        if not isinstance(text, str):
            raise TypeError(f"text {number} must be a string, not {type(text).__name__}")
        yield text


def _name_of(piece: Piece) -> str | None:
    return piece.file or (f"text {piece.number}" if piece.number else None)


def _whole(parts: list[Document]) -> Document:
    if len(parts) == 1:
        return parts[0]
    origins = accumulate((len(part.text) for part in parts), initial=0)
    shifted = [
        part.corpus.sentences(0, len(part.corpus), -at) for part, at in zip(parts, origins, strict=False)
    ]
    return Document("".join(part.text for part in parts), Corpus.concatenate(shifted), from_text=True)
