"""Train the embeddings and the main network on gold words, calibrate it, and export it."""

import numpy as np
import torch
from torch import Tensor, nn

from syntagma.core.arrays import Ints, lengths_of, offsets_of
from syntagma.core.checkpoints import Stage
from syntagma.core.vocabulary import Vocabulary
from syntagma.neural.embeddings import TEMPLATES, Embeddings
from syntagma.neural.export import export
from syntagma.neural.layers import WordVectors
from syntagma.neural.layout import batches_of_one_length, layout_of, padded, shuffled_batches
from syntagma.neural.optimiser import optimise
from syntagma.pipeline.analyser import Analyser
from syntagma.pipeline.examples import Examples
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lessons import HEAD, IGNORED
from syntagma.pipeline.networks import RELATION_WIDTH, Labeller, Network, at_heads, summed_loss
from syntagma.pipeline.recipe import Recipe

_SAMPLES = 20  # batches on which temperatures are fitted, and on which ranges are measured for export
_WEIGHTS = torch.tensor([1.0, 1.0, 2.0, 1.0])  # of the tasks' losses; few words are in entities
_TEMPERATURES = np.geomspace(1, 4, 25)


class _Trainee(nn.Module):
    """All that is trained together."""

    def __init__(self, features: int, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.vectors, self.network = WordVectors(features + len(TEMPLATES)), Network(labels, dropout)
        self.labeller = Labeller(RELATION_WIDTH, len(labels.relations), dropout)

    def forward(
        self, examples: Examples, sentences: Ints, forget: float, rng: np.random.Generator
    ) -> list[tuple[Tensor, Tensor]]:
        """Pad the sentences to one length, and return the scores and targets of each task."""
        words, is_word, layout = padded(examples.lessons.offsets, sentences)
        targets = np.where(is_word.ravel(), examples.lessons.targets[:, words], IGNORED)
        rows = examples.noisy_rows(words, forget, rng) if self.training else examples.plain_rows(words)
        *scores, as_dependent, as_head = self.network.scores(
            self.vectors(torch.tensor(rows)), *map(torch.tensor, layout)
        )
        relations = self.labeller(as_dependent, at_heads(as_head, targets[HEAD], is_word.shape[1]))
        return list(zip((*scores, relations), torch.tensor(targets), strict=True))


def fit_analyser(
    examples: Examples,
    epoch: Ints,
    held_out: Examples,
    vocabulary: Vocabulary,
    labels: Labels,
    recipe: Recipe,
    stage: Stage,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Embeddings, Analyser]:
    """Train on the sentences that `epoch` lists. Those held out set only how sure the probabilities are."""
    trainee = _Trainee(len(vocabulary), labels, recipe.dropout)

    def loss(sentences: Ints) -> Tensor:
        tasks = trainee(examples, sentences, recipe.forget, rng)
        return (torch.stack([summed_loss(*task) for task in tasks]) * _WEIGHTS).sum() / recipe.batch

    offsets = offsets_of(lengths_of(examples.lessons.offsets)[epoch])
    batches = [epoch[b] for _ in range(recipe.epochs) for b in shuffled_batches(offsets, recipe.batch, rng)]
    optimise(
        trainee, batches, loss, recipe.rate, recipe.decay, "Tags and trees", progress, resume=(stage, rng)
    )
    *temperatures, of_relations = _temperatures(trainee, held_out, rng)
    trainee.network.scorer.temper(*temperatures)
    trainee.labeller.out.temper(of_relations)
    embeddings = Embeddings.quantise(vocabulary, trainee.vectors.table.weight.detach().numpy())
    return embeddings, _exported(trainee, labels, embeddings, examples, rng)


@torch.no_grad()
def _temperatures(trainee: _Trainee, held_out: Examples, rng: np.random.Generator) -> list[float]:
    """Return, for each task, what to divide its scores by to make the held-out answers likeliest."""
    losses = np.zeros((4, len(_TEMPERATURES)))
    for sentences in shuffled_batches(held_out.lessons.offsets, 1000, rng)[:_SAMPLES]:
        tasks = trainee(held_out, sentences, 0, rng)
        losses += [
            [float(summed_loss(scores / t, targets)) for t in _TEMPERATURES] for scores, targets in tasks
        ]
    return list(map(float, _TEMPERATURES[losses.argmin(axis=1)]))


@torch.no_grad()
def _exported(
    trainee: _Trainee, labels: Labels, embeddings: Embeddings, examples: Examples, rng: np.random.Generator
) -> Analyser:
    batches = batches_of_one_length(examples.lessons.offsets, 1000)
    samples, halves = [], []
    for batch in [
        np.zeros((2, 3), np.int64),
        *(batches[i] for i in rng.permutation(len(batches))[:_SAMPLES]),
    ]:
        words, length = batch.ravel(), batch.shape[1]
        layout = layout_of(len(words), length)
        samples.append(tuple(map(torch.tensor, (embeddings(examples.plain_rows(words)), *layout))))
        *_, as_dependent, as_head = trainee.network(*samples[-1])
        halves.append(
            (as_dependent.clone(), at_heads(as_head, examples.lessons.targets[HEAD, words] % length, length))
        )
    return Analyser(
        labels, export(trainee.network, samples, (1, 1, 1, 2)), export(trainee.labeller, halves, (1, 1))
    )
