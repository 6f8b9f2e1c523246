"""Draw the README's plot of accuracy against speed, and print its figures. About a minute.

python -m benchmarks.studies.pipeline_plot
"""

import re
from functools import partial
from pathlib import Path
from timeit import timeit

from matplotlib import rc_context
from matplotlib.figure import Figure

import syntagma
from benchmarks.commands import cli
from benchmarks.inputs import data
from benchmarks.peers import udpipe
from benchmarks.races.parsing import their_parser
from benchmarks.races.pipeline import DEV, LARGE, MAIN_JOB, SMALL, prose
from benchmarks.studies import report
from benchmarks.tables import PAGE

PICTURE = Path(__file__).parents[2] / "docs/pictures/accuracy-speed.svg"

# Published LAS on EWT's test set from raw text. Stanza's speed is published beside that of spaCy's
# large model, which is taken here to be as fast as the small one.
UDPIPE_LAS, STANZA_LAS, STANZA_SPEED = 78.6, 86.8, 878 / 10_014


def measure():
    """Return our LAS, and our speed and UDPipe's as multiples of spaCy's.

    Ours is the manual's. UDPipe is timed against ours: it is given the words, and finds only UPOS and trees.
    """
    ours = float(re.search(rf"\| {MAIN_JOB.job} \|(?:[^|]*\|){{3}}\W*([\d.]+)", PAGE.read_text("utf-8"))[1])
    nlp, text, peer = syntagma.load(), prose(SMALL).read_text("utf-8"), udpipe.load(their_parser())
    lines = "\n".join(" ".join(word.form for word in sentence.words) for sentence in nlp(text).sentences)
    command = cli("annotate", prose(LARGE))
    before = command.run(cores=1).seconds
    seconds = timeit(partial(udpipe.parse, peer, lines, beam=5), number=1) * LARGE / SMALL
    return 100 * nlp.evaluate(data(DEV))["las"], ours, ours * min(before, command.run(1).seconds) / seconds


def draw(las, ours, theirs):
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    points = [
        ("syntagma\nboth measured (dev set)", ours, las, "#1f6fb2", "full"),
        ("UDPipe 1\nspeed measured, LAS published", theirs, UDPIPE_LAS, "#555555", "left"),
        ("Stanza\nboth published", STANZA_SPEED, STANZA_LAS, "#555555", "none"),
    ]
    for name, speed, score, colour, fill in points:
        axes.plot(speed, score, "o", color=colour, fillstyle=fill, markersize=10)
        side = "center" if fill != "left" else "right" if speed < 1 else "left"  # clear of spaCy's line
        axes.annotate(name, (speed, score), (0, 10), textcoords="offset points", ha=side, fontsize=9)
    axes.axvline(1, color="#999999", linestyle=":")
    axes.text(1.05, 82.5, "spaCy, small: speed measured;\nnot trained on UD", fontsize=9, color="#555555")
    axes.set(xscale="log", xlim=(0.04, 40), ylim=(76, 92), ylabel="LAS on EWT, from raw text")
    axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    axes.set_xlabel("Words a second on a CPU, as a multiple of spaCy's")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "syntagma"}):
        figure.savefig(PICTURE, metadata={"Date": None})


if __name__ == "__main__":
    figures = measure()
    for name, figure in zip(("LAS", "times spaCy", "UDPipe, times spaCy"), figures, strict=True):
        report(name, figure)
    draw(*figures)
