"""Large 5-gram models beside KenLM's: agreement, file size, and training in little memory.

    python -m benchmarks.studies.language_models [large]

Every tenth line of `text/` is held out. `large` trains on ten times the rest, and needs 15 GB in TMPDIR and
8 GB of memory.
"""

import filecmp
import sys
from collections import Counter

import kenlm
import numpy as np

import syntagma
from benchmarks.commands import Command, cli
from benchmarks.inputs import paragraphs, scratch, write_lines
from benchmarks.studies import report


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


def cost(name, *commands):
    runs = [command.run(cores=1) for command in commands]
    report(f"{name}: s", sum(run.seconds for run in runs))
    report("  peak MB", max(run.megabytes for run in runs))


def main(large):
    lines, (ours, capped, arpa, theirs) = paragraphs(), map(scratch, ("ours", "capped", "arpa", "theirs"))
    seen = [line for number, line in enumerate(lines, 1) if number % 10]
    text, cap = (
        write_lines(scratch("text"), retellings(seen, 10 if large else 1)),
        "600M" if large else "300M",
    )
    cli("train", "lm", write_lines(scratch("warm"), ["a b"]), "-o", ours).run()  # compiles
    cost("Text to a model", cli("train", "lm", text, "-o", ours))
    cost(f"With --memory {cap}", cli("train", "lm", text, "-o", capped, "--memory", cap))
    report("  the same file", filecmp.cmp(ours, capped, shallow=False), at_least=1)
    lmplz = Command(
        "lmplz", "-o", 5, "-S", "4G" if large else "2G", "-T", arpa, "--text", text, "--arpa", arpa
    )
    cost("KenLM", lmplz, Command("build_binary", arpa, theirs))
    report("File: MB", ours.stat().st_size / 1e6, at_most=round(theirs.stat().st_size / 1e6))
    model, peer, sample = syntagma.load(ours), kenlm.Model(str(theirs)), seen[::3] + lines[9::10]
    report("N-grams", sum(model.trie.sizes))
    difference = np.abs(model.score_many(sample) - list(map(peer.score, sample))).max()
    report("Largest difference in a line's log10, in thousandths", 1000 * difference, at_most=1)


if __name__ == "__main__":
    main(large=sys.argv[1:] == ["large"])
