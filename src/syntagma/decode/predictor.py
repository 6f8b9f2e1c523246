"""What a search asks of a language model. Generation and reranking see only these protocols.

A token is a number from 0 to `size`: a word, a character or a piece of a word. `States` is whatever
the model remembers of a batch of histories, one in each row, and is never changed in place.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol, TypeVar

from syntagma.core.arrays import Array, Doubles, Ints

NOTHING = -1  # in place of a token

States = TypeVar("States")
Texts = tuple[Doubles, Ints, Ints]  # their natural log probabilities, and their tokens with offsets


class Scorer(Protocol):
    """A model of whole sentences, which is all that choosing among them takes."""

    def log_probabilities(self, sentences: Sequence[str], *, threads: int | None = None) -> Doubles:
        """Return each sentence's natural log probability, its end included; -inf if it is impossible."""


class Predictor(Protocol[States]):
    """A model of the next token. A language model gives its own from the method `predictor()`.

    One that forgets may also have `futures(states)`: a row of integers for each state, equal only for states
    that predict alike from there on. A search then keeps just the best of the hypotheses that share a row.
    One that can sample without whole distributions may have `draw`, as `lm.predictor.NgramDrawer` does.
    """

    size: int  # how many tokens there are
    end: int  # the token that ends a text, or NOTHING
    unwritten: Ints  # tokens that generation never chooses, such as <s> and <unk>

    def encode(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """Return the texts' tokens, with no start or end, and their offsets.

        A text may be the next piece of a sentence, such as `" fox"`, so a space at its edge is kept
        by a model that has tokens for spaces.
        """

    def decode(self, tokens: Ints) -> str:
        """Return the text of some tokens."""

    def begin(self, prompt: Ints) -> States:
        """Return one row: the start of a text, and then these tokens."""

    def advance(self, states: States, rows: Ints, tokens: Ints) -> States:
        """Return states whose row i is row `rows[i]` followed by `tokens[i]`, which may be NOTHING."""

    def distributions(self, states: States) -> Array:
        """Return a new array (rows, size) of each next token's probability, as float32 or float64.

        Rows need not sum to 1, and one of zeros is a dead end.
        """

    def log_next(self, states: States, rows: Ints, tokens: Ints) -> Doubles:
        """Return the natural log probability of each `tokens[i]` after row `rows[i]`."""

    def fractions(self, states: States, tokens: Ints) -> Sequence[Fraction] | None:
        """Return the exact probabilities of some tokens after row 0, or None if the model has only floats."""
