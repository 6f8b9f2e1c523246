"""The teacher: a pretrained transformer with a pipeline's outputs. Importing this needs the extra `hub`.

It reads passages of running text, not single sentences. So one pass gives it both the sentences' ends and
their analyses, and it can tell a name's type from the sentences around.
"""

import os

import numpy as np
import torch
from torch import Tensor, nn

from syntagma.core.arrays import Bools, Ints, group_of, lengths_of, position_in_group
from syntagma.core.checkpoints import Stage
from syntagma.core.errors import ModelError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.neural.hub import open_pretrained
from syntagma.neural.layers import Dropout, Output, normalise
from syntagma.neural.layout import padded, shuffled_batches
from syntagma.neural.optimiser import optimise
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lessons import HEAD, IGNORED, Lessons, with_ends
from syntagma.pipeline.networks import Labeller, Scorer, at_heads, summed_loss
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH, TIGHT

PASSAGE = 160  # words; at three pieces a word they fit the 512 places of a BERT
_LAYERS = 8  # higher layers cost more and know little more of syntax
_ARC, _RELATION = 128, 256  # widths
_BATCH, _STEPS, _EPOCHS = 600, 1000, (3, 30)  # words; and steps aimed at, within these numbers of epochs
# It reads typeset signs as they are typed, since its treebank may have none of them.
_TYPED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "--", "–": "-", "…": "..."})


class Teacher(nn.Module):
    def __init__(self, name: PathLike, labels: Labels) -> None:
        super().__init__()
        self.labels = labels
        self.encoder, self.tokenizer = open_pretrained(name, "AutoModel", "a text encoder", _LAYERS)
        config = self.encoder.config
        marks = [getattr(self.tokenizer, f"{mark}_token_id") for mark in ("cls", "sep", "pad", "unk")]
        if None in marks or getattr(config, "max_position_embeddings", 0) < 512 or not self._looks_ahead():
            cause = "this is not an encoder of the BERT family with room for 512 tokens"
            raise ModelError(name, cause, "Give one such as FacebookAI/xlm-roberta-base")
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.dropout, self.ends = Dropout(0.15), Output(config.hidden_size, 2)
        self.scorer = Scorer(config.hidden_size, _ARC, _RELATION, labels)
        self.labeller = Labeller(_RELATION, len(labels.relations), 0.1)

    @torch.no_grad()
    def _looks_ahead(self) -> bool:
        """Say whether a token's vector depends on the next token, as a decoder's does not."""
        first, second = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        states = self.encoder(torch.tensor([[first, first], [first, second]]))[0]
        return not torch.allclose(states[0, 0], states[1, 0], atol=1e-5)

    def pieces(self, forms: Strings, gaps: Ints) -> Ints:
        """Return (words, 3): the ids of a word's first two subwords and its last, or -1 if it has fewer."""
        spaced = ~np.isin(np.roll(gaps, 1), (TIGHT, INSIDE))
        types, which = Strings.join(Strings.repeat(" ", len(forms)).where(spaced), forms.composed()).types()
        types, table = [form.translate(_TYPED) for form in types], np.full((len(types), 3), -1)
        for row, ids in zip(
            table, self.tokenizer(types, add_special_tokens=False, verbose=False).input_ids, strict=True
        ):
            kept = ids[:2] + ids[2:][-1:] or [self.tokenizer.unk_token_id]
            row[: len(kept)] = kept
        return table[which]

    def encode(self, pieces: Ints, is_word: Bools) -> Tensor:
        """Return a vector for each place of some padded passages, from the word's first and last subword."""
        counts = (pieces >= 0).sum(axis=1).reshape(is_word.shape) * is_word
        last, sizes = counts.cumsum(axis=1), counts.sum(axis=1, keepdims=True)
        place, real = np.arange(sizes.max() + 2), pieces[is_word.ravel()]
        ids = np.where(place == sizes + 1, self.tokenizer.sep_token_id, self.tokenizer.pad_token_id)
        ids[:, 0], ids[(place > 0) & (place <= sizes)] = self.tokenizer.cls_token_id, real[real >= 0]
        self.encoder.eval()  # over so few steps, its dropout would cost time and gain nothing
        states = self.encoder(torch.tensor(ids), attention_mask=torch.tensor(place <= sizes + 1))[0]
        rows = torch.arange(len(ids))[:, None]
        both = states[rows, torch.tensor(last - counts + 1)] + states[rows, torch.tensor(last)]
        return normalise(both.flatten(0, 1))

    def fit(self, lessons: Lessons, stage: Stage, rng: np.random.Generator, progress: bool) -> None:
        """Fine-tune on a treebank, cut into other passages in each epoch."""
        for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(capacity, "64")  # or kernels for shapes that never recur take gigabytes
        sentence, position = group_of(lessons.offsets), position_in_group(lessons.offsets)
        last, steps = lessons.offsets[1:] - 1, []
        for _ in range(int(np.clip(round(_STEPS * _BATCH / len(sentence)), *_EPOCHS))):
            gaps, ends = with_ends(lessons.gaps, last, rng)
            passages = _passages(lessons.offsets, gaps)
            epoch = self.pieces(lessons.forms, gaps), ends, passages
            fits = lengths_of(passages) <= PASSAGE
            batches = (batch[fits[batch]] for batch in shuffled_batches(passages, _BATCH, rng))
            steps += [(*epoch, batch) for batch in batches if len(batch)]

        def loss(step: tuple[Ints, Ints, Ints, Ints]) -> Tensor:
            pieces, ends, passages, batch = step
            words, is_word, (*_, distances, _) = padded(passages, batch)
            x, length = self.dropout(self.encode(pieces[words], is_word)), is_word.shape[1]
            targets = np.where(is_word.ravel(), [*lessons.targets[:, words], ends[words]], IGNORED)
            targets[HEAD] += (np.arange(len(words)) % length - position[words]) * (targets[HEAD] >= 0)
            own = sentence[words].reshape(is_word.shape)
            barred = np.where((own[:, :, None] == own[:, None]) & is_word[:, None], 0, -np.inf)
            *scores, as_dependent, as_head = self.scorer(
                x, torch.tensor(distances), torch.tensor(barred).float()
            )
            scores += [self.labeller(as_dependent, at_heads(as_head, targets[HEAD], length)), self.ends(x)]
            return torch.stack(list(map(summed_loss, scores, torch.tensor(targets)))).sum() / _BATCH

        optimise(
            self,
            steps,
            loss,
            0.01,
            0,
            "Teacher",
            progress,
            (0.001, 0.001),
            pretrained=self.encoder,
            resume=(stage, rng),
        )


def _passages(sentences: Ints, gaps: Ints) -> Ints:
    """Return the offsets of passages: paragraphs, cut between sentences so as to hold `PASSAGE` words."""
    offsets = [0]
    for start, stop in zip(sentences[1:-1].tolist(), sentences[2:].tolist(), strict=True):
        if gaps[start - 1] == PARAGRAPH or stop - offsets[-1] > PASSAGE:
            offsets.append(start)
    return np.array([*offsets, len(gaps)])
