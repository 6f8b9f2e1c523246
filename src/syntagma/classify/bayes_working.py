"""The working of naive Bayes: priors, likelihoods and posteriors, as exact fractions if they are short."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from syntagma.classify.classifier import answer_of
from syntagma.classify.evidence import evidence
from syntagma.classify.naive_bayes import Counted, NaiveBayes
from syntagma.classify.predictions import UNDEFINED
from syntagma.text.rows import Rows
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import ROUNDED, rounded
from syntagma.working.pictures import Evidence
from syntagma.working.wording import left_out

LABELS, FACTORS = 5, 30  # the most of each that is shown
EXACT = 20_000  # factors in all the labels' products; past this they are 20-digit decimals


def explain(model: NaiveBayes, row: Rows) -> Working:
    """Return the working for one row."""
    with localcontext(ROUNDED):
        return _Bayes(model, row).working(f"{model.title}: {row.spell(0)}")


class _Bayes:
    """The factors that the model found in a row, priced exactly."""

    def __init__(self, model: NaiveBayes, row: Rows) -> None:
        self.model, self.tables, self.scores = model, model.tables, model.scores(row)[0]
        (columns, values), terms = (
            model.featuriser.features(row).only_row(),
            model.featuriser.terms(row.texts),
        )
        whole, names = model.featuriser.weighting in ("counts", "binary"), model.featuriser.names
        self.plain = Fraction if whole else float
        order = {terms.types[at]: place for place, at in enumerate(dict.fromkeys(terms.ids.tolist()))}
        found = zip(columns.tolist(), values.astype(int if whole else float).tolist(), strict=True)
        self.counts = dict(sorted(found, key=lambda pair: order.get(names[pair[0]], len(order))))
        self.terms = terms
        known = {names[feature] for feature in self.counts}
        self.skipped = [term for term in order if term not in known]
        factors = len(names) if self.tables.bernoulli else sum(self.counts.values())
        self.exact = whole and factors * len(model.labels) <= EXACT and factors <= EXACT // 10

    def factors(self, label: int) -> Iterator[tuple[str, Any]]:
        """Yield what is multiplied for a label: its prior, each feature, and for Bernoulli those absent."""
        tables, names = self.tables, self.model.featuriser.names
        yield "prior", tables.priors[label] if self.exact else rounded(tables.priors[label])
        for feature, count in self.counts.items():
            likelihood = tables.likelihood(feature, label)
            power = likelihood**count if self.exact else rounded(likelihood) ** Decimal(count)
            yield names[feature] + f" × {count:g}" * (count != 1), power
        if tables.bernoulli:
            absent = np.delete(np.arange(len(names)), list(self.counts)).tolist()
            if self.exact:
                product: Any = math.prod(
                    (1 - tables.likelihood(at, label) for at in absent), start=Fraction(1)
                )
            else:
                with np.errstate(divide="ignore"):
                    product = Decimal(np.log1p(-tables.table()[absent, label]).sum()).exp()
            yield f"({len(absent):,} absent)", product

    def working(self, title: str) -> Working:
        """Multiply the factors of each label, and divide by the sum of the products."""
        labels = self.model.labels
        joints: list[Any] = [Decimal(score).exp() for score in self.scores.tolist()]
        if self.exact:
            joints = [math.prod(value for _, value in self.factors(label)) for label in range(len(labels))]
        best = sorted(range(len(labels)), key=joints.__getitem__, reverse=True)[:LABELS]
        shown, total = best if len(labels) > LABELS else sorted(best), sum(joints)
        parts = {label: list(self.factors(label)) for label in shown}
        rows = [
            [
                labels[label],
                self.tables.priors[label],
                math.prod((value for _, value in parts[label][1:]), start=parts[label][0][1] * 0 + 1),
                joints[label],
                joints[label] / total if total else UNDEFINED,
            ]
            for label in shown
        ]
        note = (
            "The joint is the prior times the likelihood, and the posterior is its share of all the joints."
        )
        columns, cut = (
            ("label", "prior", "likelihood", "joint", "posterior"),
            left_out(len(labels), LABELS, "labels"),
        )
        typed = [] if isinstance(self.tables, Counted) else ["prior"]
        steps = [
            replace(self._likelihoods(parts), picture=self._evidence(*best[:2]) if best[1:] else None),
            Step("Posteriors", note, columns, rows, {"P(text)": total}, cut, given=typed, telling=bool(cut)),
        ]
        answer = answer_of(labels, joints) if total else f"{UNDEFINED}: every label has probability 0"
        return Working(
            title, answer, joints[best[0]], parts[best[0]], steps, "product", list(self._conventions())
        )

    def _evidence(self, label: int, rival: int) -> Evidence | None:
        """A feature's lead is the natural log of the ratio of its factors."""
        model, features = self.model, list(self.counts)
        pairs = zip(self.counts.items(), model.weights[features][:, [label, rival]].tolist(), strict=True)
        leads = ((model.featuriser.names[at], count * (own - other)) for (at, count), (own, other) in pairs)
        return evidence(self.terms, leads, model.labels[label], model.labels[rival])

    def _likelihoods(self, parts: dict[int, list[tuple[str, Any]]]) -> Step:
        features, shown, names = list(self.counts), list(parts), self.model.featuriser.names
        spreads = np.ptp(self.model.weights[features][:, shown], axis=1) * list(self.counts.values())
        telling = [features[at] for at in sorted(np.argsort(-spreads, kind="stable")[:FACTORS])]
        rows: list[list[Cell]] = [
            [names[at], self.counts[at], *(self.plain(self.tables.likelihood(at, label)) for label in shown)]
            for at in telling
        ]
        note = "P(feature | label), which is a factor once for each time that the feature occurs."
        if self.tables.bernoulli:
            note = "P(present | label). Each feature that is absent is a factor too: 1 less that probability."
            rows.append([parts[shown[0]][-1][0], None, *(factors[-1][1] for factors in parts.values())])
        elif not features:
            note = "No word of the text is known, so the answer comes from the priors alone."
        skipped = ", ".join(term[:30] for term in self.skipped[:FACTORS]) + ", ..." * (
            len(self.skipped) > FACTORS
        )
        columns = ["feature", "count", *(self.model.labels[label] for label in shown)]
        cut = left_out(len(features), FACTORS, "features")
        results = {"unknown, so skipped": skipped} if skipped else {}
        given = ["count"] if isinstance(self.tables, Counted) else columns
        return Step("Likelihoods", note, columns, rows, results, cut, given=given)

    def _conventions(self) -> Iterator[str]:
        if isinstance(self.tables, Counted):
            outcomes = (
                "present and absent" if self.tables.bernoulli else f"all {len(self.tables.counts):,} features"
            )
            yield f"{self.tables.pseudocount} is added to the counts of {outcomes}. Priors are not smoothed."
        if not self.tables.bernoulli:
            yield "A likelihood is that of the words in their order, given the text's length."
