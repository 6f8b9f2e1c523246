"""Show the scores behind a pipeline's tags and trees."""

from collections.abc import Iterator

import numpy as np

from syntagma.core.document import Document, Word
from syntagma.core.errors import SyntagmaError
from syntagma.pipeline.analyser import Analyser, Scores
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Segmenter
from syntagma.working.model import Entry, Step, Working

_WIDEST = 20  # words in a sentence whose whole table of arcs is shown


def explain(document: Document, segmenter: Segmenter, analyser: Analyser) -> Working:
    """Explain an annotated text. Its score is the log probability of its heads, and each arc is a part."""
    if not 0 < len(document.words) <= LONGEST_GIVEN:
        raise SyntagmaError(
            f"the text has {len(document.words):,} words. Give from 1 to {LONGEST_GIVEN:,} to explain."
        )
    steps: list[Step] = []
    parts: list[tuple[str, float]] = []
    for sentence in document.sentences:
        words, corpus = sentence.words, document.corpus.sentences(sentence.index, sentence.index + 1)
        vectors = segmenter.embeddings(segmenter.words(corpus.form[corpus.is_word].composed()).rows)
        scores = analyser.scores(vectors, len(words))
        names = [f"{word.id} {word.form}" for word in words]
        arcs = scores.arcs[0].astype(float)
        # Put the root, which the network scores on the diagonal, in a column of its own.
        arcs = np.column_stack([arcs.diagonal(), np.where(np.eye(len(words)), -np.inf, arcs)])
        heads = ["ROOT", *names]
        parts += [(f"{heads[w.head or 0]} → {names[i]}", float(arcs[i, w.head])) for i, w in enumerate(words)]
        suffix = f", sentence {sentence.index + 1}" * (len(document.corpus) > 1)
        steps += [_tags(words, scores, analyser.labels, suffix), *_arcs(words, heads, np.exp(arcs), suffix)]
    answer = " ".join(f"{word.form}/{word.upos}/{word.head}/{word.deprel}" for word in document.words)
    score = float(np.log([word.head_confidence or 0 for word in document.words]).sum())
    convention = "The score is the sum of the natural logs of the chosen heads' probabilities."
    return Working("Tags and dependency tree", answer, score, parts, steps, conventions=[convention])


def _tags(words: list[Word], scores: Scores, labels: Labels, suffix: str) -> Step:
    names = list(labels.tag_columns[0][labels.upos_offsets[:-1]])
    rows = []
    for word, totals in zip(
        words, np.add.reduceat(scores.tags, labels.upos_offsets[:-1], axis=1), strict=True
    ):
        others = [
            (float(total), name) for total, name in zip(totals, names, strict=True) if name != word.upos
        ]
        chance, rival = max(others, default=(0.0, ""))
        rows.append((f"{word.id} {word.form}", word.upos, word.upos_confidence, rival, chance, word.lemma))
    note = "The probability of a UPOS is the sum over the whole tags, with XPOS and features, that have it."
    return Step(f"Tags{suffix}", note, ("word", "UPOS", "P", "runner-up", "its P", "lemma"), rows)


def _arcs(words: list[Word], heads: list[str], chances: np.ndarray, suffix: str) -> Iterator[Step]:
    if len(words) <= _WIDEST:
        table = [
            (
                heads[w.id],
                *(
                    None if h == w.id else Entry(round(float(p), 4), chosen=h == w.head)
                    for h, p in enumerate(row)
                ),
            )
            for w, row in zip(words, chances, strict=True)
        ]
        yield Step(f"Arcs{suffix}", "The probability of each head, for each word.", ("word", *heads), table)
    rows = []
    for word, row in zip(words, chances, strict=True):
        rival = max(
            (h for h in range(len(row)) if h not in (word.head, word.id)), key=row.__getitem__, default=None
        )
        other = (None, None) if rival is None else (heads[rival], float(row[rival]))
        rows.append((heads[word.id], heads[word.head or 0], word.head_confidence, *other, word.deprel))
    note = (
        "Of all trees with one word under ROOT, this has the highest product of probabilities. A word "
        "gives up its likeliest head only where that would close a cycle or make a second root."
    )
    yield Step(f"Tree{suffix}", note, ("word", "head", "P", "best other", "its P", "relation"), rows)
