"""The array primitives under the pipeline, against plain Python."""

import unicodedata
from itertools import accumulate, pairwise

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from syntagma.core.arrays import offsets_of
from syntagma.core.corpus import locate_parts
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary, distinct
from syntagma.pipeline.splitter import DILATIONS, PARAGRAPH, splitter_inputs

words = st.text("ae\u0301😀", max_size=3)


@given(st.lists(st.tuples(words, words)), words, words, st.booleans())
def test_columns_are_joined_extended_and_composed_as_lists_are(pairs, opening, between, sparse):
    first, second = [a for a, _ in pairs], [b for _, b in pairs]
    left, right = Strings.of(["x" * 9000 * sparse, *first])[1:], Strings.of(second)
    joined = Strings.join(opening, left, between, "/", right)
    assert list(joined) == [f"{opening}{a}{between}/{b}" for a, b in pairs]
    assert list(left.extended(right)) == first + second
    assert list(left.composed()) == [unicodedata.normalize("NFC", a) for a in first]
    first[::2] = second[::2]
    assert list(left.replace(np.arange(0, len(pairs), 2), right[::2])) == first


@given(st.lists(st.integers(-1, 5000) | st.integers(0, 2**63 - 1)))
@example([-1, 0, 9, 10, 4095])
@example([-1, 0, 9, 10, 4096])
def test_numbers_are_written_in_decimal(values):
    assert list(Strings.numbers(np.array(values, np.int64))) == [str(v).replace("-1", "_") for v in values]


@given(st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1), max_size=200))
def test_distinct_keys_are_numbered_in_order_and_found_again(values):
    keys, expected = np.array(values, np.uint64), list(dict.fromkeys(values))
    firsts, ids = distinct(keys)
    assert firsts.tolist() == list(map(values.index, expected))
    assert ids.tolist() == list(map(expected.index, values))
    known = expected[::2]
    found = Vocabulary(np.array(known, np.uint64)).find(keys)
    assert found.tolist() == [known.index(value) if value in known else -1 for value in values]


@given(st.text("ab", max_size=4), st.lists(st.text("ab", max_size=2), min_size=1, max_size=3))
@example("aba", ["a", "ba"])
def test_parts_have_their_own_spans_only_if_they_spell_the_token(token, parts):
    edges = list(accumulate(map(len, parts), initial=2))
    own = [[start, end] for start, end in pairwise(edges)]
    spans = locate_parts(Strings.of(["ab", token])[1:], Strings.of(parts), offsets_of([len(parts)]))
    assert spans.tolist() == (own if "".join(parts) == token else [[2, 2 + len(token)]] * len(parts))


@given(st.lists(st.sampled_from([0, 1, 1, 1, 1, 3, PARAGRAPH]), min_size=1, max_size=30))
def test_the_splitter_sees_nothing_outside_a_words_paragraph(gaps):
    pairs, neighbours = splitter_inputs(np.array(gaps))
    assert [divmod(pair, 4) for pair in pairs] == list(zip([PARAGRAPH, *gaps], gaps, strict=False))
    paragraph = [gaps[:word].count(PARAGRAPH) for word in range(len(gaps))]
    for word, layers in enumerate(neighbours.tolist()):
        own = [other for other in range(len(gaps)) if paragraph[other] == paragraph[word]]
        assert layers == [[max(word - d, own[0]), word, min(word + d, own[-1])] for d in DILATIONS]


def test_a_long_column_reads_back_whether_or_not_a_row_holds_a_null():
    for last in ("", "\ud800", "a\0", "\0b"):
        rows = [*map(str, range(5000)), last]
        assert list(Strings.of(rows)) == rows
