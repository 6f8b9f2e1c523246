"""`train lm`, and the commands that take a language model."""

import json
import lzma
import math
import runpy
import sys
from pathlib import Path

import pytest

import syntagma
from syntagma import NgramModel
from syntagma.formats.lines import read_lines

TEXT = ["ferns like shade", "moss likes shade", "ferns spread", "ferns like moss"]


@pytest.fixture
def cli(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(TEXT) + "\n")

    def cli(command, stdin="", status=0):
        result = invoke(*command.split(), stdin=stdin)
        assert result.exit_code == status, result.stderr
        return result

    return cli


def test_train_score_and_evaluate(cli):
    assert "order 2, 3 give no estimate" in cli("train lm text.txt --order 3 --dev text.txt -o m").stderr
    model, lines = NgramModel.train(TEXT, order=3), ["ferns like quartz", "", "<s> moss </s>"]
    assert cli("score m", "\n".join(lines)).stdout == "".join(f"{model.score(line):.6f}\n" for line in lines)
    assert cli("score m --no-start --no-end", "moss").stdout == f"{model.score('moss', False, False):.6f}\n"
    rows = [row.split("\t") for row in cli("score m --by-word", "\n".join(lines)).stdout.split("\n")]
    assert [row[0] for row in rows] == [
        "ferns",
        "like",
        "quartz",
        "</s>",
        "",
        "</s>",
        "",
        "moss",
        "</s>",
        "",
        "",
    ]
    scores = [(float(log), int(n), known == "unknown") for _, log, n, known in rows[:4]]
    assert scores == [pytest.approx(score, abs=1e-6) for score in model.full_scores(lines[0])]
    scores = json.loads(cli("evaluate m text.txt --format json").stdout)
    assert scores == model.evaluate(TEXT)
    cli("evaluate m text.txt --text 2", status=2)
    assert json.loads(cli("info m --format json").stdout)["dev"]["perplexity"] == scores["perplexity"]


def test_a_textbook_problem(cli):
    """Case 10."""
    for method in ("add-k", "dirichlet", "add-k --closed"):
        cli(f"train lm - --method {method} --order 2 -o m.lm", "A C C B A B C")
        assert json.loads(cli("explain m.lm A B B --format json").stdout)["score"] == "1/270"
        unknown = -math.inf if "closed" in method else math.log10(1 / 20)
        assert cli("score m.lm", "A B B\nD").stdout == f"{math.log10(1 / 270):.6f}\n{unknown:.6f}\n"


def test_options_reach_the_model(cli, tmp_path):
    (tmp_path / "words").write_text("ferns\nmoss shade\n")
    cli("train lm text.txt --order 2 --discount 1/2 --vocabulary words --prune 0,1 --no-end --memory 1M -o m")
    options = {"discount": 0.5, "vocabulary": ["ferns", "moss", "shade"], "prune": [0, 1], "end": False}
    assert syntagma.load("m").pack()[0] == NgramModel.train(TEXT, order=2, **options).pack()[0]
    cli("train lm text.txt --characters -o m")
    assert cli("score m --by-word", "e s").stdout.split()[::4] == ["e", "<sp>", "s", "</s>"]


def test_files_as_people_save_them(cli, tmp_path):
    (tmp_path / "a.txt.xz").write_bytes(lzma.compress(("\ufeff" + "\r\n".join(TEXT[:2])).encode()))
    (tmp_path / "b.txt").write_text("\n".join(TEXT[2:]).replace(" ", " \t"))
    cli("train lm a.txt.xz b.txt -o m")
    assert syntagma.load("m").counts(3) == NgramModel.train(TEXT).counts(3)
    assert "no words, and there are 2" in cli("train lm - -o m", "\na\n \nb\n").stderr


def test_arpa_both_ways(cli):
    cli("train lm text.txt -o first.arpa.gz")
    cli("export first.arpa.gz -o mapped")
    cli("export mapped -o second.arpa")
    expected = NgramModel.train(TEXT).score_many(TEXT)
    for name in ("first.arpa.gz", "mapped", "second.arpa"):
        assert list(map(float, cli(f"score {name} text.txt").stdout.split())) == pytest.approx(
            expected, abs=1e-5
        )


def test_mixtures(cli):
    cli("train lm text.txt -o a.arpa")
    cli("train lm - -o b", "owls like mice\n")
    assert "weights" in cli("train lm a.arpa b --method mixture --dev - -o m", "owls like\nferns\n").stderr
    models = [syntagma.load("a.arpa"), syntagma.load("b")]
    assert syntagma.load("m").weights == syntagma.Mixture.train(models, ["owls like", "ferns"]).weights
    cli("train lm a.arpa b --method mixture --weights 3,1 -o m")
    assert (
        cli("score m", "owls spread").stdout
        == f"{syntagma.Mixture(models, [0.75, 0.25]).score('owls spread'):.6f}\n"
    )


@pytest.mark.parametrize(
    "options",
    [
        "--pseudocount 1",
        "--method mle --discount 1",
        "--weights 1",
        "--method mixture",
        "--prune x",
        "--epochs 2",
        "--order 33",
        "--memory x",
        "--discount 5",
    ],
)
def test_wrong_usage(cli, options, tmp_path):
    cli(f"train lm text.txt {options} -o m", status=2)
    assert not (tmp_path / "m").exists()


def test_a_kenlm_binary_asks_for_its_arpa(run, tmp_path):
    (tmp_path / "model.klm").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0")
    assert "Give the ARPA file" in run("score", tmp_path / "model.klm", status=1).stderr


def test_the_example_of_filtering(data, tmp_path, monkeypatch, capsys):
    reviews, news = (list(read_lines(data / "text" / f"{name}.txt.xz")) for name in ("cebab", "ntrex"))
    for name, lines in (("sample", reviews[300:]), ("corpus", reviews[:300] + news)):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "sample"), str(tmp_path / "corpus"), "200"])
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "perplexity_filter.py"))
    chosen = capsys.readouterr().out.split("\n")[:-1]
    assert len(chosen) == 200 and len(set(chosen) & set(reviews)) > 180


def test_evaluate_tokenizes_as_training_does(invoke, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("Owls hunt, and mice hide.\n")
    (spaced := tmp_path / "spaced.txt").write_text("Owls hunt , and mice hide .\n")
    invoke("train", "lm", raw, "--tokenize", "--order", 2, "-o", model := tmp_path / "words.model")

    def scores(*arguments):
        return json.loads(invoke("evaluate", model, *arguments, "--format", "json").stdout)

    assert scores(raw, "--tokenize") == scores(spaced)
    assert (scores(spaced)["unknown"], scores(raw)["unknown"]) == (0, 2)
    assert "does not apply" in invoke("evaluate", "english", raw, "--tokenize").stderr
