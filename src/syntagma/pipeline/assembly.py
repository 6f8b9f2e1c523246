"""Put tokens and their analysis together as the columns of a corpus."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from syntagma.core.arrays import Floats, Ints, offsets_at
from syntagma.core.corpus import Corpus, Row, Sure, locate_parts
from syntagma.core.jit import kernel
from syntagma.core.strings import Strings
from syntagma.pipeline.analyser import Analysis
from syntagma.pipeline.blocks import Piece
from syntagma.pipeline.entities import best_tags
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.segmenter import LONGEST_GIVEN, Tokens
from syntagma.pipeline.splitter import PARAGRAPH, TIGHT

_WORD, _PART, _MULTIWORD, _ = map(int, Row)
_BLANK = Strings.of("_")
_OPENINGS = Strings.of(["# text = ", "# newpar\n# text = "])


class Assembly:
    """The source of a deferred `Corpus`, with an attribute for each column.

    There is a row for each word, and before its words for each multiword token.
    """

    def __init__(
        self,
        pieces: list[Piece],
        bounds: Ints,
        tokens: Tokens,
        sentences: Ints,
        analysis: Analysis,
        lemmas: Strings | None,
        labels: Labels,
        lines: bool,
    ) -> None:
        """`bounds` are the pieces' offsets among the sentences, and `sentences` theirs among the words."""
        self._pieces, self._bounds, self._tokens, self._sentences = pieces, bounds, tokens, sentences
        self._analysis, self._lemmas, self._labels, self._lines = analysis, lemmas, labels, lines
        self._found: tuple[Ints, Floats] | None = None
        table = np.empty((4, 2 * len(tokens.gaps) - len(tokens.spans)), np.int64)
        self.offsets = np.empty(len(sentences), np.int64)
        rows, self._widest = _lay_out(sentences, tokens.offsets, self.offsets, table)
        self.kind, self._word, self._token, self._id = (table[i, :rows] for i in range(4))

    @property
    def comments(self) -> Strings:
        tokens, sentences = self._tokens, self._sentences
        newpar = (tokens.gaps[sentences[:-1] - 1] == PARAGRAPH) & (not self._lines)
        for piece, first, _ in self._cut():
            newpar[first] &= not piece.continued
        firsts, lasts = self._token[self.offsets[:-1]], self._token[self.offsets[1:] - 1]
        texts = Strings(tokens.spans.codes, tokens.spans.starts[firsts], tokens.spans.ends[lasts])
        return Strings.join(_OPENINGS[newpar.astype(np.int64)], texts, "\n")

    @property
    def id(self) -> Strings:
        return _ids(self._widest)[self._id]

    @property
    def form(self) -> Strings:
        words, ranged = self._tokens.words, (self._word < 0).nonzero()[0]
        return words.types[words.ids[self._word]].replace(ranged, self._tokens.spans[self._token[ranged]])

    @property
    def lemma(self) -> Strings:
        return self.deps if self._lemmas is None else self._lemmas.extended(_BLANK)[self._word]

    @property
    def upos(self) -> Strings:
        return self._labels.tag_cells["upos"][self._analysis.tag[self._word]]

    @property
    def xpos(self) -> Strings:
        return self._labels.tag_cells["xpos"][self._analysis.tag[self._word]]

    @property
    def feats(self) -> Strings:
        return self._labels.tag_cells["feats"][self._analysis.tag[self._word]]

    @property
    def head(self) -> Ints:
        return self._analysis.head[self._word]

    @property
    def deprel(self) -> Strings:
        return self._labels.deprels[self._analysis.relation[self._word]]

    @property
    def deps(self) -> Strings:
        return Strings.repeat("_", len(self.kind))

    @property
    def misc(self) -> Strings:
        tight = self._tokens.gaps[self._tokens.offsets[1:] - 1] == TIGHT
        for piece, _, stop in self._cut():
            tight[self._token[self.offsets[stop] - 1]] = piece.tight
        entity = self._entities()[0][self._word]
        cells: Ints = 2 * entity + (tight[self._token] & (self.kind != _PART))
        return self._labels.misc_cells[cells]

    @property
    def span(self) -> Ints:
        text, spans, offsets, words, _ = self._tokens
        starts, ends = spans.starts[self._token], spans.ends[self._token]
        parts = (self.kind == _PART).nonzero()[0]
        if len(parts):
            token, word = self._token[parts], self._word[parts]
            bounds = offsets_at(offsets[token] == word)
            starts[parts], ends[parts] = locate_parts(
                spans[token[bounds[:-1]]], words.types[words.ids[word]], bounds
            ).T
        return np.stack([text.starts(starts), text.ends(ends - 1)], axis=1)

    @property
    def confidence(self) -> Floats:
        return np.column_stack([self._analysis.confidence, self._entities()[1]]).take(self._word, axis=0)

    def _entities(self) -> tuple[Ints, Floats]:
        self._found = self._found or best_tags(self._analysis.entity_scores, self._sentences, self._labels)
        return self._found

    def _cut(self) -> list[tuple[Piece, int, int]]:
        """Return the pieces that were cut from a paragraph, each with its first sentence and its stop.

        To the segmenter, each was whole paragraphs.
        """
        bounds = self._bounds.tolist()
        return [
            (piece, first, stop)
            for piece, first, stop in zip(self._pieces, bounds, bounds[1:], strict=False)
            if (piece.tight or piece.continued) and first < stop
        ]


@lru_cache(16)
def _ids(widest: int) -> Strings:
    """Return every word's id, then every range of two words such as `2-3`, and so on to the widest."""
    numbers = range(1, LONGEST_GIVEN + 1)
    return Strings.of(f"{n}-{n + more}" if more else str(n) for more in range(widest) for n in numbers)


@kernel
def _lay_out(sentences: Ints, tokens: Ints, offsets: Ints, table: Ints) -> tuple[int, int]:
    """Give each row its kind, its word or -1, its token, and its place among `_ids`.

    `sentences` and `tokens` are offsets among the words, and `offsets` become the sentences' among the rows.
    Return the number of rows, and the most words that a token has.
    """
    row, token, widest, offsets[0] = 0, 0, 1, 0
    for sentence in range(len(sentences) - 1):
        while tokens[token] < sentences[sentence + 1]:
            first, size = tokens[token], tokens[token + 1] - tokens[token]
            if size > 1:
                table[0, row], table[1, row], table[2, row] = _MULTIWORD, -1, token
                table[3, row] = first - sentences[sentence] + (size - 1) * LONGEST_GIVEN
                row, widest = row + 1, max(widest, size)
            for word in range(first, first + size):
                table[0, row], table[1, row], table[2, row] = _PART if size > 1 else _WORD, word, token
                table[3, row] = word - sentences[sentence]
                row += 1
            token += 1
        offsets[sentence + 1] = row
    return row, widest


def reannotate(corpus: Corpus, analysis: Analysis, lemmas: Strings | None, labels: Labels) -> Corpus:
    """Return a corpus whose words were given, with all that was predicted replaced.

    A column that the model's treebank left empty stays as given.
    """
    words, head, confidence = corpus.is_word.nonzero()[0], corpus.head.copy(), corpus.confidence.copy()
    predicted = {name: cells[analysis.tag[:-1]] for name, cells in labels.used_cells.items()}
    confidence[words, : Sure.HEAD] = analysis.confidence[:-1, : Sure.HEAD]
    if lemmas is not None:
        predicted["lemma"] = lemmas
    if analysis.entity_scores:  # it was parsed
        predicted["deprel"], head[words] = labels.deprels[analysis.relation[:-1]], analysis.head[:-1]
        confidence[words, : Sure.ENTITY] = analysis.confidence[:-1]
        if labels.entity_types:
            tags, sure = best_tags(analysis.entity_scores, corpus.offsets_among(corpus.is_word), labels)
            marked = Strings.join(Strings.of(labels.entity_cells)[tags[:-1]], "\t", corpus.misc[words])
            predicted["misc"], confidence[words, Sure.ENTITY] = marked.map(_with_entity), sure[:-1]
    columns: dict[str, Any] = {
        name: corpus.column(name).replace(words, new) for name, new in predicted.items()
    }
    return replace(corpus, head=head, confidence=confidence, **columns)


def _with_entity(pair: str) -> str:
    entity, _, cell = pair.partition("\t")
    kept = [item for item in cell.split("|") if item != "_" and not item.startswith("NER=")]
    return "|".join([entity, *kept] if entity else kept) or "_"
