"""The feature templates that a new parser is trained with; a saved one has its own list.

s1 is the top of the stack and b1 the front of the buffer. `system.VIEW` has the places and numbers that
a template may name, and `properties_of` what it may ask of a word.
"""

from collections.abc import Sequence

import numpy as np

from syntagma.core.arrays import Hashes, Ints, group_of
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, SHAPE, describe, suffix
from syntagma.text.words import Words

PROPERTIES = ("word", "suffix", "shape", "tag", "before", "after", "ahead")

_LANDMARKS = ("ADP", "AUX", "CCONJ", "PUNCT", "SCONJ", "VERB")

_NEARBY = """
    bias s1.word s1.tag s1.word+s1.tag s2.word s2.tag s2.word+s2.tag b1.word b1.tag b1.word+b1.tag
    b2.word b2.word+b2.tag s1.word+s2.word s1.tag+s2.tag s1.word+s2.tag s1.tag+s2.word
    s1.word+s1.tag+s2.tag s1.tag+s2.word+s2.tag s1.tag+b1.tag s1.word+b1.tag s1.tag+b1.word
    s1.word+b1.word s2.tag+b1.word s2.word+b1.tag s1.tag+s2.tag+b1.tag s1.tag+s2.tag+b1.word
    s1.word+s2.tag+b1.tag s1.tag+s2.word+b1.tag s1.tag+b1.tag+b2.tag s1.word+b1.tag+b2.tag
    s1.tag+b1.word+b2.tag s1.tag+b1.tag+b2.word s1.tag+s2.tag+b1.tag+b2.tag b1.tag+b2.tag+b3.tag
    s1.tag+b1.tag+b2.tag+b3.tag b1.word+b2.word b1.word+b2.tag+b3.tag s1.tag+s2.tag+s3.tag
    s1.tag+s2.tag+s3.word s1.word+s2.tag+s3.tag s1.tag+s2.word+s3.tag s1.tag+s2.tag+s3.tag+b1.tag
    distance+s1.tag+s2.tag distance+s1.word distance+s2.word distance+s1.tag+s2.tag+b1.tag
"""
_DEPENDENTS = """
    s1.tag+s2.tag+s1.l1.relation s1.tag+s2.tag+s1.r1.relation s1.tag+s2.tag+s2.l1.relation
    s1.tag+s2.tag+s2.r1.relation s1.tag+s2.tag+s1.l1.word s1.tag+s2.tag+s2.l1.word
    s1.tag+s2.tag+s2.r1.word s1.tag+s2.tag+s1.r1.word s2.word+s1.l1.word s2.word+s1.l1.relation
    s1.word+s2.l1.word s1.word+s2.r1.relation s1.word+s1.l1.relation s1.tag+s1.l1.word
    s1.tag+s1.l1.word+b1.word s1.tag+s1.l1.relation+b1.tag s1.tag+s1.r1.relation+b1.tag
    s1.l1.word+s2.l1.word s1.tag+s2.tag+s1.l1.relation+s2.l1.relation
    s1.tag+s2.tag+s1.l1.relation+s2.r1.relation s1.tag+s1.l1.relation+s1.l2.relation
    s1.tag+s1.r1.relation+s1.r2.relation s2.tag+s2.l1.relation+s2.l2.relation
    s2.tag+s2.r1.relation+s2.r2.relation s1.tag+s2.tag+s1.l2.word s1.tag+s2.tag+s1.left_set
    s1.tag+s2.tag+s2.left_set s1.tag+s2.tag+s2.right_set s1.tag+s1.right_set+b1.tag
    s1.tag+s1.left_set+b1.tag s2.word+s2.right_set s1.word+s1.right_set s1.word+s1.left_set
    s1.left_set+s2.left_set s1.tag+s1.lefts s2.tag+s2.lefts s2.tag+s2.rights s1.tag+s1.rights
"""
_SPANS_AND_SPELLING = """
    s1.tag+s2.tag+s1.first.word s1.tag+s2.tag+s2.last.word s1.tag+s2.last.tag+s1.first.tag
    s1.tag+s1.last.tag+b1.tag s1.tag+s2.tag+s2.first.word s1.last.word+b1.tag s1.suffix+s1.tag+s2.tag
    s2.suffix+s2.tag+s1.tag s1.suffix+s1.tag+b1.tag b1.suffix+b1.tag+s1.tag s1.shape+s2.shape
    s1.shape+b1.shape s1.shape+s2.shape+b1.shape s1.tag+s2.tag+b1.ahead s1.tag+b1.tag+b2.ahead
    s1.tag+s2.tag+b1.word+b2.ahead s1.tag+b1.word+b2.tag+b3.ahead s1.tag+s2.tag+s3.tag+s2.l1.relation
    s1.tag+s2.tag+s3.left_set s3.word+s1.l1.word s2.tag+s1.l1.relation+b1.tag+s1.tag
"""
_ARC = """
    bias s1.word s2.word s1.word+s1.tag s2.word+s2.tag s1.tag+s2.tag s1.word+s2.tag s1.tag+s2.word
    s1.word+s2.word s1.suffix+s1.tag s2.suffix+s2.tag s1.shape+s2.shape distance+s1.tag+s2.tag
    s1.tag+s2.tag+b1.tag s1.tag+b1.word s1.tag+s2.tag+s3.tag s2.tag+s3.word s1.tag+s2.tag+s1.l1.relation
    s1.tag+s2.tag+s2.l1.relation s1.tag+s2.tag+s2.r1.relation s1.tag+s1.l1.word s2.tag+s2.l1.word
    s1.tag+s1.l2.word s2.word+s1.l1.word s2.word+s1.l1.relation s2.tag+s1.left_set s1.tag+s2.left_set
    s1.tag+s2.right_set s1.tag+s1.right_set s1.tag+s1.l1.relation+s1.l2.relation s1.tag+s2.last.word
    s1.tag+s1.first.word s2.tag+s2.first.word s2.tag+s2.before+s2.after s1.tag+s1.before+s1.after
"""
FOR_KINDS, FOR_RELATIONS = (_NEARBY + _DEPENDENTS + _SPANS_AND_SPELLING).split(), _ARC.split()


def properties_of(words: Words, tags: Ints, names: Sequence[str], characters: Characters) -> Hashes:
    """Return each word's `PROPERTIES`, and a last row of zeros for ROOT or nothing.

    They are its folded form, last two characters and shape; its tag, and those of the words before and
    after it; and the first tag from it onwards that opens or heads a phrase. `names` names the tags.
    """
    n, starts, ends = len(tags), words.offsets[:-1], words.offsets[1:]
    properties = np.zeros((n + 1, len(PROPERTIES)), np.uint64)
    properties[:-1, :3] = describe(words.types, [FORM, suffix(2), SHAPE], characters)[words.ids]
    tag, before, after, ahead = properties.T[3:]
    tag[:-1] = tags + 1
    before[1:], after[:-1] = tag[:-1], tag[1:]
    before[starts], before[-1], after[ends - 1] = 0, 0, 0
    is_landmark = np.array([name in _LANDMARKS for name in names])[tags]
    landmark = np.minimum.accumulate(np.where(is_landmark, np.arange(n), n)[::-1])[::-1]
    ahead[:-1] = tag[np.where(landmark < ends[group_of(words.offsets)], landmark, n)]
    return properties
