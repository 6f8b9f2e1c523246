"""What a tagger gives back."""

from typing import NamedTuple

from syntagma.core.errors import SyntagmaError


class ImpossibleSentence(SyntagmaError):
    """No sequence of tags fits a sentence. `position` counts from 0, and is the length if no path can end."""

    def __init__(self, sentence: int, position: int, word: str | None) -> None:
        super().__init__(sentence, position, word)
        self.sentence, self.position, self.word = sentence, position, word
        self.mend = "Check the model's tables, and any lexicon or fixed tags, or widen the beam"

    @property
    def cause(self) -> str:
        """Where every path died."""
        if self.word is None:
            return "no path can end after the last word"
        return f"every path dies at word {self.position + 1}, {self.word[:40]!r}"

    def __str__(self) -> str:
        return f"sentence {self.sentence + 1} is impossible: {self.cause}. {self.mend}."


class Path(NamedTuple):
    """One way to tag a sentence."""

    tags: list[str]
    score: float  # for an HMM, the natural log of the joint probability
    probability: float  # given the words


class Mention(NamedTuple):
    """An entity, over the words from `start` up to but not including `end`."""

    start: int
    end: int
    type: str
    text: str
    confidence: float


class Tagging(NamedTuple):
    """A sentence's best tags, with the probability of each, and the entities that they mark."""

    tags: list[str]
    confidences: list[float]
    entities: list[Mention]
