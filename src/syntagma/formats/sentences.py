"""A sentence a line, for the models that take words as they are. CoNLL-U gives its sentences' words."""

from collections.abc import Iterator
from itertools import chain, pairwise

from syntagma.core.files import PathLike
from syntagma.formats.lines import saved_blocks


def sentence_blocks(path: PathLike, size: int = 1 << 18, *, cut_at: str = "\n") -> Iterator[str]:
    """Yield the `saved_blocks` of a text; or of a treebank, each sentence's words on a line."""
    blocks = saved_blocks(path, size, cut_at=cut_at)
    first = next(blocks, "")
    blocks = chain(filter(None, [first]), blocks)
    if "\t" in first or first.startswith("#"):  # other text need not wait for these imports
        from syntagma.formats.columns import is_conllu
        from syntagma.formats.conllu import stream_conllu

        if is_conllu(path, first.split("\n")):
            for document in stream_conllu(path, chunks=blocks):
                corpus = document.corpus.words()
                if words := list(corpus.form):
                    yield "".join(" ".join(words[a:b]) + "\n" for a, b in pairwise(corpus.offsets.tolist()))
    yield from blocks


def sentence_lines(path: PathLike) -> Iterator[str]:
    """Yield the same a line at a time, without the line breaks."""
    return chain.from_iterable(block[:-1].split("\n") for block in sentence_blocks(path))
