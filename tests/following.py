"""Do what a page of the manual says, in this process. CONTRIBUTING.md gives the rules for its blocks."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import groupby, takewhile
from pathlib import Path

import pytest
from typer.main import get_command

import syntagma
from syntagma.cli import application

ROOT = Path(__file__).parents[1]
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
DECIMAL = r"-?\d+\.\d+"
is_excuse = re.compile(r"# (installs|downloads|needs a cluster|takes minutes)\b").match
# A comment, or a word with its quotation marks and backslashes.
words_of = re.compile(r"""#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+""").findall


def steps_of(block):
    """Return each command of a `console` block, with what it is shown to print."""
    return [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]]


def shows(shown, printed, slack):
    """`...` stands for any text, spacing is free, and decimals may be off by the share `slack`."""
    patterns = [
        f"({DECIMAL})".join(map(re.escape, re.split(DECIMAL, " ".join(part.split()))))
        for part in shown.split("...")
    ]
    match = re.fullmatch(".*?".join(patterns), " ".join(printed.split()))
    numbers = list(map(float, re.findall(DECIMAL, shown)))
    return bool(match) and list(map(float, match.groups())) == pytest.approx(numbers, rel=slack)


def parted(words, operator):
    return [list(part) for between, part in groupby(words, operator.__eq__) if not between]


def bash(line, stdin=""):
    """Run a line with the programs of the environment that runs the tests."""
    options = {"env": os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}}
    result = subprocess.run(
        ["bash", "-c", line], input=stdin, capture_output=True, encoding="utf-8", **options
    )
    assert result.returncode == 0, f"{line}\n{result.stderr}"
    return result.stdout


def check_usage(words):
    """Check as much of a command as can be checked without running it."""
    program, *arguments = (word.strip("'\"") for word in takewhile(lambda word: word not in "<>", words))
    if program == "syntagma":
        command = get_command(application(arguments))
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context(program, arguments)
    elif program == "python" and arguments[0].endswith(".py"):
        assert (ROOT / arguments[0]).is_file(), arguments[0]
    elif program == "pip":
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
            "optional-dependencies"
        ]
        named = {name for found in re.findall(r"\[(.*?)\]", " ".join(arguments)) for name in found.split(",")}
        assert named <= extras.keys(), named


class Reader:
    """Follows blocks in order, in the current folder. Their Python shares one namespace."""

    def __init__(self, invoke, slack=0.02):
        self.invoke, self.slack, self.names = invoke, slack, {}

    def follow(self, text):
        actions = {"sh": self.sh, "console": self.console, "python": self.python, "toml": self.toml}
        for language, block in FENCE.findall(text):
            if language != "text":
                assert language in actions, f"Label this block text, or one of {list(actions)}:\n{block}"
                try:
                    actions[language](block)
                except (syntagma.SyntagmaError, doctest.UnexpectedException) as error:
                    fault = error.exc_info[1] if isinstance(error, doctest.UnexpectedException) else error
                    if isinstance(fault.__cause__, ModuleNotFoundError):  # an extra is not installed
                        pytest.skip(str(fault))
                    raise fault from None

    def sh(self, block):
        excused = False
        for line in block.replace("\\\n", "").splitlines():
            excused |= bool(is_excuse(line))
            self.run(line, excused)

    def console(self, block):
        for line, shown in steps_of(block):
            printed = self.run(line)
            slack = 0.02 if "english" in line else self.slack
            assert shows(shown, printed, slack), f"$ {line}\n{printed[:5000]}"

    def python(self, block):
        lines = block.splitlines(keepends=True)
        compile(doctest.script_from_examples(block) if ">>> " in block else block, "<page>", "exec")
        block = "".join(takewhile(lambda line: not is_excuse(line), lines))
        if ">>> " not in block:
            kept = (line for line in block.splitlines() if not any(map(is_excuse, words_of(line))))
            return exec("\n".join(kept), self.names)
        test = doctest.DocTestParser().get_doctest(block, self.names, "page", None, None)
        try:
            doctest.DebugRunner(verbose=False).run(test, clear_globs=False)
        except doctest.DocTestFailure as failure:
            pytest.fail(f">>> {failure.example.source}shows\n{failure.example.want}but gives\n{failure.got}")
        self.names = test.globs

    def toml(self, block):
        if "kind" in (table := tomllib.loads(block)):
            Path("typed.toml").write_text(block, "utf-8")
            (syntagma.solve if "input" in table else syntagma.load)("typed.toml")

    def run(self, line, excused=False):
        """Run a line, and return what its last command would put on the screen."""
        words, printed = words_of(line), ""
        if words and words[-1].startswith("#"):
            excused |= bool(is_excuse(words.pop()))
        for pipeline in parted(words, "&&"):
            piped = ""
            for command in parted(pipeline, "|"):
                if excused or command[0] in ("pip", "pytest"):
                    check_usage(command)
                elif command[0] == "syntagma":
                    piped, messages = self.syntagma(command[1:], piped)
                    printed = messages + piped
                else:
                    printed = piped = bash(" ".join(command), piped)
        return printed

    def syntagma(self, words, piped):
        """Bash expands the arguments and redirects the streams, and the command runs here."""
        arguments = list(takewhile(lambda word: word not in ("<", ">", ">>"), words))
        redirected = dict(zip(words[len(arguments) :: 2], words[len(arguments) + 1 :: 2], strict=True))
        if source := redirected.pop("<", None):
            piped = bash(f"cat {source}")
        result = self.invoke(*bash(rf"printf '%s\0' {' '.join(arguments)}").split("\0")[:-1], stdin=piped)
        assert result.exit_code == 0, f"syntagma {' '.join(words)}\n{result.output}"
        for operator, target in redirected.items():
            return bash(f"cat {operator} {target}", result.stdout), result.stderr
        return result.stdout, result.stderr


def enter_clone(folder, monkeypatch):
    """Work in an empty folder that has `examples`, as a reader does in a clone."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    monkeypatch.chdir(folder)
