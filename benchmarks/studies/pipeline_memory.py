"""Whether the pipeline's memory grows with its input, on one endless line in which no word recurs.

python -m benchmarks.studies.pipeline_memory
"""

from benchmarks.commands import cli
from benchmarks.inputs import scratch
from benchmarks.studies import report

LETTERS = str.maketrans("0123456789", "ghijklmnop")


def peak(words):
    new = (f"{n:x}".translate(LETTERS) + ("." if n % 20 == 19 else "") for n in range(words))
    scratch("line.txt").write_text(" ".join(new))
    megabytes = cli("annotate", scratch("line.txt"), "--any-language").run(cores=2).megabytes
    report(f"{words:,} new words, two threads: peak MB", megabytes, at_most=500)
    return megabytes


if __name__ == "__main__":
    report("the larger input's peak, times the other's", peak(1_200_000) / peak(300_000), at_most=1.15)
