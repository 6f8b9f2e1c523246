"""Write text a token at a time: by sampling, greedily, or with a beam.

>>> def toy(words):
...     x = {(): 0.6, ("x",): 0.55, ("y",): 0.9}[words]
...     return {"x": x, "y": 1 - x}
>>> generate(toy, greedy=True, length=2)[0].text, generate(toy, beam=2, length=2)[0].text
('x x', 'y x')
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from syntagma.core.arrays import Ints, offsets_of
from syntagma.core.errors import OptionError
from syntagma.core.threads import map_in_order
from syntagma.decode.beam import Options, beam_search, best_of_groups
from syntagma.decode.predictor import NOTHING, Predictor, Texts
from syntagma.generation.predictors import next_tokens, predictor_of
from syntagma.generation.sampling import Sampler, Share

LENGTH = 200  # tokens, unless the caller says otherwise
MOST = 10**6  # texts, and tokens in each
_CELLS, _ROWS = 1 << 21, 256  # the most probabilities or tokens, and the most texts, in a batch
_PLAIN = Sampler.of()


@dataclass(frozen=True)
class Generated:
    """One text."""

    text: str  # the prompt and its continuation, or for a model of titles and bodies, the body
    continuation: str
    log_probability: float  # the model's natural log for what it wrote, before temperature and cuts
    ended: bool  # whether the model chose to stop

    def __str__(self) -> str:
        return self.text


def generate(
    model: Any,
    prompt: str = "",
    *,
    count: int = 1,
    length: int | None = None,
    min_length: int = 0,
    greedy: bool = False,
    beam: int | None = None,
    temperature: float = 1,
    top_k: int | None = None,
    top_p: Share | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> list[Generated]:
    """Continue the prompt `count` times, by up to `length` tokens, and with no end before `min_length`.

    `model` is a language model, or a function from a tuple of words to the probabilities of the next.
    Texts are sampled, unless `greedy` or a `beam` asks for the likeliest; temperature 0 is greedy.
    """
    length = max(LENGTH, min_length) if length is None else length
    if not (0 <= count <= MOST and 1 <= length <= MOST and 0 <= min_length <= length):
        cause = f"cannot write {count} texts of {min_length} to {length} tokens"
        raise OptionError(f"{cause}. Give numbers from 1 to {MOST:,}, with the least length below the most.")
    sampler = Sampler.of(temperature or 1, top_k, top_p)
    samples = temperature != 0 and sampler != _PLAIN  # at 0, no cut can change the choice
    width = beam if beam is not None else 1 if greedy or temperature == 0 else None
    if width is not None and (samples or (greedy and width > 1)):
        raise OptionError("greedy search, a beam and the options of sampling do not combine. Choose one.")
    if width is not None and count > width > 0:
        search_name = "greedy search" if beam is None else f"a beam of {width}"
        raise OptionError(f"{search_name} cannot find {count} texts. Give a wider beam, or sample.")
    if not count:
        return []

    predictor, workers = predictor_of(model, threads)
    titled = bool(prompt) and getattr(model, "titled", False)
    prompt = prompt.strip() if titled else prompt
    given = predictor.encode([prompt])[0]
    search = _Search(predictor, predictor.begin(given), min_length, length)
    if width is not None:
        batches = iter([search.beam(width)])
    elif hasattr(predictor, "draw") and not samples:
        batches = search.draw(count, seed, workers)
    else:
        batches = search.sample(sampler, count, seed, workers)

    texts, before = [], given[-8:]  # enough to tell what space parts the prompt from the next token
    spelled = predictor.decode(before)
    unseen = " " * (prompt[-1:].isspace() and not spelled[-1:].isspace())  # as by a model of words
    for scores, tokens, offsets in batches:
        for score, (start, stop) in zip(scores[:count].tolist(), pairwise(offsets.tolist()), strict=False):
            last = tokens.item(stop - 1)
            path = tokens[start : stop - (last in (predictor.end, NOTHING))]
            new = predictor.decode(np.concatenate((before, path)))[len(spelled) :].removeprefix(unseen)
            ended = last == predictor.end != NOTHING
            texts.append(Generated(new if titled else prompt + new, new, score, ended))
    return texts


class _Search(NamedTuple):
    """The strategies. All the texts share one reading of the prompt."""

    predictor: Predictor[Any]
    start: Any
    shortest: int
    longest: int

    def beam(self, width: int) -> Texts:
        def offer(states: Any, searches: Ints, step: int) -> Options:
            table = next_tokens(self.predictor, states, may_end=step >= self.shortest)
            height, size = table.shape
            best = best_of_groups(table.ravel(), np.arange(height + 1) * size, width, 0.0)
            rows, tokens, scores = best // size, best % size, np.log(table.ravel()[best], dtype=np.float64)
            if len(stuck := np.flatnonzero(np.bincount(rows, minlength=height) == 0)):
                at = rows.searchsorted(stuck)  # a text stops at a dead end
                rows, tokens = np.insert(rows, at, stuck), np.insert(tokens, at, NOTHING)
                scores = np.insert(scores, at, 0.0)
            return Options(rows, tokens, scores, self._stops(tokens, step))

        return beam_search(self.start, 1, offer, self.predictor.advance, width)[1:]

    def draw(self, count: int, seed: int, threads: int | None) -> Iterator[Texts]:
        """Leave plain sampling to a predictor that needs no distributions for it."""
        rows, drawer = min(_CELLS // self.longest, _ROWS), cast(Any, self.predictor)
        batches = [range(count)[first : first + rows] for first in range(0, count, rows)]
        return map_in_order(
            lambda texts: drawer.draw(self.start, seed, texts, self.shortest, self.longest), batches, threads
        )

    def sample(self, sampler: Sampler, count: int, seed: int, threads: int | None) -> Iterator[Texts]:
        """A text depends on the seed and its own number, and not on the count or the threads."""
        rows = min(max(_CELLS // self.predictor.size, 1), _ROWS)

        def batch(first: int) -> Texts:
            rng, n = np.random.default_rng([seed, first]), min(rows, count - first)
            states, alive, sources, scores = self.start, np.arange(n), np.zeros(n, np.int64), np.zeros(n)
            owners, choices = [], []
            for step in range(self.longest):
                table = next_tokens(self.predictor, states, may_end=step >= self.shortest)
                table = table if step else table[sources]
                tokens = sampler.draw(table, rng.random(rows)[alive])
                drawn = np.flatnonzero(tokens != NOTHING)
                scores[alive[drawn]] += np.log(table[drawn, tokens[drawn]], dtype=np.float64)
                owners.append(alive)
                choices.append(tokens)
                if not len(going := np.flatnonzero(~self._stops(tokens, step))):
                    break
                states = self.predictor.advance(states, going if step else sources[going], tokens[going])
                alive = alive[going]
            owner = np.concatenate(owners)
            paths = np.concatenate(choices)[owner.argsort(kind="stable")]
            return scores, paths, offsets_of(np.bincount(owner))

        return map_in_order(batch, range(0, count, rows), threads)

    def _stops(self, tokens: Ints, step: int) -> Any:
        return (tokens == self.predictor.end) | (tokens == NOTHING) | (step + 1 == self.longest)
