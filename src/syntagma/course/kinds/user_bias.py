"""The best bias of a recommender's user, with every other parameter fixed."""

from dataclasses import replace

from syntagma.course.points import read_number, read_points, read_vector, spell
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.unsupervised.rating_working import bias_working
from syntagma.working.model import Step, Working


def solve(file: Typed) -> Working:
    """Return the recommender's own working, after the problem's numbers."""
    file.expect("user", "items", "item_biases", "ratings", "l2", optional=("mean",))
    user = read_vector(file, "user")
    items = read_points(file, "items", width=len(user))
    biases, ratings = (read_vector(file, key, length=len(items)) for key in ("item_biases", "ratings"))
    names = [str(at) for at in range(1, len(items) + 1)]
    mean, l2 = read_number(file, "mean", signed=True), read_number(file, "l2")
    working = bias_working("the user", names, ratings, user, items, biases, mean, l2)
    rows = list(zip(names, map(spell, items), strict=True))
    given = Step(
        "Vectors", "", ("item", "w"), rows, {"the user's, v": spell(user)}, given=("w", "the user's, v")
    )
    return replace(working, steps=[abridged(given), *working.steps])
