"""The working behind a predicted rating, and behind one step of training."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from syntagma.core.arrays import Array
from syntagma.core.errors import SyntagmaError
from syntagma.unsupervised.exact import as_typed
from syntagma.unsupervised.factorisation import best_bias
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number

if TYPE_CHECKING:
    from syntagma.unsupervised.recommender import Id, Recommender

SHOWN = 10  # factors or ratings in a table


def explain(model: "Recommender", pair: "str | tuple[Id, Id]") -> Working:
    """Return the working for one user and one item."""
    user, item = _parted(model, pair) if isinstance(pair, str) else pair
    (who,), (what,) = model.users.rows([user]), model.items.rows([item])
    users, items = model.users.side, model.items.side
    constants = np.array([model.mean, users.biases[who], items.biases[what]])
    constants, first, second = as_typed(constants, users.vectors[who], items.vectors[what])
    products = first * second
    parts: list[tuple[str, Any]] = list(
        zip(("mean rating", "user's bias", "item's bias"), constants.tolist(), strict=True)
    )
    parts.append(("⟨v, w⟩", sum(products.tolist())))
    score = sum(value for _, value in parts)
    if model.limits and not model.limits[0] <= score <= model.limits[1]:
        parts.append(("kept within {:g} to {:g}".format(*model.limits), model.predict(user, item) - score))
        score = model.predict(user, item)
    unknown = [
        f"{name!r} was not in the training data, so its bias and vector are 0."
        for name, row in ((user, who), (item, what))
        if row < 0
    ]
    shown = np.sort(np.argsort(-abs(products), stable=True)[:SHOWN]).tolist()
    steps = [
        Step(
            "Factors",
            "⟨v, w⟩ is the sum of the products of the user's vector and the item's.",
            ("factor", "user", "item", "product"),
            [(at + 1, first[at], second[at], products[at]) for at in shown],
            dict(parts[3:4]),
            f"The {len(products) - SHOWN} smallest products are left out." * (len(products) > SHOWN),
            given=("user", "item"),
        ),
        Step("Prediction", " ".join(unknown), ("part", "value"), parts, {"rating": score}),
    ]
    return Working(f"Recommender: {user}, {item}", write_number(score), score, parts, steps)


def _parted(model: "Recommender", text: str) -> tuple[str, str]:
    """Ids may hold spaces, so cut where most is known."""
    cuts = [
        (text[:at].strip(), text[at:].strip())
        for at, character in enumerate(text[:1000])
        if character.isspace()
    ]
    if not (cuts := list(filter(all, cuts))):
        raise SyntagmaError(f"{text[:80]!r} is not a user and an item. Give both, with a space between them.")
    return max(cuts, key=lambda cut: (cut[0] in model.users.index) + (cut[1] in model.items.index))


def explain_bias(model: "Recommender", user: "Id", ratings: "Mapping[Id, float]") -> Working:
    """Return the working for a user's best bias, given these ratings."""
    if not ratings:
        raise SyntagmaError("there are no ratings. Give at least one item and its rating.")
    (who,), what, items = model.users.rows([user]), model.items.rows(ratings), model.items.side
    values, vector, design, biases, (mean, penalty) = as_typed(
        np.array(list(ratings.values()), float),
        model.users.side.vectors[who],
        items.vectors[what],
        items.biases[what],
        np.array([model.mean, model.penalty.biases]),
    )
    return bias_working(str(user), list(map(str, ratings)), values, vector, design, biases, mean, penalty)


def bias_working(
    user: str,
    items: Sequence[str],
    values: Array,
    vector: Array,
    design: Array,
    biases: Array,
    mean: Any,
    penalty: Any,
) -> Working:
    """Work out the bias from the user's ratings and vector, and the items' vectors and biases."""
    products = design @ vector
    residuals = values - mean - products - biases
    bias = best_bias(residuals.sum(), len(residuals), penalty)
    rows = list(zip(items, values, products, biases, residuals, residuals - bias, strict=True))
    error = ((residuals - bias) ** 2).sum() / len(rows)
    step = Step(
        "Residuals",
        "With all else fixed, the loss is least where the bias is Σ residuals / (n + λ). A residual is the "
        "rating less the mean rating, ⟨v, w⟩ and the item's bias; the error is what the bias leaves of it.",
        ("item", "rating", "⟨v, w⟩", "item's bias", "residual", "error"),
        rows[:SHOWN],
        {
            "mean rating": mean,
            "λ": penalty,
            "bias": bias,
            "mean squared error": error,
            "RMSE": math.sqrt(error),
        },
        f"{len(rows) - SHOWN:,} more ratings are left out." * (len(rows) > SHOWN),
        given=("rating", "item's bias", "mean rating", "λ"),
    )
    parts = [
        (item, residual / (len(rows) + penalty)) for item, residual in zip(items, residuals, strict=True)
    ]
    convention = "The loss is half the squared error, plus λ/2 times the square of each parameter."
    return Working(
        f"Recommender: the best bias for {user}",
        write_number(bias),
        bias,
        parts,
        [step],
        conventions=[convention],
    )
