"""The job of `syntagma annotate`."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from syntagma.core.arrays import grouped
from syntagma.core.document import Document
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike, plain_name, read_chunks
from syntagma.corpora.job import Batch, Job, Outcome
from syntagma.corpora.sources import Source, holds_records
from syntagma.formats.conllu import document_id, stream_conllu
from syntagma.formats.documents import (
    Draft,
    Format,
    Head,
    draft,
    draft_whole,
    style_of,
    with_heads,
    write_drafts,
)
from syntagma.pipeline.blocks import BLOCK, Piece, blocks_of, pieces_of
from syntagma.pipeline.model import Input, Only, Pipeline, check_options
from syntagma.pipeline.segmenter import LONGEST_GIVEN

if TYPE_CHECKING:
    from syntagma.formats.objects import Parsed, Records


class _Text(NamedTuple):
    piece: Piece
    head: Head


class _Words(NamedTuple):
    document: Document
    head: Head


class _Records(NamedTuple):
    records: "Records"
    id: str  # of their file


@dataclass(frozen=True, eq=False)
class AnnotateJob(Job):
    """Annotates text, lines, CoNLL-U or the `text` field of JSON Lines. The settings are the command's."""

    model: Pipeline
    _: KW_ONLY
    input: Input | None = None
    format: Format | None = None
    only: Only = None
    text: str | None = None

    def __post_init__(self) -> None:
        check_options(self.input or "text", self.only)
        if self.input == "conllu" and self.text:
            raise OptionError("CoNLL-U has no fields to choose from. Leave out --text.")

    @property
    def batch_size(self) -> int:
        return BLOCK

    def style_for(self, paths: list[PathLike], output: PathLike) -> str:
        return style_of(output, self.format, "jsonl" if all(map(self._has_records, paths)) else "conllu")

    def _has_records(self, path: PathLike) -> bool:
        return self.input != "conllu" and holds_records(path, self.text)

    def read(self, source: Source) -> Iterator[tuple[_Text | _Words | _Records, int]]:
        if self._has_records(source.path):
            from syntagma.formats.objects import read_records

            for records in read_records(source.path, BLOCK * 7 // 8, self.text):
                yield _Records(records, source.id), records.size
        elif self.input == "conllu":
            for document, head in with_heads(stream_conllu(source.path, longest=LONGEST_GIVEN)):
                yield _Words(document, head), len(document.text)
        elif self.input is None and plain_name(source.path).suffix.lower() == ".conllu":
            mend = "Add --input conllu to keep its words, or --input text to read it as prose"
            raise SyntagmaError(f"{source.name}: by its name this is CoNLL-U, not raw text. {mend}.")
        else:
            for text in self._texts(
                read_chunks(source.path), source.name, Head(source.id, True, 0, source.name)
            ):
                yield text, len(text.piece.text)

    def _texts(self, chunks: Iterable[str], name: str, head: Head) -> Iterator[_Text]:
        for piece in pieces_of(chunks, self.model.segmenter, self.input == "lines", name):
            yield _Text(piece, head)
            if not (piece.last or piece.text.isspace()):
                head = head._replace(opens=False)

    def work(self, batch: Batch) -> list[Outcome]:
        if isinstance(batch.parts[0], _Text):
            return [Outcome(Draft(sentences)) for sentences in self._sentences(batch.parts, batch)]
        if isinstance(batch.parts[0], _Records):
            return list(map(Outcome, self._records(batch)))
        return [
            Outcome(draft_whole(self.model(document, only=self.only), head, batch.style))
            for document, head in batch.parts
        ]

    def _sentences(self, texts: list[_Text], batch: Batch) -> Iterator[list[bytes]]:
        """Yield each text's formatted sentences. A block is formatted at once, however many it holds."""
        given = (text.head for text in texts)
        for block in blocks_of(text.piece for text in texts):
            block = block._replace(first=block.first and batch.first)
            document, edges = self.model.annotate_block(block, lines=self.input == "lines", only=self.only)
            heads = [
                Head(head.id, head.opens, piece.offset - start, head.title, head.comments)
                for piece, start, head in zip(block.pieces, block.offsets.tolist(), given, strict=False)
            ]
            sentences = draft(document, edges, heads, batch.style).sentences
            yield from grouped(sentences, edges)

    def _records(self, batch: Batch) -> Iterator[Draft]:
        """As with any file, the language of one that holds records is judged by its opening."""
        parts = [(records.parse(), id) for records, id in batch.parts]
        texts = [
            list(self._texts([text], parsed.source.name if parsed.source.line == 1 else "", head))
            for parsed, id in parts
            for text, head in zip(parsed.texts(), _heads(parsed, id, batch.style), strict=True)
        ]
        found = self._sentences([piece for pieces in texts for piece in pieces], batch)
        by_record = ([each for own in islice(found, len(pieces)) for each in own] for pieces in texts)
        for parsed, _ in parts:
            records = islice(by_record, len(parsed.lines))
            if batch.style == "jsonl":
                lists = [b",".join(Draft(own).numbered()).decode() for own in records]
                column = ["[" + each.replace("\n,", ", ")[:-1] + "]" for each in lists]
                yield Draft([parsed.extended({"sentences": column}).encode()])
            else:
                yield Draft([sentence for own in records for sentence in own])

    def write(self, results: Iterator[Draft], output: PathLike, style: str) -> None:
        write_drafts(results, output, style)


def _heads(parsed: "Parsed", file: str, style: str) -> Iterator[Head]:
    """A record is known by its own id, or by its line. In CoNLL-U its other fields become comments."""
    from syntagma.formats.jsonl import on_one_line
    from syntagma.formats.objects import members

    for number, line, record in zip(parsed.numbers, parsed.lines, parsed.objects, strict=True):
        own = record.get("id", record.get("_id"))
        id = (isinstance(own, str) and document_id(own)) or f"{file}:{number}"
        comments = "".join(
            f"# meta::{document_id(key.replace('=', ' '))} = {on_one_line(value)}\n"
            for key, value in (members(line) if style == "conllu" else ())
            if key not in parsed.source.fields
        )
        yield Head(id, True, 0, id, comments)
