"""Every saved model, with each of its arrays spoilt in turn under a valid checksum.

Kernels do not check indexes, so such a file must be refused or else be safe to use. With NUMBA_BOUNDSCHECK=1,
as in `.ci/run`, a kernel that strays raises an error; without, only a crash would show it.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from json import JSONDecodeError
from pathlib import Path

import numpy as np
import pytest

import syntagma
from cases import all_cases
from syntagma.core.modelfile import ModelFile
from syntagma.loading import model_of

CASES = all_cases()
SAVED = Path(__file__).parent / "saved"
GARBLED = UnicodeDecodeError, JSONDecodeError  # bytes of stored text, which only Python reads, and on request
each_case = pytest.mark.parametrize("name", CASES)


def spoilt(array):
    """Yield the array cut along each axis, and with its first, middle or last number far out of range."""
    for axis in np.flatnonzero(array.shape):
        yield f"cut on axis {axis}", np.delete(array, -1, axis)
        yield f"emptied on axis {axis}", np.delete(array, slice(None), axis)
    if array.size and array.dtype.kind in "iu" and array.dtype not in (np.uint64, np.int8):  # hashes, weights
        bounds = np.iinfo(array.dtype)
        for at in {0, array.size // 2, array.size - 1}:
            for value in {bounds.max, min(bounds.max, 5000), max(bounds.min, -5000), bounds.min}:
                changed = array.copy()
                changed.flat[at] = value
                yield f"with {value} at {at}", changed


@pytest.fixture(autouse=True)
def each_network_is_opened_once(monkeypatch):
    import onnxruntime

    opening, last = onnxruntime.InferenceSession, []
    cached = lru_cache(8)(lambda data: opening(data, *last))

    def session(data, *options):
        last[:] = options
        return cached(data)

    monkeypatch.setattr(onnxruntime, "InferenceSession", session)


@each_case
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_array_that_does_not_fit_never_reaches_a_kernel(name):
    case, file, refused, faults = CASES[name], ModelFile.read(SAVED / f"{name}.model"), 0, []
    for key, array in file.arrays.items():
        for how, changed in spoilt(array):
            try:
                model = model_of(replace(file, arrays=file.arrays | {key: changed}), name)
            except syntagma.ModelError as error:
                refused += 1
                if "index is out of bounds" in str(error):  # Numba's words, and not NumPy's
                    faults.append(f"{key} {how}: {error}")
                continue
            try:
                with suppress(syntagma.SyntagmaError, *GARBLED):
                    case.many(model, case.inputs, 1), model.info(), model.explain(case.inputs[0])
            except Exception as error:
                faults.append(f"{key} {how}: {error!r}")
    assert refused and not faults, "\n".join(faults)


@each_case
def test_a_file_with_bytes_changed_or_cut_is_refused(name, tmp_path):
    whole = (SAVED / f"{name}.model").read_bytes()
    body = 8 + int.from_bytes(whole[:8], "little")
    places = np.random.default_rng(0).integers(body, len(whole), 3).tolist()
    for at in [*places, body, len(whole) - 1]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]):
            (tmp_path / "model").write_bytes(damaged)
            with pytest.raises(syntagma.ModelError, match="cut short or damaged"):
                syntagma.load(tmp_path / "model")
