"""Have a teacher label plain text: sentences, tags, trees and entities."""

from itertools import pairwise

import numpy as np
import torch

from syntagma.core.arrays import Bools, Ints, group_of, offsets_at, offsets_of, ranges, runs
from syntagma.core.strings import Strings
from syntagma.decode.chain import best_paths
from syntagma.decode.tree import best_trees
from syntagma.neural.layout import padded
from syntagma.pipeline.lessons import ENTITY, HEAD, IGNORED, RELATION, TAG, Lessons
from syntagma.pipeline.splitter import PARAGRAPH, sentence_offsets
from syntagma.pipeline.teacher import PASSAGE, Teacher

_BATCH = 600  # words


def label(teacher: Teacher, forms: Strings, gaps: Ints) -> Lessons:
    """Label running text. Each passage of a long paragraph starts where the last whole sentence ended."""
    pieces, targets = teacher.pieces(forms, gaps), np.full((4, len(gaps)), IGNORED)
    paragraphs, opens = offsets_at(np.roll(gaps, 1) == PARAGRAPH), np.zeros(len(gaps), bool)
    starts, ends = paragraphs[:-1], paragraphs[1:]
    sizes = offsets_of((pieces >= 0).sum(axis=1))
    while len(starts):
        stops = np.minimum(ends, starts + PASSAGE)
        order = np.argsort(sizes[stops] - sizes[starts], kind="stable")
        for first, stop in runs(offsets_of((stops - starts)[order]), _BATCH):
            batch = order[first:stop]
            words, passages = ranges(starts[batch], stops[batch]), offsets_of(stops[batch] - starts[batch])
            opens[words], targets[:, words] = _read(teacher, pieces[words], gaps[words], passages)
        sentences = opens.nonzero()[0]
        last = sentences[sentences.searchsorted(stops) - 1]  # it may be cut short
        starts, ends = np.where(last > starts, last, stops)[stops < ends], ends[stops < ends]
    return Lessons(forms, gaps, offsets_at(opens), targets)


@torch.inference_mode()
def _read(teacher: Teacher, pieces: Ints, gaps: Ints, passages: Ints) -> tuple[Bools, Ints]:
    """Return which words of some passages open a sentence, and their targets."""
    words, is_word, (*_, distances, _) = padded(passages, np.arange(len(passages) - 1))
    x, real, length = teacher.encode(pieces[words], is_word), is_word.ravel(), is_word.shape[1]
    tags, arcs, entities, as_dependent, as_head = teacher.scorer(x, torch.tensor(distances))
    gaps[passages[1:] - 1] = PARAGRAPH
    offsets = sentence_offsets(teacher.ends(x).softmax(dim=1).numpy()[real, 1], gaps, PASSAGE)

    targets, rows, arcs = np.empty((4, len(gaps)), np.int64), real.nonzero()[0], arcs.flatten(0, 1).numpy()
    for start, stop in pairwise(offsets.tolist()):
        own = rows[start:stop]
        heads = best_trees(np.ascontiguousarray(arcs[own][None, :, own % length]))[0]
        targets[HEAD, start:stop] = np.where(heads, heads - 1, np.arange(stop - start))
    head = targets[HEAD] + offsets[group_of(offsets)]
    relations = teacher.labeller(as_dependent[rows], as_head[rows[head]]).argmax(dim=1).numpy()
    targets[RELATION] = np.where(head == np.arange(len(head)), IGNORED, relations)
    targets[TAG] = tags.argmax(dim=1).numpy()[real]
    targets[ENTITY] = best_paths(entities.numpy()[real], offsets, *teacher.labels.entity_moves)
    return np.isin(np.arange(len(gaps)), offsets), targets
