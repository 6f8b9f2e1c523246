"""Run the network on sentences, and decode its scores into tags, a tree and entities."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints, neighbours_in_group
from syntagma.core.corpus import Sure
from syntagma.core.jit import vector_kernel
from syntagma.core.model import require
from syntagma.decode.chain import best_paths
from syntagma.decode.tree import best_trees
from syntagma.neural.embeddings import Embeddings
from syntagma.neural.layout import batches_of_one_length, encoder_inputs
from syntagma.neural.runner import Graph
from syntagma.pipeline.labels import Labels

_BATCH = 512  # words; more would push the network's activations out of the cache


class Scores(NamedTuple):
    """What the network says of sentences of one length."""

    tags: Floats  # (words, tags): probabilities
    arcs: Floats  # (sentences, length, length): log probability of each head, with the root on the diagonal
    entities: Floats  # (words, entity tags): log probabilities
    as_dependent: Floats  # the two halves of the relation classifier's input
    as_head: Floats


class Analysis(NamedTuple):
    """For each word, the numbers of its labels and the probabilities of `Corpus.confidence`."""

    tag: Ints
    head: Ints
    relation: Ints  # among `Labels.deprels`
    entity: Ints
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Analyser:
    labels: Labels
    encoder: Graph
    labeller: Graph

    def scores(self, vectors: Floats, length: int) -> Scores:
        """Run the network on sentences of one length. With no padding, none can affect another."""
        neighbours = neighbours_in_group(np.arange(0, len(vectors) + 1, length))
        return Scores(*self.encoder(vectors, *encoder_inputs(neighbours, length)))

    def __call__(self, embeddings: Embeddings, rows: Ints, offsets: Ints) -> Analysis:
        """Analyse sentences, given their offsets among the words and the words' rows among the embeddings."""
        tag, head, relation = np.empty((3, len(rows)), np.int64)
        confidence = np.empty((len(rows), len(Sure)), np.float32)
        entity_scores = np.empty((len(rows), len(self.labels.entity_tags)))
        for batch in batches_of_one_length(offsets, _BATCH):
            words = batch.ravel()
            scores = self.scores(embeddings(rows[words]), batch.shape[1])
            tag[words], head[words], relation[words], confidence[words] = self._decode(scores)
            entity_scores[words] = scores.entities
        entity = best_paths(entity_scores, offsets, *self.labels.entity_moves)
        confidence[:, Sure.ENTITY] = entity_scores[np.arange(len(entity)), entity]
        relation[head == 0], confidence[head == 0, Sure.DEPREL] = len(self.labels.relations), 0
        confidence[:, Sure.HEAD :] = np.exp(confidence[:, Sure.HEAD :].astype(np.float64))
        return Analysis(tag, head, relation, entity, confidence.clip(max=1))

    def _decode(self, scores: Scores) -> tuple[Ints, Ints, Ints, Floats]:
        """Return tags, heads, relations and their confidences, those of heads and relations as logs."""
        word, length = np.arange(len(scores.tags)), scores.arcs.shape[1]
        tags, sure = np.empty(len(word), np.int64), np.empty((len(word), len(Sure)), np.float32)
        _best_tags(scores.tags, self.labels.upos_offsets, tags, sure)
        heads, position = best_trees(scores.arcs).ravel(), word % length
        column = np.where(heads, heads - 1, position)
        (relation_scores,) = self.labeller(scores.as_dependent, scores.as_head[word - position + column])
        relations = relation_scores.argmax(axis=1)
        sure[:, Sure.HEAD] = scores.arcs.reshape(-1, length)[word, column]
        sure[:, Sure.DEPREL] = relation_scores[word, relations]
        return tags, heads, relations, sure

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return asdict(self.labels), {"encoder": self.encoder.data, "labeller": self.labeller.data}

    @staticmethod
    def unpack(settings: dict[str, Any], arrays: dict[str, Array]) -> "Analyser":
        labels, encoder, labeller = Labels(**settings), Graph(arrays["encoder"]), Graph(arrays["labeller"])
        widths = [encoder.widths[0], encoder.widths[2], *labeller.widths]
        counts = [len(labels.tags), len(labels.entity_tags), len(labels.relations)]
        require(widths == counts and len(labels.tag_columns) == 3, "a score for each label")
        return Analyser(labels, encoder, labeller)


@vector_kernel
def _best_tags(probabilities: Floats, upos_offsets: Ints, tags: Ints, confidence: Floats) -> None:
    """Pick each word's likeliest UPOS, summed over its tags, and then that UPOS's likeliest tag.

    The probabilities of the two go in the first two columns of `confidence`.
    """
    for word in range(len(probabilities)):
        row, best, top = probabilities[word], 0, np.float32(-1)
        for upos in range(len(upos_offsets) - 1):
            total = np.float32(0)
            for tag in range(np.uint64(upos_offsets[upos]), np.uint64(upos_offsets[upos + 1])):
                total += row[tag]
            if total > top:
                best, top = upos, total
        chosen = upos_offsets[best]
        for tag in range(chosen, upos_offsets[best + 1]):
            if row[tag] > row[chosen]:
                chosen = tag
        tags[word], confidence[word, 0], confidence[word, 1] = chosen, top, row[chosen]
