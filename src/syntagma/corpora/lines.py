"""What the jobs that answer a line at a time have in common."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from syntagma.core.arrays import offsets_of
from syntagma.core.errors import FormatError, OptionError, SyntagmaError
from syntagma.core.files import PathLike, name_of
from syntagma.corpora.job import Batch, Job, Outcome
from syntagma.corpora.sources import Source, holds_records
from syntagma.formats.jsonl import dump
from syntagma.formats.lines import saved_blocks, write_texts
from syntagma.formats.objects import Parsed, Records, read_records
from syntagma.formats.output import write_lines
from syntagma.formats.records import is_table
from syntagma.formats.sentences import sentence_blocks
from syntagma.text.accents import composed

if TYPE_CHECKING:
    from syntagma.core.annotator import Annotator
    from syntagma.text.words import Words


class Lines(NamedTuple):
    """Whole lines of a file, and the number of each."""

    name: str
    numbers: Sequence[int]
    text: str
    originals: list[str] | None = None  # for records, the texts with their own line breaks


def read_numbered(path: PathLike, size: int, *, as_saved: bool = False) -> Iterator[Lines]:
    """Yield runs of about `size` characters. `as_saved` gives the lines even of a table or a treebank."""
    numbers = range(1, 1)
    for text in (saved_blocks if as_saved else sentence_blocks)(path, size):
        numbers = range(numbers.stop, numbers.stop + text.count("\n"))
        yield Lines(name_of(path), numbers, text)


def cut(text: str, edges: list[int], *, blank: bool = False) -> list[str]:
    """Part a batch's answers at these edges. Each answer is a line, or ends with a `blank` one.

    >>> cut("a\\n\\n\\nb\\nc\\n\\n", [0, 2, 2, 3], blank=True)
    ['a\\n\\n\\n', '', 'b\\nc\\n\\n']
    """
    if len(edges) == 2:
        return [text]
    ends = np.flatnonzero(np.frombuffer(text.encode("utf-32-le"), np.uint32) == ord("\n")) + 1
    ends = ends[np.diff(ends, prepend=0) == 1] if blank else ends
    return [text[start:stop] for start, stop in pairwise(np.append(0, ends)[edges].tolist())]


def write_answers(texts: Iterable[str], output: PathLike, style: str) -> None:
    """Write JSON Lines as they are, and other lines as the output's name asks."""
    (write_texts if style == "jsonl" else write_lines)(texts, output)


class Sentences:
    """The lines of a batch, each of which is a sentence."""

    def __init__(self, parts: list[Lines], tokenizer: "Annotator | None", threads: int | None) -> None:
        self._parts, self._tokenizer, self.threads = parts, tokenizer, threads
        self.edges: list[int] = offsets_of([len(part.numbers) for part in parts]).tolist()
        self.faults: dict[int, SyntagmaError] = {}  # the first of each part, among those that stop nothing

    @cached_property
    def text(self) -> str:
        """The lines, with a space between the words that any tokenizer finds."""
        text = "".join(part.text for part in self._parts)
        if not self._tokenizer:
            return text
        return "".join(" ".join(words) + "\n" for words in self._tokenizer.tokenize(text.split("\n")[:-1]))

    @property
    def texts(self) -> list[str]:
        """The same as a list, with accents composed. A record keeps its line breaks unless tokenized."""
        if self._tokenizer or self._parts[0].originals is None:
            return composed(self.text).split("\n")[:-1]
        return [composed(text) for part in self._parts for text in part.originals or ()]

    @cached_property
    def words(self) -> "Words":
        """Their words. One that a tokenizer finds may hold a space."""
        from syntagma.text.words import Words

        if not self._tokenizer:
            return Words.split(self.text)
        lines = [line for part in self._parts for line in part.text.split("\n")[:-1]]
        return Words.of(list(self._tokenizer.tokenize(lines)))

    def error(self, sentence: int, cause: str, mend: str) -> FormatError:
        """Return an error at a sentence's file and line."""
        at = self._part_of(sentence)
        return FormatError(
            self._parts[at].name, self._parts[at].numbers[sentence - self.edges[at]], cause, mend
        )

    def pass_over(self, sentence: int, cause: str, mend: str) -> None:
        """Note that a sentence has no answer, though the others have."""
        self.faults.setdefault(self._part_of(sentence), self.error(sentence, cause, mend))

    def _part_of(self, sentence: int) -> int:
        return int(np.searchsorted(self.edges, sentence, "right")) - 1


@dataclass(frozen=True, eq=False)
class SentenceJob(Job):
    """Takes each line as a sentence, or the `text` field of each record of JSON Lines."""

    model: Any
    _: KW_ONLY
    tokenizer: "Annotator | None" = None
    text: str | None = None

    @abstractmethod
    def lines(self, sentences: Sentences) -> list[str]:
        """Return each part's answers as text."""

    @abstractmethod
    def fields(self, sentences: Sentences) -> dict[str, list[Any]]:
        """Return the answers as columns of JSON values."""

    @property
    def batch_size(self) -> int:
        return 5 * int(getattr(self.model, "batch_words", 1 << 12))

    def writes_records(self, paths: list[PathLike], output: PathLike) -> bool:
        """Say whether the output is so named, or has any records' other fields to keep."""
        if holds_records(output):
            return True
        records = any(holds_records(path, self.text) for path in paths)
        if records and is_table(output):
            raise OptionError(f"{output}: records go out as JSON Lines. Give a name that ends in .jsonl.")
        return records

    def read(self, source: Source) -> Iterator[tuple[Lines | Records, int]]:
        if holds_records(source.path, self.text):
            return ((part, part.size) for part in read_records(source.path, self.batch_size, self.text))
        return ((part, len(part.text)) for part in read_numbered(source.path, self.batch_size))

    def work(self, batch: Batch) -> list[Outcome]:
        records = [part.parse() for part in batch.parts if isinstance(part, Records)]
        threads = batch.threads if self.has_threads else 1
        sentences = Sentences(list(map(_as_lines, records)) or batch.parts, self.tokenizer, threads)
        if batch.style == "jsonl":
            fields = self.fields(sentences)
            parts = [
                {name: column[start:stop] for name, column in fields.items()}
                for start, stop in pairwise(sentences.edges)
            ]
            texts = list(map(extended, records, parts) if records else map(_objects, parts))
        else:
            texts = self.lines(sentences)
        return [Outcome(text, sentences.faults.get(at)) for at, text in enumerate(texts)]

    def write(self, results: Iterator[str], output: PathLike, style: str) -> None:
        write_answers(results, output, style)


def extended(records: Parsed, fields: dict[str, list[Any]], need_text: bool = True) -> str:
    """Return the records' own lines, with these columns added."""
    columns = {name: list(map(dump, column)) for name, column in fields.items()}
    return records.extended(columns, need_text=need_text)


def _objects(fields: dict[str, list[Any]]) -> str:
    rows = zip(*fields.values(), strict=True)
    return "".join(dump(dict(zip(fields, row, strict=True))) + "\n" for row in rows)


def _as_lines(records: Parsed) -> Lines:
    texts = list(records.texts())
    lines = "".join(text.replace("\n", " ").replace("\r", " ") + "\n" for text in texts)
    return Lines(records.source.name, records.numbers, lines, texts)
