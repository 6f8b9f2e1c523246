"""Tables as people save them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import FormatError, SyntagmaError, compare_labels, load, read_examples, read_queries, read_table
from syntagma.formats.records import Table, read_tables

ROWS = [["Refund, please", "billing"], ['the "new" screen\ncracked', "repair"], ["no; thanks", "billing"]]


def saved(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", names=()):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return read_table(tmp_path / name, names)

    return read


def rows_of(table):
    return [list(row) for row in zip(*table.columns, strict=True)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["table.csv", "table.tsv", "table.txt"])
@pytest.mark.parametrize("header", [["text", "label"], ["TEXT ", "Label"], ["What they wrote", "Team"]])
@pytest.mark.parametrize("above", [[], [["Tickets"], []], [["Tickets in May", ""], ["", ""]]])
def test_any_way_of_saving_gives_the_same_rows(read, separator, name, header, above):
    table = read("\ufeff" + saved([*above, header, ROWS[0], ["", ""], [], *ROWS[1:], []], separator), name)
    assert (table.header, rows_of(table)) == ([cell.strip() for cell in header], ROWS)
    assert table.lines == [len(above) + line for line in (2, 5, 7)]


def test_a_stated_separator_a_repeated_header_and_a_fence(read):
    header = ["text", "label"]
    assert rows_of(read(f"```csv\n{saved([header, *ROWS])}```\n")) == ROWS
    assert rows_of(read("sep=;\n" + saved([header, ROWS[0], header, *ROWS[1:]], ";"))) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [["ham", "See you"], ["spam", "Win"], ["ham", "Late"]],
        [["Good", "1"], ["Bad", "0"]],
        [["It broke.", "repair"], ["Refund me", "billing"]],
        [["no label", ""], ["a", "x"], ["b", "x"]],
        [['"Opens but never', "1"], ["b", "0"], ['closes until here"', "1"]],
        [['"Quoted" at first', "1"], ["b", "0"]],
    ],
)
def test_a_file_with_no_header_loses_no_row(read, rows):
    table = read("".join("\t".join(row) + "\n" for row in rows), "table.tsv")
    assert not table.has_header and rows_of(table) == rows


def test_the_header_of_a_survey(read):
    for header in ["Ticket No.", "Complaint"], ["Timestamp", "What went wrong with your order?"]:
        assert read(saved([header, ["a", "x"], ["b", "y"]])).header == header


def test_one_column(read):
    assert read('text\na\n""\n\nb\n').strings(1) == ["a", "", "b"]
    assert read('text\n"a,\nb"\nc\n', "table").strings(1) == ["a,\nb", "c"]
    assert read("spam\nham\nspam\n").strings(1) == ["spam", "ham", "spam"]
    assert read("label\nlabel\nham\n").strings(1) == ["label", "ham"]
    assert rows_of(read('text\nHello there\n"Well, no"\na; b\n')) == [["Hello there"], ["Well, no"], ["a; b"]]


def test_json_and_fasttext(read):
    records = [{"text": "a", "label": 1, "more": None}, {"text": "b", "label": "x"}]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    for table in (
        read(lines, "table.jsonl"),
        read(json.dumps(records), "table.json"),
        read(lines, "table"),
        read(json.dumps(records, indent=1), "table"),
    ):
        assert (table.strings("Label"), table.strings("more")) == (["1", "x"], ["", ""])
        assert table.format() == lines
    assert rows_of(read("__label__x one, two\n\nthree __label__y\n", "a.txt")) == [
        ["x", "one, two"],
        ["y", "three"],
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "text,label\na,x\nb,c,x\nd,y\n", ":3: this row has 3 cells"),
        ("a.csv", 'text,label\na,x\n"b,x\nd,y\n', ":3: a quoted cell does not end"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', ":3: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": [1\n2]}\n{}, 0, {}\n', ":2: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\n{}, {}\n', ":2: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\n7\n', ":2: this record is not an object"),
        ("a.txt", "__label__x __label__y a\n", ":1: this text has 2 labels"),
    ],
)
def test_a_fault_gets_its_line(read, name, text, message):
    with pytest.raises(FormatError, match=message):
        read(text, name)


def test_columns_and_numbers(read):
    table = read("x;y;Y\n1,500;2;a\n-0,25;;b\n")
    assert table.numbers("X").tolist() == [1.5, -0.25] and table.strings("Y") == table.strings(3) == [
        "a",
        "b",
    ]
    with pytest.raises(FormatError, match=":3: column 'y' is empty"):
        table.numbers("y")
    with pytest.raises(SyntagmaError, match=r"no column is called 'z'.*'x', 'y', 'Y'"):
        table.find("z")
    with pytest.raises(FormatError, match=":2: column 'x' holds '1,500'"):
        read('x,y\n"1,500",1\n2,1\n').numbers("x")
    assert read("1,5;2,5\n3,5;4,5\n").numbers(2).tolist() == [2.5, 4.5]


def test_parts(read, tmp_path):
    read(saved([["text", "label"], *ROWS]))
    assert [rows_of(part) for part in read_tables(tmp_path / "table.csv", 2)] == [ROWS[:2], ROWS[2:]]
    assert len(read("")) == len(read("text,label\n")) == 0


@pytest.mark.parametrize(("name", "line"), [("a.jsonl", '{"text": "a"}\n'), ("a", "__label__x a\n")])
def test_blank_lines_do_not_count_towards_a_part(read, tmp_path, name, line):
    read("\n\n\n" + line + "\n" * 5 + line * 2 + "\n" * 5, name)
    assert [part.lines for part in read_tables(tmp_path / name, 2)] == [[4, 10], [11]]


def test_a_long_table_keeps_its_rows_and_lines(read):
    table = read(saved([["text", "label"], *ROWS * 400]))
    assert (rows_of(table), table.lines[-1]) == (ROWS * 400, 1601)


def test_a_key_that_comes_late_in_a_long_file(read):
    lines = '{"a": 1}\n' * 700 + '{"b": "x"}\n' * 700 + "{}\n" + '{"a": 2, "b": null}\n'
    assert read(lines, "a.jsonl").format() == lines


def test_columns_of_one_name_all_reach_json(read):
    written = read("text,note,note,note_2\na,b,c,d\n").format("a.jsonl")
    assert json.loads(written) == {"text": "a", "note": "b", "note_3": "c", "note_2": "d"}


def test_added_columns_overwrite_nothing(read):
    assert read("text,Label\na,x\n").with_columns(label=["y"]).format() == "text,Label,label_2\na,x,y\n"


@given(
    st.lists(st.tuples(st.text('ab ,;\t"\n\x85é'), st.text("xy", min_size=1)), max_size=6),
    st.sampled_from([".csv", ".tsv", ".jsonl"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, suffix):
    path = tmp_path_factory.getbasetemp() / f"written{suffix}"
    columns = [[row[side] for row in rows] for side in (0, 1)]
    path.write_text(Table("", ["text", "label"], columns, range(len(rows))).format(path), "utf-8")
    assert rows_of(read_table(path)) == [list(row) for row in rows]


def test_real_files(data):
    files = {"banking77-train.csv": 10_003, "sms_spam.tsv": 5574, "sentiment-imdb.tsv": 1000}
    assert {name: len(read_table(next(data.glob(f"classify/{name}*")))) for name in files} == files


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Total;3,75;", False),
        (";Grand total;30", False),
        ("total;4;7", True),
        ("Total;3,75;x", True),
        ("Totally;3,75;30", True),
    ],
)
def test_a_row_of_totals_is_left_out(read, caplog, last, kept):
    assert len(read(f"text;hours;cost\na;1,5;10\nb;2,25;20\n{last}\n;;\n")) == 2 + kept
    assert ("table.csv:4: this row sums" in caplog.text) != kept


@pytest.mark.parametrize("size", [3, 4, 5])
def test_totals_under_a_table_that_is_read_in_parts(read, tmp_path, size):
    read("text,hours\n" + "a,2\n" * 12 + "Total,24\n")
    assert sum(map(len, read_tables(tmp_path / "table.csv", size))) == 12


def test_a_word_total_is_kept_wherever_the_parts_end(read, tmp_path):
    assert len(read("word,a,b,c\nowl,1,4,0\nfox,1,2,7\nsum,2,1,3\n")) == 3
    read("text,hours\na,2\nb,3\nTotal,5\nc,4\n")
    assert [sum(map(len, read_tables(tmp_path / "table.csv", size))) for size in (1, 2, 3, 4)] == [4] * 4


def test_names_above_the_header_and_accents_in_it(read):
    table = read("Ticket,,Details\ntext,label,dure\u0301e\na,x,1\nb,y,2\n")
    assert table.strings("Durée") == ["1", "2"]
    assert rows_of(read("# Exported in May\n# By Ann\n1,2\n3,4\n")) == [["1", "2"], ["3", "4"]]


@pytest.mark.parametrize("above", ["Tickets\t\n\t\n", "```tsv\n"])
def test_a_title_above_rows_that_have_no_header(read, above):
    assert read(above + "ham\tSee you\nspam\tWin\nham\tLate\n", "a.tsv").strings(1) == ["ham", "spam", "ham"]


def test_a_point_between_semicolons(read):
    assert read("a;b\n1.500;0,5\n900;2\n").numbers("a").tolist() == [1500, 900]
    assert read("a;b\n1.500;0.5\n900;2\n").numbers("a").tolist() == [1.5, 900]
    assert read("a;b\n1.500;1\n0.25;2\n").numbers("a").tolist() == [1.5, 0.25]
    with pytest.raises(FormatError, match=r":3: the point in '1\.500' may mark decimals or thousands"):
        read("a;b\n900;1\n1.500;2\n").numbers("a")
    with pytest.raises(FormatError, match="decimals or thousands"):  # a column of texts is no evidence
        read("a;version\n900;beta\n1.500;2.1\n").numbers("a")
    answers = read("ann;bob\n1;1.000\n2.500;2.500\n3;3.000\n").name
    assert syntagma.agreement(answers, level="interval")["krippendorff_alpha"] == 1


def test_a_rare_spelling_of_a_label_is_the_usual_one(read):
    usual, odd = ["spam", "a", "us"] * 100, ["SPAM", "spam.", "A", *["US"] * 4]
    path = read(saved([["text", "label"], *(["hello", label] for label in usual + odd)])).name
    assert read_examples(path).labels == [*usual, "spam", "spam", *odd[2:]]
    assert read_examples(path, usual=read_examples(path).columns).labels == usual + odd  # as dev data
    assert read_examples(path, known=["SPAM", "spam"]).labels == usual + odd


@pytest.mark.parametrize("day", ["2024-03-0{} 09:30:00", "{}.3.2024", "3/{}/2024"])
def test_a_column_of_dates_is_not_the_labels(read, day):
    rows = [[f"ticket number {n}", day.format(1 + n // 4), "ab"[n % 2]] for n in range(12)]
    assert read_examples(read(saved([["text", "Opened", "Team"], *rows])).name).columns.label == "Team"


def test_ids_and_accents_as_other_programs_write_them(read):
    gold = read("id,label\n1,thé\n2,café\n", "gold.csv").name
    scores = compare_labels(gold, read("id,label\n2.0,cafe\u0301\n1.0,thé\n").name, resamples=0)
    assert scores["accuracy"] == 1 and not scores.get("merged_labels")


def test_toml_that_was_pasted(tmp_path):
    (tmp_path / "a.toml").write_text('kind =\xa0"hmm"\n', "utf-8")
    with pytest.raises(FormatError, match=r":1: .*xa0.* Type plain spaces"):
        load(tmp_path / "a.toml")


def test_long_runs_and_wide_rows(read, tmp_path):
    """Each of these would take minutes if time grew with the square of the size."""
    run = "\t" * 300_000
    assert Table("", ["text"], [[f"a{run}b"]], [1]).format() == f"text\na{run}b\n"
    (tmp_path / "topics").write_text("<top><num>" + "[" * 300_000)
    with pytest.raises(SyntagmaError, match="topic 1 lacks"):
        read_queries(tmp_path / "topics")
    names = [f"c{at}" for at in range(20_000)]
    table = read(saved([names, range(len(names))]))
    assert [table.find(name.upper()) for name in names] == list(range(len(names)))
