"""The share of each stage in the time of `syntagma annotate`, on one thread.

python -m benchmarks.studies.pipeline_stages [OPTION...]

A timer samples the stack. Python sees it only between compiled calls, so each sample stands for all the
time since the last, and goes to the innermost frame that names a stage.
"""

import linecache
import signal
import sys
import time
from collections import Counter

from benchmarks.inputs import scratch
from benchmarks.races.pipeline import LARGE, prose
from benchmarks.studies import report

START, OTHER = "start: imports, the model and compiled code", "reading, cutting and the rest"
NETWORKS = {
    "self.encoder(": "network: tags, arcs and entities",
    "self.labeller(": "network: relations",
    "self.graph(": "network: sentences",
}
STAGES = {
    START: ("importlib.", "numba.", "syntagma.loading"),
    "tokens": ("syntagma.pipeline.tidy", "syntagma.pipeline.tokenizer"),
    "multiword tokens": ("syntagma.pipeline.multiwords",),
    "word types and their vectors": ("syntagma.pipeline.words", "syntagma.neural.embeddings"),
    "sentences, outside the network": ("syntagma.pipeline.splitter",),
    "trees": ("syntagma.decode.tree",),
    "batching, and picking labels": ("syntagma.pipeline.analyser", "syntagma.pipeline.entities"),
    "lemmas": ("syntagma.pipeline.lemmas",),
    "columns": ("syntagma.pipeline.assembly",),
    "writing": ("syntagma.formats.",),
}


def stage_of(frame):
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module == "syntagma.neural.runner" and frame.f_code.co_name == "__call__":
            line = linecache.getline(frame.f_back.f_code.co_filename, frame.f_back.f_lineno)
            return next(name for call, name in NETWORKS.items() if call in line)
        for name, modules in STAGES.items():
            if module.startswith(modules):
                return name
        frame = frame.f_back
    return OTHER


def main():
    sys.argv[1:1] = "annotate", str(prose(LARGE)), "-o", str(scratch("out.conllu")), "--threads", "1"
    seconds = Counter({START: time.process_time()})
    last = time.process_time()

    def sample(_, frame):
        nonlocal last
        seconds[stage_of(frame)] += time.process_time() - last
        last = time.process_time()
        signal.setitimer(signal.ITIMER_REAL, 0.001)

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    from syntagma import cli

    try:
        cli.main()  # which always exits, with the command's status
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        for name, spent in seconds.most_common():
            report(f"% in {name}", 100 * spent / seconds.total())


if __name__ == "__main__":
    main()
