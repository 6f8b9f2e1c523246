"""What a person at a terminal gets: help, completion, advice on a slip, and a sign of progress."""

import io
import math
import os
import re
import time
from contextlib import redirect_stderr
from types import SimpleNamespace

import pytest

import syntagma
from following import ROOT, bash
from syntagma.cli.common import finish
from syntagma.cli.report import format_report
from syntagma.core.files import reading
from syntagma.core.progress import pulse, track


def test_the_version_and_a_first_step(invoke):
    assert invoke("--version").stdout == f"syntagma {syntagma.__version__}\n"
    assert "| syntagma annotate\n" in invoke("--help").stdout


def test_help_imports_nothing_heavy(run):
    imports = run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "typer" in imports and {"numpy", "numba", "rich", "jinja2"}.isdisjoint(imports)


def test_help_shows_no_python_types(invoke):
    shown = invoke("classify", "--help").stdout
    assert re.search(r"FILE\]? +Files or folders", shown) and "str" not in shown


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("Rain fell on Leeds.", r"pipe it in: echo TEXT \| .*annotate"),
        ("Rain fell. " * 500, "pipe it in"),
        ("my notes.txt", "No such file or directory: "),
        (ROOT / "tests/saved/crf.model", "It is a model"),
        ("a.pdf", "It is a PDF"),
        ("a.docx", "Save a document as plain text"),
    ],
    ids=range(6),
)
def test_what_is_given_in_place_of_a_text_file_is_named(given, advice, invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n\0")
    (tmp_path / "a.docx").write_bytes(b"PK\3\4\x14\0\6\0\xdf")
    with pytest.raises((syntagma.SyntagmaError, OSError), match=advice):
        invoke("annotate", given)


def test_a_folder_is_refused_before_any_work_where_one_file_is_written(invoke, tmp_path):
    with pytest.raises(syntagma.SyntagmaError, match="this is a folder"):
        invoke("evaluate", "lost.model", "lost.txt", "-o", tmp_path)


def test_long_keys_do_not_push_other_values_away():
    report = {"accuracy": 0.5, "f1": 1, "confused": {"x" * 40: 2, "y": 3}}
    assert format_report(report).splitlines() == [
        "accuracy  0.5000",
        "f1        1",
        "confused",
        f"  {'x' * 40}  2",
        f"  {'y':40}  3",
    ]


def test_many_labels_give_the_commonest_mistakes():
    right = {str(label): {str(label): 9} for label in range(30)}
    shown = format_report({"accuracy": 1, "confusion": right | {"0": {"0": 9, "1": 2, "2": 5}}})
    assert [line.split() for line in shown.splitlines()[3:]] == [["0", "→", "2", "5"], ["0", "→", "1", "2"]]


def test_a_model_is_saved_whatever_becomes_of_its_dev_scores():
    def failing(error):
        raise error

    model, saved = SimpleNamespace(provenance={"seed": 0}), []
    finish(model, ["in/a.txt"], lambda: saved.append(model.provenance), lambda: {"perplexity": math.inf})
    with pytest.raises(syntagma.SyntagmaError, match=r"No gold\. The model is saved"):
        finish(model, [], lambda: saved.append(1), lambda: failing(syntagma.SyntagmaError("No gold.")))
    with pytest.raises(KeyboardInterrupt):
        finish(model, [], lambda: saved.append(2), lambda: failing(KeyboardInterrupt))
    assert saved == [{"seed": 0, "data": ["a.txt"], "dev": {"perplexity": "inf"}}, 1, 2]


def complete(line):
    """Load the script that `--install-completion` installs, and do what bash does on Tab."""
    script = f"""
        eval "$(_SYNTAGMA_COMPLETE=source_bash syntagma)"
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _syntagma_completion syntagma
        complete -p syntagma; echo "${{COMPREPLY[*]}}"
    """
    rule, offered = bash(script).splitlines()
    assert "-o default" in rule  # offered nothing, bash completes the names of files
    return offered.split()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("syntagma ann", ["annotate"]),
        ("syntagma train p", ["pipeline", "parser"]),
        ("syntagma train lm text.txt --ord", ["--order"]),
        ("syntagma train tagger --method ''", ["crf", "hmm", "perceptron"]),
        ("syntagma annotate -o exa", []),
    ],
)
def test_bash_completes(line, offered):
    assert complete(line) == offered


class Terminal(io.StringIO):
    def isatty(self):
        return True


def compute(until, seconds=20):
    end = time.monotonic() + seconds
    while time.monotonic() < end and not until():
        pass


def test_long_work_says_how_much_it_has_read(tmp_path):
    (path := tmp_path / "big.txt").write_bytes(bytes(4 << 20))
    with redirect_stderr(Terminal()) as screen, pulse(0.01):
        with reading(path) as file:
            file.read(1 << 20)
            compute(until=lambda: "%" in screen.getvalue())
        compute(until=lambda: "working" in screen.getvalue().partition("%")[2])
    assert f"{path}: 25% read after " in screen.getvalue()
    assert "Still working after " in screen.getvalue().partition("%")[2]


def test_a_log_gets_only_the_slowest_pulse():
    with redirect_stderr(io.StringIO()) as log:
        with pulse(0.01):
            compute(log.getvalue, 0.1)
        assert log.getvalue() == ""
        with pulse(longest=0.01):
            compute(log.getvalue)
    assert log.getvalue().startswith("Still working after ")


def test_a_log_hears_only_of_steps_that_take_long(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    for seconds in 1, 20:
        for _ in track(range(3), "Trials", True):
            now[0] += seconds
    assert capsys.readouterr().err == "Trials: 67% after 40 s\nTrials: 100% after 60 s\n"


def test_there_is_no_pulse_under_a_bar_or_while_waiting(monkeypatch):
    with redirect_stderr(Terminal()) as screen:
        for _ in track([0], "Training", True):
            with pulse(0.01):
                compute(lambda: False, 0.1)
            time.sleep(0.05)
        monkeypatch.setattr(time, "process_time", lambda: 0)  # other tests may have left threads at work
        with pulse(0.01):
            time.sleep(0.1)
    assert "Training" in screen.getvalue() and "working" not in screen.getvalue()
