"""Documents and queries as people save them, the commands, and the example."""

import csv
import io
import json
import runpy
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import SyntagmaError, read_queries
from syntagma.formats.collections import read_documents

DOCUMENTS = [
    {"_id": "owls", "title": "Owls", "text": "They hunt mice at night.", "year": 2020},
    {"_id": "kites", "text": "=Red kites hunt by day.", "year": 2021},
]


@pytest.fixture
def command(invoke):
    def command(*arguments, status=0, stdin=""):
        result = invoke(*arguments, stdin=stdin)
        assert result.exit_code == status, result.output
        return result.stdout

    return command


@pytest.fixture
def folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs.jsonl").write_text("".join(json.dumps(each) + "\n" for each in DOCUMENTS))
    command("index", "docs.jsonl", "-o", "index")


def rows_of(path, **options):
    return [
        (batch.ids and batch.ids[row], batch.titles and batch.titles[row], text)
        for batch in read_documents(path, **options)
        for row, text in enumerate(batch.texts)
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"id": 1, "title": "T", "text": "a, b"}\n\n{"id": "2", "title": null, "text": "c"}\n'),
        ("a.txt", '\ufeff{"_id": 1, "title": "T", "contents": "a, b"}\r\n{"_id": 2, "contents": ["c"]}'),
        ("a.csv", "Export\n\nID;Title;Text\n1;T;a, b\n;;\n 2 ;;c\n"),
        ("a.tsv", "text\tid\ttitle\na, b\t1\tT\nc\t2\t\n"),
        ("a.txt", 'Doc ID,Title,Description\n1,T,"a, b"\n2,,c\n'),
        ("cran.all", ".I 1\n.T\nT\n.A\nwho\n.W\na,\nb\n.I 2\n.T\n.W\nc\n"),
    ],
)
def test_documents_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    assert rows_of(tmp_path / name) == [("1", "T", "a, b"), ("2", "", "c")]


@given(st.lists(st.text('ab ,;"\n\té', min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=4))
def test_any_text_comes_through_a_table(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "documents.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    assert rows_of(path) == [(str(number), None, text) for number, text in enumerate(texts)]


def test_a_folder_and_text_files(tmp_path, caplog):
    for name in ("b.txt", "deep/a.MD", ".git/c.txt", "photo.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("one\n\ntwo\n")
    assert rows_of(tmp_path) == [(name, None, "one\n\ntwo\n") for name in ("b.txt", "deep/a.MD")]
    assert "photo.png" in caplog.text
    assert rows_of(tmp_path / "b.txt", lines=True) == [(None, None, "one"), (None, None, "two")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,text\n1,a\n2,b\n1,c\n", "a.csv:4: two documents have the id '1'"),
        ("a.csv", "id,text\n1,a\n,b\n", "a.csv:3: this record has no id"),
        ("a.csv", "id,title,words\n1,a,b\n", "no column is called 'text'"),
        ("a.csv", "Red kites, they say.\nOwls, too.\n", "no column is called 'text'"),
        ("a.csv", "text\nWhen, and why?\nWho, me?\n", "no column is called 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"txet": "b"}\n', "a.jsonl:2: this record has no 'text'"),
    ],
)
def test_bad_documents_are_named_by_their_line(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(SyntagmaError, match=message):
        syntagma.Index.build(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "Who hunts?\n\nWhen, and why?\n"),
        ("q.txt", "1\tWho hunts?\n2\tWhen, and why?\n"),
        ("q.tsv", "1\tWho hunts?\n2\tWhen, and why?\n"),
        ("q.csv", 'Question,Asked by\nWho hunts?,Ada\n"When, and why?",Bob\n'),
        ("q.csv", 'Question ID,Question Text\n1,Who hunts?\n2,"When, and why?"\n'),
        ("q.txt", "id\tquery\n1\tWho hunts?\n2\tWhen, and why?\n"),
        (
            "topics",
            "<top>\n<num> Number: 001\n<title> Topic: Who hunts?\n<desc> More\n</top>\n"
            "<top><num>2</num><title>When,\nand why?</title></top>",
        ),
        ("cran.qry", ".I 001\n.W\nWho hunts?\n.I 004\n.W\nWhen, and\nwhy?\n"),
    ],
)
def test_queries_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert read_queries(tmp_path / name) == {"1": "Who hunts?", "2": "When, and why?"}


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("q.tsv", "q1\tred kite\nq2\towls\n", ["q1", "q2"]),
        ("q.csv", "a,the red kite\nb,owls\n", ["a", "b"]),
        ("q.csv", "the red kite\nowls\n", ["1", "2"]),
        ("q.txt", "Body, mind and soul\nowls\n", ["1", "2"]),
    ],
)
def test_a_first_row_is_not_taken_for_a_header(name, text, ids, tmp_path):
    (tmp_path / name).write_text(text)
    assert list(read_queries(tmp_path / name)) == ids


@pytest.mark.parametrize(
    ("stdin", "expected"),
    [
        ('Export\n\nid,text\na,"owls,\nkites"\n', [("a", "owls,\nkites")]),
        ('text\n"owls, kites"\n', [("0", "owls, kites")]),
        ('\n{"id": "a", "text": "owls"}', [("a", "owls")]),
        ("Abstract\nowls\n", [("0", "Abstract"), ("1", "owls")]),
    ],
)
def test_a_pipe_is_read_as_its_file_would_be(command, stdin, expected, tmp_path):
    command("index", "-o", tmp_path / "index", stdin=stdin)
    assert [
        (hit.id, hit.text) for hit in syntagma.load(tmp_path / "index").search("abstract owl")
    ] == expected


@pytest.mark.parametrize(
    ("gold", "queries"), [("qrels/dev.tsv", "queries.jsonl"), ("qrels-dev.tsv", "queries-dev.jsonl")]
)
def test_queries_are_found_where_beir_keeps_them(command, folder, gold, queries):
    Path("qrels").mkdir()
    Path(gold).write_text("query-id\tcorpus-id\tscore\nq\towls\t1\n")
    with pytest.raises(SyntagmaError, match="--queries FILE"):
        command("evaluate", "index", gold)
    Path(queries).write_text('{"_id": "q", "text": "mice"}')
    assert json.loads(command("evaluate", "index", gold, "--format", "json"))["map"] == 1


def test_search_in_each_format(command, folder):
    heading, snippet = command("search", "index", "hunting", "owl", "-k", "1").splitlines()
    assert (heading[:9], heading[-6:], snippet) == ("1. owls (", ") Owls", "   They **hunt** mice at night.")
    assert command("search", "index", "hunt", "--where", "year>2020", "--format", "trec").startswith(
        "1 Q0 kites 1"
    )
    (hit,) = json.loads(command("search", "index", "--format", "jsonl", "--", "-mice"))["hits"]
    assert (hit["id"], hit["metadata"]) == ("owls", {"year": 2020})
    Path("questions.csv").write_text('question\n"Is a kite $\\mathrm{red}$,\nor not?"\n')
    command("search", "index", "--queries", "questions.csv", "-o", "answers.csv")
    (row,) = csv.DictReader(io.StringIO(Path("answers.csv").read_text()))
    assert row["question"] == "Is a kite $\\mathrm{red}$,\nor not?"
    assert (row["passage"], row["source"]) == ("'=Red kites hunt by day.", "kites")
    command("search", "index", status=2)
    command("search", "index", "--queries", "-", "-o", "run.trec", stdin="walrus\nmice\n")
    assert Path("run.trec").read_text().startswith("2 Q0 owls 1 ")
    hits = json.loads(command("search", "index", "hunt", "--where", "title=Owls", "--format", "json"))["hits"]
    assert [hit["id"] for hit in hits] == ["owls"]


def test_updates(command, folder):
    Path("more.csv").write_text("id,text\nowls,They sleep\nfoxes,Foxes sleep\n")
    with pytest.raises(SyntagmaError, match=r"more\.csv:2: the index already has"):
        command("index", "more.csv", "--add", "-o", "index")
    command("index", "more.csv", "--add", "--k1", "1", "-o", "index", status=2)
    command("index", "more.csv", "--replace", "-o", "index")
    command("index", "--delete", "kites", "-o", "index")
    assert [hit.id for hit in syntagma.load("index").search("sleep hunt")] == ["owls", "foxes"]


def test_a_written_run_scores_as_the_index_does(command, folder):
    Path("queries.txt").write_text("hunting mice\nhunt\n")
    Path("qrels").write_text("1 0 kites 1\n2 0 kites 1\n")
    command(
        "search", "index", "--queries", "queries.txt", "--format", "trec", "--method", "tfidf", "-o", "run"
    )
    options = ["--queries", "queries.txt", "--method", "tfidf", "--format", "json"]
    scores = json.loads(command("evaluate", "index", "qrels", *options))
    assert json.loads(command("compare", "qrels", "run", "--format", "json")).items() <= scores.items()
    assert (scores["method"], scores["recall@5"], scores["recall@1"]) == ("tfidf", 1, 0.5)


def test_explain_and_similarity(command, folder):
    Path("stop.txt").write_text("# mine\nNight\n")
    filters = ["--filter", "case", "--filter", "lemma", "--filter", "stop-file=stop.txt"]
    command("index", "docs.jsonl", *filters, "-o", "index")
    working = json.loads(command("explain", "index", "mouse night", "--document", "owls", "--format", "json"))
    assert [term for term, _ in working["parts"]] == ["mouse"]
    scores = json.loads(command("similarity", "tide", "diet", "--format", "json"))
    assert scores == {"cosine": 0, "euclidean": 2**0.5, "ratcliff_obershelp": 0.25}


def test_standard_input(run, tmp_path):
    run("index", "-o", tmp_path / "index", stdin=json.dumps(DOCUMENTS[0]))
    assert syntagma.load(tmp_path / "index").search("mice")[0].id == "owls"


def test_the_example(folder, monkeypatch, capsys):
    Path("questions.txt").write_text("What do owls hunt?\n")
    monkeypatch.setattr(sys, "argv", ["", "docs.jsonl", "questions.txt", "answers.csv"])
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "question_passages.py"))
    assert "owls: They **hunt** mice at night." in capsys.readouterr().out
    assert syntagma.read_table("answers.csv").strings("source") == ["owls", "kites"]
