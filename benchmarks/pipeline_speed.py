"""Speed, memory and start-up of `syntagma annotate`, beside spaCy. About ten minutes, on a quiet machine.

python benchmarks/pipeline_speed.py [speed] [start] [memory]
"""

import lzma
import sys
import tempfile
from pathlib import Path

from harness import SYNTAGMA, best_of, data, report, run

HERE = Path(__file__).parent
SPACY = [sys.executable, HERE / "spacy_peer.py"]

ONE_SENTENCE = """
import sys, timeit
sys.path.append({here!r})
from {module} import load
nlp, text = load(), "Rain flooded the road to Leeds, and the buses stopped for the rest of the day."
print(min(timeit.repeat(lambda: nlp(text), number=200, repeat=5)) / 200)
"""


def write_text(path, megabytes, separator="\n\n"):
    """Write paragraphs from every genre of unlabelled text, none of which the model was trained on."""
    files = sorted(data("text").glob("*.xz"))
    paragraphs = [line for file in files for line in lzma.decompress(file.read_bytes()).splitlines()]
    size = int(megabytes * 1e6)
    step = max(sum(map(len, paragraphs)) // size, 1)
    text = separator.encode().join(line.strip() for line in paragraphs[::step]) + separator.encode()
    path.write_text((text * (size // len(text) + 1))[:size].decode(errors="ignore"))
    return path


def annotate(text, threads, *options):
    return [*SYNTAGMA, "annotate", text, "-o", text.with_suffix(".out"), "--threads", threads, *options]


def speed(folder):
    small = write_text(folder / "small.txt", 0.3)
    run(annotate(small, 1))
    seconds = {size: run([*SPACY, small, folder / "spacy.out", size]).seconds for size in (64, 256, 1024)}
    batch = min(seconds, key=seconds.get)
    report("spaCy's fastest batch size", batch)
    for megabytes in (0.3, 5):
        text = write_text(folder / "text.txt", megabytes)
        ours = best_of(3, annotate(text, 1)).seconds
        words = sum(line.partition("\t")[0].isdigit() for line in text.with_suffix(".out").open())
        theirs = run([*SPACY, text, folder / "spacy.out", batch]).seconds
        report(f"{megabytes} MB, one core: words/s", words / ours)
        report(f"{megabytes} MB, one core: spaCy's words/s", words / theirs)
        report(f"{megabytes} MB, one core: times spaCy", theirs / ours, at_least=4)
    for style in ("jsonl", "table"):
        report(f"5 MB as {style}: words/s", words / run(annotate(text, 1, "--format", style)).seconds)
    report(
        "5 MB: two threads, times one", ours / best_of(3, annotate(text, 2), cores=2).seconds, at_least=1.7
    )
    text = write_text(folder / "text.txt", 20)
    one, two = (run(annotate(text, threads), cores=threads).seconds for threads in (1, 2))
    report("20 MB: two threads, times one", one / two, at_least=1.7)


def start(folder):
    text = write_text(folder / "line.txt", 0.0002)
    first = run(annotate(text, 1), NUMBA_CACHE_DIR=str(folder / "cache"))
    report("first run: seconds", first.seconds, at_most=15)
    report("first run: says that it is compiling", "compiling" in first.stderr, at_least=1)
    report("later runs on one line: seconds", best_of(5, annotate(text, 1)).seconds)
    report(
        "later runs on one line: spaCy's seconds", best_of(5, [*SPACY, text, folder / "spacy.out", 1]).seconds
    )
    for name, module in (("ms", "syntagma"), ("spaCy's ms", "spacy_peer")):
        script = ONE_SENTENCE.format(here=str(HERE), module=module)
        report(
            f"one sentence through the API: {name}", 1000 * float(run([sys.executable, "-c", script]).stdout)
        )


def memory(folder):
    run(annotate(write_text(folder / "text.txt", 0.01), 1))
    for name, separator in (("paragraphs", "\n\n"), ("no line break at all", " ")):
        for megabytes in (1, 100):
            text = write_text(folder / "text.txt", megabytes, separator)
            peak = run([*annotate(text, 2), "-o", "/dev/null"], cores=2).megabytes
            report(f"{megabytes} MB, {name}, two threads: peak MB", peak, at_most=500)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "start", "memory"):
        with tempfile.TemporaryDirectory() as name:
            {"speed": speed, "start": start, "memory": memory}[part](Path(name))
