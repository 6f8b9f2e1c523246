"""Run a command, and measure its time and memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import scratch


@dataclass
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    result: object  # what a function returned, or the file that holds a command's standard output


class Command:
    """A command line. With `cold`, each run starts with no compiled kernels."""

    def __init__(self, *arguments, stdin=os.devnull, cold=False):
        self.arguments, self.stdin, self.cold = list(map(str, arguments)), Path(stdin), cold

    def run(self, cores=None):
        """Run once, on this many cores or on all that this process may use."""
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        # GNU time gives the command's own peak; a child forked from here would inherit this process's.
        measured = ["/usr/bin/time", "-f", "\n%M", "taskset", "-c", allowed, *self.arguments]
        output = scratch("stdout")
        with self.stdin.open() as stdin, output.open("w") as stdout, TemporaryDirectory() as cache:
            environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if self.cold else {})
            start = time.perf_counter()
            ended = subprocess.run(
                measured, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=environment, text=True
            )
            seconds = time.perf_counter() - start
        if ended.returncode:
            raise RuntimeError(f"{' '.join(self.arguments)} failed:\n{ended.stderr}")
        return Run(seconds, int(ended.stderr.split()[-1]) * 1024 / 1e6, output)


def python(module, *arguments, **options):
    """Return the command `python -m module`."""
    return Command(sys.executable, "-m", module, *arguments, **options)


def cli(*arguments, **options):
    """Return a `syntagma` command. It takes as many threads as it is given cores."""
    return python("syntagma", *arguments, **options)
