"""A sentence a line, for the models that take words as they are. Treebanks and tables give theirs too."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from syntagma.core.arrays import grouped
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.json_records import is_json
from syntagma.formats.lines import lines_in, saved_blocks, text_blocks
from syntagma.formats.records import TEXT_NAMES, is_table, read_tables
from syntagma.formats.sheets import is_workbook

_ROWS = 2000
_TOP = 5  # lines in which a header may stand


def sentence_blocks(path: PathLike, size: int = 1 << 18, *, cut_at: str = "\n") -> Iterator[str]:
    """Yield the `saved_blocks` of a text; or a line for each sentence of a treebank or text of a table."""
    is_named_table = is_table(path)
    if is_workbook(path):
        rows = text_blocks(path)
        blocks: Iterator[str] = iter(lambda: "".join(islice(rows, _ROWS)), "")
    else:
        blocks = saved_blocks(path, size, cut_at="\n" if is_named_table else cut_at)
    first = next(blocks, "")
    blocks = chain(filter(None, [first]), blocks)
    if is_named_table and (is_json(first) or _names_a_text(first)):
        yield from _texts(path, blocks)
        return
    if "\t" in first or first.startswith("#"):  # other text need not wait for these imports
        from syntagma.formats.columns import is_conllu
        from syntagma.formats.conllu import stream_conllu

        if is_conllu(path, first.split("\n")):
            for document in stream_conllu(path, chunks=blocks):
                corpus = document.corpus.words()
                if words := list(corpus.form):
                    yield "".join(" ".join(each) + "\n" for each in grouped(words, corpus.offsets))
    yield from blocks


def sentence_lines(path: PathLike) -> Iterator[str]:
    """Yield the same a line at a time, without the line breaks."""
    return lines_in(sentence_blocks(path))


def _names_a_text(block: str) -> bool:
    cells = re.split("[,;\t\n]", "\n".join(block.split("\n", _TOP)[:_TOP]))
    return any(cell.strip(' "').casefold() in TEXT_NAMES for cell in cells)


def _texts(path: PathLike, blocks: Iterable[str]) -> Iterator[str]:
    for table in filter(len, read_tables(path, _ROWS, lines=chain.from_iterable(map(io.StringIO, blocks)))):
        if not (column := table.first_of(TEXT_NAMES)):
            mend = f"Give that name to one of: {table.listing()}"
            raise SyntagmaError(f"{table.name}: no column is called 'text'. {mend}.")
        yield "".join(text.replace("\n", " ") + "\n" for text in table.strings(column))
