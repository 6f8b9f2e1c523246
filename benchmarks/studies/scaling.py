"""Each command at a modest size and at 10 times that, on one core. About five minutes.

    python -m benchmarks.studies.scaling [WORDS OF A COMMAND ...]
    python -m benchmarks.studies.scaling --stream MILLIONS

The second form pipes so many million words of ever new vocabulary through `annotate`, and samples its memory.
"""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.commands import cli
from benchmarks.inputs import data, paragraphs, text_of, write_lines
from benchmarks.studies import report

MOST_GROWTH = 12  # of time and of memory; a sort takes a little more than 10

# Each command, with the smaller size of its input. Later ones use the models that earlier ones made.
COMMANDS = [
    ("annotate {text}", 30_000, "words"),
    ("train pipeline {treebank} --epochs 1 -o pipeline", 3_000, "words"),
    ("train tagger {treebank} -o tagger", 20_000, "words"),
    ("tag tagger {text}", 300_000, "words"),
    ("train parser {treebank} -o parser", 10_000, "words"),
    ("parse parser {text}", 50_000, "words"),
    ("evaluate parser {treebank}", 20_000, "words"),
    ("compare {treebank} {treebank}", 20_000, "words"),
    ("train lm {text} -o lm", 300_000, "words"),
    ("score lm {text}", 300_000, "words"),
    ("generate lm -n {n}", 200, "texts"),
    ("rerank lm {candidates}", 10_000, "rows"),
    ("export lm{n} -o lm.arpa", 300_000, "words"),
    ("info lm{n}", 300_000, "words"),
    ("train grammar {trees} -o grammar", 1_000, "trees"),
    ("parse grammar {short}", 100, "lines"),
    ("train classifier {labelled} -o classifier", 1_000, "rows"),
    ("classify classifier {text}", 300_000, "words"),
    ("train regressor {amounts} --text text --label amount -o regressor", 3_000, "rows"),
    ("cluster {labelled} --text text -k 8", 1_000, "rows"),
    ("project {labelled} --text text", 1_000, "rows"),
    ("agree {answers}", 10_000, "rows"),
    ("index {text} --input lines -o index", 300_000, "words"),
    ("search index --queries {short}", 1_000, "lines"),
    ("similarity {phrase} {reversed}", 100, "words"),
    ("train vectors {text} -o vectors", 200_000, "words"),
    ("similar vectors{n} house", 200_000, "words"),
    ("embed vectors {text}", 100_000, "words"),
    ("train recommender {ratings} -o recommender", 10_000, "rows"),
    ("recommend recommender{n} u1", 10_000, "rows"),
    ("explain tagger {phrase}", 50, "words"),
]


@cache
def lines():
    """Return lines of many kinds of English, in a fixed random order."""
    found = list(filter(str.strip, paragraphs()))
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))]


@cache
def sentences():
    return text_of("ud/en_ewt-ud-train.conllu").split("\n\n")[:-1]


def words_in(sentence):
    return [row for line in sentence.split("\n") if (row := line.split("\t"))[0].isdecimal()]


def enough(items, size_of, total):
    for item in cycle(items):
        yield item
        if (total := total - size_of(item)) <= 0:
            return


def phrases(rows, head="0"):
    """Write a dependency tree as brackets, with a phrase for each word that has dependents."""
    for at, form, _, tag, *_ in (row for row in rows if row[6] == head):
        own = (int(at), f"({tag} {form.replace('(', '-LRB-').replace(')', '-RRB-').replace(' ', '_')})")
        parts = sorted([own, *phrases(rows, at)])
        yield own if len(parts) == 1 else (int(at), f"({tag}P {' '.join(text for _, text in parts)})")


def queries(n):
    """Return a bank's customers' questions and their topics, in a fixed random order."""
    rows = text_of("classify/banking77-train.csv").splitlines()[1:]
    pairs = [row.replace('"', "").rpartition(",")[::2] for row in rows if "_" in row]
    pairs = [pair for pair in pairs if pair[0].strip()]
    return islice(cycle(pairs[at] for at in np.random.default_rng(0).permutation(len(pairs))), n)


def short(n):
    return islice((" ".join(line.split()[:12]) for line in lines()), n)


def table(header, rows):
    return ["\t".join(map(str, row)).replace('"', "") for row in (header.split(), *rows)]


def ratings(n, rng):
    users, items = rng.normal(size=(n // 20, 3)), rng.normal(size=(n // 50, 3))
    for user, item in zip(*np.divmod(rng.choice(len(users) * len(items), n, False), len(items)), strict=True):
        yield f"u{user}", f"i{item}", int(np.clip(3 + users[user] @ items[item], 1, 5))


FILES = {
    "text.txt": lambda n, _: enough(lines(), lambda line: len(line.split()), n),
    "short.txt": lambda n, _: short(n),
    "treebank.conllu": lambda n, _: (
        f"{each}\n" for each in enough(sentences(), lambda s: len(words_in(s)), n)
    ),
    "trees.txt": lambda n, _: (f"(S {next(phrases(words_in(each)))[1]})" for each in sentences()[:n]),
    "labelled.tsv": lambda n, _: table("text label", queries(n)),
    "amounts.tsv": lambda n, _: table("text amount", ((text, len(text)) for text in short(n))),
    "answers.tsv": lambda n, rng: table(
        "item ada bob cy", ((at, *rng.choice(list("abcd"), 3)) for at in range(n))
    ),
    "candidates.tsv": lambda n, _: table(
        "item score text", ((at // 5, -1 - at % 5, x) for at, x in enumerate(short(n)))
    ),
    "ratings.tsv": lambda n, rng: table("user item rating", ratings(n, rng)),
}


def arguments_of(command, n):
    """Write the files that a command names, at this size, and return its arguments."""
    words = " ".join(short(n)).split()[:n] if "{phrase}" in command else []
    names = {"n": n, "phrase": shlex.quote(" ".join(words)), "reversed": shlex.quote(" ".join(words[::-1]))}
    for name, make in FILES.items():
        if f"{{{Path(name).stem}}}" in command:
            names[Path(name).stem] = path = Path(f"{n}-{name}")
            if not path.exists():
                write_lines(path, make(n, np.random.default_rng(0)))
    return shlex.split(command.format_map(names) + ("" if " -o " in command else " -o output"))


def measure(command, n):
    """Return the CPU seconds and the peak megabytes. The output is also kept under its name and n."""
    arguments = arguments_of(command, n)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = cli(*arguments).run(cores=1)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    Path(f"{arguments[-1]}{n}").unlink(missing_ok=True)
    os.link(arguments[-1], f"{arguments[-1]}{n}")
    return seconds, result.megabytes


def growth(chosen):
    print(
        "| Command | Size | CPU seconds | At 10 times | Megabytes | At 10 times |\n|---|---|--:|--:|--:|--:|"
    )
    ratios = []
    for command, n, unit in COMMANDS:
        if not chosen or any(word in command for word in chosen):
            measure(command, n)  # which may have to compile
            (seconds, memory), (longer, more) = measure(command, n), measure(command, 10 * n)
            name = " ".join(command.partition("{")[0].split()[:2]).removesuffix(" -n")
            print(
                f"| `{name}` | {n:,} {unit} | {seconds:.1f} | {longer:.1f} | {memory:.0f} | {more:.0f} |",
                flush=True,
            )
            ratios.append((longer / seconds, more / memory))
    for name, most in zip(("time", "memory"), np.max(ratios, axis=0), strict=True):
        report(f"greatest growth in {name}", most, at_most=MOST_GROWTH)


def novel(rng, sentences=2000):
    """Return a paragraph for each sentence. Half of its 20 words are new."""
    letters = rng.integers(ord("a"), ord("z") + 1, (sentences, 10, 9), np.uint8).view("S9")[:, :, 0].tolist()
    frame = b"The %b of the %b has %b a %b and %b to %b in %b with %b for %b %b.\n\n"
    return b"".join(frame % tuple(row) for row in letters), 20 * sentences


def stream(millions):
    rng, total, done, samples = np.random.default_rng(0), int(millions * 1e6), 0, []
    command = cli("annotate", "--any-language", "--threads", "1").arguments
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for tenth in range(1, 11):
            while done < total * tenth / 10:
                text, words = novel(rng)
                process.stdin.write(text)
                done += words
            peak = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            samples.append(int(peak) * 1024 / 1e6)
            report(f"peak megabytes after {done:,} words", samples[-1])
    assert process.returncode == 0
    report("growth in memory over the second half", samples[-1] / samples[4], at_most=1.05)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--stream"]:
        stream(float(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["SYNTAGMA_DATA"] = str(data("").resolve())
            os.chdir(folder)
            growth(sys.argv[1:])
