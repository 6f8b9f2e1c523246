"""The renderers of a Working."""

import json
from decimal import Decimal
from fractions import Fraction

import pytest

from syntagma import Working
from syntagma.working.model import Entry, Step
from syntagma.working.text import WIDTH


def working(columns, *rows):
    return Working(
        "Title", "yes", Fraction(2, 3), [("all", Fraction(2, 3))], [Step("Step", "", columns, rows)]
    )


def test_text_lines_up_wide_characters_and_spells_out_controls():
    text = working(
        ("word", "cell"), ("茶", Entry(Fraction(1, 2), ("A", "B"), True)), ("\x1b[2J<b>", None)
    ).render()
    assert text.splitlines()[-2:] == ["   茶          *1/2 ← A or B", "   \\x1b[2J<b>"]


def test_a_wide_table_is_folded_and_keeps_every_cell():
    text = working(("key", *map(str, range(60))), ("row", *range(1000, 1060))).render()
    assert max(map(len, text.splitlines())) <= WIDTH + 3
    rows = [line.split() for line in text.splitlines() if line.startswith("   row")]
    assert [cell for row in rows for cell in row[1:]] == list(map(str, range(1000, 1060)))


def test_json_keeps_fractions_exact_and_any_number_readable():
    cells = (
        Fraction(2, 3),
        0.1,
        7,
        -float("inf"),
        Decimal("1e-900"),
        Fraction(1, 10**6000),
        Entry(0.5),
        None,
    )
    data = json.loads(working(tuple("abcdefgh"), cells).render("json"))
    assert (data["score"], data["parts"]) == ("2/3", [["all", "2/3"]])
    entry = {"value": 0.5, "origins": [], "chosen": False}
    tiny = ["1.000000000000000e-900", "1.000000000000000e-6000"]
    assert data["steps"][0]["rows"] == [["2/3", 0.1, 7, "-inf", *tiny, entry, None]]
    with pytest.raises(ValueError, match="one of text, json"):
        working(()).render("yaml")
