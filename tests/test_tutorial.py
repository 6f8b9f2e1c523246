"""Each command of the tutorial prints what its page shows.

A trained model's decimals may be off by 2%, as they differ a little between processors.
"""

import re

import pytest

from following import FENCE, ROOT, Reader, enter_clone, steps_of

FOLDER = ROOT / "docs/tutorial"
PAGES = sorted(FOLDER.glob("[0-9]*.md"))
REAL = "\n## On real data\n"


def commands_of(text):
    blocks = (block for language, block in FENCE.findall(text) if language == "console")
    return [line for block in blocks for line, _ in steps_of(block)]


@pytest.fixture
def follow(invoke, tmp_path, monkeypatch):
    enter_clone(tmp_path, monkeypatch)

    def follow(text, slack):
        assert commands_of(text)
        Reader(invoke, slack).follow(text)

    return follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_toy_problems(page, follow):
    follow(page.read_text("utf-8").split(REAL)[0], slack=0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_real_data(page, follow, data):
    follow(page.read_text("utf-8").split(REAL)[1], slack=0.02)


def test_the_glossary_names_commands_that_its_pages_run():
    entries = re.findall(r"\[`(.*?)`\]\((.*?)\)", (FOLDER / "glossary.md").read_text("utf-8"))
    assert len(entries) > 30
    for command, page in entries:
        lines = commands_of((FOLDER / page).read_text("utf-8"))
        assert any(all(part.strip() in line for part in command.split("…")) for line in lines), command


def test_the_index_leads_to_every_page():
    index = (FOLDER / "README.md").read_text("utf-8")
    assert [page.name for page in FOLDER.glob("*.md") if f"({page.name})" not in index] == ["README.md"]
