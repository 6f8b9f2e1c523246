"""Marginals, Bayes' rule and the best prediction, from a joint table."""

from fractions import Fraction
from typing import Any

from syntagma.course.joint import Joint, Values, event
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number


def solve(file: Typed) -> Working:
    """Work out the posterior of `target`, when the variables of `given` have their values."""
    file.expect("variables", "table", "target", "given")
    joint = Joint.read(file)
    (target,) = joint.named(file, "target", [file.string("target")])
    names = joint.named(file, "given", list(file.table("given")), [target])
    if not names:
        raise file.error(("given",), "is empty", f"Write it as {{ {joint.variables[0]} = 1 }}")
    values = tuple(str(v).lower() if isinstance(v, bool) else str(v) for v in file.table("given").values())
    priors = {value: p for (value,), p in joint.marginal([target]).items()}
    evidence, both = joint.marginal(names), joint.marginal([*names, target])
    if not evidence.get(values):
        mend = "Give values that occur in the table, spelled as they are there"
        raise file.error(("given",), f"is {event(names, values)}, which has probability 0", mend)

    def joints(seen: Values) -> dict[str, Fraction]:
        return {value: both.get((*seen, value), Fraction(0)) for value in priors}

    def best(seen: Values) -> tuple[str, Fraction]:
        found = joints(seen)
        top = max(found.values())
        return " or ".join(value for value in found if found[value] == top), top

    rows = [
        (value, priors[value], p / priors[value] if priors[value] else "undefined", p, p / evidence[values])
        for value, p in joints(values).items()
    ]
    bests = {seen: best(seen) for seen, p in evidence.items() if p}
    rule: list[Any] = [
        (event(names, seen), evidence[seen], value, top / evidence[seen])
        for seen, (value, top) in bests.items()
    ]
    steps = [
        *joint.steps(),
        Step(
            "Bayes' rule",
            f"The evidence is {event(names, values)}. The joint is the prior times the likelihood of the "
            "evidence, and the posterior is its share of all the joints.",
            (target, "prior", "likelihood", "joint", "posterior"),
            rows,
            {"P(evidence)": evidence[values]},
        ),
        abridged(
            Step(
                "Best predictions",
                "No rule is right more often than the one that always predicts the likeliest value.",
                ("evidence", "probability", f"predict {target}", "right with"),
                rule,
                {"accuracy": sum(top for _, top in bests.values())},
            )
        ),
    ]
    winners, top = bests[values]
    posterior, tied = top / evidence[values], list(joints(values).values()).count(top) > 1
    answer = f"{'a tie, ' * tied}{target} = {winners}, with probability {write_number(posterior)}"
    parts = [("joint", top), ("1 / P(evidence)", 1 / evidence[values])]
    return Working(
        f"Bayes' rule: {target} given {event(names, values)}", answer, posterior, parts, steps, "product"
    )
