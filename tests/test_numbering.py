"""The parts under the language models: numbering words, reading pieces, sorting rows, decimal numbers."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma.formats.decimals import decimals, number_at
from syntagma.formats.lines import read_blocks
from syntagma.lm.sorting import sort_rows
from syntagma.text.numbering import BREAK, UNSEEN, Numbering

pieces = ["a", "b", "é", "abcdefg", "🦉", " ", "\n", "\t", "\f", "\x01", "\0", "\xa0", "!"]
texts = st.lists(st.sampled_from(pieces), max_size=40).map("".join)


@given(texts, texts)
def test_words_are_numbered_as_they_first_occur(text, other):
    tokens = re.compile(r"\n|[^ \t-\r]+").findall
    words = [word for word in dict.fromkeys(tokens(text)) if word != "\n"]
    ids = {"\n": BREAK} | {word: number for number, word in enumerate(words)}
    numbering = Numbering()
    assert numbering.add(text).tolist() == [ids[token] for token in tokens(text)]
    for one in (numbering, Numbering.spelled(numbering.spelling)):
        assert one.words() == words
        assert one.find(other).tolist() == [ids.get(token, UNSEEN) for token in tokens(other)]


def test_a_numbering_grows():
    words = [f"{n:08x}{n % 7:08}"[: 4 + n % 13] + f"-{n}" for n in range(50_000)]
    numbering = Numbering(words[:10])
    assert numbering.add(" ".join(words)).tolist() == list(range(50_000))
    assert numbering.select(np.array([7, 49_999])).words() == [words[7], words[-1]]


@given(texts.filter(lambda text: "\0" not in text), st.integers(1, 9), st.sampled_from(["\n", "\n \t"]))
def test_blocks_end_where_they_may(tmp_path_factory, text, size, cut_at):
    (path := tmp_path_factory.getbasetemp() / "blocks.txt").write_text(text, encoding="utf-8")
    blocks = list(read_blocks(path, size, cut_at=cut_at))
    assert "".join(blocks) == (text if text[-1:] in "\n" else text + "\n")
    assert all(block[-1] in cut_at for block in blocks)


@pytest.mark.parametrize(("count", "values"), [(0, 1), (1, 1), (3000, 1), (3000, 3), (3000, 2**64)])
@pytest.mark.parametrize(("width", "room"), [(1, 10**6), (3, 10**6), (3, 5000)])
def test_rows_are_sorted_in_any_room(count, values, width, room):
    rows = np.random.default_rng(0).integers(0, values, (count, width), np.uint64)
    shelf = sort_rows(np.array_split(rows, 7), count, width, room, threads=1)
    assert shelf.get(0, rows.size).reshape(-1, width).tolist() == sorted(rows.tolist())
    assert shelf.spilled == (2 * rows.nbytes > room)


@given(st.lists(st.floats(allow_nan=False)), st.integers(1, 7))
def test_decimals_read_back(values, places):
    written = list(decimals(np.array(values), places))
    assert [float(text) for text in written] == pytest.approx(values, rel=1e-15, abs=0.501 * 10**-places)
    assert all(re.fullmatch(rf"-?(inf|(0|[1-9]\d*)\.\d{{{places}}})", text) for text in written)


@given(st.from_regex(r"[-+]?[0-9]{0,18}\.?[0-9]{0,18}([eE][-+]?[0-9]{1,2})?", fullmatch=True))
def test_numbers_are_read_as_python_reads_them(text):
    value, end = number_at(f"{text}\n".encode(), 0)
    try:
        assert (value, end) == (pytest.approx(float(text), rel=1e-14, abs=0), len(text))
    except ValueError:
        assert math.isnan(value)
