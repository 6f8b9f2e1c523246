"""Cost tables: what each answer costs, given the true label.

>>> cost_matrix({"ham": {"spam": 10}}, ["ham", "spam"]).tolist()
[[0.0, 10.0], [1.0, 0.0]]
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from syntagma.core.arrays import Doubles
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.formats.records import read_table

Costs = Mapping[str, Mapping[str, float]]  # by true label, then by answer


def cost_matrix(costs: Costs, labels: Sequence[str]) -> Doubles:
    """Return the costs as (true label, answer). Unless they say otherwise, a mistake costs 1."""
    places = {label: place for place, label in enumerate(labels)}
    matrix = 1 - np.eye(len(labels))
    for truth, row in costs.items():
        for answer, cost in row.items():
            for label in (str(truth), str(answer)):
                if label not in places:
                    cause = f"the costs name {label!r}, which is not one of the model's labels"
                    raise SyntagmaError(f"{cause}. Use {', '.join(map(repr, labels[:20]))}.")
            if not math.isfinite(cost):
                raise SyntagmaError(f"answering {answer!r} to {truth!r} costs {cost}. Give a finite number.")
            matrix[places[str(truth)], places[str(answer)]] = cost
    return matrix


def read_costs(path: PathLike, labels: Sequence[str]) -> Doubles:
    """Read a table with a row for each true label, named in its first cell, and a column for each answer."""
    table = read_table(path, labels)
    if not table.has_header and len(table):  # labels such as 0 and 1 do not look like a header
        header = [cells[0].strip() for cells in table.columns]
        table = replace(table, header=header, columns=[c[1:] for c in table.columns], lines=table.lines[1:])
    answers = [name for name in table.header[1:] if name]
    if not (len(table) and answers):
        mend = "Head each column with an answer, and begin each row with a true label"
        raise SyntagmaError(f"{table.name}: there are no costs. {mend}.")
    columns = {answer: table.numbers(answer, blanks=True).tolist() for answer in answers}
    costs: dict[str, dict[str, float]] = {}
    for row, cell in enumerate(table.columns[0]):
        if (truth := str(cell).strip()) in costs:
            raise table.error(row, f"{truth!r} has a second row", "Keep one")
        costs[truth] = {answer: cells[row] for answer, cells in columns.items() if not math.isnan(cells[row])}
    try:
        return cost_matrix(costs, labels)
    except SyntagmaError as error:
        raise SyntagmaError(f"{table.name}: {error}") from None
