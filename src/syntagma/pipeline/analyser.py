"""Run the network on sentences, and decode its scores into tags, a tree and entities."""

import math
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints
from syntagma.core.corpus import Sure
from syntagma.core.jit import kernel, vector_kernel
from syntagma.core.model import require
from syntagma.decode.tree import best_trees
from syntagma.neural.layout import batches_of_one_length, layout_of
from syntagma.neural.runner import Graph
from syntagma.pipeline.labels import Labels

_BATCH = 1024  # words: each run has to fetch the weights into the cache again, and larger runs gain nothing
_UPOS, _TAG, _HEAD, _DEPREL, _ENTITY = map(int, Sure)


class Scores(NamedTuple):
    """What the network says of sentences of one length."""

    tags: Floats  # (words, tags): probabilities
    arcs: Floats  # (sentences, length, length): log probability of each head, with the root on the diagonal
    entities: Floats  # (words, entity tags): log probabilities
    as_dependent: Floats  # the two halves of the relation classifier's input
    as_head: Floats


class Analysis(NamedTuple):
    """For each word, the numbers of its labels or -1, and the probabilities of `Corpus.confidence` or NaN.

    A last item, which is never filled in, stands for anything that is not a word.
    """

    tag: Ints
    head: Ints
    relation: Ints  # among `Labels.deprels`
    confidence: Floats  # but for entities, which `entities.best_tags` finds from the scores of each batch:
    entity_scores: list[tuple[Ints, Floats]]  # its words, and `Scores.entities`

    @staticmethod
    def blank(words: int) -> "Analysis":
        labels, confidence = np.empty((3, words + 1), np.int64), np.empty((words + 1, _ENTITY), np.float32)
        labels.fill(-1)
        confidence.fill(np.nan)
        return Analysis(labels[0], labels[1], labels[2], confidence, [])


@dataclass(frozen=True, eq=False)
class Analyser:
    labels: Labels
    encoder: Graph
    labeller: Graph

    def scores(self, vectors: Floats, length: int) -> Scores:
        """Run the network on a batch of sentences of one length. With no padding, none can affect another."""
        edges, neighbours, distances = _layout(length)
        return Scores(*self.encoder(vectors, edges[: len(vectors)], neighbours[: len(vectors)], distances))

    def __call__(self, vectors: Floats, types: Ints, offsets: Ints, parse: bool = True) -> Analysis:
        """Analyse sentences, given each type's vector, each word's type, and their offsets among the words.

        Without `parse`, find only the tags.
        """
        analysis = Analysis.blank(len(types))
        for batch in batches_of_one_length(offsets, _BATCH):
            words = batch.ravel()
            scores = self.scores(vectors.take(types[words], axis=0), batch.shape[1])
            _pick_tags(scores.tags, self.labels.upos_offsets, words, analysis.tag, analysis.confidence)
            if parse:
                heads, rows = best_trees(scores.arcs), np.empty(len(words), np.int64)
                _attach(scores.arcs, heads, words, analysis.head, analysis.confidence, rows)
                (relations,) = self.labeller(scores.as_dependent, scores.as_head.take(rows, axis=0))
                _pick_relations(relations, words, analysis.head, analysis.relation, analysis.confidence)
                analysis.entity_scores.append((words, scores.entities.copy()))  # out of the runtime's memory
        return analysis

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return asdict(self.labels), {"encoder": self.encoder.data, "labeller": self.labeller.data}

    @staticmethod
    def unpack(settings: dict[str, Any], arrays: dict[str, Array]) -> "Analyser":
        labels, encoder, labeller = Labels(**settings), Graph(arrays["encoder"]), Graph(arrays["labeller"])
        widths = [encoder.widths[0], encoder.widths[2], *labeller.widths]
        counts = [len(labels.tags), len(labels.entity_tags), len(labels.relations)]
        require(widths == counts and len(labels.tag_columns) == 3, "a score for each label")
        return Analyser(labels, encoder, labeller)


@lru_cache(128)
def _layout(length: int) -> tuple[Ints, Ints, Ints]:
    """Return the layout of a full batch. Those of a smaller one are their beginning."""
    return layout_of(max(_BATCH, length), length)


# These kernels read the scores of a batch, and write at the places of its `words` in an analysis.


@vector_kernel
def _pick_tags(probabilities: Floats, upos_offsets: Ints, words: Ints, tags: Ints, sure: Floats) -> None:
    """Pick each word's likeliest UPOS, summed over its tags, and then that UPOS's likeliest tag."""
    for i in range(len(words)):
        row, best, top = probabilities[i], 0, np.float32(-1)
        for upos in range(len(upos_offsets) - 1):
            total = np.float32(0)
            for tag in range(np.uint64(upos_offsets[upos]), np.uint64(upos_offsets[upos + 1])):
                total += row[tag]
            if total > top:
                best, top = upos, total
        chosen = upos_offsets[best]
        for tag in range(chosen, upos_offsets[best + 1]):
            if row[np.uint64(tag)] > row[np.uint64(chosen)]:
                chosen = tag
        tags[words[i]] = chosen
        sure[words[i], _UPOS] = 1 if top > 1 else top
        sure[words[i], _TAG] = 1 if row[chosen] > 1 else row[chosen]


@kernel
def _attach(arcs: Floats, heads: Ints, words: Ints, head: Ints, sure: Floats, rows: Ints) -> None:
    """Give words their heads, and find the batch's row for each head; for the root, its own."""
    length = heads.shape[1]
    for sentence in range(len(heads)):
        for position in range(length):
            i, above = sentence * length + position, heads[sentence, position]
            column = above - 1 if above else position
            head[words[i]], rows[i] = above, sentence * length + column
            score = np.float64(arcs[sentence, position, column])
            sure[words[i], _HEAD] = 1 if score > 0 else math.exp(score)


@kernel
def _pick_relations(scores: Floats, words: Ints, head: Ints, relation: Ints, sure: Floats) -> None:
    """Pick each word's likeliest relation. The root's is certain, and comes after those that are scored."""
    for i in range(len(words)):
        best, top = 0, scores[i, 0]
        for label in range(scores.shape[1]):
            if scores[i, label] > top:
                best, top = label, scores[i, label]
        is_root = head[words[i]] == 0
        relation[words[i]] = scores.shape[1] if is_root else best
        sure[words[i], _DEPREL] = 1 if is_root or top > 0 else math.exp(np.float64(top))
