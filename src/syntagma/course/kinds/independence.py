"""Whether two variables of a joint table are independent, outright and given others."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from syntagma.course.joint import Joint, event
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.working.model import Step, Working


def solve(file: Typed) -> Working:
    """Compare conditionals. The score is the last step's widest gap, so 0 means independent."""
    file.expect("variables", "table", "between", optional=("given",))
    joint = Joint.read(file)
    if len(pair := joint.named(file, "between", file.words("between"))) != 2:
        raise file.error(
            ("between",), "is not two variables", f'Write it as "{" ".join(joint.variables[:2])}"'
        )
    given = joint.named(file, "given", file.words("given"), pair) if "given" in file.data else []
    steps, verdicts, gap = joint.steps(), [], Fraction(0)
    for names in [[], given] if given else [[]]:
        step, gap = _compared(joint, pair[0], pair[1], names)
        verdicts.append(f"{'dependent' if gap else 'independent'} {step.title[0].lower()}{step.title[1:]}")
        steps.append(abridged(replace(step, finding=f"They are {verdicts[-1]}.")))
    title = f"Independence of {pair[0]} and {pair[1]}"
    conventions = ["A condition whose probability is 0 is passed over."]
    return Working(title, "; ".join(verdicts), gap, [("widest gap", gap)], steps, conventions=conventions)


def _compared(joint: Joint, first: str, second: str, given: Sequence[str]) -> tuple[Step, Fraction]:
    """Lay out the second's conditionals with and without the first, and return their widest gap."""
    conditions, with_first, with_second, with_both = (
        joint.marginal([*more, *given]) for more in ([], [first], [second], [second, first])
    )
    outcomes = [value for (value,) in joint.marginal([second])]
    rows = [
        (
            f"{second} = {outcome} | {event([first, *given], seen)}",
            with_both.get((outcome, *seen), 0) / p,
            with_second.get((outcome, *seen[1:]), 0) / conditions[seen[1:]],
        )
        for seen, p in sorted(with_first.items(), key=lambda item: item[0][::-1])
        if p
        for outcome in outcomes
    ]
    names = ", ".join(given)
    columns = (
        "event",
        f"P({second} | {', '.join([first, *given])})",
        f"P({second}{f' | {names}' * bool(given)})",
    )
    note = f"They are independent if knowing {first} never changes the probability: if the columns are equal."
    gap = max(abs(knowing - without) for _, knowing, without in rows)
    return Step(f"Given {names}" if given else "Outright", note, columns, rows), gap
