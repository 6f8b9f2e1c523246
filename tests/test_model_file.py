"""The model file: what is saved comes back, and nothing else is taken for a model."""

import pickle
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import syntagma
from syntagma import ModelError
from syntagma.core.modelfile import ModelFile
from syntagma.loading import ENGLISH

SMALL = ModelFile(
    "toy", 1, {"k": [1, "é"]}, {}, {"a": np.arange(6.0).reshape(2, 3).T, "b": np.zeros((0, 2), np.int8)}
)


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("name", ["small.model", "small.model.gz"])
def test_a_file_comes_back_whole(name, tmp_path):
    SMALL.write(tmp_path / name)
    read = ModelFile.read(tmp_path / name)
    assert (read.kind, read.settings) == ("toy", SMALL.settings)
    assert all(np.array_equal(read.arrays[key], SMALL.arrays[key]) for key in "ab")


def test_it_is_plain_safetensors(tmp_path):
    SMALL.write(tmp_path / "small.model")
    assert np.array_equal(load_file(tmp_path / "small.model")["a"], SMALL.arrays["a"])


def test_p23_other_files_are_refused_and_run_nothing(tmp_path):
    marker, whole = tmp_path / "marker", ENGLISH.read_bytes()
    (tmp_path / "pickle").write_bytes(pickle.dumps(Marker(marker)))
    np.savez(tmp_path / "archive.npz", np.array([Marker(marker)]))
    (tmp_path / "half").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty").touch()
    causes = {
        "pickle": "not a syntagma model",
        "archive.npz": "not a syntagma model",
        "half": "cut short",
        "empty": "empty",
    }
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=f"{name}: .*{cause}"):
            syntagma.load(tmp_path / name)
    assert not marker.exists()


def test_no_changed_byte_gives_another_model(tmp_path):
    whole = SMALL.to_bytes()
    for at in range(len(whole)):
        (tmp_path / "changed").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(ModelError):
            assert ModelFile.read(tmp_path / "changed").to_bytes() == whole


def test_a_model_from_a_later_version_asks_for_an_upgrade(tmp_path):
    for later in (SMALL, replace(SMALL, kind="pipeline", format=99)):
        later.write(tmp_path / "later.model")
        with pytest.raises(ModelError, match="Upgrade"):
            syntagma.load(tmp_path / "later.model")


@pytest.mark.parametrize("name", ["segmenter.embeddings.levels", "lemmatiser.rules.cuts", "analyser.encoder"])
def test_parts_that_do_not_fit_are_refused(name, tmp_path):
    file = ModelFile.read(ENGLISH)
    replace(file, arrays=file.arrays | {name: file.arrays[name][:-9]}).write(tmp_path / "odd.model")
    with pytest.raises(ModelError, match="do not fit"):
        syntagma.load(tmp_path / "odd.model")


def test_the_built_in_model_is_small_and_saves_as_it_was(tmp_path):
    syntagma.load().save(tmp_path / "copy.toml")  # the name of a typed model must not mislead `load`
    assert syntagma.load(tmp_path / "copy.toml").to_file().to_bytes() == ENGLISH.read_bytes()
    assert ENGLISH.stat().st_size <= 15_000_000


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("grammar", "\ufeff# Owls\r\n\r\nS --> 'owls' 'hunt'\r\n"),
        ("vectors", "2 2\nowl 0 1\nfox 1e-05 1\n"),
        ("vectors", "owl 0.5 -1.0\nfox 0.25 1.0\n"),
        ("ngram", "A note\n\n\\data\\\nngram 1=3\n\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.3 a\n\n\\end\\\n"),
    ],
)
def test_other_formats_are_known_by_their_opening(kind, text, tmp_path):
    (tmp_path / "model.txt").write_bytes(text.encode())
    assert syntagma.load(tmp_path / "model.txt").kind == kind


def test_a_missing_file_is_not_taken_for_a_name_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here").mkdir()
    for name in ("router", "models/router.model", "here/router", "a/b/router"):
        with pytest.raises(FileNotFoundError):
            syntagma.load(name)
