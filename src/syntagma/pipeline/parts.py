"""Part a block's annotation among its texts, so that keeping one document does not keep the whole block."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from syntagma.core.arrays import Ints, group_of
from syntagma.core.corpus import Corpus
from syntagma.core.strings import Strings

_LABELS = ("id", "upos", "xpos", "feats", "deprel", "deps", "misc")  # whose characters are the model's


def parts_of(corpus: Corpus, bounds: Ints, origins: Ints) -> Iterator[Corpus]:
    """Yield a copy of the sentences between each pair of `bounds`, with spans that count from its origin."""
    if len(bounds) == 2:
        yield corpus
        return
    rows, comments = corpus.offsets[bounds], corpus.comments
    part, spelled = group_of(rows), Strings.join(corpus.form, corpus.lemma)
    letters, remarks = (np.append(each.starts, len(each.codes)) for each in (spelled, comments))
    starts, ends = (edge - letters[rows[part]] for edge in (spelled.starts, spelled.ends))
    labels: list[Strings] = [getattr(corpus, name) for name in _LABELS]
    cells = [column.codes for column in labels]
    edges = (edge for column in labels for edge in (column.starts, column.ends))
    table = np.stack([corpus.kind, corpus.head, starts, starts + corpus.form.lengths, ends, *edges])
    spans = corpus.span - origins[part, None]

    for (first, last), (top, bottom) in zip(pairwise(bounds.tolist()), pairwise(rows.tolist()), strict=True):
        kind, head, starts, middles, ends, *places = table[:, top:bottom].copy()
        codes, lines = spelled.codes[letters[top] : letters[bottom]].copy(), remarks[first : last + 1]
        yield Corpus(
            offsets=corpus.offsets[first : last + 1] - top,
            comments=Strings.packed(comments.codes[lines[0] : lines[-1]].copy(), lines - lines[0]),
            kind=kind,
            head=head,
            form=Strings(codes, starts, middles),
            lemma=Strings(codes, middles, ends),
            span=spans[top:bottom].copy(),
            confidence=corpus.confidence[top:bottom].copy(),
            **dict(zip(_LABELS, map(Strings, cells, places[::2], places[1::2]), strict=True)),
        )
