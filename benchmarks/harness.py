"""What all benchmarks share: the data, timing, and a table of results beside their targets."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SYNTAGMA = [sys.executable, "-m", "syntagma"]

# Every side gets the BLAS kernel that suits the processor, no hidden threads, and cached bytecode.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in _UNSET} | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def data(name):
    """Return the path of a data set."""
    if "SYNTAGMA_DATA" not in os.environ:
        sys.exit("Set SYNTAGMA_DATA to the folder of data sets; docs/performance.md lists them.")
    return Path(os.environ["SYNTAGMA_DATA"], name)


@dataclass
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    stdout: str
    stderr: str


def run(command, cores=1, **environment):
    """Run a command on this many cores, and measure it."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    # GNU time gives the command's own peak; a child forked from here would inherit this process's.
    measured = ["/usr/bin/time", "-f", "\n%M", "taskset", "-c", allowed, *map(str, command)]
    start = time.perf_counter()
    result = subprocess.run(measured, capture_output=True, text=True, env=ENVIRONMENT | environment)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(result.stderr)
    stderr, _, kilobytes = result.stderr.rstrip().rpartition("\n")
    return Run(seconds, int(kilobytes) * 1024 / 1e6, result.stdout, stderr)


def best_of(repeats, command, cores=1):
    """Return the fastest of several runs."""
    return min((run(command, cores) for _ in range(repeats)), key=lambda result: result.seconds)


def report(name, value, at_least=None, at_most=None):
    """Print one figure, and whether it meets its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        verdict = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{name:<58}{value:>14,.{0 if value >= 1000 else 2}f}  {verdict}".rstrip(), flush=True)
