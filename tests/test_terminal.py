"""What a person at a terminal gets: completion, and a sign of progress."""

import io
import time
from contextlib import redirect_stderr

import pytest

from following import bash
from syntagma.core.files import reading
from syntagma.core.progress import pulse, track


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
