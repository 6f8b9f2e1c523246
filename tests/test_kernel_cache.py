"""Kernels come from the disk when they may, and never when their source has changed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from syntagma.core.jit import direct, kernel

CALLEE = "from syntagma.core.jit import kernel\n@kernel\ndef best(values):\n    return values.argmax() + {}\n"
CALLER = """
import sys
import numpy as np
from own.callee import best
from own.sizes import TIMES
from syntagma.core.jit import kernel

@kernel
def twice(values):
    return np.full(TIMES, best(values))

print(*twice(np.arange(3.0)), "numba.np.arraymath" in sys.modules)
"""


def test_a_kernel_loads_without_the_compiler_until_what_it_uses_changes(tmp_path):
    def run():
        environment = os.environ | {
            "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = [sys.executable, "-c", "import own.caller"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (own := Path(tmp_path, "own")).mkdir()
    (own / "caller.py").write_text(CALLER)
    (own / "callee.py").write_text(CALLEE.format(1))
    (own / "sizes.py").write_text("TIMES = 2")
    assert run() == ["3", "3", "True"]
    assert run() == ["3", "3", "False"]
    (own / "callee.py").write_text(CALLEE.format(5))
    assert run() == ["7", "7", "True"]
    (own / "sizes.py").write_text("TIMES = 1")
    assert run() == ["7", "True"]


def test_a_direct_call_gives_the_kernel_s_answer_and_checks_numbers():
    item = direct(kernel(lambda values, at: values[at]), np.zeros(1), 0)
    assert item(np.array([4.0, 5.0]), 1) == 5
    with pytest.raises((TypeError, ValueError)):
        item(np.zeros(2), "first")
