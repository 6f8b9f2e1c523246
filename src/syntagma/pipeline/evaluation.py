"""Score a pipeline on gold data."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from syntagma.core.corpus import Corpus
from syntagma.core.document import Document
from syntagma.core.strings import Strings
from syntagma.formats.conllu import gaps_of, lay_out
from syntagma.metrics.confusion import precision_recall
from syntagma.metrics.parses import compare_parses
from syntagma.pipeline.model import Pipeline
from syntagma.pipeline.treebank import Treebank


def score(pipeline: Pipeline, gold: Treebank, given: str, threads: int | None) -> dict[str, Any]:
    """Return the CoNLL 2018 scores and, under `entities`, those of the types that the pipeline knows."""
    run = cache(lambda sentences: _run(pipeline, gold.corpus.sentences(0, sentences), given, threads))
    scores: dict[str, Any] = {**compare_parses(*run(gold.parsed))} if gold.parsed else {}
    marked = [(i, spans) for i, spans in enumerate(gold.entities) if spans is not None]
    if marked and (types := pipeline.analyser.labels.entity_types):
        expected, predicted = run(len(gold.corpus))
        sentences, is_marked = expected.sentences, np.zeros(len(expected.text), bool)
        wanted = set()
        for i, spans in marked:
            words = sentences[i].words
            is_marked[sentences[i].start : sentences[i].end] = True
            wanted |= {
                (words[first].start, words[stop - 1].end, name)
                for first, stop, name in spans
                if name in types
            }
        found = {
            (entity.start, entity.end, entity.label)
            for entity in predicted.entities
            if is_marked[entity.start]
        }
        scores["entities"] = precision_recall(len(wanted & found), len(wanted), len(found))
    return scores


def _run(pipeline: Pipeline, corpus: Corpus, given: str, threads: int | None) -> tuple[Document, Document]:
    """Return the gold document and the pipeline's, over one text."""
    gaps = gaps_of(corpus)
    if given == "lines":
        gaps[corpus.offsets_among(corpus.is_token)[1:] - 1] = 2
    gold = lay_out(corpus, gaps)
    if given != "conllu":
        return gold, next(pipeline.pipe([gold.text], lines=given == "lines", threads=threads))
    blank = Strings.repeat("_", len(corpus.form))  # a column that is not predicted must not stay gold
    return gold, pipeline(
        replace(gold, corpus=replace(gold.corpus, lemma=blank, upos=blank, xpos=blank, feats=blank))
    )
