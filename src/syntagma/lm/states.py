"""What a decoder carries from word to word, under the names that KenLM gives it."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(order=True, unsafe_hash=True, slots=True)
class State:
    """The words that can still matter. Hypotheses with equal states score alike from here on."""

    history: bytes = b""  # int32 ids, for the model that wrote them


class FullScore(NamedTuple):
    """How a model scored one token."""

    log_prob: float  # log10
    ngram_length: int  # of the longest listed n-gram that ends with it
    oov: bool  # whether it is an unknown word
