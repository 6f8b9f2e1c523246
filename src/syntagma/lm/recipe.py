"""The options of training, and what is checked about them before any text is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from syntagma.core.errors import OptionError
from syntagma.formats.decimals import exactly
from syntagma.lm.smoothing import METHODS
from syntagma.lm.tokens import Source
from syntagma.lm.trie import MOST_ORDER

Exact = float | Fraction | str  # a float is read as the decimal that it prints as

ESTIMATED = "estimated"
_LEAST, _MOST = 1e-160, 10**9


@dataclass(frozen=True)
class Recipe:
    """What to count and how to smooth it. `NgramModel.train` explains the fields."""

    order: int
    method: str
    characters: bool
    start: bool
    end: bool
    discount: Exact | None
    pseudocount: Exact | None
    joint: bool
    vocabulary: Source | None
    vocabulary_size: int | None
    min_count: int
    closed: bool
    prune: Sequence[int]

    def __post_init__(self) -> None:
        if not 1 <= self.order <= MOST_ORDER:
            raise OptionError(f"there is no model of order {self.order}. Choose 1 to {MOST_ORDER}.")
        if self.method not in METHODS:
            raise OptionError(f"there is no method {self.method!r}. Choose from {', '.join(METHODS)}.")
        for name, given, methods in (
            ("discount", self.discount is not None, ["kneser-ney"]),
            ("pseudocount", self.pseudocount is not None, ["add-k", "dirichlet"]),
            ("joint", self.joint, ["dirichlet"]),
        ):
            if given and self.method not in methods:
                raise OptionError(f"{name} does not apply to {self.method}. Choose {' or '.join(methods)}.")
        if self.closed and (self.vocabulary_size or self.min_count > 1):
            cause = "a closed vocabulary has no <unk> to stand for rare or unlisted words"
            raise OptionError(f"{cause}. Leave it open, or give no least count and no size.")
        if not 1 <= (self.vocabulary_size or 1) <= _MOST:
            raise OptionError(f"{self.vocabulary_size} is no size of a vocabulary. Give 1 to {_MOST:,}.")
        if len(self.prune) > self.order or sorted([0, *self.prune]) != [0, *self.prune]:
            cause = f"{list(self.prune)} are not counts to prune a model of order {self.order} at"
            raise OptionError(f"{cause}. Give at most one for each order, never falling, such as 0,0,1.")
        _ = self.given_discount, self.given_pseudocount

    @property
    def thresholds(self) -> list[int]:
        """For each order from 0, the count up to which an n-gram is dropped."""
        given = [0, *(min(count, _MOST) for count in self.prune)]
        return given + given[-1:] * (self.order + 1 - len(given))

    @property
    def is_like_lmplz(self) -> bool:
        """Whether KenLM could train this model, so that its numbers should be KenLM's."""
        plain = self.vocabulary is None and self.min_count <= 1 and not self.closed
        return plain and self.start and self.end and self.method == "kneser-ney" and self.discount is None

    @property
    def given_discount(self) -> Fraction | None:
        """The one discount of every count, unless it is to be estimated."""
        if self.discount in (None, ESTIMATED):
            return None
        return _exact(self.discount, 1, f"a discount. Give one above 0 and up to 1, or {ESTIMATED!r}")

    @property
    def given_pseudocount(self) -> Fraction:
        """What is added to every count."""
        if self.pseudocount is None:
            return Fraction(self.method in ("add-k", "dirichlet"))
        return _exact(self.pseudocount, _MOST, "a pseudocount. Give one above 0, such as 1, 0.01 or 1/3")


def _exact(value: object, most: int, wanted: str) -> Fraction:
    if not _LEAST <= exactly(value) <= most:
        raise OptionError(f"{value!r} is not {wanted}.")
    return exactly(value)


def bytes_in(memory: int | str) -> int:
    """Read an amount of memory, of at least a megabyte.

    >>> bytes_in("1.5G"), bytes_in("300 MB"), bytes_in(2**20)
    (1610612736, 314572800, 1048576)
    """
    written = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?)?", str(memory).strip().upper())
    amount = int(float(written[1]) * 1024 ** " KMGT".index(written[2] or " ")) if written else 0
    if amount < 1 << 20:
        raise OptionError(f"{memory!r} is not enough memory, or not an amount. Give one such as 500M or 4G.")
    return amount
