"""Normal forms, against the standard library's."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma.core.normal_forms import normalize

FORMS = "NFC", "NFD", "NFKC", "NFKD"
LETTERS = "aệ 가ｶ\u0b47"
MARKS = "\u0301\u0323\u0334\u0344\u0f73\uff9e\u200d\u0b3e\u2260\u1fef\u2126"  # and signs that decompose


@given(st.lists(st.tuples(st.text(LETTERS, max_size=2), st.text(MARKS, max_size=8), st.integers(0, 70))))
def test_long_runs_of_marks_get_the_standard_form(parts):
    text = "".join(letters + marks * times for letters, marks, times in parts[:4])
    assert [normalize(form, text) for form in FORMS] == [unicodedata.normalize(form, text) for form in FORMS]


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\u0f73", "\u0301\uff9e"])
def test_the_library_is_given_long_runs_in_order(marks, monkeypatch):
    standard, given = unicodedata.normalize, []
    monkeypatch.setattr(unicodedata, "normalize", lambda _, text: given.append(text) or standard(_, text))
    normalize("NFKC", "a" + marks * 100)
    assert len(given[-1]) == 201 and unicodedata.is_normalized("NFKD", given[-1])
