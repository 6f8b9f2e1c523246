"""Put segments and their analysis together as a corpus."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Bools, Ints, lengths_of, offsets_of
from syntagma.core.corpus import Corpus, Row, Sure, locate_parts
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.pipeline.analyser import Analysis
from syntagma.pipeline.blocks import Block
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Segments
from syntagma.pipeline.splitter import PARAGRAPH, TIGHT

_WORD, _PART, _MULTIWORD, _ = map(int, Row)
_OPENINGS = Strings.of(["# text = ", "# newpar\n# text = "])


class _Rows(NamedTuple):
    """An item for each word, and before its words for each multiword token."""

    kind: Ints
    word: Ints  # -1 for a multiword token
    id: Ints  # among `_ids`
    tight: Ints  # 1 for a token with no space after it
    span: Ints  # (rows, 2): of its token, in the tidy text


def assemble(
    block: Block,
    pieces: Ints,
    segments: Segments,
    analysis: Analysis,
    lemmas: Strings | None,
    labels: Labels,
    lines: bool,
) -> Corpus:
    """Return the corpus of a block, given the offsets of its pieces among the sentences."""
    tokens, _, offsets = segments
    spans, tight = tokens.spans, tokens.gaps == TIGHT
    newpar = (tokens.gaps[offsets[:-1] - 1] == PARAGRAPH) & (not lines)
    for i, piece in enumerate(block.pieces):  # to the segmenter, each piece was whole paragraphs
        if (piece.tight or piece.continued) and pieces[i] < pieces[i + 1]:
            tight[offsets[pieces[i + 1]] - 1] = piece.tight
            newpar[pieces[i]] &= not piece.continued
    sentences = tokens.offsets.searchsorted(offsets)
    texts = Strings(spans.codes, spans.starts[sentences[:-1]], spans.ends[sentences[1:] - 1])
    comments = Strings.join(_OPENINGS[newpar.astype(np.int64)], texts, "\n")

    sizes = lengths_of(tokens.offsets)
    multiwords = (sizes > 1).nonzero()[0]
    count, row_offsets = len(tight) + len(multiwords), offsets + multiwords.searchsorted(sentences)
    rows = _Rows(*[np.empty(count, np.int64) for _ in range(4)], np.empty((count, 2), np.int64))
    widest = _lay_out(sentences, tokens.offsets, spans.starts, spans.ends, tight, *rows)
    word, span, blank = rows.word, rows.span, Strings.repeat("_", count)
    form, lemma = tokens.words.types[tokens.words.ids[word]], blank if lemmas is None else lemmas[word]
    if len(multiwords):
        ranged, is_part = (word < 0).nonzero()[0], rows.kind == _PART
        span[is_part] = locate_parts(spans[multiwords], form[is_part], offsets_of(sizes[multiwords]))
        form, lemma = form.replace(ranged, spans[multiwords]), lemma.replace(ranged, blank[ranged])
    span[:, 0], span[:, 1] = tokens.text.starts[span[:, 0]], tokens.text.ends[span[:, 1] - 1]

    tag = analysis.tag[word]
    return Corpus(
        row_offsets,
        comments,
        rows.kind,
        _ids(widest)[rows.id],
        form,
        lemma,
        **{name: cells[tag] for name, cells in labels.tag_cells.items()},
        head=analysis.head[word],
        deprel=labels.deprels[analysis.relation[word]],
        deps=blank,
        misc=labels.misc_cells[2 * analysis.entity[word] + rows.tight],
        span=span,
        confidence=analysis.confidence.take(word, axis=0),
    )


@lru_cache(16)
def _ids(widest: int) -> Strings:
    """Return every word's id, then every range of two words such as `2-3`, and so on to the widest."""
    numbers = range(1, LONGEST_GIVEN + 1)
    return Strings.of(f"{n}-{n + more}" if more else str(n) for more in range(widest) for n in numbers)


@kernel
def _lay_out(
    sentences: Ints,
    offsets: Ints,
    starts: Ints,
    ends: Ints,
    is_tight: Bools,
    kind: Ints,
    word: Ints,
    id: Ints,
    tight: Ints,
    span: Ints,
) -> int:
    """Fill in `_Rows`, given the offsets of sentences among the tokens and of those among the words.

    Return the most words that a token has.
    """
    row, widest = 0, 1
    for sentence in range(len(sentences) - 1):
        opening = offsets[sentences[sentence]]
        for token in range(sentences[sentence], sentences[sentence + 1]):
            first, size = offsets[token], offsets[token + 1] - offsets[token]
            kind[row], word[row] = (_WORD, first) if size == 1 else (_MULTIWORD, -1)
            id[row], tight[row] = first - opening + (size - 1) * LONGEST_GIVEN, is_tight[first + size - 1]
            span[row, 0], span[row, 1] = starts[token], ends[token]
            row, widest = row + 1, max(widest, size)
            for part in range(first, first + size if size > 1 else first):
                kind[row], word[row], id[row], tight[row] = _PART, part, part - opening, 0
                row += 1
    return widest


def reannotate(
    corpus: Corpus, analysis: Analysis, lemmas: Strings | None, labels: Labels, parsed: bool
) -> Corpus:
    """Return a corpus whose words were given, with all that was predicted replaced.

    A column that the model's treebank left empty stays as given.
    """
    words, (tag, head, relation, entity, sure) = corpus.is_word.nonzero()[0], (a[:-1] for a in analysis)
    predicted = {name: cells[tag] for name, cells in labels.used_cells.items()}
    columns: dict[str, Any] = {"head": corpus.head.copy(), "confidence": corpus.confidence.copy()}
    if lemmas is not None:
        predicted["lemma"] = lemmas
    if parsed:
        predicted["deprel"], columns["head"][words] = labels.deprels[relation], head
    if has_entities := parsed and bool(labels.entity_types):
        marked = Strings.join(Strings.of(labels.entity_cells)[entity], "\t", corpus.misc[words])
        predicted["misc"] = marked.map(_with_entity)
    last = Sure.ENTITY if has_entities else Sure.DEPREL if parsed else Sure.TAG
    columns["confidence"][words, : last + 1] = sure[:, : last + 1]
    columns |= {name: corpus.column(name).replace(words, cells) for name, cells in predicted.items()}
    return replace(corpus, **columns)


def _with_entity(pair: str) -> str:
    entity, _, cell = pair.partition("\t")
    kept = [item for item in cell.split("|") if item != "_" and not item.startswith("NER=")]
    return "|".join([entity, *kept] if entity else kept) or "_"
