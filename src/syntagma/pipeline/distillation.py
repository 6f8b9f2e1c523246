"""Fine-tune a teacher, and have it label plain text. Importing this needs the extra `hub`."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints, offsets_of, runs
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike, name_of, read_text
from syntagma.core.progress import track
from syntagma.core.strings import Strings
from syntagma.neural.optimiser import session
from syntagma.neural.processor import using
from syntagma.neural.rounded import round_layers
from syntagma.pipeline.labelling import label
from syntagma.pipeline.lessons import Lessons, labels_of
from syntagma.pipeline.teacher import Teacher
from syntagma.pipeline.treebank import Treebank

_PART = 400_000  # characters whose labels are saved together
_BLANK_LINE = re.compile(r"\n\s*\n")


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
    gold, labelled = Lessons.of(treebank, labels), []
    checkpoints = checkpoints.given(os.fspath(name), seed, labels, *gold.pack().values())
    with session(seed, threads), using(threads):  # this network is large enough for every core
        teacher = Teacher(name, labels)
        teacher.fit(gold, checkpoints.stage("teacher"), np.random.default_rng([seed, 1]), progress)
        round_layers(teacher.encoder)
        for part in track(parts, "Labelling", progress):
            stage = checkpoints.given(part).stage("labels")
            if (arrays := stage.load()) is None:
                stage.save(arrays := label(teacher, *words_of(part)).pack())
            labelled.append(Lessons.unpack(arrays))
    taught = Lessons.concatenate(labelled)
    files = [Path(path).name for path in unlabelled]
    return taught, {"name": Path(name).name, "files": files, "model_labelled_words": len(taught.gaps)}


def read_parts(path: PathLike) -> list[str]:
    """Read plain text as parts of whole paragraphs. In a file with no blank line, each line is one."""
    if not (text := read_text(path).strip()):
        raise SyntagmaError(f"{name_of(path)}: there is no text in it. Give plain text to label.")
    paragraphs = _BLANK_LINE.split(text) if _BLANK_LINE.search(text) else text.split("\n")
    offsets = offsets_of(list(map(len, paragraphs)))
    return ["\n\n".join(paragraphs[start:stop]) for start, stop in runs(offsets, _PART)]
