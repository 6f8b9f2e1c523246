"""One job, done by syntagma and by its peers in turn, each in a process of its own."""

import inspect
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import Command, Run
from benchmarks.inputs import FORK, scratch

ROUNDS = 9  # at most, and two at least
ENOUGH = 3  # seconds of a race, after which no round starts
ONCE = 8  # seconds; a peer that takes longer runs only once

START = "A command spends its first few tenths of a second on [starting](#starting) Python, NumPy and Numba."


@dataclass
class Race:
    """A side is a function that gets ready, untimed, and returns the job: a function or a `Command`.

    A side with the parameter `threads` is also timed on two cores. A job may be run several times.
    """

    job: str
    ours: Callable
    peers: dict[str, Callable]  # the fastest is shown
    calls: int = 1  # if the job is a loop, its time is divided by this
    judge: tuple[str, Callable] | None = None  # a measure of quality, and how to get it from a `Run.result`
    target: float = 2  # times the peer's speed
    limit: str = ""  # what stops us, if the target is missed


@dataclass
class Timing:
    seconds: float
    megabytes: float
    quality: float | None
    command: bool


@dataclass
class Result:
    race: Race
    peer: str
    ours: dict[int, Timing]  # by the number of cores
    theirs: dict[int, Timing]

    @property
    def ratio(self):
        return self.theirs[1].seconds / self.ours[1].seconds

    @property
    def missed(self):
        return self.ratio < self.race.target


def run(race):
    """Time every side in rounds, since a machine's speed drifts, and keep each one's best."""
    sides = {None: race.ours, **race.peers}
    with ExitStack() as stack:
        runners = {
            (name, cores): stack.enter_context(closing(_Runner(side, cores, race.judge)))
            for name, side in sides.items()
            for cores in (1, 2)[: min(len(os.sched_getaffinity(0)), 1 + takes_threads(side))]
        }
        best, start = {}, time.perf_counter()
        for round in range(ROUNDS):
            if round >= 2 and time.perf_counter() - start > ENOUGH:
                break
            for (name, cores), runner in runners.items():
                if not (round and name and best[name, cores].seconds > ONCE):
                    timing = runner.time()
                    earlier = best.setdefault((name, cores), timing)
                    earlier.seconds = min(earlier.seconds, timing.seconds)
                    earlier.megabytes = timing.megabytes  # the first run may have had to compile
    for timing in best.values():
        timing.seconds /= race.calls
    peer = min(race.peers, key=lambda name: best[name, 1].seconds)
    ours, theirs = ({n: best[name, n] for n in (1, 2) if (name, n) in best} for name in (None, peer))
    return Result(race, peer, ours, theirs)


def takes_threads(side):
    return "threads" in inspect.signature(side).parameters


class _Runner:
    """A process that has got one side ready, and runs its job when asked."""

    def __init__(self, side, cores, judge):
        self.pipe, other_end = FORK.Pipe()
        self.process = FORK.Process(target=_serve, args=(other_end, side, cores, judge))
        self.process.start()
        other_end.close()
        self.pipe.recv()  # like `time`, this raises EOFError if the side failed

    def time(self):
        self.pipe.send(True)
        return self.pipe.recv()

    def close(self):
        with suppress(BrokenPipeError):
            self.pipe.send(False)
        self.process.join()


def _serve(pipe, side, cores, judge):
    try:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        job = side(threads=cores) if takes_threads(side) else side()
        command = isinstance(job, Command)
        pipe.send("ready")
        while pipe.recv():
            done = job.run() if command else _call(job)
            quality = judge and _apart(judge[1], done.result)
            pipe.send(Timing(done.seconds, done.megabytes, quality, command))
            judge = done = None
    finally:
        shutil.rmtree(scratch(""))


def _call(job):
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from what is held now
    start = time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return Run(seconds, int(kilobytes) * 1024 / 1e6, result)


def _apart(function, argument):
    """Return `function(argument)` from a fork, so that what it imports stays out of this side's memory."""
    ours, theirs = FORK.Pipe()
    child = FORK.Process(target=lambda: theirs.send(float(function(argument))))
    child.start()
    theirs.close()
    value = ours.recv()
    child.join()
    return value
