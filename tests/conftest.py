"""Fixtures for all tests."""

import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import syntagma
from syntagma.cli import application
from syntagma.core.checkpoints import Stage

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if "SYNTAGMA_DATA" not in os.environ:
        pytest.skip("SYNTAGMA_DATA is not set")
    return Path(os.environ["SYNTAGMA_DATA"])


@pytest.fixture(scope="session")
def run():
    """Run the command line in a process of its own. Whatever happens, there is no traceback."""

    def run(*arguments, stdin="", status=0, **options):
        command = [sys.executable, "-m", "syntagma", *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def invoke():
    """Run a command in this process, which is quicker. A fault in its input is raised, not printed."""

    def invoke(*arguments, stdin=""):
        arguments = list(map(str, arguments))
        return CliRunner().invoke(application(arguments), arguments, stdin, catch_exceptions=False)

    return invoke


@pytest.fixture
def checkpointing(monkeypatch):
    """Return a block in which training keeps a checkpoint at every chance. It yields a list of the saves.

    With `stop`, the block is interrupted after so many.
    """
    saving = Stage.saving

    class Interrupted(BaseException):
        pass

    @contextmanager
    def checkpointing(stop=None):
        saves = []

        @contextmanager
        def counted(stage):
            with saving(stage) as file:
                yield file
            saves.append(stage.path)
            if len(saves) == stop:
                raise Interrupted

        with monkeypatch.context() as patch, pytest.raises(Interrupted) if stop else nullcontext():
            patch.setattr(Stage, "saving", counted)
            patch.setattr(Stage, "is_due", property(lambda stage: stage.path is not None))
            yield saves

    return checkpointing


@pytest.fixture(scope="session")
def nlp():
    """The built-in pipeline, for texts in any language."""
    return syntagma.load(any_language=True)


@pytest.fixture(scope="session")
def validate(tmp_path_factory):
    """Check CoNLL-U text with the official UD validator, at level 2."""

    def validate(text):
        path = tmp_path_factory.mktemp("valid") / "output.conllu"
        path.write_text(text, encoding="utf-8", newline="")
        command = [Path(sys.executable).with_name("udvalidate"), "--lang", "ud", "--level", "2", path]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stdout + result.stderr

    return validate
