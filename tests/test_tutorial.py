"""Each command of the tutorial prints what its page shows.

A section's `python` blocks run first, and then its `console` blocks, in an empty folder that has `examples`.
In their output, `...` stands for any text and spacing is free. A trained model's decimals may be off by 2%,
as they differ a little between processors.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/tutorial"
PAGES = sorted(FOLDER.glob("[0-9]*.md"))
REAL = "\n## On real data\n"
DECIMAL = r"-?\d+\.\d+"


def steps_of(text):
    blocks = re.findall(r"^```console\n(.*?)^```", text.replace("\\\n", ""), re.DOTALL | re.MULTILINE)
    return [step.split("\n", 1) for block in blocks for step in re.split(r"(?m)^\$ ", block)[1:]]


def shows(shown, printed, slack):
    patterns = [
        f"({DECIMAL})".join(map(re.escape, re.split(DECIMAL, " ".join(part.split()))))
        for part in shown.split("...")
    ]
    match = re.fullmatch(".*?".join(patterns), " ".join(printed.split()))
    numbers = list(map(float, re.findall(DECIMAL, shown)))
    return bool(match) and list(map(float, match.groups())) == pytest.approx(numbers, rel=slack)


@pytest.fixture
def follow(invoke, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def follow(text, trained):
        assert steps_of(text)
        for program in re.findall(r"(?ms)^```python\n(.*?)^```", text):
            exec(program, {})
        for line, shown in steps_of(text):
            piped = ""
            for command in line.split(" | "):
                program, *arguments = map(os.path.expandvars, shlex.split(command))
                if program == "echo":
                    piped = " ".join(arguments) + "\n"
                else:
                    result = invoke(*arguments, stdin=piped)
                    assert (program, result.exit_code) == ("syntagma", 0), result.output
                    piped = result.stdout
            slack = 0.02 if trained or "english" in line else 0
            assert shows(shown, result.stderr + piped, slack), f"$ {line}\n{result.stderr}{piped[:5000]}"

    return follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_toy_problems(page, follow):
    follow(page.read_text("utf-8").split(REAL)[0], trained=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_real_data(page, follow, data):
    follow(page.read_text("utf-8").split(REAL)[1], trained=True)


def test_wrong_output_is_noticed():
    assert shows("f1   0.801\n...\n2/3", "f1 0.80\nmcc 0.5\n2/3", 0.02)
    assert not any(
        shows("f1 0.80\n...\n2/3", wrong, 0.02) for wrong in ("f1 0.70 2/3", "f1 0.80 1/3", "f1 0.80 2/3 x")
    )


def test_the_glossary_names_commands_that_its_pages_run():
    entries = re.findall(r"\[`(.*?)`\]\((.*?)\)", (FOLDER / "glossary.md").read_text("utf-8"))
    assert len(entries) > 30
    for command, page in entries:
        lines = [line for line, _ in steps_of((FOLDER / page).read_text("utf-8"))]
        assert any(all(part.strip() in line for part in command.split("…")) for line in lines), command


def test_links_lead_to_files_and_the_index_to_every_page():
    links = {
        page.name: re.findall(r"\]\(([^:)#]+)[)#]", page.read_text("utf-8")) for page in FOLDER.glob("*.md")
    }
    assert [link for found in links.values() for link in found if not (FOLDER / link).exists()] == []
    assert {*links} - {*links["README.md"]} == {"README.md"}
