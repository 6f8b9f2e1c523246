"""Choose among a recogniser's candidates with a language model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints, group_of
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike
from syntagma.decode.predictor import Scorer
from syntagma.formats.records import Column, Table
from syntagma.generation.candidates import Candidates, Scale, read_candidates
from syntagma.generation.mixing import Lists, Mix, fit
from syntagma.generation.positions import Paths
from syntagma.metrics.word_errors import fewest_errors, word_errors, words_of

BEAM = 32
_ROUNDS = 4  # of searching by position and fitting to what was found


@dataclass(frozen=True)
class Reranked:
    """What `rerank` chose, and how well it did."""

    texts: dict[Any, str]  # by item, in the order given
    weight: float
    penalty: float
    report: dict[str, Any]
    table: Table = field(repr=False)  # of item, text, and whether the model changed the choice


def rerank(
    model: Scorer,
    candidates: PathLike | Table | Iterable[Sequence[Any]],
    *,
    references: PathLike | Mapping[Any, str] | None = None,
    weight: float | None = None,
    penalty: float | None = None,
    scale: Scale | None = None,
    beam: int = BEAM,
    item: Column | None = None,
    position: Column | None = None,
    score: Column | None = None,
    text: Column | None = None,
    threads: int | None = None,
) -> Reranked:
    """Give each item the text with the highest score + weight × ln P(text) − penalty × words.

    Candidates are a table, or rows of (item, score, text) or (item, position, score, text); the four
    options of those names choose a table's columns. `scale` says how to read the scores.

    If some items have references, the report has their word error rates, and unless a weight or a
    penalty is given, both are fitted to them. Otherwise the weight is 1 and the penalty 0.
    """
    if not hasattr(model, "log_probabilities"):
        raise SyntagmaError("this model gives sentences no probability. Give a language model.")
    mix = Mix(1.0 if weight is None else float(weight), 0.0 if penalty is None else float(penalty))
    if not (0 <= mix.weight < math.inf and math.isfinite(mix.penalty) and beam > 0):
        cause = f"cannot rerank with weight {mix.weight:g}, penalty {mix.penalty:g} and beam {beam}"
        raise OptionError(f"{cause}. Give a weight from 0, a finite penalty and a beam from 1.")
    columns = {"item": item, "position": position, "score": score, "text": text}
    given = read_candidates(candidates, references, scale, columns)
    judge = _Judge(given) if given.references else None
    fitting = judge if weight is None and penalty is None else None

    if given.whole:
        logs = model.log_probabilities(given.texts, threads=threads)
        words = given.words if fitting or mix.penalty else np.zeros(len(logs), np.int64)
        lists = Lists(group_of(given.positions), given.texts, given.scores, logs, words)
        mix = fitting.fit(lists) if fitting else mix
    else:
        paths = Paths(model, given, beam, threads)
        mix = fitting.fit_by_search(paths, mix) if fitting else mix
        lists = paths.lists(np.arange(len(given.names)), mix)
    before, after = lists.take(lists.offsets[:-1]), lists.take(lists.winners(mix))
    changed = [old != new for old, new in zip(before.texts, after.texts, strict=True)]
    report: dict[str, Any] = {"items": len(changed), "changed": sum(changed)}
    report |= {"by_position": not given.whole, "scale": given.scale}
    report |= mix._asdict() | {"fitted": fitting is not None} | (judge.rates(before, after) if judge else {})
    cells: list[list[Any]] = [given.names, after.texts, changed]
    table = Table("reranked", ["item", "text", "changed"], cells, range(len(changed)), given.separator)
    return Reranked(dict(zip(given.names, after.texts, strict=True)), *mix, report, table)


class _Judge:
    """Counts word errors in the items that have a reference."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.items = candidates, np.array(sorted(candidates.references))
        self.references = [candidates.references.get(item, "") for item in range(len(candidates.names))]
        self.words = len(words_of(self.references).ids)
        if not self.words:
            raise SyntagmaError("the references have no words, so there is no error rate. Give some.")

    def _judged(self, lists: Lists) -> tuple[Lists, Ints]:
        lists = lists.take(np.flatnonzero(np.isin(lists.owners, self.items)))
        return lists, word_errors(self.references, lists.texts, lists.owners)

    def fit(self, lists: Lists) -> Mix:
        return fit(*self._judged(lists))

    def fit_by_search(self, paths: Paths, mix: Mix) -> Mix:
        """What a search finds depends on the mix, so fit to all that was found, and search again."""
        found: list[Lists] = []
        tried: dict[Mix, int] = {}
        while mix not in tried and len(tried) < _ROUNDS:
            found.append(lists := paths.lists(self.items, mix, varied=True))
            tried[mix] = self._errors(lists.take(lists.winners(mix)))
            if len(tried) > 1 and tried[mix] >= sorted(tried.values())[1]:
                break
            mix = self.fit(Lists.merge(found))
        tried.setdefault(Mix(0.0, 0.0), self._errors(lists.take(lists.offsets[:-1])))
        return min(tried, key=tried.__getitem__)

    def _errors(self, lists: Lists) -> int:
        return int(self._judged(lists)[1].sum())

    def rates(self, before: Lists, after: Lists) -> dict[str, Any]:
        given, everyone = self.candidates, np.arange(len(self.references))
        fewest = fewest_errors(self.references, given.texts, everyone, given.items, given.positions)
        return {
            "references": len(self.items),
            "words": self.words,
            "wer_before": self._errors(before) / self.words,
            "wer_after": self._errors(after) / self.words,
            "wer_best": int(fewest[self.items].sum()) / self.words,
        }
