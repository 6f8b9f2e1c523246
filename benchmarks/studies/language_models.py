"""A 5-gram model beside KenLM's: agreement, training, scoring, file size and memory.

    python benchmarks/language_models.py [large]

It needs the `kenlm` module, and KenLM's `lmplz`, `build_binary` and `query` on the PATH. Every tenth line of
`text/` is held out. `large` trains on ten times the rest, and needs 15 GB in TMPDIR and 8 GB of memory.
"""

import lzma
import os
import resource
import shlex
import shutil
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import kenlm
import numpy as np
from harness import SYNTAGMA, data, report, run

import syntagma

LARGE = sys.argv[1:] == ["large"]
CAP = 600 if LARGE else 300  # MiB, for the run that must spill


def retellings(lines, count):
    """Yield the lines, and then versions with the same statistics and new n-grams.

    Each version keeps the 50 commonest words, and swaps the others at random among 50 of like frequency.
    A word that occurs n times is also respelled with probability 1/n, so the vocabulary grows.
    """
    yield from lines
    words, counts = zip(*Counter(word for line in lines for word in line.split()).most_common(), strict=True)
    rng, ranks = np.random.default_rng(0), np.arange(len(words))
    for version in range(1, count):
        swapped = np.argsort(ranks // 50 + rng.random(len(ranks)) * (ranks >= 50), kind="stable").tolist()
        endings = np.where(rng.random(len(ranks)) * counts < 1, f"~{version}", "").tolist()
        new = {word: words[rank] + ending for word, rank, ending in zip(words, swapped, endings, strict=True)}
        yield from (" ".join(map(new.__getitem__, line.split())) for line in lines)


def write(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def timed(command):
    """Return a command's seconds on the clock and on the processor, and its peak megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = run(command)
    return np.array(
        [result.seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, result.megabytes]
    )


def compare(name, ours, theirs, at_least=None):
    report(f"{name}: s", ours[0])
    report("  KenLM: s", theirs[0])
    report("  ratio", theirs[0] / ours[0], at_least=at_least)
    report(
        f"  ratio of CPU time ({ours[1]:.2f} s, {theirs[1]:.2f} s)", theirs[1] / ours[1], at_least=at_least
    )


def race(name, words, ours, theirs, at_least=None):
    """Time two functions in turn, in CPU seconds, and keep each one's best."""
    seconds = np.full(2, np.inf)
    for _ in range(3):
        for side, job in enumerate((ours, theirs)):
            start = time.process_time()
            job()
            seconds[side] = min(seconds[side], time.process_time() - start)
    report(f"{name}: words/s", words / seconds[0])
    report("  KenLM: words/s", words / seconds[1])
    report("  ratio", seconds[1] / seconds[0], at_least=at_least)


def training(text, folder):
    ours, capped, arpa, theirs = (
        folder / name for name in ("ours.model", "capped.model", "lm.arpa", "lm.bin")
    )
    train = [*SYNTAGMA, "train", "lm", "--threads", 1]
    run([*train, write(folder / "warm.txt", ["a b"]), "-o", ours])  # compiles
    run([*SYNTAGMA, "export", ours, "-o", arpa])
    run([*SYNTAGMA, "score", arpa, folder / "warm.txt"])
    counting = timed(
        ["lmplz", "-o", 5, "-S", "4G" if LARGE else "2G", "-T", folder, "--text", text, "--arpa", arpa]
    )
    building = timed(["build_binary", "probing", arpa, theirs])
    if not LARGE:
        compare("ARPA to a mapped file", timed([*SYNTAGMA, "export", arpa, "-o", ours]), building)
    arpa.unlink()
    own = timed([*train, text, "-o", ours])
    compare("Text to a loadable model", own, counting + building, at_least=3)
    report("  peak MB", own[2])
    report("  KenLM: peak MB", max(counting[2], building[2]))
    spilling = timed([*train, text, "-o", capped, "--memory", f"{CAP}M"])
    compare(f"The same with --memory {CAP}M", spilling, counting + building, at_least=3)
    report("  peak MiB", spilling[2] * 1e6 / 2**20, at_most=CAP)
    run(["cmp", ours, capped])
    capped.unlink()
    report("File: MB", ours.stat().st_size / 1e6, at_most=round(theirs.stat().st_size / 1e6))
    return ours, theirs


def scoring_commands(ours, theirs, texts):
    for name, (path, at_least) in texts.items():
        query = f"exec query -v sentence {shlex.quote(str(theirs))} < {shlex.quote(str(path))}"
        commands = [*SYNTAGMA, "score", ours, path, "--threads", 1], ["sh", "-c", query]
        times = np.array([list(map(timed, commands)) for _ in range(1 if LARGE else 2)])
        compare(f"`score` and `query`, {name}", *times.min(axis=0), at_least=at_least)


def walk(model, state, sentences):
    before, after = state(), state()
    for words in sentences:
        model.BeginSentenceWrite(before)
        for word in words:
            model.BaseScore(before, word, after)
            before, after = after, before


def scoring_in_python(path, binary, seen, unseen):
    ours, theirs = syntagma.load(path), kenlm.Model(str(binary))
    report("N-grams", sum(ours.trie.sizes))
    start = time.process_time()
    syntagma.load(path)
    report("Opening the model: s", time.process_time() - start)
    difference = np.abs(ours.score_many(seen + unseen) - list(map(theirs.score, seen + unseen))).max()
    report("Largest difference in a line's log10, in thousandths", 1000 * difference, at_most=1)
    for name, lines in (("held-out", unseen), ("training", seen)):
        jobs = partial(ours.score_many, lines, threads=1), partial(each, theirs.score, lines)
        race(f"`score_many` and `score`, {name} text", count(lines), *jobs, at_least=2)
    race(
        "A call for each line",
        count(unseen),
        *(partial(each, model.score, unseen) for model in (ours, theirs)),
    )
    sentences = [line.split() for line in unseen]
    jobs = partial(walk, ours, syntagma.State, sentences), partial(walk, theirs, kenlm.State, sentences)
    race("A call for each word, with states", count(unseen), *jobs)


def each(function, lines):
    return list(map(function, lines))


def count(lines):
    return sum(len(line.split()) for line in lines)


def main():
    if not all(map(shutil.which, ("lmplz", "build_binary", "query"))):
        sys.exit("Put KenLM's lmplz, build_binary and query on the PATH.")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    text = b"".join(lzma.decompress(path.read_bytes()) for path in sorted(data("text").glob("*.txt.xz")))
    lines = text.decode().split("\n")[:-1]
    seen, unseen = [line for number, line in enumerate(lines, 1) if number % 10], lines[9::10]
    with TemporaryDirectory() as name:
        folder = Path(name)
        train = write(folder / "train.txt", retellings(seen, 10 if LARGE else 1))
        report("Words to train on", count(seen) * (10 if LARGE else 1))
        ours, theirs = training(train, folder)
        texts = {"training text": (train, 2), "held-out text": (write(folder / "once.txt", unseen), None)}
        texts["that 40 times"] = write(folder / "often.txt", unseen * 40), 2
        scoring_commands(ours, theirs, texts)
        scoring_in_python(ours, theirs, seen[::3], unseen)


if __name__ == "__main__":
    main()
