"""A treebank as the oracle's moves, and the configurations that they are made in."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from syntagma.core.arrays import Ints, group_of
from syntagma.core.corpus import Corpus
from syntagma.core.document import Document
from syntagma.core.errors import SyntagmaError
from syntagma.core.strings import Strings
from syntagma.parsing.system import Configurations, oracle
from syntagma.parsing.trees import make_projective

MOST_RELATIONS = 1000


@dataclass(frozen=True, eq=False)
class Examples:
    """Sentence s has the words from `offsets[s]`, and the moves from twice that."""

    forms: Strings
    tags: Strings
    offsets: Ints
    relations: list[str]  # all but `root`, which follows from the tree; the commonest first
    moves: Ints
    configurations: Configurations
    before: Ints  # the configuration that each move is made in
    lifted: Ints  # the sentence of each arc that was not projective

    @staticmethod
    def of(treebanks: Iterable[Document]) -> "Examples":
        words = Corpus.concatenate([document.corpus.words() for document in treebanks])
        deprels = words.deprel.map(lambda name: "dep" if name == "root" else name)
        relations = [name for name, _ in Counter(deprels[words.head > 0]).most_common()] or ["dep"]
        if len(relations) > MOST_RELATIONS:
            cause = f"there are {len(relations):,} different relations, and the limit is {MOST_RELATIONS:,}"
            raise SyntagmaError(f"{cause}. Check that column 8, DEPREL, holds the relations.")
        number = {name: i for i, name in enumerate(relations)}
        labels = (deprels.apply(lambda name: number.get(name, 0), int) * (words.head > 0)).tolist()
        heads, taken = words.head.tolist(), []
        for start, stop in pairwise(words.offsets.tolist()):
            heads[start:stop] = make_projective(heads[start:stop])
            taken += oracle(heads[start:stop], labels[start:stop])
        moves, configurations = np.array(taken), Configurations(words.offsets, len(taken))
        before = configurations.replay(moves)
        lifted = group_of(words.offsets)[words.head != heads]
        forms = words.form.composed()
        return Examples(forms, words.upos, words.offsets, relations, moves, configurations, before, lifted)

    def counts(self) -> dict[str, int]:
        """Say how much data there is, and how much of it had to be lifted."""
        return {
            "sentences": len(self.offsets) - 1,
            "words": len(self.forms),
            "lifted_trees": len(np.unique(self.lifted)),
            "lifted_arcs": len(self.lifted),
        }
