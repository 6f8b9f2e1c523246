"""A recommender: rating = mean + user's bias + item's bias + ⟨user's vector, item's vector⟩.

>>> ratings = [("u1", "Emma", 5), ("u1", "Dracula", 1), ("u2", "Emma", 4), ("u2", "Ulysses", 5)]
>>> model = Recommender.train(ratings)
>>> [item for item, _ in model.recommend("u1")], model.predict("u2", "Dracula") < model.predict("u2", "Emma")
(['Ulysses'], True)
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from syntagma.core.arrays import Array, Doubles, Ints, best_first, near_best
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.model import Model, are_offsets, require, within
from syntagma.core.threads import thread_count
from syntagma.formats.ratings import columns_of, ids_of, plain_id, read_ratings
from syntagma.formats.records import Column, Table
from syntagma.metrics.bootstrap import RESAMPLES
from syntagma.metrics.numbers import number_scores, rmse
from syntagma.text.spellings import distinct
from syntagma.unsupervised.factorisation import Penalty, Side, predictions
from syntagma.working.model import Working

Id = str | int
Given = PathLike | Iterable[tuple[Id, Id, float] | PathLike]


class Recommendation(NamedTuple):
    """An item, and the rating that the user is predicted to give it."""

    item: str
    rating: float


class Party:
    """The users, or the items. The last row of their parameters is zero, and stands for anyone unknown."""

    def __init__(self, names: list[str], vectors: Doubles, biases: Doubles) -> None:
        self.names, self.index = names, dict(zip(names, range(len(names)), strict=True))
        self.side = Side(np.vstack([vectors, np.zeros(vectors.shape[1])]), np.append(biases, 0.0))

    @cached_property
    def parameters(self) -> Callable[[Id], tuple[Doubles, float]]:
        """Gives someone's vector and bias. It remembers them, since indexing takes longer than predicting."""
        return lru_cache(1 << 16)(
            lambda name: (self.side.vectors[row := self.row(name)], self.side.biases.item(row))
        )

    def row(self, name: Id) -> int:
        """Return someone's row, or -1."""
        return self.index.get(name) or self.index.get(plain_id(name), -1)  # type: ignore[arg-type]

    def rows(self, names: Iterable[Id]) -> Ints:
        """Return each one's `row`."""
        return np.fromiter(map(self.row, names), np.int64)


class Recommender(Model):
    """Predictions are kept within `limits`, the lowest and the highest rating that training saw."""

    kind = "recommender"

    def __init__(
        self,
        users: Party,
        items: Party,
        mean: float,
        limits: Sequence[float] | None,
        penalty: Penalty,
        rated: tuple[Array, Ints],
    ) -> None:
        self.users, self.items, self.mean, self.limits, self.penalty = users, items, mean, limits, penalty
        self._rated, self._offsets = rated  # the items that each user has rated, as a ragged array
        self._bounds = limits or (-np.inf, np.inf)

    @classmethod
    def train(
        cls,
        ratings: Given,
        *,
        factors: int = 20,
        l2: float | None = None,
        epochs: int = 15,
        user: Column | None = None,
        item: Column | None = None,
        label: Column | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Fit (user, item, rating) rows, or tables, in which `user`, `item` and `label` name columns.

        `l2` is λ; by default it is chosen on a tenth of the ratings, which then join the rest.
        """
        from syntagma.unsupervised.alternation import Ratings, Solver, choose_penalty

        if not (0 <= factors <= 1000 and epochs >= 1 and (l2 is None or 1e-6 <= l2 < np.inf)):
            raise OptionError(
                "an option is out of range. Give 0 to 1,000 factors, 1 epoch or more, and l2 from 1e-6."
            )
        who, what, values, columns = _gathered(ratings, {"user": user, "item": item, "label": label}, {})
        (users, by_user), (items, by_item), mean = distinct(who), distinct(what), float(values.mean())
        data = Ratings(by_user, by_item, values - mean)
        problem = (len(users), len(items)), factors, seed, thread_count(threads)
        penalty, start = (Penalty(l2, l2), None) if l2 else choose_penalty(data, *problem, progress)
        solver = Solver(data, *problem)
        if start:
            solver.items.vectors[:, :factors], solver.items.biases[:] = start
        solver.run(penalty, epochs, progress)
        rated = solver.by_user.others.astype(np.int32), solver.by_user.offsets
        limits = float(values.min()), float(values.max())
        parties = Party(users, *solver.copy(solver.users)), Party(items, *solver.copy(solver.items))
        model = cls(*parties, mean, limits, penalty, rated)
        training = {"epochs": epochs, "seed": seed, "rmse": rmse(values, model._predict(by_user, by_item))}
        model.provenance = {"training": training} | ({"columns": columns} if columns else {})
        return model

    @classmethod
    def of(
        cls,
        users: Mapping[Id, tuple[Sequence[float], float]],
        items: Mapping[Id, tuple[Sequence[float], float]],
        *,
        l2: float,
        mean: float = 0,
    ) -> Self:
        """Make a model by hand, from a vector and a bias for each user and each item."""
        if (
            not (users and items)
            or len({len(vector) for vector, _ in (*users.values(), *items.values())}) != 1
        ):
            raise SyntagmaError(
                "the vectors do not fit together. Give users and items vectors of one length."
            )
        first, second = (
            Party(
                list(map(plain_id, each)),
                *(np.array(part, float) for part in zip(*each.values(), strict=True)),
            )
            for each in (users, items)
        )
        rated = np.zeros(0, np.int32), np.zeros(len(users) + 1, np.int64)
        return cls(first, second, float(mean), None, Penalty(float(l2), float(l2)), rated)

    def predict(self, user: Id, item: Id) -> float:
        """Return the rating that a user would give an item. What is unknown has no bias or vector."""
        (first, own), (second, other) = self.users.parameters(user), self.items.parameters(item)
        rating, (low, high) = self.mean + (float(first.dot(second)) + own + other), self._bounds
        return low if rating < low else high if rating > high else rating

    def predict_many(self, pairs: Iterable[tuple[Id, Id]]) -> list[float]:
        """Return `predict` for each user and item."""
        pairs = list(pairs)
        who, what = self.users.rows(user for user, _ in pairs), self.items.rows(item for _, item in pairs)
        return list(self._predict(who, what).tolist())

    def _predict(self, who: Ints, what: Ints) -> Doubles:
        raw = self.mean + predictions(self.users.side, self.items.side, who, what)
        return np.asarray(raw.clip(self._bounds[0], self._bounds[1]))

    def recommend(self, user: Id, k: int = 10) -> list[Recommendation]:
        """Return the k best items that a user has not rated. An unknown user gets the best liked."""
        if k < 1:
            raise OptionError(f"k is {k}. Ask for at least 1 item.")
        row, (vectors, biases) = self.users.row(user), self.users.side
        scores = self.items.side.vectors[:-1].dot(vectors[row])
        scores += self.items.side.biases[:-1]
        if row >= 0:
            scores.put(self._rated[self._offsets[row] : self._offsets[row + 1]], -np.inf)
        best = best_first(scores, near_best(scores, k), k)
        ratings = (scores[best] + (self.mean + biases[row])).clip(self._bounds[0], self._bounds[1])
        return list(map(Recommendation, map(self.items.names.__getitem__, best.tolist()), ratings.tolist()))

    def evaluate(
        self,
        ratings: Given,
        *,
        user: Column | None = None,
        item: Column | None = None,
        label: Column | None = None,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Return `rmse` beside `baseline_rmse`, that of always predicting the mean rating in training."""
        wanted = {"user": user, "item": item, "label": label}
        users, items, values, _ = _gathered(ratings, wanted, self.provenance.get("columns", {}))
        who, what = self.users.rows(users), self.items.rows(items)
        scores = number_scores(values, self._predict(who, what), resamples=resamples, seed=seed)
        scores["baseline_rmse"] = rmse(values, np.full(len(values), self.mean))
        return scores | {"unknown_users": int((who < 0).sum()), "unknown_items": int((what < 0).sum())}

    def explain(self, pair: str | tuple[Id, Id]) -> Working:
        """Work out a prediction, for a user and an item or for a string that has a space between them."""
        from syntagma.unsupervised.rating_working import explain

        return explain(self, pair)

    def explain_bias(self, user: Id, ratings: Mapping[Id, float]) -> Working:
        """Work out the step of training that gives a user's bias, with all else fixed."""
        from syntagma.unsupervised.rating_working import explain_bias

        return explain_bias(self, user, ratings)

    def describe(self) -> dict[str, Any]:
        sizes = {"users": len(self.users.names), "items": len(self.items.names), "ratings": len(self._rated)}
        factors = self.items.side.vectors.shape[1]
        return sizes | {"factors": factors, "mean": self.mean, "l2": self.penalty._asdict()}

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"rated": self._rated, "offsets": self._offsets}
        for name, party in {"users": self.users, "items": self.items}.items():
            arrays[f"{name}.names"] = np.frombuffer(json.dumps(party.names).encode(), np.uint8)
            arrays[f"{name}.parameters"] = np.column_stack(party.side)[:-1]  # the vector, then the bias
        return {"mean": self.mean, "limits": self.limits, "l2": list(self.penalty)}, arrays

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array]) -> Self:
        parties, rated, offsets = [], arrays["rated"], arrays["offsets"]
        for name in ("users", "items"):
            names, table = json.loads(arrays[f"{name}.names"].tobytes()), arrays[f"{name}.parameters"]
            require(
                table.shape == (len(names), arrays["users.parameters"].shape[1]), "a vector for each name"
            )
            parties.append(Party(names, table[:, :-1], table[:, -1]))
        users, items = parties
        require(
            len(offsets) == len(users.names) + 1 and are_offsets(offsets, len(rated)), "each user's ratings"
        )
        require(within(rated, 0, len(items.names)), "ratings of known items")
        return cls(
            users, items, settings["mean"], settings["limits"], Penalty(*settings["l2"]), (rated, offsets)
        )


def _gathered(
    given: Given, wanted: Mapping[str, Column | None], usual: dict[str, str]
) -> tuple[list[str], list[str], Doubles, dict[str, str]]:
    """Return the users, the items, the ratings, and the names of the columns if there are any."""
    if hasattr(given, "itertuples"):  # a data frame
        frame: Any = given
        heads = Table("the data frame", list(map(str, frame.columns)), [], [])
        places = list(map(heads.find, columns_of(heads, wanted, usual).values()))
        given = frame.iloc[:, places].itertuples(index=False)
    rows: list[Any] = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not rows:
        raise SyntagmaError("there are no ratings. Give a user, an item and a rating on each row.")
    if all(isinstance(row, str | os.PathLike) for row in rows):
        users, items, parts = [], [], []
        for path in rows:
            table, columns = read_ratings(path, wanted, usual)
            users += ids_of(table, columns["user"])
            items += ids_of(table, columns["item"])
            parts.append(table.numbers(columns["label"]))
            usual = columns if table.has_header else usual
        values = np.concatenate(parts)
    else:
        try:
            who, what, numbers = zip(*rows, strict=True)
            users, items, values = (
                list(map(plain_id, who)),
                list(map(plain_id, what)),
                np.array(numbers, float),
            )
        except (TypeError, ValueError):
            raise SyntagmaError("a row is not a user, an item and a number. Give each those three.") from None
    if len(bad := np.flatnonzero(~(abs(values) < 1e12))):
        raise SyntagmaError(
            f"rating {bad[0] + 1} is {values[bad[0]]}. Give a number under 1e12, or leave it out."
        )
    return users, items, values, usual
