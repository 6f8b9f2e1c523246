"""Greedy and beam generation from typed next-token probabilities.

The generator itself searches. The texts that it asks to continue are those that it kept.
"""

import math
from fractions import Fraction

from syntagma.course.tables import table
from syntagma.formats.typed import Typed
from syntagma.generation.strategies import generate
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import winner

Text = tuple[str, ...]
Rows = dict[Text, dict[str, Fraction]]  # the next token's probabilities after each context

END, LONGEST, WIDEST, RIVALS = "</s>", 20, 10, 6  # RIVALS are the dropped texts that a step shows


def solve(file: Typed) -> Working:
    """Write `length` tokens greedily, and then with the `beam`."""
    file.expect("start", "next", "length", optional=("beam",))
    length = file.whole("length", least=1, most=LONGEST)
    width = file.whole("beam", least=1, most=WIDEST) if "beam" in file.data else 2
    model, answers = _Model(file), []
    listed = [
        (" ".join(context) or "START", token, p)
        for context, row in model.rows.items()
        for token, p in row.items()
    ]
    columns = ("after", "token", "probability")
    steps = [table("Next token", "", columns, listed, given=columns)]
    for beam in sorted({1, width}):
        best, step = model.search(beam, length)
        steps.append(step)
        answers.append(f"{step.title.lower()}: {step.results['best']} ({write_number(model.price(best))})")
    conventions = [
        "A token depends on the longest listed context that ends the text so far.",
        f"A text that ends with {END} keeps its place in the beam. No score is divided by length.",
        "Texts that tie at the edge of the beam are cut in a fixed order.",
    ]
    title, answer = f"Generating {length} tokens", "; ".join(answers)
    return Working(title, answer, model.price(best), model.factors(best), steps, "product", conventions)


class _Model:
    def __init__(self, file: Typed) -> None:
        self.file = file
        self.rows: Rows = {(): self.row("start")}
        for key in file.table("next"):
            if (context := tuple(key.split())) in self.rows:
                raise file.error(("next", key), "is empty, or given twice", "Name the tokens before, once")
            self.rows[context] = self.row("next", key)

    def row(self, *entry: str) -> dict[str, Fraction]:
        row = {token: p for token, p in self.file.probabilities(*entry).items() if p}
        if not row or any(token.split() != [token] for token in row):
            raise self.file.error(
                entry, "has no tokens, or one with a space", "Write it as { x = 0.6, y = 0.4 }"
            )
        return row

    def after(self, text: Text) -> dict[str, Fraction]:
        for start in range(len(text) or 1):
            if text[start:] in self.rows:
                return self.rows[text[start:]]
        mend = f'Add one; to end the text there, write {{ "{END}" = 1 }}'
        raise self.file.error(("next",), f"has no row for {text[-1]!r}", mend)

    def factors(self, text: Text) -> list[tuple[str, Fraction]]:
        return [
            (f"P({token} | {' '.join(text[:at]) or 'START'})", self.after(text[:at])[token])
            for at, token in enumerate(text)
        ]

    def price(self, text: Text) -> Fraction:
        return Fraction(math.prod(p for _, p in self.factors(text)))

    def search(self, width: int, length: int) -> tuple[Text, Step]:
        """Return the best text that a beam finds, and the table of the texts that it weighed."""
        continued: Rows = {}
        found = generate(
            lambda text: continued.setdefault(text, self.after(text)), beam=width, count=width, length=length
        )
        finals = [(*each.text.split(), *[END] * each.ended) for each in found]
        finals.sort(key=self.price, reverse=True)
        rows: list[list[Cell]] = []
        weighed = 0
        for step in range(length):
            offers = [
                ((*text, token), p, so_far * p)
                for text, row in continued.items()
                if len(text) == step
                for so_far in [self.price(text)]
                for token, p in row.items()
            ]
            offers.sort(
                key=lambda offer: (offer[0] in continued or offer[0] in finals, offer[2]), reverse=True
            )
            weighed += len(offers)
            for text, p, price in offers[: width + RIVALS]:
                fate = "kept" if text in continued or text in finals else "dropped"
                rows.append([" ".join(text), step + 1, p, price, fate])
        ties = [" ".join(text) for text in finals if self.price(text) == self.price(finals[0])]
        return finals[0], Step(
            "Greedy search" if width == 1 else f"Beam of {width}",
            "Each step extends the kept texts by every token, multiplies, and keeps the likeliest.",
            ("text", "step", "last token", "probability", "fate"),
            rows,
            {"best": winner(ties), "its probability": self.price(finals[0])},
            f"{weighed - len(rows):,} less likely texts are left out." * (weighed > len(rows)),
            telling=True,
            given=("step",),
        )
