"""The manual is true: its examples run, its links and options exist, and its reference is the code's."""

import re
import runpy
import shutil

import pytest
import typer

from following import FENCE, ROOT, Reader, enter_clone, shows

PATTERNS = ("*.md", "docs/*.md", "docs/*/README.md", "examples/*.md", "src/**/*.md")
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))
PROSE = {page: FENCE.sub("", page.read_text("utf-8")) for page in [*PAGES, *ROOT.glob("docs/*/*.md")]}
REFERENCE = runpy.run_path(str(ROOT / "docs/reference.py"))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def reader(invoke, tmp_path, monkeypatch):
    enter_clone(tmp_path, monkeypatch)
    shutil.copy(ROOT / "tests/saved/pipeline.model", tmp_path)  # for a recipe to go on after its long step
    return Reader(invoke)


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=name_of)
def test_examples(page, reader):
    reader.follow(page.read_text("utf-8"))


@pytest.mark.parametrize(
    ("language", "block"),
    [
        ("sh", "syntagma parse examples/lost.pcfg"),
        ("sh", "syntagma info examples/owls.pcfg --colour red  # a comment that excuses nothing"),
        ("sh", "syntagma train lm big.txt --method guess -o big.model  # takes minutes"),
        ("sh", "# downloads\nsyntagma generate a/model --colour red"),
        ("sh", "python benchmarks/lost.py  # takes minutes"),
        ("sh", 'pip install ".[lost]"'),
        ("sh", "echo owls | grep mice"),
        ("console", "$ echo owls hunt mice | syntagma parse examples/owls.pcfg --count\n2"),
        ("python", ">>> 1 + 1\n3"),
        ("python", "import syntagma\nsyntagma.load('lost.model')"),
        ("toml", 'kind = "hmm"'),
        ("", "syntagma info"),
    ],
)
def test_a_wrong_example_is_noticed(language, block, reader):
    faults = (AssertionError, OSError, ValueError, typer.BadParameter.__mro__[1], pytest.fail.Exception)
    with pytest.raises(faults):
        reader.follow(f"```{language}\n{block}\n```\n")


def test_wrong_output_is_noticed():
    assert shows("f1   0.801\n...\n2/3", "f1 0.80\nmcc 0.5\n2/3", 0.02)
    assert not any(
        shows("f1 0.80\n...\n2/3", wrong, 0.02) for wrong in ("f1 0.70 2/3", "f1 0.80 1/3", "f1 0.80 2/3 x")
    )


@pytest.mark.parametrize("page", PROSE, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", re.sub("`.*?`", "", PROSE[page])):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", PROSE[target].lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], path


def test_the_readme_lists_every_page():
    unlisted = [
        page.name for page in ROOT.glob("docs/*.md") if f"({name_of(page)}" not in PROSE[ROOT / "README.md"]
    ]
    assert unlisted == []


def test_options_in_the_text_exist():
    known = {
        flag
        for command in REFERENCE["commands"]().values()
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
    } | {"--help", "--install-completion", "--show-completion", "--version", "--host"}  # the last is Dask's
    named = {
        (name_of(page), flag)
        for page, text in PROSE.items()
        for code in re.findall("`(.*?)`", text)
        if code.startswith(("-", "syntagma ")) and page.name != "CHANGELOG.md"
        for flag in re.findall(r"--[a-z][\w-]*", code)
    }
    assert len(named) > 100
    assert [(page, flag) for page, flag in sorted(named) if flag not in known] == []


def test_every_argument_and_option_has_help():
    commands = REFERENCE["commands"]().items()
    bare = [(name, p.name) for name, command in commands for p in command.params if " " not in (p.help or "")]
    assert bare == []


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_the_reference_is_up_to_date(name):
    for module in ("torch", "transformers", "matplotlib") if name == "api.md" else ():
        pytest.importorskip(module)
    written = (ROOT / "docs" / name).read_text("utf-8")
    assert written == REFERENCE["PAGES"][name](), "Run: python docs/reference.py"
