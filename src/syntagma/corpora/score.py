"""The job of `syntagma score`."""

import math
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from syntagma.core.arrays import Doubles, grouped
from syntagma.core.errors import OptionError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.corpora.lines import SentenceJob, Sentences, cut
from syntagma.formats.decimals import decimals
from syntagma.formats.taggings import format_columns


@dataclass(frozen=True, eq=False)
class ScoreJob(SentenceJob):
    """Gives sentences their log10 probabilities. `by_word`, `bos` and `eos` are for n-gram models."""

    _: KW_ONLY
    by_word: bool = False
    bos: bool = True
    eos: bool = True

    def __post_init__(self) -> None:
        given = {"--by-word": self.by_word, "--no-start": not self.bos, "--no-end": not self.eos}
        for flag in filter(given.get, () if hasattr(self.model, "score_lines") else given):
            raise OptionError(f"{flag} does not apply to a model of kind {self.model.kind}.")

    @property
    def has_threads(self) -> bool:
        return bool(self.model.kind == "causal")

    def style_for(self, paths: list[PathLike], output: PathLike) -> str:
        return "jsonl" if self.writes_records(paths, output) else "scores"

    def lines(self, sentences: Sentences) -> list[str]:
        if not self.by_word:
            logs = self._logs(sentences).tolist()
            return [
                "%.6f\n" * (stop - start) % (*logs[start:stop],) for start, stop in pairwise(sentences.edges)
            ]
        words, logs, lengths, unknown, offsets = self._by_word(sentences)
        known = Strings.of(["known", "unknown"])[unknown.astype(int)]
        text = format_columns(offsets, words, decimals(logs, 6), Strings.numbers(lengths.astype(int)), known)
        return cut(text, sentences.edges, blank=True)

    def fields(self, sentences: Sentences) -> dict[str, list[Any]]:
        fields = {"log10_probability": _numbers(self._logs(sentences))}
        if self.by_word:
            words, logs, lengths, unknown, offsets = self._by_word(sentences)
            columns = list(words), _numbers(logs), lengths.tolist(), (~unknown).tolist()
            for name, column in zip(
                ("words", "log10_probabilities", "lengths", "known"), columns, strict=True
            ):
                fields[name] = grouped(column, offsets)
        return fields

    def _by_word(self, sentences: Sentences) -> Any:
        return self.model.word_scores(sentences.text.encode(), self.bos, self.eos)

    def _logs(self, sentences: Sentences) -> Doubles:
        """A model has `score_lines` for UTF-8, `log_totals` for `Words`, or else `log_probabilities`."""
        if hasattr(self.model, "score_lines"):
            logs = self.model.score_lines(sentences.text.encode(), self.bos, self.eos)
        elif hasattr(self.model, "log_totals"):
            logs = self.model.log_totals(sentences.words) / math.log(10)
        else:
            logs = self.model.log_probabilities(sentences.texts, threads=sentences.threads) / math.log(10)
        for at in np.flatnonzero(np.isnan(logs)).tolist():
            sentences.pass_over(at, "the sentence is past the model's limits, and has no score", "Split it")
        return np.asarray(logs)


def _numbers(logs: Doubles) -> list[Any]:
    """JSON has neither infinity nor NaN, so they are the string "-inf" and null."""
    return [round(x, 6) if math.isfinite(x) else None if math.isnan(x) else str(x) for x in logs.tolist()]
