"""The settings of training, by the amount of data."""

from dataclasses import asdict, dataclass

import numpy as np


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch: int  # words
    rate: float
    decay: float
    dropout: float
    forget: float  # the chance that a word's feature is taken as unknown


# The recipes that suit this many words. Sizes between get a recipe between.
_RECIPES = {
    12_000: Recipe(epochs=50, batch=500, rate=0.03, decay=0.3, dropout=0.3, forget=0.2),
    200_000: Recipe(epochs=30, batch=1000, rate=0.02, decay=0.04, dropout=0.2, forget=0.1),
    500_000: Recipe(epochs=18, batch=1500, rate=0.02, decay=0.03, dropout=0.15, forget=0.1),
    3_000_000: Recipe(epochs=10, batch=3000, rate=0.012, decay=0.02, dropout=0.05, forget=0.05),
}


def recipe_for(words: int) -> Recipe:
    """Return the settings for this much data."""
    known = [asdict(recipe) for recipe in _RECIPES.values()]
    between = {
        name: np.interp(np.log(words), np.log(list(_RECIPES)), [k[name] for k in known]) for name in known[0]
    }
    return Recipe(**{name: type(known[0][name])(round(value, 3)) for name, value in between.items()})
