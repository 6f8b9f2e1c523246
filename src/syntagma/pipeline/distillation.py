"""Fine-tune a teacher, and have it label plain text. Importing this needs the extra `hub`."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints, group_of, offsets_of, runs
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of, plain_name, read_text
from syntagma.core.progress import track
from syntagma.core.strings import Strings
from syntagma.formats.collections import read_documents
from syntagma.formats.records import is_table
from syntagma.neural.optimiser import session
from syntagma.neural.processor import using
from syntagma.neural.rounded import round_layers
from syntagma.pipeline.labelling import label
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lessons import HEAD, RELATION, TAG, Lessons, labels_of
from syntagma.pipeline.teacher import Teacher
from syntagma.pipeline.treebank import Treebank

_PART = 400_000  # characters whose labels are saved together
_BLANK_LINE = re.compile(r"\n\s*\n")
# All of a paragraph, or as much as a part holds: up to white space, if it has any.
_STRETCH = re.compile(rf".{{1,{_PART}}}(?!\S)|.{{{_PART}}}", re.DOTALL)


def distil(
    name: PathLike,
    treebank: Treebank,
    held_out: Treebank,
    unlabelled: Sequence[PathLike],
    words_of: Callable[[str], tuple[Strings, Ints]],
    checkpoints: Checkpoints,
    seed: int,
    threads: int | None,
    progress: bool,
) -> tuple[Lessons, dict[str, Any]]:
    """Return the text with a teacher's labels, and a record. `words_of` gives a text's forms and gaps."""
    parts, labels = [part for path in unlabelled for part in read_parts(path)], labels_of(treebank)
    gold = Lessons.of(treebank, labels)
    dev = Lessons.of(replace(held_out, corpus=held_out.trees, entities=[]), labels)
    record: dict[str, Any] = {"name": Path(name).name, "files": [Path(path).name for path in unlabelled]}
    with session(seed, threads), using(threads):  # this network is large enough for every core
        teacher = Teacher(name, labels)
        kept = checkpoints.given(*_identity(name, teacher), seed, labels, *gold.pack().values())
        teacher.fit(gold, kept.stage("teacher"), np.random.default_rng([seed, 1]), progress)
        round_layers(teacher.encoder)
        if held_out.parsed:
            found = _labelled(teacher, dev.forms, dev.gaps, kept.given(*dev.pack().values()))
            record["dev"] = scores = _scores(found, dev, held_out, labels)
            if progress:
                listed = ", ".join(f"{kind} {share:.4f}" for kind, share in scores.items())
                print(f"Teacher's scores, given the held-out words: {listed}", file=sys.stderr)
        parts_in_turn = track(parts, "Labelling", progress)
        taught = Lessons.concatenate(
            [_labelled(teacher, *words_of(part), kept.given(part)) for part in parts_in_turn]
        )
    return taught, record | {"model_labelled_words": len(taught.gaps)}


def read_parts(path: PathLike) -> list[str]:
    """Read a text, a folder of texts, or a table or records of them, as parts of whole paragraphs.

    In a text with no blank line, each line is a paragraph.
    """
    if plain_name(path).suffix.lower() in (".conllu", ".conll", ".iob2"):
        raise SyntagmaError(f"{name_of(path)}: this is named as labelled data. Give plain text to label.")
    if Path(path).is_dir() or is_table(path):
        texts = [text for batch in read_documents(path) for text in batch.texts]
    else:
        texts = [read_text(path)]
    paragraphs = [
        stretch
        for text in map(str.strip, texts)
        for paragraph in (_BLANK_LINE.split(text) if _BLANK_LINE.search(text) else text.split("\n"))
        for stretch in _STRETCH.findall(paragraph)
        if not stretch.isspace()
    ]
    if not paragraphs:
        raise SyntagmaError(f"{name_of(path)}: there is no text in it. Give plain text to label.")
    offsets = offsets_of(list(map(len, paragraphs)))
    return ["\n\n".join(paragraphs[start:stop]) for start, stop in runs(offsets, _PART)]


def _identity(name: PathLike, teacher: Teacher) -> list[object]:
    """A model on the hub is known by its name, and one in a folder by what the folder holds now."""
    if not Path(name).is_dir():
        return [os.fspath(name)]
    weights = [weight.numpy() for weight in teacher.encoder.state_dict().values()]
    return [sorted(teacher.tokenizer.get_vocab().items()), *weights]


def _labelled(teacher: Teacher, forms: Strings, gaps: Ints, checkpoints: Checkpoints) -> Lessons:
    stage = checkpoints.stage("labels")
    if (arrays := stage.load()) is None:
        stage.save(arrays := label(teacher, forms, gaps).pack())
    return Lessons.unpack({name: array.copy() for name, array in arrays.items()})  # and so close the file


def _scores(found: Lessons, gold: Lessons, held_out: Treebank, labels: Labels) -> dict[str, float]:
    """Return the shares of words with the right UPOS, head, and head and relation without its subtype."""
    words = held_out.trees.words()
    upos = labels.tag_columns[0].hashes()[found.targets[TAG]] == words.upos.hashes()
    mine, wanted = (each.targets[HEAD] + each.offsets[group_of(each.offsets)] for each in (found, gold))
    relations = Strings.of([*labels.relations, "root"])[found.targets[RELATION].clip(-1)]
    same = [a.partition(":")[0] == b.partition(":")[0] for a, b in zip(relations, words.deprel, strict=True)]
    right = {"upos": upos, "uas": mine == wanted, "las": (mine == wanted) & same}
    return {kind: float(flags.mean()) for kind, flags in right.items()}
