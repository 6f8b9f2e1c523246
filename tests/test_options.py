"""The same thing has the same option in every command, and an option has one meaning."""

import re
import runpy
from collections import defaultdict

import pytest

import syntagma
from following import ROOT

REFERENCE = runpy.run_path(str(ROOT / "docs/reference.py"))
COMMANDS = REFERENCE["commands"]()
OPTIONS = [
    (name, option, REFERENCE["entry"](command, option)[0])
    for name, command in COMMANDS.items()
    for option in command.params
    if option.param_type_name == "option"
]
# Each option that takes several kinds of value. Their choices differ by command, as a `--method`'s do.
KINDS = {
    "--output": {"FILE", "PATH", "MODEL", "INDEX"},
    "--text": {"COLUMN", "FIELD"},
    "--start": {"MODEL", "VECTORS"},
    "--entities": {"FILE", "PIPELINE"},  # gold entities; and what finds those that become terms
    "--count": {"flag", "N"},  # of parses; and of texts to write
}


def having(flag):
    return {name for name, option, _ in OPTIONS if flag in option.opts}


def test_an_option_takes_one_kind_of_value():
    kinds = defaultdict(set)
    for _, option, _ in OPTIONS:
        kinds[max(option.opts, key=len)].add("flag" if option.is_flag else option.metavar or "choice")
    assert {flag: found for flag, found in kinds.items() if len(found) > 1} == KINDS


def test_a_letter_stands_for_one_option():
    names = {
        tuple(sorted(option.opts, key=len)) for _, option, _ in OPTIONS if len(min(option.opts, key=len)) == 2
    }
    assert names == {("-o", "--output"), ("-m", "--model"), ("-n", "--count"), ("-k", "--best"), ("-k",)}
    assert having("-k") - having("--best") == {"cluster"}  # the k of k-means


def test_a_choice_has_one_spelling():
    choices = defaultdict(set)
    for _, option, typed in OPTIONS:
        if not (option.is_flag or option.metavar):
            assert "|" in typed  # the guard takes an option without a metavar to name no file
            choices[option.opts[0]] |= set(typed.split()[-1].split("|"))
    assert choices["--kernel"] == {"linear", "rbf", "polynomial", "cosine"}
    assert choices["--variant"] == {"averaged", "plain", "voted"}
    assert choices["--input"] == {"text", "lines", "conllu", "table"}
    assert [each for each in set().union(*choices.values()) if not re.fullmatch("[a-z0-9-]+", each)] == []


@pytest.mark.parametrize(
    ("flag", "lacking"),
    [("--output", set()), ("--threads", {"similarity", "compare", "agree", "export", "info"})],
)
def test_nearly_every_command_has_these(flag, lacking):
    assert COMMANDS.keys() - having(flag) == lacking


@pytest.mark.parametrize(
    ("flag", "commands"),
    [
        ("--seed", {name for name in COMMANDS if name.startswith("train ")}),
        ("--dev", {name for name in COMMANDS if name.startswith("train ")}),
        ("--variant", {"train tagger", "train classifier"}),
        ("--skip-unlabelled", {"train classifier", "train regressor", "evaluate"}),
        ("--pipeline", having("--tokenize")),
        ("--sheet", having("--label")),
    ],
)
def test_commands_that_do_the_same_share_the_option(flag, commands):
    assert commands and commands <= having(flag)


@pytest.mark.parametrize("name", ["annotate", "tag", "classify"])
def test_a_job_has_the_settings_of_its_command(name):
    settings = getattr(syntagma, f"{name.title()}Job").__dataclass_fields__.keys() - {"model", "tokenizer"}
    assert settings and [each for each in settings if name not in having(f"--{each}")] == []
