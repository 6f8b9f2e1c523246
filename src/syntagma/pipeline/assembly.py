"""Put segments and their analysis together as documents."""

from dataclasses import replace
from typing import Any

import numpy as np

from syntagma.core.arrays import Bools, group_of, lengths_of, offsets_of, position_in_group
from syntagma.core.corpus import Corpus, Row, Sure, locate_parts
from syntagma.core.document import Document
from syntagma.core.strings import Strings
from syntagma.pipeline.analyser import Analysis
from syntagma.pipeline.blocks import Block
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.segmenter import Segments
from syntagma.pipeline.splitter import PARAGRAPH, TIGHT


def assemble(
    block: Block, segments: Segments, analysis: Analysis, lemmas: Strings | None, labels: Labels, lines: bool
) -> list[Document]:
    """Return a document for each piece of a block."""
    tokens = segments.tokens_at(block.offsets)
    sentences = segments.offsets.searchsorted(segments.token_offsets[tokens])
    tight = segments.gaps[segments.token_offsets[1:] - 1] == TIGHT
    newpar = (segments.gaps[segments.offsets[:-1] - 1] == PARAGRAPH) & (not lines)
    for i, piece in enumerate(block.pieces):  # to the segmenter, each piece was whole paragraphs
        if (piece.tight or piece.continued) and tokens[i] < tokens[i + 1]:
            tight[tokens[i + 1] - 1] = piece.tight
            newpar[sentences[i]] &= not piece.continued
    corpus = _corpus(segments, analysis, lemmas, labels, tight, newpar)
    corpus.span[:] -= block.offsets[group_of(corpus.offsets[sentences]), None]
    parts = map(corpus.sentences, sentences, sentences[1:])
    return [
        Document(piece.text, part, piece.file, piece.offset, from_text=True)
        for piece, part in zip(block.pieces, parts, strict=True)
    ]


def _corpus(
    segments: Segments,
    analysis: Analysis,
    lemmas: Strings | None,
    labels: Labels,
    tight: Bools,
    newpar: Bools,
) -> Corpus:
    """`tight` says which tokens have no space after them, and `newpar` which sentences open a paragraph."""
    tokens, sizes = segments.tokens, lengths_of(segments.token_offsets)
    multiwords = (sizes > 1).nonzero()[0]
    row_offsets = offsets_of(sizes + (sizes > 1))  # a multiword token has a row of its own before its words
    token, ranged = group_of(row_offsets), row_offsets[multiwords]
    kind = (sizes > 1)[token] * Row.PART.value
    kind[ranged] = Row.MULTIWORD.value
    is_word, is_part = kind != Row.MULTIWORD.value, kind == Row.PART.value
    word = offsets_of(is_word)[:-1]  # for a multiword token, its first

    number = position_in_group(segments.offsets)[word] + 1
    ids, forms = Strings.numbers(number), segments.words.forms[word]
    span = np.stack([tokens.starts[token], tokens.ends[token]], axis=1)
    if len(multiwords):
        last = Strings.numbers(number[ranged] + sizes[multiwords] - 1)
        ids = ids.replace(ranged, Strings.join(ids[ranged], "-", last))
        span[is_part] = locate_parts(tokens[multiwords], forms[is_part], offsets_of(sizes[multiwords]))
        forms = forms.replace(ranged, tokens[multiwords])
    span[:, 0], span[:, 1] = segments.text.starts[span[:, 0]], segments.text.ends[span[:, 1] - 1]

    sentences = segments.token_offsets.searchsorted(segments.offsets)
    texts = Strings(tokens.codes, tokens.starts[sentences[:-1]], tokens.ends[sentences[1:] - 1])
    comments = Strings.join(Strings.repeat("# newpar\n", len(texts)).where(newpar), "# text = ", texts, "\n")
    misc = labels.misc_cells[2 * analysis.entity[word] * is_word + (tight[token] & ~is_part)]
    blank = dict.fromkeys(
        ("lemma", "upos", "xpos", "feats", "deprel", "deps"), Strings.repeat("_", len(kind))
    )
    columns = _filled(blank, is_word, analysis, lemmas, labels)
    return Corpus(row_offsets[sentences], comments, kind, ids, forms, misc=misc, span=span, **columns)


def reannotate(corpus: Corpus, analysis: Analysis, lemmas: Strings | None, labels: Labels) -> Corpus:
    """Return a corpus whose words were given, with all that the model predicts replaced."""
    given = {name: corpus.column(name) for name in ("lemma", "upos", "xpos", "feats", "deprel")}
    columns = _filled(given, corpus.is_word, analysis, lemmas, labels)
    if labels.entity_types:
        words = corpus.is_word.nonzero()[0]
        marked = Strings.join(Strings.of(labels.entity_cells)[analysis.entity], "\t", corpus.misc[words])
        columns["misc"] = corpus.misc.replace(words, marked.map(_with_entity))
    else:
        columns["confidence"][:, Sure.ENTITY] = corpus.confidence[:, Sure.ENTITY]
    return replace(corpus, **columns)


def _with_entity(pair: str) -> str:
    entity, _, cell = pair.partition("\t")
    kept = [item for item in cell.split("|") if item != "_" and not item.startswith("NER=")]
    return "|".join([entity, *kept] if entity else kept) or "_"


def _filled(
    given: dict[str, Strings], is_word: Bools, analysis: Analysis, lemmas: Strings | None, labels: Labels
) -> dict[str, Any]:
    """Return the columns with the words' rows filled in. One that the treebank left empty stays as given."""
    word, others = np.where(is_word, is_word.cumsum() - 1, -1), (~is_word).nonzero()[0]
    predicted = {name: (choices, analysis.tag) for name, choices in labels.used_columns.items()}
    predicted["deprel"] = labels.deprels, analysis.relation
    if lemmas is not None:
        predicted["lemma"] = lemmas, np.arange(len(lemmas))
    columns: dict[str, Any] = dict(given)
    for name, (choices, chosen) in predicted.items():
        rows = chosen[word]
        rows[others] = len(choices) + np.arange(len(others))
        columns[name] = (Strings.concatenate([choices, given[name][others]]) if len(others) else choices)[
            rows
        ]
    columns["head"], columns["confidence"] = analysis.head[word], analysis.confidence[word]
    columns["head"][others], columns["confidence"][others] = -1, np.nan
    return columns
