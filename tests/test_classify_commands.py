"""`train classifier` and `classify`, and the reading of labelled examples."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from cases.classifiers import LABELS, TEXTS, TYPED
from syntagma import SyntagmaError, read_examples
from syntagma.corpora import classify
from test_examples import output_of

PAIRS = list(zip(TEXTS, LABELS, strict=True))


@pytest.fixture
def cli(invoke):
    def cli(*arguments, stdin="", status=0):
        result = invoke(*arguments, stdin=stdin)
        assert result.exit_code == status, result.stderr
        return result

    return cli


def table(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("tickets.csv", table([("text", "label"), *PAIRS]))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / "model"
    syntagma.Classifier.train(TEXTS, LABELS).save(path)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", table([("ID", "Category", "Message"), *((n, y, x) for n, (x, y) in enumerate(PAIRS))])),
        ("a.csv", table([("id", "what they said", "desk"), *((n, x, y) for n, (x, y) in enumerate(PAIRS))])),
        ("a.csv", "\ufeffMay\r\n\r\nText;Label;\r\n" + "".join(f"{x}; {y} ;\r\n" for x, y in PAIRS)),
        (
            "a.csv",
            table(
                [
                    ("Ticket No", "createdDate", "From", "Said", "Desk"),
                    *((f"T{n}", "1 May 2024", f"u{n}", x, y) for n, (x, y) in enumerate(PAIRS)),
                ]
            ),
        ),
        ("a.csv", table([("", "Frage", "Abteilung"), *((n, x, y) for n, (x, y) in enumerate(PAIRS))])),
        ("a.tsv", "".join(f"{y}\t{x}\n" for x, y in PAIRS)),
        ("a.txt", "".join(f"{x}\t{y}\n" for x, y in PAIRS)),
        ("a.txt", "".join(f"__label__{y} {x}\n" for x, y in PAIRS)),
        ("a.jsonl", "".join(json.dumps({"label": y, "text": x, "n": 1}) + "\n" for x, y in PAIRS)),
    ],
    ids=[
        "usual names",
        "other names",
        "spreadsheet",
        "ids and dates",
        "data frame",
        "label first",
        "text first",
        "fasttext",
        "jsonl",
    ],
)
def test_examples_in_each_form(name, text):
    examples = read_examples(write(name, text))
    assert (examples.rows.texts, examples.labels) == (TEXTS, LABELS)


@given(
    st.lists(
        st.tuples(st.text('ab ,"\n\té', max_size=8).map(str.strip), st.sampled_from(["x", "y z", "1"])),
        min_size=1,
    )
)
def test_no_labelled_row_is_lost(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    examples = read_examples(write(path, table([("text", "label"), *pairs])))
    assert list(zip(examples.rows.texts, examples.labels, strict=True)) == pairs


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("text,label\na,x\nb,\nc, \n", [], "a.csv:3: 2 of 3 rows have no label in column 'label'"),
        ("text,label\na,x\nb,x\n", [], "only one class"),
        ("text,label\n", [], "there are no rows"),
        ("text,label\na,x\n", ["--text", "body"], "no column is called 'body'"),
        ("id,text\n1,a\n2,b\n", [], "which column holds the labels"),
        ("text,topic,sentiment\na,x,1\n", [], "column 'topic' or 'sentiment'. Choose with --label"),
        ("text,label\na,x\n", ["--text", "label", "--label", "2"], "holds the answers"),
        ("text,date\na,1 May\nb,1 May\nc,2 May\n", [], "which column holds the labels"),
        ("text,notes\n" + "".join(f"a,note {n}\n" for n in range(12)), [], "which column holds the labels"),
        ("text,desk,mood\n" + "a,x,p\nb,y,q\n" * 9, [], "which column holds the labels"),
        ("x,label\n" + "1,a\n2,b\n" * 5 + "n/a,b\n", [], "a.csv:12: column 'x' holds 'n/a'"),
        ("text,n,label\na,1,x\nb,many,y\n", ["--number", "n"], "a.csv:3: column 'n' holds 'many'"),
    ],
)
def test_faults_in_examples(cli, text, options, message):
    with pytest.raises(SyntagmaError, match=message):
        cli("train", "classifier", write("a.csv", text), "-o", "m", *options)
    assert not Path("m").exists()


def test_training_reports_and_points_out_odd_labels(cli):
    odd = [("pay me", "Billing"), ("a fee", "billing "), ("no label", ""), ("my bill", "biling")]
    write("a.csv", table([("text", "label"), *PAIRS, *odd]))
    told = cli("train", "classifier", "a.csv", "-o", "m", "--skip-unlabelled").stderr
    for part in (
        "majority_baseline",
        "biling → ",
        "1 of 40 rows has no label in column 'label'; left out, from line 40",
        "1 label has only one example: 'biling'",
        "the label 'Billing' (1) is read as 'billing' (13)",
        "'billing ' and 'billing' differ only in spacing",
    ):
        assert part in told
    assert f"{syntagma.load('m').info()['held_out']['accuracy']:.4f}" in told
    scored = cli("evaluate", "m", "a.csv", "--skip-unlabelled", "--format", "json")
    assert json.loads(scored.stdout)["examples"] == 39


def test_a_dev_file_is_scored_and_never_fitted(cli):
    write("dev.csv", "label,text\ntravel,refund my money\nrepair,cracked screen\n")
    cli("train", "classifier", "tickets.csv", "-o", "plain")
    cli("train", "classifier", "tickets.csv", "-o", "m", "--dev", "dev.csv")
    plain, scored = syntagma.load("plain"), syntagma.load("m")
    assert (
        scored.info()["dev"]["accuracy"]
        == 0.5
        == json.loads(cli("evaluate", "m", "dev.csv", "--format", "json").stdout)["accuracy"]
    )
    assert plain.probabilities("money") == scored.probabilities("money")


def test_options_reach_the_featuriser_and_the_method(cli):
    options = [
        "--ngrams",
        2,
        "--chars",
        "3",
        "--stop-words",
        "english",
        "--pattern",
        r"$N=\$\d+",
        "--pseudocount",
        "1/2",
    ]
    options += [
        "--compounds",
        write("c.txt", "New York\n"),
        "--word-list",
        write("harm.txt", "died\n\nno sound\n"),
    ]
    cli("train", "classifier", "tickets.csv", "-o", "m", "--method", "naive-bayes", *options)
    model = syntagma.load("m")
    assert {"$N", "flight new york", "[ack]", "list:harm"} <= set(
        model.featuriser.names
    ) and "the" not in model.featuriser.names
    assert (model.info()["pseudocount"], model.calibration) == ("1/2", None)
    assert "--depth" in cli("train", "classifier", "tickets.csv", "-o", "m", "--depth", 2, status=2).stderr


def test_lines(cli, model, run):
    texts = ["refund please", "", "cracked screen"]
    expected = [f"{label}\t{share:.6f}" for label, share in syntagma.load(model).classify_many(texts)]
    assert run("classify", model, stdin="\r\n".join(texts)).stdout.splitlines() == expected
    lines = cli(
        "classify", model, "-k", 9, "--threshold", 0.7, stdin="cracked screen\n\n"
    ).stdout.splitlines()
    assert [line.split("\t")[6:] for line in lines] == [[], ["review"]] and lines[0].startswith(expected[2])
    assert cli("classify", model).stdout == ""


def test_an_undefined_posterior_is_written_as_such(cli):
    write("m.toml", 'kind = "naive-bayes"\npriors = { a = 0.5, b = 0.5 }\nlikelihoods = { a.x = 1, b.y = 1 }')
    assert cli("classify", "m.toml", stdin="x y\ny\n").stdout == "undefined\tnan\nb\t1.000000\n"
    record = json.loads(cli("classify", "m.toml", "--format", "jsonl", stdin="x y\n").stdout)
    assert record == {"text": "x y", "label": "undefined", "probability": None, "words": ""}


@pytest.mark.parametrize("threads", [1, 2])
def test_a_table_keeps_every_row_and_column(cli, model, monkeypatch, threads):
    monkeypatch.setattr(classify, "_ROWS", 2)
    rows = [
        ["id", "Text", "label"],
        ["007", 'my "screen",\ncracked', "?"],
        ["2", "", ""],
        ["3", "invoice", "x"],
    ]
    cli(
        "classify",
        model,
        write("a.csv", table(rows)),
        "-o",
        "b.csv",
        "--threshold",
        0.6,
        "--threads",
        threads,
    )
    header, *found = csv.reader(io.StringIO(Path("b.csv").read_text("utf-8")))
    assert header == [*rows[0], "label_2", "probability", "words", "needs_review"]
    assert [row[:3] for row in found] == rows[1:]
    assert [(row[3], row[6]) for row in found[::2]] == [("repair", "no"), ("billing", "no")]
    assert (found[2][5], found[1][5:]) == ("invoice", ["", "yes"])


def test_tables_in_other_shapes(cli, model):
    assert cli("classify", model, write("a.csv", "id,text\n")).stdout == "id,text,label,probability,words\n"
    write("a.jsonl", '{"text": "hotel", "tags": [1]}\n{"text": "invoice", "n": null}\n')
    records = list(map(json.loads, cli("classify", model, "a.jsonl").stdout.splitlines()))
    assert [(record["label"], list(record)[1]) for record in records] == [
        ("travel", "tags"),
        ("billing", "n"),
    ]
    write("b.csv", "text,other\nhotel,1\n")
    with pytest.raises(SyntagmaError, match="do not fit those written so far"):
        cli("classify", model, "a.csv", "b.csv", "-o", "c.csv")
    assert (
        cli("classify", model, "--format", "csv", stdin="=hotel\n")
        .stdout.splitlines()[1]
        .startswith("'=hotel,travel")
    )


def test_subject_body_and_numbers_are_remembered(cli):
    rows = [
        ("Hi", "refund", 1, "a"),
        ("refund", "Hi", 2, "a"),
        ("Hi", "Hi", 90, "b"),
        ("Hi", "Hi there", 95, "b"),
    ]
    write("a.csv", table([("subject", "body", "hours", "desk"), *rows]))
    cli("train", "classifier", "a.csv", "-o", "m", "--text", "subject", "--text", "body", "--number", "hours")
    found = cli("classify", "m", write("b.csv", "Hours;Body;Subject\n1,5;Hi;refund\n99;Hi;Hi\n")).stdout
    assert [line.split(";")[3] for line in found.splitlines()] == ["label", "a", "b"]
    assert "number:hours" in cli("explain", "m", "Hi there", "90").stdout
    with pytest.raises(SyntagmaError, match="needs the columns subject, body, hours"):
        cli("classify", "m", stdin="Hi\n")
    with pytest.raises(SyntagmaError, match="no column is called 'subject'"):
        cli("classify", "m", write("c.csv", "body,hours\nHi,3\n"))


def test_lines_of_numbers(cli):
    syntagma.LogisticRegression.from_weights([0.5, -1.5], 0.3).save("m")
    assert cli("classify", "m", stdin="5 2\n5,2\n").stdout == "0\t0.549834\n" * 2
    with pytest.raises(SyntagmaError, match="standard input:2: '5' is not the numbers of a row"):
        cli("classify", "m", stdin="5 2\n5\n")


@pytest.mark.parametrize(
    "costs",
    [
        "true,technical,financial\nfinancial,100,\ntechnical,0,1\n",
        ",technical\nfinancial,100\n",
        "Remarks;TECHNICAL;True label\nchecked;99,5;Financial\n",
    ],
)
def test_a_cost_table_changes_the_decision(cli, costs):
    write("costs.csv", costs)
    assert cli("classify", TYPED, stdin="network\n").stdout == "technical\t0.784314\n"
    assert cli("classify", TYPED, "--costs", "costs.csv", stdin="network\n").stdout == "financial\t0.196078\n"
    syntagma.LogisticRegression.from_weights([0.5, -1.5], 0.3).save("m")
    assert (
        cli("classify", "m", "--costs", write("c.csv", "true,0,1\n0,0,1\n1,5,0\n"), stdin="5 2").stdout[0]
        == "1"
    )


def test_a_regressor_gives_numbers(cli):
    syntagma.Regressor.train([0, 1, 2], [1, 3, 5], method="least-squares").save("m")
    assert float(cli("classify", "m", stdin="10\n").stdout) == pytest.approx(21)
    assert cli("classify", "m", write("a.csv", "x1,note\n10,a\n")).stdout == "x1,note,prediction\n10,a,21.0\n"


def test_naive_bayes_gives_the_textbooks_posterior_unless_calibrated(cli):
    rows = [(f"{word} w{n}", label) for n in range(20) for word, label in (("x", "a"), ("y", "b"))]
    train = [
        "train",
        "classifier",
        write("a.csv", table([("text", "label"), *rows])),
        "--method",
        "naive-bayes",
    ]
    cli(*train, "-o", "m")
    assert cli("classify", "m", stdin="x\n").stdout == f"a\t{21 / 22:.6f}\n"
    cli(*train, "-o", "m", "--calibrate")
    assert syntagma.load("m").calibration is not None


@pytest.mark.parametrize(
    ("text", "numeric", "columns"),
    [
        ("id,a,b,label\n1,0,1,0\n2,3,2,1\n", False, ((), ("a", "b"), "label")),
        ("length,species\n0,a\n1,a\n7,b\n", False, ((), ("length",), "species")),
        ("said,n\n" + "good,1\nbad,0\n" * 9, False, (("said",), (), "n")),
        ("x,y\n0,1\n1,2\n", True, ((), ("x",), "y")),
        ("text,topic,stars\na,x,1\nb,y,2\n", True, (("text",), (), "stars")),
    ],
)
def test_columns_of_numbers_are_found(text, numeric, columns):
    assert read_examples(write("a.csv", text), numeric=numeric).columns == columns


def test_a_first_row_that_looks_like_a_header_is_kept(cli, model):
    assert read_examples(write("a.tsv", "billing\trefund please\nrepair\tscreen cracked\n")).labels == [
        "billing",
        "repair",
    ]
    write("a.csv", "refund,billing\n" + "my screen is cracked,repair\n" * 2)
    assert syntagma.load(model).evaluate("a.csv")["examples"] == 3
    assert syntagma.compare_labels("a.csv", write("p.txt", "billing\nrepair\nbilling\n"))["accuracy"] == 2 / 3
    found = cli("classify", model, write("b.csv", "refund please\nscreen cracked\n")).stdout
    assert [line.split(",")[1] for line in found.splitlines()] == ["billing", "repair"]


def test_answers_are_never_read_as_texts(cli, model):
    assert (
        cli("classify", model, stdin="__label__hotel qwzx\n").stdout
        == cli("classify", model, stdin="qwzx").stdout
    )
    with pytest.raises(SyntagmaError, match="which column holds the texts"):
        cli("classify", model, write("a.csv", "id,label\n1,hotel\n"))


def test_a_gold_column_of_other_labels_is_refused(cli, model):
    with pytest.raises(SyntagmaError, match="column 'mood' holds none of the model's labels"):
        cli("evaluate", model, write("a.csv", "text,mood\nrefund,good\nhotel,bad\n"))


def test_a_classified_table_is_compared_by_the_added_label(cli, model):
    cli("classify", model, write("a.csv", "text,label\nmy invoice,billing\na hotel,repair\n"), "-o", "b.csv")
    assert json.loads(cli("compare", "a.csv", "b.csv", "--format", "json").stdout)["accuracy"] == 0.5


@pytest.mark.parametrize("keep", [False, True])
def test_a_linear_svm_saves_texts_only_if_asked(cli, keep):
    cli("train", "classifier", "tickets.csv", "-o", "m", "--method", "svm", *["--keep-examples"] * keep)
    assert (b"flight to New York" in Path("m").read_bytes()) == keep
    first, label, *_ = syntagma.load("m").explain("a flight")["Support vectors"].rows[0]
    assert LABELS[TEXTS.index(first) if keep else first - 1] == label


def test_the_example_programs(data, monkeypatch, capsys):
    def output(name, *files):
        return output_of(name, [data / "classify" / file for file in files], monkeypatch, capsys)

    routed = output("email_router.py", "banking77-train.csv.xz")
    assert "arrived. → card_arrival" in routed and "today! → a person" in routed
    reviews = output(
        "review_sentiment.py", *(f"sentiment-{name}.tsv" for name in ("amazon_cells", "imdb", "yelp"))
    )
    assert "Answer: 0" in reviews and "list:blame" in reviews
    spam = output("spam.py", "sms_spam.tsv.xz")
    assert "Answer: spam" in spam and "PHONE" in spam
    equal, careful = map(float, re.findall(r"precision ([\d.]+)", spam))
    assert 0.9 < equal < careful
