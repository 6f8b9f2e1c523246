"""Splitting raw texts into terms, against a regular expression."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma.text.terms import Terms, term_spans
from syntagma.text.utf8 import Utf8

LETTERS, MARKS, ALONE, SIGNS = "aZ7éßЖ한𐐀", "\u0301\u093f\xad", "東かก🍵", "'_~€£-"
texts = st.lists(
    st.text(st.sampled_from(LETTERS + MARKS + ALONE + SIGNS + " \n\0\ud800"), max_size=30), max_size=5
)


def expected_spans(text, signs):
    spans, last = [], None
    pattern = f"[{LETTERS}][{LETTERS}{MARKS}]*|([{ALONE}][{MARKS}]*)" + f"|[{SIGNS}][{MARKS}]*" * signs
    for match in re.finditer(pattern, text):
        if match[1] and last and last[1] and last.end() == match.start():
            spans.append([last.start(), match.end()])
        spans.append(list(match.span()))
        last = match
    return spans


def listed(terms):
    return [[terms.types[i] for i in terms.ids[start:end]] for start, end in pairwise(terms.offsets)]


@given(texts, st.booleans())
def test_terms_and_spans_match_a_regular_expression(texts, signs):
    terms = Terms.split(Utf8.of(texts), signs=signs)
    for text, found in zip(texts, listed(terms), strict=True):
        assert term_spans(text, signs=signs).tolist() == expected_spans(text, signs)
        assert found == [text[start:end] for start, end in expected_spans(text, signs)]
    assert len(set(terms.types)) == len(terms.types)


@pytest.mark.parametrize("text", ["Crème BRÛLÉE ≠ flan", "한국어 문장", "がっこう", "Việt Nam", "हिन्दी क़लम"])
def test_composed_and_decomposed_accents_give_the_same_terms(text):
    composed, decomposed = listed(Terms.of(unicodedata.normalize(form, text) for form in ("NFC", "NFD")))
    assert composed == decomposed != []


def test_a_text_of_nothing_but_new_words():
    words = [f"w{number:x}" * (1 + number % 5) for number in range(300_000)]
    assert Terms.of([" ".join(words)]).types == words


@given(texts, st.randoms())
def test_a_column_gives_back_its_rows(texts, random):
    keep = [random.random() < 0.5 for _ in texts]
    column = Utf8.unpack(Utf8.of(texts).select(np.array(keep, bool)).pack())
    kept = [text for text, wanted in zip(texts, keep, strict=True) if wanted]
    assert list(column) == [column[row] for row in range(len(column))] == kept
