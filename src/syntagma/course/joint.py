"""A joint distribution that a person typed: a probability for each combination of its variables' values."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step

MOST_CELLS, MOST_VALUES = 4096, 20

Values = tuple[str, ...]


@dataclass(frozen=True)
class Joint:
    """A combination that is missing from `cells` has probability 0."""

    variables: list[str]
    cells: dict[Values, Fraction]

    @staticmethod
    def read(file: Typed) -> "Joint":
        """Read `variables` and `table`, whose keys list the values in the same order."""
        variables, keys = file.words("variables"), file.table("table")
        if not 2 <= len(set(variables)) == len(variables):
            raise file.error(("variables",), "is not two or more different names", 'Write it as "X Y"')
        if len(keys) > MOST_CELLS:
            raise file.error(("table",), f"has {len(keys):,} entries", f"Give at most {MOST_CELLS:,}")
        cells: dict[Values, Fraction] = {}
        for key in keys:
            values = tuple(key.replace(",", " ").split())
            if len(values) != len(variables) or values in cells:
                cause = "is given twice" if values in cells else "is not a value for each variable"
                raise file.error(("table", key), cause, f'Write each key once, as "{" ".join(variables)}"')
            cells[values] = file.probability("table", key)
        if (total := sum(cells.values())) != 1:
            mend = 'Make it sum to 1; if entries were rounded, write fractions such as "2/3"'
            raise file.error(("table",), f"sums to {float(total):.10g}", mend)
        joint = Joint(variables, cells)
        for name in variables:
            if (count := len(joint.marginal([name]))) > MOST_VALUES:
                raise file.error(("table",), f"gives {name} {count:,} values", f"Give at most {MOST_VALUES}")
        return joint

    def named(self, file: Typed, key: str, names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
        """Check that a key names different variables, none of which is `taken`."""
        free = [name for name in self.variables if name not in taken]
        for name in names:
            if name not in free:
                cause = "twice over" if name in self.variables else "which is no variable"
                raise file.error((key,), f"has {name[:40]!r}, {cause}", f"Use {', '.join(free) or 'fewer'}")
            free.remove(name)
        return list(names)

    def marginal(self, names: Sequence[str]) -> dict[Values, Fraction]:
        """Sum over the other variables."""
        places, sums = list(map(self.variables.index, names)), dict[Values, Fraction]()
        for values, probability in self.cells.items():
            kept = tuple(values[at] for at in places)
            sums[kept] = sums.get(kept, 0) + probability
        return sums

    def steps(self) -> list[Step]:
        """Lay out the table, and each variable's marginal."""
        rows = [(event(self.variables, values), p) for values, p in self.cells.items()]
        marginals = [
            (event([name], value), p) for name in self.variables for value, p in self.marginal([name]).items()
        ]
        note = "Each is the sum of the entries in which the variable has that value."
        return [
            abridged(Step("Joint table", "", ("event", "probability"), rows, given=("probability",))),
            abridged(Step("Marginals", note, ("event", "probability"), marginals)),
        ]


def event(names: Sequence[str], values: Sequence[str]) -> str:
    """Write `X = 1, Y = 0`."""
    return ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
