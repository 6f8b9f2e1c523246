"""From raw text to sentences, tokens and words."""

from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Hashes, Ints, offsets_at, offsets_of, ranges
from syntagma.core.model import nest, part_of, require
from syntagma.core.strings import Strings
from syntagma.neural.embeddings import TEMPLATES, Embeddings, rows_of
from syntagma.neural.runner import Graph
from syntagma.pipeline.multiwords import Expander
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH, SPACED, Splitter, sentence_offsets
from syntagma.pipeline.tidy import Tidy, tidy
from syntagma.pipeline.tokenizer import Tokenizer
from syntagma.text.characters import Characters
from syntagma.text.features import describe

LONGEST_FOUND = 250  # words in a sentence that the pipeline finds itself
LONGEST_GIVEN = 1000  # words in a sentence that is given, as a line or in CoNLL-U


@dataclass(frozen=True, eq=False)
class Words:
    """Words with all that depends on their forms alone."""

    forms: Strings
    features: Hashes  # (words, templates)
    rows: Ints  # of each feature among the embeddings


@dataclass(frozen=True, eq=False)
class Segments:
    """A segmented text."""

    text: Tidy
    tokens: Strings  # spans of the tidy text
    token_offsets: Ints  # of each token among the words
    words: Words
    gaps: Ints  # what follows each word
    offsets: Ints  # of each sentence among the words

    def tokens_at(self, places: Ints) -> Ints:
        """Return how many tokens start before each of these places in the original text."""
        return self.text.starts[self.tokens.starts].searchsorted(places)


@dataclass(frozen=True, eq=False)
class Segmenter:
    characters: Characters
    tokenizer: Tokenizer
    expander: Expander
    embeddings: Embeddings
    splitter: Splitter

    def __call__(self, text: str, lines: bool) -> Segments:
        """Segment a text. With `lines`, each line is one sentence."""
        tidied = tidy(text, self.characters, lines)
        tokens, token_offsets, forms, features, gaps = find_words(tidied, self.tokenizer, self.expander)
        words = self.words(forms, features)
        if lines:
            offsets = sentence_offsets(np.zeros(len(gaps), np.float32), gaps, LONGEST_GIVEN)
        else:
            ends = self.splitter.probabilities(self.embeddings, words.rows, gaps)
            offsets = sentence_offsets(ends, gaps, LONGEST_FOUND)
        return Segments(tidied, tokens, token_offsets, words, gaps, offsets)

    def words(self, forms: Strings, features: Hashes | None = None) -> Words:
        """Describe some forms, unless their features are given, and look those up."""
        features = describe(forms, TEMPLATES, self.characters) if features is None else features
        return Words(forms, features, rows_of(self.embeddings.vocabulary, features))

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
        return Segmenter(
            characters,
            Tokenizer.unpack(part_of(arrays, "tokenizer"), characters),
            Expander.unpack(part_of(arrays, "expander"), characters),
            Embeddings.unpack(part_of(arrays, "embeddings")),
            splitter,
        )


def find_words(
    tidied: Tidy, tokenizer: Tokenizer, expander: Expander
) -> tuple[Strings, Ints, Strings, Hashes, Ints]:
    """Return the tokens and their offsets among the words, and the words' forms, features and gaps."""
    tokens = tokenizer(tidied)
    after = tidied.codes[tokens.ends]
    token_gaps = SPACED * (after == ord(" ")) + PARAGRAPH * (after == ord("\n"))
    paragraphs = offsets_at(tidied.codes[tokens.starts - 1] == ord("\n"))
    features = describe(tokens, TEMPLATES, tokenizer.characters)
    multiwords, parts, part_offsets = expander(tokens, features, paragraphs)

    sizes = np.ones(len(tokens), np.int64)
    sizes[multiwords] = np.diff(part_offsets)
    token_offsets, token = offsets_of(sizes), np.arange(len(tokens)).repeat(sizes)
    forms, features, gaps = tokens[token], features[token], np.full(len(token), INSIDE)
    gaps[token_offsets[1:] - 1] = token_gaps
    if len(multiwords):
        inside = ranges(token_offsets[multiwords], token_offsets[multiwords + 1])
        forms, features[inside] = (
            forms.replace(inside, parts),
            describe(parts, TEMPLATES, tokenizer.characters),
        )
    return tokens, token_offsets, forms, features, gaps
