"""What every kind of model promises. Each kind in `loading.KINDS` needs at least one entry in `cases/`.

`saved/` holds a model of each case that every later version must still open and answer alike.
Running this file as a script writes the models that are missing from the folder that it is given,
for all cases or for those named after it.
"""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

import pytest

import syntagma
from cases import all_cases
from syntagma.loading import KINDS
from syntagma.working.model import RENDERERS

SAVED = Path(__file__).parent / "saved"
CASES = all_cases()
each_case = pytest.mark.parametrize("name", CASES)


@cache
def trained(name):
    return CASES[name].train(seed=7, threads=2)


def results(name, model):
    return [CASES[name].one(model, given) for given in CASES[name].inputs]


def test_every_kind_has_a_case():
    assert {case.kind for case in CASES.values()} == set(KINDS)
    assert all(trained(name).kind == case.kind for name, case in CASES.items())


@each_case
def test_saving_and_loading_changes_nothing(name, tmp_path):
    model, given = trained(name), CASES[name].inputs[0]
    model.save(tmp_path / "model")
    loaded = syntagma.load(tmp_path / "model")
    assert type(loaded) is type(model)
    assert results(name, loaded) == results(name, model)
    assert loaded.explain(given).render("json") == model.explain(given).render("json")
    assert loaded.info() == json.loads(json.dumps(model.info()))
    assert loaded.to_file().to_bytes() == (tmp_path / "model").read_bytes()


@each_case
def test_a_model_saved_earlier_still_answers_alike(name):
    # Numbers may differ in their last digits between processors.
    near = partial(json.loads, parse_float=lambda text: pytest.approx(float(text), abs=1e-4))
    assert results(name, syntagma.load(SAVED / f"{name}.model")) == near((SAVED / f"{name}.json").read_text())


@each_case
def test_a_model_whose_arrays_do_not_fit_is_refused(name, tmp_path):
    file = trained(name).to_file()
    for missing in file.arrays:
        replace(file, arrays={key: array for key, array in file.arrays.items() if key != missing}).write(
            tmp_path / "model"
        )
        with pytest.raises(syntagma.ModelError, match="do not fit together"):
            syntagma.load(tmp_path / "model")


def test_the_same_seed_gives_the_same_file_in_any_process(tmp_path):
    """P22: a fresh process, with other hashes of strings, trains the same models as this one."""
    pytest.importorskip("torch")
    environment = os.environ | {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    subprocess.run([sys.executable, __file__, tmp_path], check=True, env=environment)
    for name in CASES:
        assert (tmp_path / f"{name}.model").read_bytes() == trained(name).to_file().to_bytes(), name


@each_case
@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_equals_its_parts(name, threads):
    case, model = CASES[name], trained(name)
    assert case.many(model, case.inputs * 2, threads) == results(name, model) * 2
    assert case.many(model, case.inputs[::-1], threads) == results(name, model)[::-1]


@each_case
def test_empty_input(name):
    case, model = CASES[name], trained(name)
    assert case.many(model, [], 2) == []
    assert case.many(model, [case.empty] * 2, 2) == [case.one(model, case.empty)] * 2


def test_models_can_be_sent_to_worker_processes():
    for name in CASES:
        assert results(name, pickle.loads(pickle.dumps(trained(name)))) == results(name, trained(name))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for name in CASES:
            given = CASES[name].inputs[0]
            assert (
                pool.apply(trained(name).explain, [given]).render() == trained(name).explain(given).render()
            )


@each_case
def test_an_explanation_adds_up_to_the_score(name):
    case, model = CASES[name], trained(name)
    for given in filter(None, case.inputs):
        working = model.explain(given)
        assert float(working.score) == pytest.approx(case.score(model, given), rel=1e-6, abs=0)
        assert float(working.total()) == pytest.approx(float(working.score), rel=1e-5, abs=0)
        assert not isinstance(working.score, Fraction) or working.total() == working.score
        assert json.loads(working.render("json"))["answer"] == working.answer
        assert working.answer in str(working)
    for format in RENDERERS:
        assert working.steps[-1].title.split()[0] in working.render(format)
        assert len(working.blank().steps) > 0 and "Answer" in working.blank().render(format).title()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name in sys.argv[2:] or CASES:
        if not (folder / f"{name}.model").exists():
            trained(name).save(folder / f"{name}.model")
            (folder / f"{name}.json").write_text(json.dumps(results(name, trained(name))) + "\n")
