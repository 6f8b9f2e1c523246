"""What n-gram models and their mixtures can do. Each supplies only `predict`, `spread` and its working."""

import math
import struct
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Doubles, Ints, best_first, offsets_of
from syntagma.core.errors import OptionError, SyntagmaError, several
from syntagma.core.model import Model
from syntagma.core.strings import Strings
from syntagma.core.threads import map_in_order
from syntagma.lm.lookup import END, GAP, START, UNKNOWN, Lengths, add_up, frame
from syntagma.lm.predictor import NgramPredictor
from syntagma.lm.states import FullScore, State
from syntagma.lm.text import Block, blocks_of
from syntagma.lm.tokens import SYMBOLS, Sentence, Source, Tokens, line_of, lines_of
from syntagma.text.numbering import BREAK, Ids

if TYPE_CHECKING:
    from syntagma.working.model import Working

BATCH = 2048  # sentences
EXPLAINED = 1000  # tokens in a sentence to explain
REMEMBERED = 1 << 16  # answers of `BaseScore`, since a beam asks the same questions many times

_packed = struct.Struct("=i").pack
_PACKED_UNKNOWN, _PACKED_START = _packed(UNKNOWN), _packed(START)


class WordScores(NamedTuple):
    """Each token that some lines predict, with `offsets` for the lines."""

    words: Strings
    log_probs: Doubles  # log10
    lengths: Lengths
    unknown: Bools
    offsets: Ints


class LanguageModel(Model):
    """Gives a probability to the next token. Logs are to base 10, and methods mean what they do in KenLM.

    A sentence is a string, or a list of words. `bos` and `eos` put `<s>` before it and `</s>` after it,
    if the model has them. Written out in a sentence, `<s>` is never scored, nor `</s>` when one is added.
    """

    tokens: Tokens
    order: int
    start: bool  # whether sentences begin with <s>
    end: bool  # whether they end with </s>
    batch_words = 1 << 16

    @abstractmethod
    def predict(self, tokens: Ids) -> tuple[Doubles, Lengths]:
        """Return the log10 probability and the length matched for each of a stream of tokens."""

    @abstractmethod
    def spread(self, history: Ids, out: Array) -> None:
        """Write the probability of every token after these."""

    @abstractmethod
    def _explain(self, tokens: Ids, names: list[str]) -> "Working": ...

    def fractions(self, history: Ids, tokens: Sequence[int]) -> list[Fraction] | None:
        """Return the exact probabilities of some tokens after a history, if the model has them."""
        return None

    @property
    def characters(self) -> bool:
        """Whether the tokens are characters."""
        return self.tokens.characters

    @property
    def vocabulary(self) -> list[str]:
        """The tokens in the order of `distribution`: `<unk>`, `<s>`, `</s>`, and the rest in no set order."""
        return self.tokens.names

    def __contains__(self, word: str) -> bool:
        return self.tokens.id_of(word) != UNKNOWN

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        """Return a sentence's log10 probability."""
        return self.score_lines(line_of(sentence), bos, eos).item()

    def score_many(
        self, sentences: Iterable[Sentence], bos: bool = True, eos: bool = True, *, threads: int | None = None
    ) -> Doubles:
        """Return `score` for each sentence. This is several times faster than a call for each."""
        given = list(several(sentences, "sentences"))
        batches = [given[start : start + BATCH] for start in range(0, len(given), BATCH)]
        totals = map_in_order(lambda batch: self.score_lines(lines_of(batch), bos, eos), batches, threads)
        return np.concatenate([np.zeros(0), *totals])

    def score_lines(self, data: bytes, bos: bool = True, eos: bool = True) -> Doubles:
        """Return `score` for each line of UTF-8 text that ends with a line break."""
        tokens = self._framed(data, bos, eos)
        return add_up(tokens, self.predict(tokens)[0], True)

    def log_probabilities(self, sentences: Sequence[str], *, threads: int | None = None) -> Doubles:
        """Return `score_many` in natural logs, as `rerank` takes them."""
        return self.score_many(sentences, threads=threads) * math.log(10)

    def full_scores(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> Iterator[FullScore]:
        """Yield each token's log10 probability, the length of n-gram matched, and whether it is unknown."""
        tokens = self._framed(line_of(sentence), bos, eos)
        logs, lengths = self.predict(tokens)
        columns = logs.tolist(), lengths.tolist(), (tokens == UNKNOWN).tolist()
        return map(
            tuple.__new__, repeat(FullScore), list(zip(*columns, strict=True))[1:-1]
        )  # as `_make` does

    def word_scores(self, data: bytes, bos: bool = True, eos: bool = True) -> WordScores:
        """Return `full_scores` for each line of UTF-8 text as columns, with the tokens as it spells them."""
        from syntagma.text.words import Words

        parted = self.tokens.parted(data)
        stream = self.tokens.numbering.find(parted)
        tokens = frame(stream, bos and self.start, eos and self.end)
        logs, lengths = self.predict(tokens)
        scored, written = (tokens != GAP) & (tokens != START), stream[stream != BREAK]
        words = Words.split((parted if self.characters else data).decode("utf-8", "surrogatepass")).column()
        words = Strings.concatenate(
            [Strings.of([SYMBOLS[END]]), words[(written != START) & (written != END)]]
        )
        is_word = tokens[scored] != END
        columns = logs[scored], lengths[scored], tokens[scored] == UNKNOWN
        return WordScores(words[is_word.cumsum() * is_word], *columns, offsets_of(scored)[:-1][~scored])

    def perplexity(self, sentence: Sentence) -> float:
        """Return one sentence's perplexity. `</s>` counts as a token, and `<s>` does not."""
        tokens = self._framed(line_of(sentence))
        return perplexity_of(float(self.predict(tokens)[0].sum()), len(tokens) - 2)

    def evaluate(self, gold: Source, *, threads: int | None = None) -> dict[str, Any]:
        """Return the perplexity of a file or of sentences; `perplexity_known` leaves out unknown words."""

        def measure(block: Block) -> Doubles:
            tokens = self._framed(block.data)
            logs, unknown = self.predict(tokens)[0], tokens == UNKNOWN
            lines = np.count_nonzero((tokens == GAP) | (tokens == START)) - 1
            counts = lines, len(tokens) - lines - 1, unknown.sum(), np.isinf(logs).sum()
            return np.array([logs.sum(), logs[~unknown].sum(), *counts])

        total, known, *counts = sum(map_in_order(measure, blocks_of(gold), threads), np.zeros(6)).tolist()
        sentences, tokens, unknown, impossible = map(int, counts)
        if not tokens:
            raise SyntagmaError("there is no text to evaluate on. Give a sentence on each line.")
        return {
            "perplexity": perplexity_of(total, tokens),
            "perplexity_known": perplexity_of(known, tokens - unknown),
            "log10_probability": total,
            "sentences": sentences,
            "tokens": tokens,
            "unknown": unknown,
            "impossible": impossible,
        }

    def distribution(self, context: Sentence = "", bos: bool = True) -> Doubles:
        """Return the probability that each token of the `vocabulary` comes next."""
        history = frame(self.tokens.stream(line_of(context), trim=False), bos and self.start, False)[:-1]
        probabilities = np.empty(len(self.tokens))
        self.spread(history[-self.order :], probabilities)
        return probabilities

    def next_words(self, context: Sentence = "", k: int | None = None, bos: bool = True) -> dict[str, float]:
        """Return the k likeliest next tokens, or all that are possible, with their probabilities."""
        if k is not None and k < 0:
            raise OptionError(f"cannot list {k} words. Give a number from 0, or None for all.")
        probabilities = self.distribution(context, bos)
        ids = best_first(probabilities, np.flatnonzero(probabilities), len(probabilities) if k is None else k)
        names = map(self.vocabulary.__getitem__, ids.tolist())
        return dict(zip(names, probabilities[ids].tolist(), strict=True))

    def explain(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> "Working":
        """Show how each token gets its probability."""
        tokens = self._framed(line := line_of(sentence), bos, eos)[:-1]
        if not 1 <= len(tokens) - 1 <= EXPLAINED:
            raise SyntagmaError(f"there are {len(tokens) - 1:,} tokens to explain. Give 1 to {EXPLAINED:,}.")
        return self._explain(tokens, [SYMBOLS[START], *self.word_scores(line, bos, eos).words])

    def predictor(self) -> NgramPredictor:
        """Return the model as `generate` and `rerank` take it."""
        return NgramPredictor(self)

    def BeginSentenceWrite(self, state: State) -> None:
        """Put a state at the start of a sentence."""
        state.history = _PACKED_START if self.start else b""

    def NullContextWrite(self, state: State) -> None:
        """Make a state forget everything."""
        state.history = b""

    def BaseScore(self, state: State, word: str, after: State) -> float:
        """Return the log10 probability of a token after a state, and write the next state in `after`."""
        history = state.history + self._packed_id(word)
        log, _, forgotten = self._step(history)
        after.history = history[forgotten:]
        return log

    def BaseFullScore(self, state: State, word: str, after: State) -> FullScore:
        """Like `BaseScore`, with the length matched and whether the token is unknown."""
        history = state.history + self._packed_id(word)
        log, length, forgotten = self._step(history)
        after.history = history[forgotten:]
        return FullScore(log, length, history.endswith(_PACKED_UNKNOWN))

    @cached_property
    def _step(self) -> Callable[[bytes], tuple[float, int, int]]:
        """Gives the last token's log10 probability and length, and the first byte that still matters."""

        @lru_cache(REMEMBERED)
        def step(packed: bytes) -> tuple[float, int, int]:
            tokens = np.frombuffer(packed, np.int32).clip(GAP, len(self.tokens) - 1)
            logs, lengths = self.predict(tokens)
            return float(logs[-1]), int(lengths[-1]), 4 * max(len(tokens) - self.order + 1, 0)

        return step

    @cached_property
    def _packed_id(self) -> Callable[[str], bytes]:
        tokens = self.tokens
        return lru_cache(REMEMBERED)(lambda word: _packed(tokens.id_of(word)))

    def _framed(self, data: bytes, bos: bool = True, eos: bool = True) -> Ids:
        return frame(self.tokens.stream(data), bos and self.start, eos and self.end)

    def describe(self) -> dict[str, Any]:
        tokens = "characters" if self.characters else "words"
        shape = {"order": self.order, "tokens": tokens, "start": self.start, "end": self.end}
        return shape | {"vocabulary": len(self.tokens)}


def perplexity_of(log10: float, tokens: int) -> float:
    """Return the perplexity of so many tokens; 1 if there are none."""
    mean = -log10 / max(tokens, 1)
    return float(10**mean) if mean < 308 else math.inf
