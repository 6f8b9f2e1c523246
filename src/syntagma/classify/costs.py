"""Cost tables: what each answer costs, given the true label.

>>> cost_matrix({"ham": {"spam": 10}}, ["ham", "spam"]).tolist()
[[0.0, 10.0], [1.0, 0.0]]
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.dialect import is_number
from syntagma.formats.records import read_table, with_header
from syntagma.text.spellings import plain

Costs = Mapping[str, Mapping[str, float]]  # by true label, then by answer


def cost_matrix(costs: Costs, labels: Sequence[str]) -> Doubles:
    """Return the costs as (true label, answer). Unless they say otherwise, a mistake costs 1."""
    places, matrix = {label: place for place, label in enumerate(labels)}, 1 - np.eye(len(labels))

    def place_of(name: str) -> int:
        if name in places:
            return places[name]
        if len(alike := [label for label in labels if plain(label) == plain(name)]) != 1:
            cause = f"the costs name {name!r}, which is not one of the model's labels"
            raise SyntagmaError(f"{cause}. Use {', '.join(map(repr, labels[:20]))}.")
        return places.setdefault(name, places[alike[0]])

    for truth, row in costs.items():
        for answer, cost in row.items():
            if not math.isfinite(cost):
                raise SyntagmaError(f"answering {answer!r} to {truth!r} costs {cost}. Give a finite number.")
            matrix[place_of(str(truth)), place_of(str(answer))] = cost
    return matrix


def read_costs(path: PathLike, labels: Sequence[str]) -> Doubles:
    """Read a table with a column that names true labels, and a column of costs under each answer."""
    table, known = read_table(path, labels), set(map(plain, labels))
    if not table.has_header and len(table):  # labels such as 0 and 1 do not look like a header
        table = with_header(table)
    cells = {name: [cell.strip() for cell in table.strings(name)] for name in table.header}
    others = [name for name in cells if plain(name) not in known]
    truths = next((name for name in others if known.intersection(map(plain, cells[name]))), None)
    answers = [
        name for name in cells if name != truths and (name not in others or any(map(is_number, cells[name])))
    ]
    if truths is None or not answers:
        mend = f"Head each column with an answer, and begin each row with a true label, such as {labels[0]!r}"
        raise SyntagmaError(f"{table.name}: there are no costs. {mend}.")
    columns = {answer: table.numbers(answer, blanks=True).tolist() for answer in answers}
    costs: dict[str, dict[str, float]] = {}
    for row, truth in enumerate(cells[truths]):
        if truth in costs:
            raise table.error(row, f"{truth!r} has a second row", "Keep one")
        costs[truth] = {answer: each[row] for answer, each in columns.items() if not math.isnan(each[row])}
    try:
        return cost_matrix(costs, labels)
    except SyntagmaError as error:
        raise SyntagmaError(f"{table.name}: {error}") from None
