"""The working of a CRF or a perceptron: the features behind each tag, set against the runner-up."""

from typing import TYPE_CHECKING

import numpy as np

from syntagma.core.arrays import Ints, ranges
from syntagma.decode.chain import viterbi
from syntagma.decode.kbest import top_paths
from syntagma.tagging.constraints import Allowed
from syntagma.tagging.data import Batch
from syntagma.tagging.items import Items
from syntagma.tagging.results import ImpossibleSentence
from syntagma.working.model import Cell, Step, Working
from syntagma.working.wording import winner

if TYPE_CHECKING:
    from syntagma.tagging.linear import LinearTagger

PATHS, WORDS, FEATURES = 3, 40, 8  # the most of each that is shown


def explain(model: "LinearTagger", batch: Batch, allowed: Allowed | None) -> Working:
    """Return the working for one sentence."""
    words, labels = [batch[at] for at in range(batch.offsets[-1])], model.labels
    title = f"{'CRF' if model.kind == 'crf' else 'Structured perceptron'}: {' '.join(words[:WORDS])}"
    (lattice,) = model.lattices(batch, allowed, [(0, 1)])
    paths, scores = top_paths(lattice, model.chain, PATHS)
    if not len(paths):
        at = viterbi(lattice, model.chain).died_at()
        cause = ImpossibleSentence(0, at, words[at] if at < len(words) else None).cause
        return Working(title, f"impossible: {cause}", -np.inf, [(cause, -np.inf)], [])
    path, total = paths[0], float(model.posterior.log_totals(lattice)[0])
    marginals = model.posterior.marginals(lattice)
    others = np.where(np.arange(len(labels)) == path[:, None], 0, marginals)
    rivals = [int(row.argmax()) if row.any() else None for row in others]

    def share(at: int, label: int | None) -> tuple[Cell, Cell]:
        return (None, None) if label is None else (labels[label], float(marginals[at, label]))

    evidence = _Evidence(model, batch, path)
    doubtful = sorted(np.argsort(marginals[np.arange(len(path)), path], kind="stable")[:WORDS].tolist())
    cut = f"Only the {WORDS} least certain of {len(words):,} words are shown."
    spelled = [" ".join(labels[label] for label in row) for row in paths]
    steps = [
        Step(
            "Tags",
            "Each word's tag on the best path, and the likeliest other tag, with their shares of all paths.",
            ("word", "tag", "probability", "runner-up", "its probability"),
            [[words[at], *share(at, path[at]), *share(at, rivals[at])] for at in doubtful],
            omitted=cut if len(words) > WORDS else "",
        ),
        *(evidence.step(at, words[at], rivals[at]) for at in doubtful),
        Step(
            "Paths",
            "A path's score is the sum of its weights, and its probability is exp(score - log Z).",
            ("path", "score", "probability"),
            [
                (tags, float(score), float(np.exp(score - total)))
                for tags, score in zip(spelled, scores, strict=True)
            ],
            {"log Z": total},
            telling=True,
        ),
    ]
    answer = winner([tags for tags, score in zip(spelled, scores, strict=True) if score == scores[0]])
    stated = {
        "A perceptron is not trained to give probabilities, so these are too sure.": model.kind != "crf",
        "Sequences that are ill formed as entities are forbidden.": model.scheme is not None,
        "Only paths that meet the lexicon and the fixed tags are counted.": allowed is not None,
    }
    conventions = [convention for convention, holds in stated.items() if holds]
    return Working(title, answer, float(scores[0]), evidence.parts(), steps, conventions=conventions)


class _Evidence:
    """The weights that the model added up for each word, with their features' names."""

    def __init__(self, model: "LinearTagger", batch: Batch, path: Ints) -> None:
        self.model, self.bags, self.path = model, model.bags(batch), path
        if isinstance(batch, Items):
            self.names = batch.spell()
        else:
            assert model.templates is not None
            self.names = model.templates.spell(batch)

    def weights(self, at: int, label: int) -> list[tuple[str, float]]:
        """Return what a label earns at one word: by each feature, then by the move in and the move out."""
        bags, chain, labels, path = self.bags, self.model.chain, self.model.labels, self.path
        places = ranges(bags.offsets[bags.members[at]], bags.offsets[bags.members[at] + 1])
        earned = self.model.weights.dense(bags.ids[places])[:, label] * bags.amounts[places]
        into, out = ("at the start", chain.start[label]), ("at the end", chain.end[label])
        if at:
            into = (f"after {labels[path[at - 1]]}", chain.move[path[at - 1], label])
        if at + 1 < len(path):
            out = (f"before {labels[path[at + 1]]}", chain.move[label, path[at + 1]])
        return [
            (name, float(weight)) for name, weight in (*zip(self.names[at], earned, strict=True), into, out)
        ]

    def parts(self) -> list[tuple[str, float]]:
        """Return every weight on the best path. A move between two words is counted at the second."""
        return [
            (f"word {at + 1} as {self.model.labels[label]}: {name}", weight)
            for at, label in enumerate(self.path)
            for name, weight in self.weights(at, label)[: -1 if at + 1 < len(self.path) else None]
            if weight
        ]

    def step(self, at: int, word: str, rival: int | None) -> Step:
        """Set one word's tag against its runner-up, with the other words' tags kept."""
        compared = [self.path[at]] if rival is None else [self.path[at], rival]
        columns = [self.weights(at, label) for label in compared]
        names = [name for name, _ in columns[0]]
        table = np.array([[weight for _, weight in column] for column in columns]).T
        margins = table[:, 0] - table[:, 1:].sum(axis=1)
        order = [row for row in np.argsort(-np.abs(margins), kind="stable") if table[row].any()]
        lines = [(names[row], [row]) for row in order[:FEATURES]]
        if rest := order[FEATURES:]:
            lines.append((f"{len(rest)} more", rest))
        rows = [
            [name, *table[group].sum(axis=0).tolist(), *[float(margins[group].sum())] * (rival is not None)]
            for name, group in [*lines, ("total", order)]
        ]
        tags = [self.model.labels[label] for label in compared]
        title = f"Word {at + 1}, {word}: {' against '.join(tags)}"
        headings = ["feature", *tags, *["difference"] * (rival is not None)]
        return Step(title, columns=headings, rows=rows, aliases={title: ""})
