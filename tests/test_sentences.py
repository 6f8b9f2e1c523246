"""Wherever a sentence a line is taken, a treebank gives its words and a table its texts."""

import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.formats.sentences import sentence_blocks, sentence_lines
from syntagma.formats.sheets import write_sheet

SAVED = Path(__file__).parent / "saved"
LINES = ["owls hunt mice", "owls watch mice with lanterns", "mice watch owls"]


def treebank(lines):
    def sentence(words):
        rows = ["1-2\tjoined" + "\t_" * 8] * (len(words) > 1)
        rows += [f"{at}\t{word}" + "\t_" * 8 for at, word in enumerate(words, 1)]
        return "# text = something else\n" + "\n".join(rows) + "\n\n"

    return "".join(sentence(line.split()) for line in lines)


@given(st.lists(st.lists(st.text("a#1é.", min_size=1), min_size=1).map(" ".join), min_size=1))
def test_a_treebank_gives_its_words_and_a_text_its_lines(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "sentences"
    for text in treebank(lines), "\n".join(lines):
        path.write_text(text, "utf-8")
        assert list(sentence_lines(path)) == lines


def test_a_treebank_as_people_save_it(tmp_path):
    saved = treebank(LINES * 50).replace("\n", "\r\n").encode("utf-8-sig")
    (path := tmp_path / "a.CONLLU.gz").write_bytes(gzip.compress(saved))
    for size, cut_at in (1 << 18, "\n"), (16, "\n \t"):
        assert "".join(sentence_blocks(path, size, cut_at=cut_at)).splitlines() == LINES * 50


def test_other_text_with_tabs_is_kept_and_a_broken_treebank_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_text("# 1\n1\towls\thunt\n")
    assert list(sentence_lines(path)) == ["# 1", "1\towls\thunt"]
    with pytest.raises(FormatError, match=r"a.conllu:2: "):
        list(sentence_lines(path.rename(tmp_path / "a.conllu")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,text\n1,"owls, at night"\n2,"hunt\nmice"\n'),
        ("a.CSV", "\ufeffOwls 2024\r\n\r\nID;Sentence\r\n1;owls, at night\r\n2;hunt mice\r\n"),
        ("a.jsonl", '{"id": 1, "text": "owls, at night"}\n\n{"text": "hunt\\nmice"}'),
        ("headless.csv", "owls, at night\nhunt mice\n"),
    ],
)
def test_a_table_gives_its_texts(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    assert list(sentence_lines(path)) == ["owls, at night", "hunt mice"]


def test_a_workbook_gives_its_texts_or_else_its_rows(tmp_path):
    path, lines = tmp_path / "a.xlsx", LINES * 700
    for rows in [["id", "Text"], *enumerate(lines)], [[line] for line in lines]:
        write_sheet(path, rows)
        assert list(sentence_lines(path)) == lines


def test_a_record_may_hold_half_of_a_surrogate_pair(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "owls \\ud83d"}\n')
    model = syntagma.load(SAVED / "ngram.model")
    assert model.evaluate(path) == model.evaluate(["owls \ud83d"])


@pytest.mark.parametrize(("name", "text"), [("a.csv", "text\nmy card\n"), ("a.conllu", treebank(["a"]))])
def test_classify_takes_the_lines_of_any_file_when_told_to(name, text, invoke, tmp_path):
    (path := tmp_path / name).write_text(text)
    model = SAVED / "logistic.model"
    result = invoke("classify", str(model), str(path), "--input", "lines")
    labels = [line.split("\t")[0] for line in result.stdout.splitlines()]
    assert labels == [each.label for each in syntagma.load(model).classify_many(text.splitlines())]


def test_records_without_a_text_are_refused(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"words": "owls hunt"}\n')
    with pytest.raises(SyntagmaError, match="one of: 'words'"):
        list(sentence_lines(path))


@pytest.mark.parametrize(
    "use",
    [
        "train lm {} --order 2 --dev {} -o out.arpa",
        "train vectors {} --method ppmi --dimensions 2 -o out.vec",
        "train tagger {} --states 2 --epochs 1 -o out.model",
        "evaluate saved/ngram.model {}",
        "score saved/ngram.model {}",
        "tag saved/crf.model {}",
        "embed saved/vectors.model {}",
        "parse ../../examples/owls.pcfg {}",
    ],
)
def test_commands_answer_alike(use, invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use = use.replace("saved/", f"{SAVED}/").replace("../..", str(SAVED.parents[1]))
    results = []
    for text in "\n".join(LINES), treebank(LINES):
        Path("input").write_text(text)
        result = invoke(*use.replace("{}", "input").split())
        assert result.exit_code == 0
        results.append([result.stdout, *(file.read_bytes() for file in Path().glob("out.*"))])
    assert results[0] == results[1] and any(results[0])
