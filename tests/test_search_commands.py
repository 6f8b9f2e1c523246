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
from typer.testing import CliRunner

import syntagma
from syntagma import SyntagmaError, read_queries
from syntagma.cli import application
from syntagma.formats.collections import read_documents

DOCUMENTS = [
    {"_id": "owls", "title": "Owls", "text": "They hunt mice at night.", "year": 2020},
    {"_id": "kites", "text": "=Red kites hunt by day.", "year": 2021},
]


def command(*arguments, status=0):
    arguments = list(map(str, arguments))
    result = CliRunner().invoke(application(arguments), arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture
def folder(tmp_path, monkeypatch):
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
        ("cran.qry", ".I 001\n.W\nWho hunts?\n.I 004\n.W\nWhen, and\nwhy?\n"),
    ],
)
def test_queries_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert read_queries(tmp_path / name) == {"1": "Who hunts?", "2": "When, and why?"}


def test_search_in_each_format(folder):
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


def test_updates(folder):
    Path("more.csv").write_text("id,text\nowls,They sleep\nfoxes,Foxes sleep\n")
    with pytest.raises(SyntagmaError, match=r"more\.csv:2: the index already has"):
        command("index", "more.csv", "--add", "-o", "index")
    command("index", "more.csv", "--add", "--k1", "1", "-o", "index", status=2)
    command("index", "more.csv", "--replace", "-o", "index")
    command("index", "--delete", "kites", "-o", "index")
    assert [hit.id for hit in syntagma.load("index").search("sleep hunt")] == ["owls", "foxes"]


def test_a_written_run_scores_as_the_index_does(folder):
    Path("queries.txt").write_text("hunting mice\nhunt\n")
    Path("qrels").write_text("1 0 kites 1\n2 0 kites 1\n")
    command(
        "search", "index", "--queries", "queries.txt", "--format", "trec", "--method", "tfidf", "-o", "run"
    )
    options = ["--queries", "queries.txt", "--method", "tfidf", "--format", "json"]
    scores = json.loads(command("evaluate", "index", "qrels", *options))
    assert json.loads(command("compare", "qrels", "run", "--format", "json")).items() <= scores.items()
    assert (scores["method"], scores["recall@5"], scores["recall@1"]) == ("tfidf", 1, 0.5)


def test_explain_and_similarity(folder):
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
