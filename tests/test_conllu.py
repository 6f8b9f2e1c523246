"""Reading and writing CoNLL-U, JSON Lines and tables."""

import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import FormatError, format_conllu, format_json, parse_conllu, parse_json, read_conllu
from syntagma.core.files import read_text
from syntagma.formats.conllu import stream_conllu


def line(id, form="w", head="_", misc="_", lemma="_"):
    return f"{id}\t{form}\t{lemma}\t_\t_\t_\t{head}\t_\t_\t{misc}\n"


TWO = f"# sent_id = a\n{line(1, 'Owls', 2)}{line(2, 'hunt', 0)}\n"
TWO += f"# sent_id = b\n{line(1, 'Yes', 0, 'Key=Value')}\n"
MIXED = "".join(map(line, ["0.1", "1", "2-3", "2", "2.1", "3", "4"], "abcdefg", "_2_0_22")) + "\n"


def test_p06_ranges_and_empty_nodes():
    document = parse_conllu(MIXED)
    (sentence,) = document.sentences
    assert [word.form for word in sentence.words] == list("bdfg")
    assert [(token.form, len(token.words)) for token in sentence.tokens] == [("b", 1), ("c", 2), ("g", 1)]
    assert [node.form for node in sentence.empty_nodes] == list("ae")
    assert format_conllu(document) == format_conllu(parse_json(format_json(document))) == MIXED
    one_wrong = parse_conllu(MIXED.replace(line(4, "g", 2), line(4, "g", 1)))
    assert syntagma.compare_parses(document, one_wrong)["uas"] == 3 / 4


def test_p07_only_tabs_separate_columns():
    text = line(1, "12 500", 0, lemma="12 500") + line(2, "ad  hoc", 1) + "\n"
    document = parse_conllu(text)
    assert [(word.text, word.lemma) for word in document.words] == [("12 500", "12 500"), ("ad  hoc", None)]
    assert format_conllu(document) == text


@pytest.mark.parametrize(
    "variant",
    [
        TWO.replace("\n\n#", "\n\t\n#"),
        TWO.replace("\n\n#", "\n\n\n\n#"),
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        "\ufeff" + TWO,
        TWO.rstrip("\n"),
        " \n" + TWO + " ",
        TWO.replace("_\n", "_ \n").replace("Value\n", "Value\t\n"),
    ],
)
def test_p08_variants_read_the_same(variant, tmp_path):
    (tmp_path / "a.conllu").write_bytes(variant.encode())
    (tmp_path / "a.conllu.gz").write_bytes(gzip.compress(variant.encode()))
    for document in (
        parse_conllu(variant),
        read_conllu(tmp_path / "a.conllu"),
        read_conllu(tmp_path / "a.conllu.gz"),
    ):
        assert format_conllu(document) == TWO


@pytest.mark.parametrize(
    ("text", "number", "cause"),
    [
        (line(1) + line(2).replace("\t", " "), 2, "tabs, not spaces"),
        (line(1) + "2\tshort\n", 2, "this has 2"),
        (line(1, ""), 1, "FORM is empty"),
        (line(1) + line("two"), 2, "malformed"),
        (line(1) + line(3), 2, "out of order"),
        (line(1) + line(1), 2, "blank line between"),
        (line(1, head=2) + "\n" + line(2, head=0), 3, "out of order"),
        (line("1-2") + line(1) + "\n" + line(2), 4, "out of order"),
        (line("1-3") + line(1) + line(2), 1, "runs past"),
        (line("1-2") + line(1) + line("2-3") + line(2) + line(3), 3, "overlaps"),
        (line("0.1"), 1, "no word"),
        ("\n\n" + line(1, head=2), 3, "no word of this sentence"),
        (line(1, head="-1"), 1, "no word of this sentence"),
        (line(1) + "# late\n" + line(2), 2, "comment follows"),
        (line(1, head=0) + "\n# alone\n", 3, "no sentence follows"),
        (line(1, head=0) + line(2), 2, "no HEAD"),
        (line(1, head=0) + line(2, head=0), 2, "second root"),
        (line(1, head=0) + line(2, head=3) + line(3, head=2), 2, "cycle"),
        (line(1, head=1), 1, "cycle"),
    ],
)
def test_a_fault_is_named_with_its_line(text, number, cause):
    with pytest.raises(FormatError, match=f"^bank.conllu:{number}: .*{cause}"):
        parse_conllu(text, "bank.conllu", trees=True)


def test_a_long_file_streams_whole_and_keeps_its_line_numbers(tmp_path):
    path, text = tmp_path / "long.conllu", TWO * 30_000
    path.write_text(text)
    parts = list(stream_conllu(path))
    assert len(parts) > 2
    assert "".join(map(format_conllu, parts)) == text
    path.write_text(text + "oops\n")
    with pytest.raises(FormatError, match=f":{text.count(chr(10)) + 1}: "):
        list(stream_conllu(path))


cells = st.text(st.characters(codec="utf-8", exclude_characters="\t\r\n"), min_size=1, max_size=4)


@st.composite
def sentences(draw):
    lines, words = [f"#{draw(cells)}\n" for _ in range(draw(st.integers(0, 2)))], 0
    for size in draw(st.lists(st.integers(1, 3), min_size=1, max_size=3)):
        lines += [line(f"{words + 1}-{words + size}", draw(cells))] * (size > 1)
        for _ in range(size):
            words += 1
            lines += [line(words, draw(cells), draw(st.sampled_from("_01")), draw(cells) + ".", draw(cells))]
            lines += [line(f"{words}.1", draw(cells))] * draw(st.booleans())
    return "".join(lines) + "\n"


@given(st.lists(sentences(), max_size=3).map("".join))
def test_any_sentences_come_back_unchanged(text):
    document = parse_conllu(text)
    assert format_conllu(document) == format_conllu(parse_json(format_json(document))) == text
    assert all(token.text == token.form for token in document.tokens)


@given(st.integers(0, len(MIXED + TWO)), st.integers(0, 3), st.text("\t\n#-._ 0129", max_size=2))
def test_a_damaged_file_is_read_or_refused(at, cut, inserted):
    text = (MIXED + TWO)[:at] + inserted + (MIXED + TWO)[at + cut :]
    try:
        written = format_conllu(parse_conllu(text))
    except FormatError as error:
        assert 1 <= error.line <= text.count("\n") + 1
    else:
        assert written.split() == text.split()


def test_faulty_json_is_named_with_its_line():
    first, second = format_json(parse_conllu(TWO)).splitlines()
    for faulty in (
        second[:-5],
        second.replace('"words"', '"wrds"'),
        second.replace('"head": 0', '"head": 7'),
    ):
        with pytest.raises(FormatError, match=r"^out.jsonl:2: "):
            parse_json(f"{first}\n{faulty}\n", "out.jsonl")
    assert json.loads(second)["words"][0]["misc"] == "Key=Value"


@pytest.mark.parametrize(("name", "separator"), [("words.tsv", "\t"), ("words.csv", ",")])
def test_a_table_keeps_text_as_text(name, separator, tmp_path):
    forms = ['"', "1,5", "=1+1", "@home", "-", "-3"]
    text = "".join(line(i, form, min(i - 1, 1), lemma=form) for i, form in enumerate(forms, 1))
    syntagma.write_documents(
        parse_conllu(f"# newdoc id = d\n# sent_id = s\n{text}"), tmp_path / name, "table"
    )
    with (tmp_path / name).open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter=separator))
    assert [row["form"] for row in rows] == ['"', "1,5", "'=1+1", "'@home", "-", "-3"]
    assert [row["head_lemma"] for row in rows] == ["", *'"' * 5]
    assert {(row["document"], row["sentence"]) for row in rows} == {("d", "s")}


def test_real_treebanks_come_back_unchanged(data):
    paths = sorted(data.glob("*/*-dev.conllu*"))
    assert paths
    for path in paths:
        assert format_conllu(read_conllu(path, trees=True)) == read_text(path)
