"""Show the scores behind a pipeline's tags, trees and lemmas."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from syntagma.core.arrays import Floats, Ints
from syntagma.core.document import Word
from syntagma.core.errors import SyntagmaError
from syntagma.decode.tree import contractions
from syntagma.pipeline.analyser import Scores
from syntagma.pipeline.blocks import BLOCK
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.model import Pipeline
from syntagma.pipeline.segmenter import LONGEST_GIVEN
from syntagma.pipeline.words import Words
from syntagma.working.model import Entry, Step, Working
from syntagma.working.pictures import Arcs

_WIDEST = 20  # words in a sentence whose whole table of arcs is shown
_MOST_CYCLES, _MOST_MEMBERS = 20, 6  # that are shown


def explain(pipeline: Pipeline, text: str) -> Working:
    """Explain a text. Its score is the log probability of its heads, and each arc is a part."""
    mend = f"Give from 1 to {LONGEST_GIVEN:,} words to explain."
    if len(text) > BLOCK:
        raise SyntagmaError(f"the text has {len(text):,} characters. {mend}")
    document = pipeline(text)
    if not 0 < len(document.words) <= LONGEST_GIVEN:
        raise SyntagmaError(f"the text has {len(document.words):,} words. {mend}")
    segmenter, analyser, lemmatiser = pipeline.segmenter, pipeline.analyser, pipeline.lemmatiser
    steps: list[Step] = []
    parts: list[tuple[str, float]] = []
    for sentence in document.sentences:
        words, corpus = sentence.words, document.corpus.sentences(sentence.index, sentence.index + 1)
        described = Words.of(corpus.form[corpus.is_word].composed(), segmenter.characters)
        vectors = segmenter.vectors(described)
        scores = analyser.scores(vectors[described.ids], len(words))
        names = [f"{word.id} {word.form}" for word in words]
        arcs = scores.arcs[0].astype(float)
        # Put the root, which the network scores on the diagonal, in a column of its own.
        arcs = np.column_stack([arcs.diagonal(), np.where(np.eye(len(words)), -np.inf, arcs)])
        heads = ["ROOT", *names]
        parts += [(f"{heads[w.head or 0]} → {names[i]}", float(arcs[i, w.head])) for i, w in enumerate(words)]
        suffix = f", sentence {sentence.index + 1}" * (len(document.corpus) > 1)
        *table, tree = _arcs(words, heads, np.exp(arcs), suffix)
        cycles = _cycles(words, heads, scores.arcs[0], suffix)
        tree = replace(tree, picture=Arcs.of(sentence))
        steps += [_tags(words, scores, analyser.labels, suffix), *table, *cycles, tree]
        if lemmatiser is not None:
            tags = analyser(vectors, described.ids, np.array([0, len(words)]), parse=False).tag[:-1]
            _, rules = lemmatiser(described, tags, analyser.labels.upos_of[tags])
            steps.append(_lemmas(words, described, lemmatiser, rules, suffix))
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


def _cycles(words: list[Word], names: list[str], arcs: Floats, suffix: str) -> Iterator[Step]:
    nodes, n, rows = contractions(arcs), len(words), []
    labels = [*names, *(f"C{number}" for number in range(1, len(nodes) - n + 1))]
    for cycle in range(n + 1, len(nodes) + 1)[:_MOST_CYCLES]:
        members = [v for v, node in nodes.items() if node.inside == cycle]
        head, entry, gain, _ = nodes[cycle]
        displaced = entry
        while displaced not in members:
            displaced = nodes[displaced].inside
        shown = ", ".join(labels[v] for v in members[:_MOST_MEMBERS]) + ", …" * (len(members) > _MOST_MEMBERS)
        old = f"{names[nodes[displaced].head]} → {names[nodes[displaced].entry]}"
        taken = "yes" if words[entry - 1].head == head else "no"
        rows.append((labels[cycle], shown, f"{names[head]} → {names[entry]}", old, -gain, taken))
    note = (
        "Chu-Liu/Edmonds gives each node its best arc in, and contracts each cycle into a new node. An arc "
        "into a cycle displaces one of the cycle's own, at a cost in log probability. Arcs from ROOT wait "
        "until all the words are in one node, so that just one is taken, and its cost may be negative."
    )
    columns = ("cycle", "members", "best arc in", "displaces", "cost", "in the tree")
    left_out = len(nodes) - n - len(rows)
    if rows:
        omitted = f"The last {left_out} cycles are left out." if left_out else ""
        yield Step(f"Cycles{suffix}", note, columns, rows, omitted=omitted)


def _lemmas(words: list[Word], described: Words, lemmatiser: Lemmatiser, rules: Ints, suffix: str) -> Step:
    rewriter, rows = lemmatiser.rewriter, []
    for word, form, rule in zip(words, described.forms, rules.tolist(), strict=True):
        front, back = rewriter.cuts[rule].tolist()
        stop = max(len(form) - back, front)
        new_front, new_back = rewriter.additions[2 * rule], rewriter.additions[2 * rule + 1]
        root = form[front:stop]
        marks = ", ".join(f"{name}={value}" for name, value in word.feats.items())
        pieces = root, _affixes(form[:front], form[stop:]), _affixes(new_front, new_back)
        irregular = not root or (len(root) == 1 and (front or new_front))
        rows.append(
            (f"{word.id} {word.form}", *(("(irregular)", "", "") if irregular else pieces), word.lemma, marks)
        )
    note = (
        "A rule keeps the root, cuts the ending and adds the lemma's own. The root is the longest stretch "
        "that form and lemma share, and the features are those of the word's tag."
    )
    return Step(f"Lemmas{suffix}", note, ("word", "root", "ending", "added", "lemma", "features"), rows)


def _affixes(front: str, back: str) -> str:
    """Write what stands around a root as a dictionary would: `ge- -t`."""
    return f"{front and f'{front}-'} {back and f'-{back}'}".strip()
