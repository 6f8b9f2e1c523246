"""Running text with its answers as numbers: what a treebank, or a teacher, gives the networks to learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syntagma.core.arrays import Array, Ints, lengths_of, offsets_at, offsets_of, position_in_group
from syntagma.core.corpus import Corpus
from syntagma.core.entities import tags_of
from syntagma.core.strings import Strings
from syntagma.formats.conllu import gaps_of
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH, SPACED, TIGHT
from syntagma.pipeline.treebank import Treebank

IGNORED = -100  # a target that is not known
TAG, HEAD, ENTITY, RELATION = range(4)  # the rows of `Lessons.targets`


def labels_of(treebank: Treebank) -> Labels:
    """Collect the labels that a treebank uses."""
    words = treebank.trees.words()
    relations = set(words.deprel.types()[0]) - {"root", "_"}
    return Labels(_tags(words).types()[0], sorted(relations) or ["dep"], treebank.entity_types)


@dataclass(frozen=True, eq=False)
class Lessons:
    forms: Strings
    gaps: Ints  # what follows each word
    offsets: Ints  # of the sentences among the words
    targets: Ints  # (4, words); HEAD is a position in the sentence, and the root has its own

    @staticmethod
    def of(treebank: Treebank, labels: Labels) -> "Lessons":
        corpus, words, parsed = treebank.corpus, treebank.corpus.words(), treebank.trees.words()
        targets = np.full((4, len(words.form)), IGNORED)
        known = targets[:, : len(parsed.form)]
        known[TAG] = _numbers(_tags(parsed), labels.tags)
        known[RELATION] = _numbers(parsed.deprel, labels.relations)
        known[HEAD] = np.where(parsed.head > 0, parsed.head - 1, position_in_group(parsed.offsets))
        number = {tag: i for i, tag in enumerate(labels.entity_tags)}
        for start, stop, spans in zip(words.offsets, words.offsets[1:], treebank.entities, strict=False):
            if spans is not None:
                tags = tags_of(spans, stop - start, "bilou")
                targets[ENTITY, start:stop] = [number.get(tag, 0) for tag in tags]
        gaps = np.full(len(words.form), INSIDE)
        gaps[token_offsets_of(corpus)[1:] - 1] = gaps_of(corpus)
        gaps[-1:] = PARAGRAPH
        return Lessons(words.form, gaps, words.offsets, targets)

    @staticmethod
    def concatenate(parts: Sequence["Lessons"]) -> "Lessons":
        return Lessons(
            Strings.concatenate([part.forms for part in parts]),
            np.concatenate([part.gaps for part in parts]),
            offsets_of(np.concatenate([lengths_of(part.offsets) for part in parts])),
            np.hstack([part.targets for part in parts]),
        )

    def pack(self) -> dict[str, Array]:
        forms = Strings.join(self.forms)
        arrays = {"gaps": self.gaps, "offsets": self.offsets, "targets": self.targets}
        return arrays | {"codes": forms.codes, "lengths": forms.lengths}

    @staticmethod
    def unpack(arrays: dict[str, Array]) -> "Lessons":
        forms = Strings.packed(arrays["codes"], offsets_of(arrays["lengths"]))
        return Lessons(forms, arrays["gaps"], arrays["offsets"], arrays["targets"])


def token_offsets_of(corpus: Corpus) -> Ints:
    """Return the offsets of the surface tokens among the words."""
    return offsets_of(corpus.is_word)[offsets_at(corpus.is_token)]


def vary_gaps(gaps: Ints, rng: np.random.Generator) -> Ints:
    """Vary what follows sentences, since users' spacing and paragraphs are not the treebank's.

    Some treebanks mark no paragraphs, and some put no space after any sentence.
    """
    chance = rng.random(len(gaps))
    spaced = ((gaps == PARAGRAPH) & (chance < 0.2)) | ((gaps == TIGHT) & (chance < 0.5))
    return np.where(chance > 0.95, PARAGRAPH, np.where(spaced, SPACED, gaps))


def with_ends(gaps: Ints, last: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return running text's gaps, varied after the `last` words of sentences, and which words are those."""
    gaps, ends = gaps.copy(), np.zeros(len(gaps), np.int64)
    gaps[last], ends[last] = vary_gaps(gaps[last], rng), 1
    ends[gaps >= PARAGRAPH] = IGNORED  # a paragraph's end or a token's inside leaves no choice
    return gaps, ends


def _tags(words: Corpus) -> Strings:
    return Strings.join(words.upos, "\t", words.xpos, "\t", words.feats)


def _numbers(column: Strings, labels: list[str]) -> Ints:
    number = {label: i for i, label in enumerate(labels)}
    return column.apply(lambda label: number.get(label, IGNORED), int)
