"""Put segments and their analysis together as the columns of a corpus."""

from dataclasses import replace

import numpy as np

from syntagma.core.arrays import Bools, Ints, group_of, lengths_of, offsets_of, position_in_group
from syntagma.core.corpus import Corpus, Row, locate_parts
from syntagma.core.strings import Strings
from syntagma.pipeline.analyser import Analysis
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.segmenter import Segments

_UNKNOWN = np.full((1, 5), np.nan, np.float32)


def assemble(
    segments: Segments,
    analysis: Analysis,
    lemmas: Strings | None,
    labels: Labels,
    tight: Bools,
    newpar: Bools,
) -> Corpus:
    """Return the corpus of a raw text, with spans in that text.

    `tight` says which tokens have no space after them, and `newpar` which sentences open a paragraph.
    """
    tokens, forms, token_offsets = segments.tokens, segments.words.forms, segments.token_offsets
    sizes = lengths_of(token_offsets)
    multiwords = (sizes > 1).nonzero()[0]
    # A multiword token has a row of its own before its words. Until it is filled, it copies the first.
    row_offsets = offsets_of(sizes + (sizes > 1))
    token, ranged = group_of(row_offsets), row_offsets[multiwords]
    kind = (sizes > 1)[token] * Row.PART.value
    kind[ranged] = Row.MULTIWORD.value
    is_word, is_part = kind != Row.MULTIWORD.value, kind == Row.PART.value
    word = offsets_of(is_word)[:-1]

    number = position_in_group(segments.offsets)[word] + 1
    ids, row_forms = Strings.numbers(number), forms[word]
    span = np.stack([tokens.starts[token], tokens.ends[token]], axis=1)
    if len(multiwords):
        last = Strings.numbers(number[ranged] + sizes[multiwords] - 1)
        ids = ids.replace(ranged, Strings.join(ids[ranged], "-", last))
        span[is_part] = locate_parts(tokens[multiwords], row_forms[is_part], offsets_of(sizes[multiwords]))
        row_forms = row_forms.replace(ranged, tokens[multiwords])
    span[:, 0], span[:, 1] = segments.text.starts[span[:, 0]], segments.text.ends[span[:, 1] - 1]

    sentences = token_offsets.searchsorted(segments.offsets)
    texts = Strings(tokens.codes, tokens.starts[sentences[:-1]], tokens.ends[sentences[1:] - 1])
    comments = Strings.join(Strings.repeat("# newpar\n", len(texts)).where(newpar), "# text = ", texts, "\n")
    misc = labels.misc_cells[2 * analysis.entity[word] * is_word + (tight[token] & ~is_part)]
    blank = Strings.repeat("_", len(kind))
    bare = dict.fromkeys(("lemma", "upos", "xpos", "feats", "deprel", "deps"), blank)
    rows = {"id": ids, "form": row_forms, "misc": misc} | bare
    corpus = Corpus(row_offsets[sentences], comments, kind, head=word, span=span, confidence=_UNKNOWN, **rows)
    return _fill(corpus, analysis, lemmas, labels)


def reannotate(corpus: Corpus, analysis: Analysis, lemmas: Strings | None, labels: Labels) -> Corpus:
    """Return a corpus that was read from CoNLL-U, with the columns that the model predicts replaced."""
    if labels.entity_types:
        words = corpus.is_word.nonzero()[0]
        marked = Strings.join(Strings.of(labels.entity_cells)[analysis.entity], "\t", corpus.misc[words])
        corpus = replace(corpus, misc=corpus.misc.replace(words, marked.map(_with_entity)))
    return _fill(corpus, analysis, lemmas, labels)


def _with_entity(pair: str) -> str:
    entity, _, cell = pair.partition("\t")
    kept = [item for item in cell.split("|") if item != "_" and not item.startswith("NER=")]
    return "|".join([entity, *kept] if entity else kept) or "_"


def _fill(corpus: Corpus, analysis: Analysis, lemmas: Strings | None, labels: Labels) -> Corpus:
    """Fill the words' rows. A column that the treebank left empty stays as it is."""
    is_word = corpus.is_word
    word, others = np.where(is_word, is_word.cumsum() - 1, -1), (~is_word).nonzero()[0]

    def column(name: str, choices: Strings | None, chosen: Ints) -> Strings:
        given: Strings = getattr(corpus, name)
        if choices is None:
            return given
        rows = chosen[word] % len(choices)
        rows[others] = len(choices) + np.arange(len(others))
        return (Strings.concatenate([choices, given[others]]) if len(others) else choices)[rows]

    upos, xpos, feats = (
        choices if used else None for choices, used in zip(labels.tag_columns, labels.used, strict=True)
    )
    return replace(
        corpus,
        lemma=column("lemma", lemmas, np.arange(len(analysis.tag))),
        upos=column("upos", upos, analysis.tag),
        xpos=column("xpos", xpos, analysis.tag),
        feats=column("feats", feats, analysis.tag),
        deprel=column("deprel", labels.deprels, analysis.relation),
        head=np.append(analysis.head, -1)[word],
        confidence=np.concatenate([analysis.confidence, _UNKNOWN])[word],
    )
