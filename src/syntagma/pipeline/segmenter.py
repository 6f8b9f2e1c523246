"""From raw text to sentences, tokens and words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints
from syntagma.core.model import nest, part_of, require
from syntagma.core.strings import Strings
from syntagma.neural.embeddings import Embeddings, rows_of
from syntagma.neural.runner import Graph
from syntagma.pipeline.multiwords import Expander
from syntagma.pipeline.splitter import PARAGRAPH, SPACED, TIGHT, Splitter, sentence_offsets
from syntagma.pipeline.tidy import Tidy, tidy
from syntagma.pipeline.tokenizer import Tokenizer
from syntagma.pipeline.words import Words
from syntagma.text.characters import Characters

LONGEST_FOUND = 250  # words in a sentence that the pipeline finds itself
LONGEST_GIVEN = 1000  # words in a sentence that is given, as a line or in CoNLL-U

_GAPS = np.full(ord(" ") + 2, TIGHT)  # by the character after a token
_GAPS[[ord(" "), ord("\n")]] = SPACED, PARAGRAPH


class Tokens(NamedTuple):
    """A text's tokens, and the words in them."""

    text: Tidy
    spans: Strings  # of the tidy text
    offsets: Ints  # of each token among the words
    words: Words
    gaps: Ints  # what follows each word

    def words_at(self, places: Ints) -> Ints:
        """Return how many words start before each of these places in the original text."""
        return self.offsets[self.text.starts(self.spans.starts).searchsorted(places)]


class Segments(NamedTuple):
    """A segmented text."""

    tokens: Tokens
    vectors: Floats  # of each type of word
    offsets: Ints  # of each sentence among the words


@dataclass(frozen=True, eq=False)
class Segmenter:
    characters: Characters
    tokenizer: Tokenizer
    expander: Expander
    embeddings: Embeddings
    splitter: Splitter

    def __call__(self, text: str, lines: bool) -> Segments:
        """Segment a text. With `lines`, each line is one sentence."""
        tokens = find_words(tidy(text, self.characters, lines), self.tokenizer, self.expander)
        vectors, gaps = self.vectors(tokens.words), tokens.gaps
        if lines:
            offsets = sentence_offsets(np.zeros(len(gaps), np.float32), gaps, LONGEST_GIVEN)
        else:
            ends = self.splitter.probabilities(vectors, tokens.words.ids, gaps)
            offsets = sentence_offsets(ends, gaps, LONGEST_FOUND)
        return Segments(tokens, vectors, offsets)

    def vectors(self, words: Words) -> Floats:
        """Return the vector of each type of word."""
        return self.embeddings(rows_of(self.embeddings.vocabulary, words.features))

    def pack(self) -> dict[str, Array]:
        return nest(
            characters=self.characters.pack(),
            tokenizer=self.tokenizer.pack(),
            expander=self.expander.pack(),
            embeddings=self.embeddings.pack(),
            splitter={"graph": self.splitter.graph.data},
        )

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Segmenter":
        characters = Characters.unpack(part_of(arrays, "characters"))
        splitter = Splitter(Graph(arrays["splitter.graph"]))
        require(splitter.graph.widths == [2], "a network that finds sentences")
        embeddings = Embeddings.unpack(part_of(arrays, "embeddings"))
        require(
            embeddings.levels.shape[1:] == (splitter.graph.input_width,), "vectors that its networks take"
        )
        return Segmenter(
            characters,
            Tokenizer.unpack(part_of(arrays, "tokenizer"), characters),
            Expander.unpack(part_of(arrays, "expander"), characters),
            embeddings,
            splitter,
        )


def find_words(tidied: Tidy, tokenizer: Tokenizer, expander: Expander) -> Tokens:
    """Cut a text into tokens, and those into words."""
    spans = tokenizer(tidied)
    gaps = _GAPS.take(tidied.codes[spans.ends], mode="clip")
    return Tokens(tidied, spans, *expander(Words.of(spans, tokenizer.characters), gaps))
