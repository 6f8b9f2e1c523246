"""The working of an n-gram model or a mixture. Kernels find the n-grams, and counts price them exactly."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from syntagma.lm.contexts import Term, terms_of
from syntagma.lm.language_model import LanguageModel, perplexity_of
from syntagma.lm.lookup import END, FIRST_WORD, FLAT, START, UNKNOWN
from syntagma.lm.smoothing import Smoothing
from syntagma.lm.tokens import SYMBOLS
from syntagma.lm.trie import reals
from syntagma.text.numbering import Ids
from syntagma.working.model import Cell, Number, Step, Working
from syntagma.working.numbers import write_number

if TYPE_CHECKING:
    from syntagma.lm.mixture import Mixture
    from syntagma.lm.model import NgramModel

DETAILED, LISTED = 12, 60  # the most tokens that get a step of their own, and a row of the last
_METHODS = {
    "kneser-ney": "Kneser-Ney",
    "mle": "Maximum likelihood",
    "add-k": "Add-k",
    "dirichlet": "Dirichlet",
}


class _Sentence:
    """Token 0 is the mark that opens it."""

    def __init__(self, model: LanguageModel, tokens: Ids, names: list[str]) -> None:
        self.model, self.tokens, self.names = model, tokens, names
        self.logs, self.lengths = (column.tolist() for column in model.predict(tokens))
        self.places = range(1, len(tokens))
        self.detailed = sorted(sorted(self.places, key=self.logs.__getitem__)[:DETAILED])

    def history(self, t: int) -> Ids:
        return self.tokens[max(t - self.model.order, 0) : t]

    def ngram(self, t: int, n: int) -> str:
        """Spell the n-gram that ends at a token, as the model sees it."""
        seen = zip(self.tokens[t - n + 1 : t + 1], self.names[t - n + 1 : t + 1], strict=True)
        return " ".join(SYMBOLS[UNKNOWN] if token == UNKNOWN else name for token, name in seen)

    def factor(self, t: int) -> str:
        given = self.ngram(t - 1, min(self.model.order - 1, t - (self.tokens[0] != START)))
        return f"P({self.ngram(t, 1)} | {given})" if given else f"P({self.ngram(t, 1)})"

    def steps(self, step_of: Callable[[str, int], Step]) -> Iterator[Step]:
        unit = "Character" if self.model.characters else "Word"
        return (step_of(f"{unit} {t}: {self.names[t]}", t) for t in self.detailed)

    def working(self, name: str, steps: Sequence[Step], values: Sequence[Number], exact: bool) -> Working:
        """Finish with the tokens' `values`: exact probabilities, or else their logs."""
        parts = [(self.factor(t), value) for t, value in zip(self.places, values, strict=True)]
        log10, column = math.fsum(self.logs), "probability" if exact else "log10 probability"
        score: Number = math.prod(values) if exact else log10
        rows = [(*part, self.lengths[t]) for t, part in zip(self.places, parts, strict=True)]
        results: dict[str, Cell] = {column: score, "log10 probability": log10}
        results[f"perplexity, over {len(parts)} tokens"] = perplexity_of(log10, len(parts))
        omitted = f"Only the {DETAILED} least likely tokens are worked out above. " * (len(parts) > DETAILED)
        omitted += f"The last {len(parts) - LISTED} rows are left out." * (len(parts) > LISTED)
        columns = ("factor", column, "length matched")
        last = Step("Sentence", "", columns, rows[:LISTED], results, omitted.strip())
        title = f"{name} of order {self.model.order}: {' '.join(self.names[1 : LISTED + 1])}"
        answer, conventions = f"{column} {write_number(score)}", list(self.conventions())
        return Working(
            title, answer, score, parts, [*steps, last], "product" if exact else "sum", conventions
        )

    def conventions(self) -> Iterator[str]:
        opens, closes = self.tokens[0] == START, self.names[-1] == SYMBOLS[END]
        yield "One <s> is the first context, and is never predicted." if opens else "There is no <s>."
        yield "</s> is predicted, and counts in the perplexity." if closes else "No </s> is predicted."


def explain_counted(model: "NgramModel", tokens: Ids, names: list[str]) -> Working:
    """Show the counts, discounts and weights behind each token, in fractions."""
    smoothing, sentence = model.smoothing, _Sentence(model, tokens, names)
    assert smoothing is not None
    uniform = smoothing.uniform(model.end)
    given = ("count", "context total", "discount", "followers 1/2/3+")

    def step_of(title: str, t: int) -> Step:
        token = int(tokens[t])
        lowest = uniform[min(token, FIRST_WORD)]
        terms = list(terms_of(model.contexts(sentence.history(t)), token, lowest))
        rows: list[dict[str, Cell]] = [
            {"n-gram": sentence.ngram(t, term.context.n), **_cells(term, smoothing)} for term in terms
        ]
        if not rows:
            note = "Its context was never seen, so all outcomes are alike."
            return Step(title, note, results={"probability": lowest})
        return Step(title, columns=list(rows[0]), rows=[list(row.values()) for row in rows], given=given)

    values = [(model.fractions(sentence.history(t), [int(tokens[t])]) or [])[0] for t in sentence.places]
    steps = [_method(model, smoothing), *sentence.steps(step_of)]
    return sentence.working(f"{_METHODS[smoothing.method]} model", steps, values, exact=True)


def _cells(term: Term, smoothing: Smoothing) -> dict[str, Cell]:
    cells: dict[str, Cell] = {"count": term.occurrences, "context total": term.context.total}
    if smoothing.method == "kneser-ney":
        cells |= {"discount": term.discount, "followers 1/2/3+": " ".join(map(str, term.context.kinds))}
        cells |= {"own share": term.own, "back-off weight": term.weight}
    elif smoothing.pseudocount:
        prior = smoothing.prior(term.context.n)
        cells |= {"added to count": prior / smoothing.outcomes, "added to total": prior}
    return cells | {"probability": term.probability}


def _method(model: "NgramModel", smoothing: Smoothing) -> Step:
    symbols = " and ".join([SYMBOLS[END]] * model.end + [SYMBOLS[UNKNOWN]] * (model.unlisted > 0))
    facts = f"There are {smoothing.outcomes:,} outcomes{f', with {symbols}' if symbols else ''}."
    if not (model.unlisted or smoothing.closed):
        facts += " An unknown word is none of them, and scores as one with a count of 0."
    if "prune" in model.provenance.get("training", ()):
        facts += " The counts of pruned n-grams go to the level below."
    if smoothing.joint:
        facts += " The prior is over whole n-grams, so the factors multiply to an n-gram's joint probability."
    if model.mode == FLAT:
        formula = "Probability = (count + what is added to it) / (context total + what is added to that)."
        return Step("Method", f"{formula} {facts}")
    if smoothing.method == "mle":
        return Step("Method", f"Probability = count / context total, in the longest context seen. {facts}")
    note = (
        "Probability = own share + back-off weight × the probability a row above, or in the first row "
        f"1/{smoothing.outcomes}. The own share is (count − discount) / context total, and the weight is "
        "all the followers' discounts / context total. Below the highest order a count is of the different "
        f"words seen before the n-gram, unless it begins with <s>. {facts}"
    )
    columns = ["order", "discount of 1", "of 2", "of 3+"]
    rows: list[list[Cell]] = [[n, *discounts] for n, discounts in enumerate(smoothing.discounts, 1)]
    if smoothing.tallies:
        columns += ["n-grams counted 1/2/3/4 times", "source"]
        for n, (row, tallies) in enumerate(zip(rows, smoothing.tallies, strict=True), 1):
            source = "fallback" if n in smoothing.fallback else "estimated" if row[1] else "none needed"
            row += [" ".join(map(str, tallies)), source]
    return Step("Method", note, columns, rows, given=columns)


def explain_backed_off(model: "NgramModel", tokens: Ids, names: list[str]) -> Working:
    """Show the entries of an ARPA file that each token uses."""
    sentence = _Sentence(model, tokens, names)

    def step_of(title: str, t: int) -> Step:
        rows: list[list[Cell]] = []
        for context in reversed(model.contexts(sentence.history(t))):
            if len(listed := context.value_of(int(tokens[t]))):
                rows.append([sentence.ngram(t, context.n), "listed", float(reals(listed)[0])])
                break
            weight = f"unlisted: back-off weight of {sentence.ngram(t - 1, context.n - 1)}"
            rows.append([sentence.ngram(t, context.n), weight, context.spare])
        return Step(title, "", ("n-gram", "entry", "log10"), rows, {"log10 probability": sentence.logs[t]})

    note = (
        "A token's log10 probability is that of its longest listed n-gram, plus the back-off weights of the "
        "longer contexts. ARPA keeps no counts, so there are no exact fractions."
    )
    steps = [Step("Method", note), *sentence.steps(step_of)]
    return sentence.working("Back-off model", steps, sentence.logs[1:], exact=False)


def explain_mixture(mixture: "Mixture", tokens: Ids, names: list[str]) -> Working:
    """Show what each model adds to each token."""
    sentence, (logs, _) = _Sentence(mixture, tokens, names), mixture.predict_each(tokens)

    def step_of(title: str, t: int) -> Step:
        shares = zip(mixture.weights, (10 ** logs[:, t]).tolist(), strict=True)
        rows = [(number, weight, p, weight * p) for number, (weight, p) in enumerate(shares, 1)]
        columns = ("model", "weight", "probability", "product")
        return Step(title, "", columns, rows, {"sum": 10 ** sentence.logs[t]}, given=columns[:3])

    note = (
        "A token's probability is the weighted sum of the models' own. A model gives 0 to a word that only "
        "the others know."
    )
    steps = [Step("Method", note), *sentence.steps(step_of)]
    return sentence.working("Mixture", steps, sentence.logs[1:], exact=False)
