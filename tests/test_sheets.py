"""Workbooks in and out, checked against openpyxl; and that no table holds a formula."""

import csv
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import File, FormatError, SyntagmaError, read_table, write_table
from syntagma.formats import sheets
from syntagma.formats.records import Table, read_tables

EXAMPLES = Path(__file__).parents[1] / "examples"
ROWS = [["text", "label"], ["Refund me", "billing"], ["No signal", "repair"]]
FORMULAS = ["=1+1", "+SUM(A1)", "-A1", "@A1", "{=A1}", "<r></r></is><f>1+1</f><is><r></r>", "'=1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(name="a.xlsx", **pages):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in pages.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def rows_of(table):
    return [table.header, *map(list, zip(*table.columns, strict=True))]


def table_of(rows):
    return Table("", rows[0], list(map(list, zip(*rows[1:], strict=True))), range(len(rows) - 1))


def cells_of(path):
    if Path(path).suffix == ".xlsx":
        cells = [cell for row in openpyxl.load_workbook(path).active.iter_rows() for cell in row]
        assert "f" not in {cell.data_type for cell in cells}
        return [cell.value for cell in cells]
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [cell for row in csv.reader(file, delimiter=",\t"[path.endswith("tsv")]) for cell in row]


def test_cells_read_as_text_and_go_out_with_their_types():
    cells = [7, 0.125, True, date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), None, "007", "#N/A"]
    header = ["text", *"bcdefgh"]
    table = read_table(workbook(Data=[header, cells]))
    assert rows_of(table)[1] == ["7", "0.125", "TRUE", "2024-03-01", "2024-03-01 09:30:00", "", "007", "#N/A"]
    write_table(table, "b.xlsx")
    assert cells_of("b.xlsx") == [*header, *cells[:3], datetime(2024, 3, 1), *cells[4:]]


def test_a_sheet_as_people_lay_it_out():
    rows = [[], [None, "Tickets in May"], [], *([None, *row] for row in [*ROWS[:2], [], ROWS[2], ["Why?"]])]
    path = workbook(Notes=[["Exported in May"]], Empty=[], Data=rows, Hidden=ROWS)
    table = read_table(path)
    assert (rows_of(table), table.lines) == ([*ROWS, ["Why?", ""]], [5, 7, 8])
    assert [part.lines for part in read_tables(path, 1)] == [[5], [7], [8]]
    with pytest.raises(FormatError, match=r"a.xlsx:8: 1 of 3 rows has no label"):
        syntagma.read_examples(path)
    assert len(read_table(workbook(Empty=[]))) == len(read_table(workbook(Data=ROWS[:1]))) == 0


def test_one_of_several_sheets_must_be_chosen(invoke):
    path = workbook(May=ROWS[:2], June=ROWS)
    with pytest.raises(SyntagmaError, match="--sheet one of: 'May', 'June'"):
        read_table(path)
    with pytest.raises(SyntagmaError, match="no sheet is called 'July'"):
        read_table(File(path, sheet="July"))
    assert rows_of(read_table(File(path, sheet="june"))) == ROWS
    invoke("index", path, "--sheet", "June", "-o", "index")
    assert len(syntagma.load("index")) == 2
    for choice in "n=2", f"{path}=n=2":
        assert (
            invoke("index", workbook(May=ROWS[:2], **{"n=2": ROWS}), "--sheet", choice, "-o", "i").exit_code
            == 0
        )
        assert len(syntagma.load("i")) == 2


def test_damaged_and_huge_workbooks_are_refused(monkeypatch):
    whole = Path(workbook(Data=ROWS)).read_bytes()
    for data in b"", b"text,label\n", whole[: len(whole) // 2], whole[:200] + bytes(50) + whole[250:]:
        Path("b.xlsx").write_bytes(data)
        with pytest.raises(SyntagmaError, match=r"not a sound \.xlsx"):
            read_table("b.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    book.active["A2"], book.active["A2"].number_format = -1e18, "yyyy-mm-dd"
    book.save("date.xlsx")
    with pytest.raises(SyntagmaError, match=r"not a sound \.xlsx"):
        read_table("date.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    book.active["XFD1048576"].number_format = "0.00"  # a cell with only a style takes no room
    book.save("styled.xlsx")
    assert rows_of(read_table("styled.xlsx")) == ROWS
    monkeypatch.setattr(sheets, "MOST_CELLS", 5)
    with pytest.raises(SyntagmaError, match="spans 6 cells"):
        read_table("a.xlsx")
    with zipfile.ZipFile("a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/filler.xml", bytes(1 << 20))
    monkeypatch.setattr(sheets, "MOST_BYTES", 1 << 20)
    with pytest.raises(SyntagmaError, match="unpacks to over"):
        read_table("a.xlsx")


@pytest.mark.parametrize(("corner", "span"), [("XFD1048576", 1 << 34), ("Z1000000", 26_000_000)])
def test_a_stray_cell_is_found_before_its_sheet_is_loaded(monkeypatch, corner, span):
    monkeypatch.setattr("syntagma.formats.extents._PIECE", 700)
    book = openpyxl.load_workbook(workbook(Data=ROWS, Far=ROWS * 100))
    book["Far"][corner] = "stray"
    book.save("far.xlsx")
    with pytest.raises(SyntagmaError, match=f"'Far' spans {span:,} cells, as far as {corner}, and 601 of"):
        read_table("far.xlsx")
    assert rows_of(read_table(File("far.xlsx", sheet="Data"))) == ROWS


def test_a_short_column_of_texts_is_not_taken_for_notes():
    with pytest.raises(SyntagmaError, match="one of: 'Inbox', 'Done'"):
        read_table(workbook(Inbox=[["Text"], ["No signal"]], Done=ROWS))


def test_a_number_is_shown_with_its_zeros():
    write_table(table_of([["code"], ["250.10"], ["250.00"], ["401.9"]]), "a.xlsx")
    cells = [(cell.value, cell.number_format) for cell in openpyxl.load_workbook("a.xlsx").active["A"][1:]]
    assert cells == [(250.1, "0.00"), (250, "0.00"), (401.9, "General")]


def test_what_excel_cannot_hold_is_refused_and_nothing_is_lost(monkeypatch):
    monkeypatch.setattr(sheets, "MOST_ROWS", 3)
    write_table(table_of(ROWS), "a.xlsx")
    for rows, message in (
        ([*ROWS, ROWS[1]], "over 3 rows"),
        ([ROWS[0], ["a" * 32_768, "b"]], "row 2 has over"),
    ):
        with pytest.raises(SyntagmaError, match=message):
            write_table(table_of(rows), "a.xlsx")
    assert rows_of(read_table("a.xlsx")) == ROWS


@given(
    st.lists(
        st.text("a01.-='\" ,;\t\n<>&é\x01", max_size=5)
        | st.sampled_from([*FORMULAS, "_x000D_", "2024-02-30", "9007199254740993", "-0", "1e+05"]),
        max_size=5,
    ),
    st.sampled_from(["a.xlsx", "a.csv", "a.tsv"]),
)
def test_any_text_is_read_back(tmp_path_factory, texts, name):
    rows = [ROWS[0], ROWS[1], *([text, "x"] for text in texts)]
    write_table(table_of(rows), path := tmp_path_factory.getbasetemp() / name)
    assert rows_of(read_table(path)) == rows


def test_the_same_rows_give_the_same_bytes():
    write_table(table_of(ROWS), "a.xlsx")
    write_table([table_of(ROWS[:2]), table_of([row[::-1] for row in ROWS[::2]])], "b.xlsx")
    assert Path("a.xlsx").read_bytes() == Path("b.xlsx").read_bytes()


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_no_command_writes_a_formula(invoke, suffix):
    evil = "=EVIL(1)"
    texts = [[evil, evil], [f"{evil} rain", "dry"], ["rain sun", "dry"], ["sun", evil]]
    write_table(table_of([["text", "label", evil], *([*row, evil] for row in texts)]), "texts.jsonl")
    write_table(table_of([["user", "item", "rating"], [evil, "a", 1], ["b", evil, 2]]), "ratings.jsonl")
    write_table(table_of([["item", "score", "text"], [evil, -1, evil]]), "candidates.jsonl")
    Path("lines").write_text(f"{evil} rain\nsun {evil} rain\n")
    Path("tagged").write_text(f"{evil}\t{evil}\nrain\tN\nsun\tN\n")
    Path("a.conllu").write_text(f"1\t{evil}\t_\t_\t_\t_\t0\troot\t_\t_\n\n")
    Path("a.vec").write_text(f"2 2\n{evil} 1 0\nrain 1 1\n")
    invoke("train", "classifier", "texts.jsonl", "--method", "naive-bayes", "-o", "classifier")
    invoke("train", "tagger", "tagged", "--method", "hmm", "-o", "tagger")
    invoke("train", "recommender", "ratings.jsonl", "--factors", 0, "--l2", 1, "-o", "recommender")
    invoke("train", "lm", "lines", "-o", "lm")
    invoke("index", "texts.jsonl", "-o", "index")
    for command in (
        "annotate a.conllu --input conllu",
        "classify classifier texts.jsonl",
        "classify classifier lines -k 2",
        "tag tagger lines",
        "score lm lines --by-word",
        "rerank lm candidates.jsonl",
        "search index rain",
        "similar a.vec rain",
        "project texts.jsonl",
        "recommend recommender",
    ):
        assert invoke(*command.split(), "-o", "out" + suffix).exit_code == 0, command
        cells = [cell for cell in cells_of("out" + suffix) if "EVIL(1)" in str(cell)]
        assert cells and (suffix == ".xlsx" or not any(cell[0] == "=" for cell in cells)), command


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_tagged_words_survive_a_spreadsheets_format(invoke, name):
    Path("tagged").write_text("rain\tN\n\n" * 1100 + '@ann\tN\n"\tP\n,\tP\n-5\tN\n')
    invoke("train", "tagger", "tagged", "--method", "hmm", "-o", "tagger")
    invoke("tag", "tagger", "-o", name, stdin="rain\n" * 1100 + '@ann " , -5\n')
    assert syntagma.read_tagged(name) == syntagma.read_tagged("tagged")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("tickets.csv", "compare {} {} --format json"),
        ("answers.csv", "agree {} --format json"),
        ("flats.csv", "project {} --format json"),
        ("ratings.csv", "train recommender {} --dev {} --factors 0 -o model"),
        ("word-pairs.tsv", "evaluate a.vec {} --format json"),
        ("judgements.tsv", "compare {} run --format json"),
    ],
)
def test_a_workbook_gives_what_the_same_table_does(invoke, name, command):
    lines = (EXAMPLES / name).read_text("utf-8").splitlines()
    rows = list(csv.reader(lines, delimiter=",\t"[name.endswith("tsv")]))
    words = sorted({cell for row in rows for cell in row[:2] if " " not in cell})
    Path("a.vec").write_text("".join(f"{word} {at}.0 1.0\n" for at, word in enumerate(words)))
    Path("run").write_text(f"{rows[-1][0]} Q0 {rows[-1][1]} 1 1.0 run\n")
    book = workbook(Data=[[json.loads(cell) if cell.isdigit() else cell for cell in row] for row in rows])
    plain, sheet = (
        invoke(*(part.format(path) for part in command.split())) for path in (EXAMPLES / name, book)
    )
    assert plain.exit_code == 0 and plain.output == sheet.output != ""
