"""The taggers' commands. Most run in this process, for speed; errors and pipes need a real one."""

import json
import math
from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntagma
from syntagma.cli import application

TYPED = Path(__file__).parents[1] / "examples" / "code_switching.toml"
TAGGED = "the/D owl/N hoots/V\nthe/D fox/N runs/V\nowls/N hunt/V ./P\n"
ENTITIES = "Ada\tB-PER\nByron\tI-PER\nleft\tO\nOslo\tB-LOC\n\nin\tO\nOslo\tB-LOC\n\n"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tagged.txt").write_text(TAGGED)
    Path("typed.toml").write_text(TYPED.read_text())
    Path("entities.tsv").write_text(ENTITIES)

    def cli(line, *more, stdin="", status=0):
        result = CliRunner().invoke(
            application(line.split()), [*line.split(), *map(str, more)], stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.stderr
        return result.stdout if status == 0 else result.stderr

    return cli


@pytest.mark.parametrize(
    "options", ["", "--l1 0.01 --epochs 9", "--method perceptron --variant plain", "--method hmm --order 1"]
)
def test_train_then_tag(cli, options):
    cli(f"train tagger tagged.txt -o m --dev tagged.txt {options}")
    assert (
        cli("tag m", stdin="\nthe  owl runs\r\n\nowls hunt .")
        == "\nthe\tD\nowl\tN\nruns\tV\n\n\nowls\tN\nhunt\tV\n.\tP\n\n"
    )
    assert cli("tag m") == ""
    assert json.loads(cli("info m --format json"))["dev"] == {"accuracy": 1}
    assert cli("evaluate m tagged.txt").splitlines()[-2].split() == ["P", ".", ".", "1", "."]


def test_decoding_options(cli):
    assert (
        cli("tag --confidence", TYPED, stdin="pie a la") == "pie\tE\t1.0000\na\tE\t0.6667\nla\tF\t1.0000\n\n"
    )
    assert (
        cli("tag --best 3", TYPED, stdin="pie a la")
        == "# probabilities = 0.6667 0.3333\npie\tE\tE\na\tE\tF\nla\tF\tF\n\n"
    )
    paths = json.loads(cli("tag --best 1 --format jsonl", TYPED, stdin="a"))["paths"]
    assert paths == [
        {"tags": ["E"], "score": pytest.approx(math.log(0.02)), "probability": pytest.approx(2 / 3)}
    ]
    Path("lexicon").write_text("a\tF\n")
    assert cli("tag --lexicon lexicon --beam 1", TYPED, stdin="pie a") == "pie\tE\na\tF\n\n"


def test_tokenize(cli):
    cli("train tagger tagged.txt -o m")
    assert cli("tag m --tokenize", stdin="Owls hunt.\n\n") == "Owls\tN\nhunt\tV\n.\tP\n\n\n"
    assert "Answer: N V P" in cli("explain m --tokenize", "Owls hunt.")


def test_entities_come_out_as_spans(cli):
    cli("train tagger entities.tsv -o m --scheme bilou")
    record = json.loads(cli("tag m --format jsonl", stdin="Ada Byron left"))
    assert record["tags"] == ["B-PER", "L-PER", "O"]
    (entity,) = record["entities"]
    assert entity == {
        "start": 0,
        "end": 2,
        "type": "PER",
        "text": "Ada Byron",
        "confidence": entity["confidence"],
    }
    assert 0.5 < entity["confidence"] <= min(record["confidences"][:2])
    scores = json.loads(cli("evaluate m entities.tsv --strict --format json"))
    assert (scores["f1"], scores["accuracy"], scores["types"]["LOC"]["gold"]) == (1, 1, 2)


def test_a_model_remembers_its_column_and_templates(cli):
    Path("a.conllu").write_text(
        "1\tla\t_\tDET\t_\t_\t_\t_\t_\tLang=fr\n2\tcat\t_\tNOUN\t_\t_\t_\t_\t_\tLang=en\n"
    )
    Path("templates").write_text("# mine\nlower[0]\n\nsuffix1[-1]  # the word before\n")
    cli("train tagger a.conllu -o m --column Lang --templates templates")
    assert json.loads(cli("evaluate m a.conllu --format json"))["confusion"] == {
        "en": {"en": 1},
        "fr": {"fr": 1},
    }
    with pytest.raises(syntagma.SyntagmaError, match="every word has the tag 'O'"):
        cli("train tagger a.conllu -o m --column NER")
    assert syntagma.load("m").info()["templates"] == ["suffix1[-1]", "lower[0]"]
    assert json.loads(cli("compare a.conllu a.conllu --column Lang --format json"))["accuracy"] == 1


def test_compare(cli):
    Path("guess.tsv").write_text(ENTITIES.replace("B-PER", "I-PER"))
    assert json.loads(cli("compare entities.tsv guess.tsv --format json"))["f1"] == 1
    table = cli("compare entities.tsv guess.tsv --strict")
    assert "strict iob2" in table
    assert ["PER", "0.0000", "0.0000", "0.0000", "1", "0"] in map(str.split, table.splitlines())
    Path("guess.tsv").write_text(ENTITIES.replace("in\t", "at\t"))
    with pytest.raises(
        syntagma.SyntagmaError, match=r"word 1 of sentence 2 is 'at', but in entities.tsv it is 'in'"
    ):
        cli("compare entities.tsv guess.tsv")


def test_gold_and_dev_files_that_do_not_fit(cli):
    Path("bare.conllu").write_text("1\tOslo\t_\tPROPN" + "\t_" * 6 + "\n\n")
    Path("marked.conllu").write_text("1\tOslo\t_\tPROPN" + "\t_" * 5 + "\tNER=B-LOC\n\n")
    Path("plain.txt").write_text("The owl hoots at night\nA fox runs\n")
    cli("train tagger entities.tsv --dev marked.conllu -o m")
    assert syntagma.load("m").provenance["dev"]["f1"] == 1
    with pytest.raises(syntagma.SyntagmaError, match=r"bare\.conllu: no word is in an entity"):
        cli("evaluate m bare.conllu")
    with pytest.raises(syntagma.SyntagmaError, match=r"plain\.txt:1: this looks like plain text"):
        cli("compare bare.conllu plain.txt")
    with pytest.raises(syntagma.SyntagmaError, match=r"impossible.*The model is saved"):
        cli("train tagger tagged.txt --method hmm --pseudocount 0 --dev entities.tsv -o kept")
    assert syntagma.load("kept").kind == "hmm"


def test_explain(cli):
    assert "E F F F  1/156250000        1/3" in cli("explain", TYPED, "pie a la carte")
    working = json.loads(cli("explain --format json --fix 2=F", TYPED, "-", stdin="pie a la carte\n"))
    assert (working["answer"], working["score"]) == ("E F F F", "1/156250000")


def test_baum_welch_score_and_generate(cli):
    Path("plain.txt").write_text("pie a la carte\n")
    cli("train tagger plain.txt -o m --hold emissions --epochs 1 --start", TYPED)
    assert cli("score m", stdin="pie a la carte\nzebu\n") == f"{math.log10(27 / 133984375):.6f}\n-inf\n"
    cli("train tagger plain.txt -o m --states 4 --restarts 9")
    assert cli("generate m -n 2") == "pie a la carte\n" * 2


@pytest.mark.parametrize(
    "line",
    [
        "train tagger tagged.txt -o m --order 2",
        "train tagger tagged.txt -o m --method hmm --l1 0",
        "explain typed.toml a --fix E",
    ],
)
def test_wrong_usage(cli, line):
    assert line.split()[-2] in cli(line, status=2)


def test_faults_exit_with_their_place(run, tmp_path):
    error = run("tag", TYPED, stdin="pie\n" * 200_000 + "pie zebu\n", status=1).stderr
    assert "standard input:200001: the sentence is impossible: every path dies at word 2, 'zebu'" in error
    assert "syntagma annotate" in run("tag", "english", status=1).stderr
    (tmp_path / "empty").write_text("\n")
    assert (
        "no tagged words" in run("train", "tagger", tmp_path / "empty", "-o", tmp_path / "m", status=1).stderr
    )
    assert not (tmp_path / "m").exists()
