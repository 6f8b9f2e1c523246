"""The other scorer: a feed-forward network over the pipeline's encoder. It runs without PyTorch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from syntagma.core.arrays import Array, Floats, Ints, offsets_at, position_in_group
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import needs_extra
from syntagma.core.model import nest, part_of, require
from syntagma.neural.embeddings import TEMPLATES, Embeddings, rows_of
from syntagma.neural.layout import batches_of_one_length, layout_of
from syntagma.neural.runner import Graph
from syntagma.parsing.examples import Examples
from syntagma.parsing.search import Reading
from syntagma.parsing.system import VIEW, Views
from syntagma.text.characters import Characters
from syntagma.text.features import describe
from syntagma.text.words import Words

# The columns of a view that the network reads: words, in context, and the relations of their dependents.
WORDS = [VIEW.index(name) for name in ("s1", "s2", "s3", "b1")]
RELATIONS = [VIEW.index(f"{item}.{side}.relation") for item in ("s1", "s2") for side in ("l1", "r1")]

WINDOW = 1000  # words that the encoder reads together; a longer sentence is read in pieces
_BATCH = 512  # words; more would push the encoder's activations out of the cache


@dataclass(frozen=True, eq=False)
class NetworkScorer:
    """The encoder gives each word a state and a tag; the chooser scores moves from a few of those states.

    Its scores are those of the three kinds of move, then of LEFTARC's relations, then of RIGHTARC's.
    """

    tags: list[str]
    characters: Characters
    embeddings: Embeddings
    encoder: Graph
    chooser: Graph

    EPOCHS = 20

    @classmethod
    def train(
        cls,
        examples: Examples,
        epochs: int,
        seed: int,
        threads: int | None,
        checkpoints: Checkpoints,
        progress: bool,
    ) -> Self:
        with needs_extra("train", "Training a parser's network"):
            from syntagma.neural.optimiser import session
            from syntagma.parsing.fit_network import fit

            with session(seed, threads):
                stage = checkpoints.stage("parser")
                return cls(*fit(examples, epochs, np.random.default_rng(seed), stage, progress))

    def read(self, words: Words) -> Reading:
        rows = rows_of(self.embeddings.vocabulary, describe(words.types, TEMPLATES, self.characters))
        states = np.zeros((len(words.ids) + 1, int(self.encoder.widths[0])), np.float32)  # last, nothing's
        tags = np.empty(len(words.ids), np.int64)
        windows = offsets_at(position_in_group(words.offsets) % WINDOW == 0)
        for batch in batches_of_one_length(windows, _BATCH):
            some, layout = batch.ravel(), layout_of(batch.size, batch.shape[1])
            states[some], scores = self.encoder(self.embeddings(rows[words.ids[some]]), *layout)
            tags[some] = scores.argmax(axis=1)
        count = (int(self.chooser.widths[0]) - 3) // 2

        def kinds(views: Views, cases: Ints) -> Floats:
            scores, wanted = np.zeros((len(views), 3 + 2 * count), np.float32), cases.nonzero()[0]
            if len(wanted):
                seen = views[wanted]
                (scores[wanted],) = self.chooser(states[seen[:, WORDS]], seen[:, RELATIONS].astype(np.int64))
            return scores

        def relations(views: Views, cases: Ints) -> Floats:
            return kinds(views, cases)[:, 3:].reshape(-1, 2, count)[np.arange(len(cases)), cases - 1]

        return Reading(tags, kinds, relations, count)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = nest(characters=self.characters.pack(), embeddings=self.embeddings.pack())
        return {"tags": self.tags}, arrays | {"encoder": self.encoder.data, "chooser": self.chooser.data}

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: dict[str, Array], relations: int) -> Self:
        tags, encoder, chooser = settings["tags"], Graph(arrays["encoder"]), Graph(arrays["chooser"])
        widths = [*encoder.widths[1:], *chooser.widths]
        require(widths == [len(tags), 3 + 2 * relations], "a score for each label")
        characters = Characters.unpack(part_of(arrays, "characters"))
        embeddings = Embeddings.unpack(part_of(arrays, "embeddings"))
        require(embeddings.levels.shape[1:] == (encoder.input_width,), "vectors that its network takes")
        return cls(tags, characters, embeddings, encoder, chooser)
